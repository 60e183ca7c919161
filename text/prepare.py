"""Writes the training files that configs/default.yaml names under prepared/: python -m text.prepare DATA OUTPUT"""

import argparse
import importlib
import pkgutil
from collections.abc import Iterable, Iterator
from itertools import chain, cycle
from pathlib import Path

from mmee import Ontology, Result
from mmee.io import read_results
from mmee.io.jsonl import serialize_result
from text.corpora import read_described_corpus, read_geneva_train, read_maven
from text.indic import read_indic_sentences
from text.labels import (
    LABELED_LANGUAGES,
    add_labels,
    join_labels,
    read_label_file,
    read_parallel_texts,
    read_training_captions,
    read_unlabeled_texts,
    recase_sentence,
)
from text.markup import WrittenCorpus, read_written

_DIRECTORY = Path(__file__).parent
_RECASING_STRIDE = 8


def merge_written_files(paths: Iterable[Path]) -> WrittenCorpus:
    """Read and merge `paths`. Two files may use one type name, so each type is prefixed with its file's stem."""
    merged = WrittenCorpus()
    for path in paths:
        written = read_written(path)
        merged.types |= {f"{path.stem}.{name}": written_type for name, written_type in written.types.items()}
        for document in written.documents:
            document.events = [event for event in document.events if event.type in written.types]
            for event in document.events:
                event.type = f"{path.stem}.{event.type}"
            labeled_types = [f"{path.stem}.{name}" for name in (document.model_extra or {})["labelled_for"]]
            merged.documents.append(document.model_copy(update={"labelled_for": labeled_types}))
    return merged


def write_documents(directory: Path, name: str, documents: Iterable[Result], *ontologies: Ontology) -> None:
    """Write `documents` to `name`.jsonl in `directory`, and `ontologies` to `name`-1.json, `name`-2.json and so on."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / f"{name}.jsonl").write_bytes(b"".join(map(serialize_result, documents)))
    for number, ontology in enumerate(ontologies, 1):
        (directory / f"{name}-{number}.json").write_text(ontology.model_dump_json(), encoding="utf-8")


def parse_directory_arguments(description: str | None) -> tuple[Path, Path]:
    """Return the data directory and the run's output directory from the command line. `description` is for --help."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path, help="the training run's output directory")
    args = parser.parse_args()
    return args.data, args.output


def _write_auxiliary_files(data_directory: Path, prepared_directory: Path) -> None:
    written = merge_written_files(path for path in sorted(_DIRECTORY.glob("written/*.txt")) if path.stem != "ace")
    ontologies = [written.build_ontology("written", wording_index) for wording_index in (0, 1)]
    write_documents(prepared_directory, "written-types", written.documents, *ontologies)
    corpora_directory = data_directory / "corpora"
    corpora = {
        "rams": read_described_corpus(corpora_directory, "rams", "train.jsonl.gz"),
        "wikievents": read_described_corpus(corpora_directory, "wikievents", "train.jsonl.gz"),
        "geneva": read_geneva_train(corpora_directory),
        "maven": read_maven(corpora_directory),
    }
    for name, corpus in corpora.items():
        documents = [document for document in corpus.documents if document.events]
        write_documents(prepared_directory, name, documents, corpus.ontology)


def _iter_recased(sentences: list[Result]) -> Iterator[Result]:
    """Yield a sample of `sentences` in capitals, Title Case and lower case in turn."""
    for sentence, recase in zip(sentences[::_RECASING_STRIDE], cycle([str.upper, str.title, str.lower])):
        if recased := recase_sentence(sentence, recase):
            yield recased


def _read_written_sentences(path: Path, labeled_types: Iterable[str] = ()) -> list[Result]:
    """Read sentences that are labelled for `labeled_types`, or by default for every type."""
    update = {"labelled_for": list(labeled_types)}
    return [document.model_copy(update=update) for document in read_written(path).documents]


def write_event_files(data_directory: Path, prepared_directory: Path) -> None:
    """Write the sentences that are labelled for the `news` types."""
    texts = read_unlabeled_texts(data_directory)
    labeled_news = list(join_labels("ace", texts))
    ace_sentences = [
        *read_results(data_directory / "news-sentences/train.jsonl.gz"),
        *read_training_captions(data_directory),
        *labeled_news,
    ]
    relabeled = list(add_labels("added-types", ace_sentences))
    added_labels = read_label_file("added-types")

    def read_translations(language: str) -> Iterator[Result]:
        return join_labels(f"ntrex/{language}", read_parallel_texts(data_directory, "ntrex", language), language)

    files: dict[str, Iterable[Result]] = {
        "labelled-news": labeled_news,
        "relabelled-news": relabeled,
        "added-type-news": (sentence for sentence in relabeled if added_labels[str(sentence.id)]),
        "recased-news": _iter_recased(relabeled),
        "further-news": [
            *join_labels("mined", texts),
            *join_labels("wmt21", read_parallel_texts(data_directory, "wmt21", "en")),
            *read_translations("en"),
        ],
        "sampled-news": join_labels("sampled", texts),
        "calibration": join_labels("calibration", texts),
        "written-ace": _read_written_sentences(_DIRECTORY / "written/ace.txt", Ontology.load("ace").types),
        "written-news": _read_written_sentences(_DIRECTORY / "written/news/en.txt"),
        "indic": chain.from_iterable(
            read_indic_sentences(data_directory / "corpora", language) for language in ("hi", "bn")
        ),
    }
    for language in LABELED_LANGUAGES:
        written = _read_written_sentences(_DIRECTORY / f"written/news/{language}.txt")
        files[f"news-{language}"] = chain(written, read_translations(language))
    for name, documents in files.items():
        write_documents(prepared_directory, name, documents)


def main() -> None:
    data_directory, output_directory = parse_directory_arguments(__doc__)
    write_event_files(data_directory, output_directory / "prepared")
    _write_auxiliary_files(data_directory, output_directory / "prepared")
    for module in pkgutil.iter_modules([str(_DIRECTORY / "head_data")]):
        if not module.name.startswith("_"):
            importlib.import_module(f"text.head_data.{module.name}").write_files(data_directory, output_directory)


if __name__ == "__main__":
    main()
