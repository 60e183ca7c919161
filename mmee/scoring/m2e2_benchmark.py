"""The M2E2 benchmark, from its download to its result tables."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mmee.errors import InputError
from mmee.events import Link, Result, group_events
from mmee.io.corpora.files import list_files
from mmee.io.corpora.m2e2 import LABEL_FILES, read_m2e2
from mmee.io.validation import load_document
from mmee.ontology import Ontology
from mmee.scoring.evaluation import EvaluationResult, evaluate
from mmee.scoring.metrics import Breakdown
from mmee.scoring.pairing import M2E2_DEV, exclude_documents
from mmee.scoring.resampling import intervals
from mmee.scoring.rules import Rules
from mmee.scoring.tables import describe_setting, format_table, serialize_report

# Takes documents, and whether to keep their gold mentions. Returns their results.
type Extract = Callable[[list[Result], bool], list[Result]]

_TOTAL_SENTENCE_COUNT = 6167


@dataclass
class BenchmarkData:
    """The `articles` that can be scored, and what was left out of the download."""

    articles: list[Result]
    left_out: dict[str, Any]
    skipped_annotations: list[str]

    def iter_notes(self) -> Iterator[str]:
        """Yield lines that say how much of the benchmark is scored."""
        image_count = sum(len(article.images) for article in self.articles)
        sentence_count = sum(len((article.model_extra or {})["tokenized"]) for article in self.articles)
        label_counts = _count_image_labels(self.articles)
        yield (
            f"Scored: {len(self.articles)} articles, with {sentence_count:,} of M2E2's {_TOTAL_SENTENCE_COUNT:,} "
            f"sentences, {image_count} images, {label_counts['image_events']} image events and "
            f"{label_counts['links']} links."
        )
        if self.skipped_annotations:
            yield f"Skipped as inconsistent: {len(self.skipped_annotations)} annotations."
        if self.left_out["articles"]:
            yield f"Left out by id: {len(self.left_out['articles'])} articles."
        if self.left_out["images"]:
            yield (
                f"Left out, as they are missing or unreadable: {len(self.left_out['images'])} images, with "
                f"{self.left_out['image_events']} image events and {self.left_out['links']} links. "
                "The image and multimedia rows are therefore not M2E2's scores."
            )


def _remove_unreadable_images(article: Result) -> Result:
    """No system could find the events and links of such an image, so they are removed too."""
    readable_ids = load_document(article, 0).images.keys()
    text_mentions = list(article.iter_text_mentions())
    image_mentions = [pair for pair in article.iter_image_mentions() if pair[1].image in readable_ids]
    indices = {id(pair[1]): index for pairs in (text_mentions, image_mentions) for index, pair in enumerate(pairs)}
    links = []
    for event in article.events:
        for link in event.links:
            text_index = indices[id(event.text_mentions[link.text_mention])]
            image_index = indices.get(id(event.image_mentions[link.image_mention]))
            if image_index is not None:
                links.append(Link(text_mention=text_index, image_mention=image_index))
    images = [image for image in article.images if image.id in readable_ids]
    return article.model_copy(update={"images": images, "events": group_events(text_mentions, image_mentions, links)})


def _count_image_labels(articles: Iterable[Result]) -> dict[str, int]:
    events = [event for article in articles for event in article.events]
    return {
        "image_events": sum(len(event.image_mentions) for event in events),
        "links": sum(len(event.links) for event in events),
    }


def load_benchmark(paths: Sequence[Path], leave_out: Collection[str], exclude_dev_articles: bool) -> BenchmarkData:
    """Read the download in `paths`, without the ids in `leave_out` and without unreadable images.

    `exclude_dev_articles` also leaves out the articles that the m2e2 preset was fitted on.
    """
    file_names = {file.name for file in list_files(paths)}
    if missing := [name for name in LABEL_FILES if name not in file_names]:
        raise InputError(f"{paths[0]}: lacks M2E2's {', '.join(missing)}")
    skipped: list[str] = []
    all_articles = read_m2e2(paths, skipped.append)
    excluded_ids = set(leave_out)
    if exclude_dev_articles:
        excluded_ids |= set(M2E2_DEV.read_text().split()) & {str(article.id) for article in all_articles}
    selected = list(exclude_documents(all_articles, sorted(excluded_ids)).values())
    checked = map(_remove_unreadable_images, tqdm(selected, "images", unit=" articles", leave=False, disable=None))
    articles = [article for article in checked if article.text or article.images]
    if not articles:
        raise InputError(f"{paths[0]}: with {len(excluded_ids)} articles left out, nothing remains to score")
    image_ids = {image.id for article in selected for image in article.images}
    image_ids |= {name for article in selected for name in (article.model_extra or {}).get("absent_images", [])}
    left_out: dict[str, Any] = {"articles": sorted(excluded_ids)}
    left_out["images"] = sorted(image_ids - {image.id for article in articles for image in article.images})
    kept_counts = _count_image_labels(articles)
    left_out |= {name: count - kept_counts[name] for name, count in _count_image_labels(selected).items()}
    return BenchmarkData(articles, left_out, skipped)


class BenchmarkRun:
    """Runs `extract` on `data`, end to end and given the gold mentions, and scores it with `resamples` samples."""

    def __init__(self, data: BenchmarkData, extract: Extract, resamples: int) -> None:
        self._data = data
        predicted = extract([Result.from_document(article) for article in data.articles], False)
        given = extract(data.articles, True)
        self._model = predicted[0].model
        self.has_failures = any(result.status == "failed" for result in predicted + given)
        settings = {
            "strict": (predicted, Rules()),
            "given_mentions": (given, Rules()),
            "lenient": (predicted, Rules("lenient")),
            "lenient_filtered": (predicted, Rules("lenient", event_sentences_only=True, event_images_only=True)),
        }
        ontology = Ontology.load("m2e2")
        self.reports: dict[str, EvaluationResult] = {
            name: evaluate(data.articles, results, ontology, rules) for name, (results, rules) in settings.items()
        }
        self._intervals = {name: intervals(report, resamples) for name, report in self.reports.items()}

    def serialize_results(self) -> dict[str, Any]:
        """Return the fields of `results.json`."""
        fields: dict[str, Any] = {"format": 1, "model": self._model, "notes": list(self._data.iter_notes())}
        fields |= {"left_out": self._data.left_out, "skipped": self._data.skipped_annotations}
        return fields | {name: serialize_report(report, self._intervals[name]) for name, report in self.reports.items()}

    def format_tables(self, breakdowns: Sequence[Breakdown]) -> str:
        """Return each setting's table with its `breakdowns`, then the notes."""
        tables = [
            f"# {describe_setting(report)}\n\n{format_table(report, self._intervals[name], breakdowns)}"
            for name, report in self.reports.items()
        ]
        return "\n\n".join([*tables, f"# M2E2, by {self._model}", "\n".join(self._data.iter_notes())])
