"""Times each interface of mmee on a small and a large input: python -m benchmarks.interfaces DATA [NAME...]"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from io import BytesIO
from itertools import batched, cycle, islice
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from benchmarks.speed import EXAMPLE_PATH, measure_seconds, sample_articles
from demo.views import render_views
from mmee import Document, Extractor, Ontology, Result
from mmee.io import read_documents, read_results
from mmee.io.text_files import read_text
from mmee.training.config import TextRound, TrainingConfig

type Workload = Callable[[], object]

_TOPICS = ("flood", "fire", "storm", "strike", "recall", "outage", "merger", "crash", "launch", "festival")
_PHASES = ("warning", "start", "spread", "end", "inquiry", "repair", "cost", "report", "protest", "ban")
_CAPTIONED_FILE = Path("news-photos/captioned.train.jsonl")
_PARAGRAPH_WORD_COUNT = 500


class Case(NamedTuple):
    label: str
    prepare_workload: Callable[[int], Workload]  # from a size; only the workload is timed
    sizes: tuple[int, int]


class CaseBuilder:
    """Builds workloads from the training files in `data_directory`, and writes their inputs to `work_directory`."""

    def __init__(self, data_directory: Path, work_directory: Path, preset: str) -> None:
        self.extractor = Extractor.load(preset=preset)
        self._data_directory = data_directory
        self._work_directory = work_directory
        self._preset = preset
        sentence_documents = read_results(data_directory / "news-sentences/train.jsonl.gz")
        self._sentences = [document.text for document in islice(sentence_documents, 3000)]
        self._words = " ".join(self._sentences).split()
        captioned_documents = read_results(data_directory / _CAPTIONED_FILE)
        self._images = [image for document in captioned_documents for image in document.images]

    def iter_cases(self) -> Iterator[Case]:
        """Yield the rows of the table."""
        yield Case("call: words", self._prepare_text, (20, 50_000))
        yield Case("call: words with no sentence end", self._prepare_unpunctuated_text, (200, 5000))
        yield Case("call: megapixels of one JPEG", self._prepare_jpeg, (1, 24))
        yield Case("call: images, with captions and 800 words", self._prepare_gallery, (1, 100))
        yield Case("pipe: one-sentence documents", self._prepare_pipe, (1, 2000))
        yield Case("HTML: words, with a 2-megapixel image to every 500", self._prepare_page, (1000, 50_000))
        yield Case("WARC: pages of 500 words", self._prepare_warc, (1, 100))
        yield Case("new ontology: types, embedded", self._prepare_ontology_embedding, (3, 100))
        yield Case("new ontology: types, on 2,000 words", self._prepare_zero_shot, (3, 100))
        for name, treebank in (("Spanish", "es_pud"), ("Chinese", "zh_pud"), ("Thai", "th_pud")):
            yield Case(f"{name}: sentences in one paragraph", partial(self._prepare_language, treebank), (10, 1000))
        yield Case("demo: words, with 4 images, to its views", self._prepare_demo, (100, 2000))
        yield Case("`mmee extract`: articles", partial(self._prepare_extract, "local"), (1, 40))
        yield Case("`mmee extract --engine ray`: articles", partial(self._prepare_extract, "ray"), (1, 40))
        yield Case("`mmee report`: articles", self._prepare_report, (1, 200))
        yield Case("`mmee evaluate`: articles", self._prepare_evaluate, (1, 2000))
        yield Case("training: subwords in one step", self._prepare_training_step, (100, 700))

    @cached_property
    def _results(self) -> list[Result]:
        return list(self.extractor.pipe(sample_articles(self._data_directory, 10, seed=1)))

    def _get_text(self, word_count: int) -> str:
        return " ".join(self._words[:word_count])

    def _write_jpeg(self, megapixels: int) -> Path:
        """Noise is added, because a smooth enlargement decodes much faster than a camera's file."""
        size = (round(1225 * megapixels**0.5), round(816 * megapixels**0.5))
        path = self._work_directory / "image.jpg"
        noise = Image.effect_noise(size, 60).convert("RGB")
        with Image.open(str(self._images[0].path)) as image:
            Image.blend(image.convert("RGB").resize(size), noise, 0.1).save(path, quality=92)
        return path

    def _write_documents(self, documents: Iterable[Document], count: int) -> str:
        path = self._work_directory / "documents.jsonl"
        with path.open("w", encoding="utf-8") as file:
            for index, document in enumerate(islice(cycle(documents), count)):
                print(json.dumps(document.model_dump(mode="json") | {"id": index}), file=file)
        return str(path)

    def _build_ontology(self, type_count: int) -> Ontology:
        """The descriptions contain the work directory's name, so that no cache of an earlier run has them."""
        names = islice((f"{topic} {phase}" for phase in _PHASES for topic in _TOPICS), type_count)
        roles = {"Agent": "who acts", "Place": "where it happens"}
        types = {
            name.title().replace(" ", "."): {"description": f"A {name} ({self._work_directory.name}).", "roles": roles}
            for name in names
        }
        return Ontology.model_validate({"name": "topics", "types": types})

    def _prepare_call(self, **fields: object) -> Workload:
        return partial(self.extractor, fields)

    def _prepare_file(self, path: Path) -> Workload:
        return lambda: list(self.extractor.pipe(read_documents(path)))

    def _prepare_text(self, word_count: int) -> Workload:
        return self._prepare_call(text=self._get_text(word_count))

    def _prepare_unpunctuated_text(self, word_count: int) -> Workload:
        return self._prepare_call(text=self._get_text(word_count).translate(str.maketrans("", "", ".?!")))

    def _prepare_jpeg(self, megapixels: int) -> Workload:
        return self._prepare_call(images=[self._write_jpeg(megapixels)])

    def _prepare_gallery(self, image_count: int) -> Workload:
        images = [image.model_copy(update={"id": str(index)}) for index, image in enumerate(self._images[:image_count])]
        return self._prepare_call(text=self._get_text(800), images=images)

    def _prepare_pipe(self, document_count: int) -> Workload:
        return lambda: list(self.extractor.pipe(Document(text=text) for text in self._sentences[:document_count]))

    def _prepare_page(self, word_count: int) -> Workload:
        image_name = self._write_jpeg(2).name
        blocks = [
            f'{paragraph}<figure><img src="{image_name}"><figcaption>Photo {number} of the day.</figcaption></figure>'
            for number, paragraph in enumerate(_format_paragraphs(self._words[:word_count]), 1)
        ]
        path = self._work_directory / "page.html"
        path.write_bytes(_format_page("".join(blocks)))
        return self._prepare_file(path)

    def _prepare_warc(self, page_count: int) -> Workload:
        path = self._work_directory / "pages.warc.gz"
        with path.open("wb") as file:
            writer = WARCWriter(file)
            for index, paragraph in enumerate(islice(_format_paragraphs(cycle(self._words)), page_count)):
                headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1")
                payload = BytesIO(_format_page(paragraph))
                url = f"https://news.example/{index}"
                writer.write_record(writer.create_warc_record(url, "response", payload, http_headers=headers))
        return self._prepare_file(path)

    def _prepare_ontology_embedding(self, type_count: int) -> Workload:
        return partial(self.extractor.with_ontology, self._build_ontology(type_count))

    def _prepare_zero_shot(self, type_count: int) -> Workload:
        extractor = self.extractor.with_ontology(self._build_ontology(type_count))
        return partial(extractor, Document(text=self._get_text(2000)))

    def _prepare_language(self, treebank: str, sentence_count: int) -> Workload:
        [path] = (self._data_directory / "corpora/ud").glob(f"{treebank}*")
        lines = read_text(path).splitlines()
        sentences = [line.removeprefix("# text =").strip() for line in lines if line.startswith("# text =")]
        separator = "" if treebank == "zh_pud" else " "
        return self._prepare_call(text=separator.join(sentences[:sentence_count]))

    def _prepare_demo(self, word_count: int) -> Workload:
        document = Document(text=self._get_text(word_count), images=[str(image.path) for image in self._images[:4]])
        return lambda: render_views(self.extractor.explain(document))

    def _prepare_extract(self, engine: str, article_count: int) -> Workload:
        source = self._write_documents(sample_articles(self._data_directory, article_count, seed=1), article_count)
        return partial(_run_command, "extract", source, "--preset", self._preset, "--engine", engine)

    def _prepare_report(self, article_count: int) -> Workload:
        source = self._write_documents(self._results, article_count)
        return partial(_run_command, "report", source, "-o", str(self._work_directory / f"{article_count}.html"))

    def _prepare_evaluate(self, article_count: int) -> Workload:
        source = self._write_documents(self._results, article_count)
        return partial(_run_command, "evaluate", source, source)

    def _prepare_training_step(self, subword_count: int) -> Workload:
        """A forward and a backward pass, as in fine-tuning."""
        from mmee.training.trainer import Trainer  # the other rows need none of its libraries

        settings = TextRound(events={_CAPTIONED_FILE: 1}, batch_subwords=subword_count)
        config = TrainingConfig(
            name="benchmark",
            start=self._preset,
            data=self._data_directory,
            output=self._work_directory,
            text=[settings],
        )
        stage = Trainer(config, self.extractor.model.device).text_stage
        (_, warmup_step), (_, timed_step), *_ = stage.build_steps(settings, seed=0)
        stage.unfreeze_parameter_groups(settings)
        warmup_step().backward()
        return lambda: timed_step().backward()


def _format_paragraphs(words: Iterable[str]) -> Iterator[str]:
    return (f"<p>{' '.join(batch)}</p>" for batch in batched(words, _PARAGRAPH_WORD_COUNT, strict=False))


def _format_page(content: str) -> bytes:
    return f"<html><body><article><h1>News</h1>{content}</article>".encode()


def _run_command(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "mmee", *arguments], check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="run only the rows whose label contains one of these")
    parser.add_argument("--preset", default="default")
    args = parser.parse_args()
    print("| | small | seconds | large | seconds |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work_directory:
        builder = CaseBuilder(args.data.absolute(), Path(work_directory), args.preset)
        list(builder.extractor.pipe(read_documents(EXAMPLE_PATH)))  # loads every backbone
        for case in builder.iter_cases():
            if not args.names or any(name in case.label for name in args.names):
                cells = [f"{size:,} | {measure_seconds(case.prepare_workload(size)):.2f}" for size in case.sizes]
                print(f"| {case.label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
