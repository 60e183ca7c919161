"""Joins the ids and offsets in this directory to the publishers' sentences. README.md lists the files."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from mmee import Result
from mmee.io import read_results
from text.corpora import read_rows

LABELED_LANGUAGES = ("es", "pt", "fr", "de", "ru", "ar", "zh", "hi", "ja", "vi")

_DIRECTORY = Path(__file__).parent
_SPAN_TEXT_FIELDS: dict[str, Any] = {"trigger": {"text"}, "arguments": {"__all__": {"text", "phrase"}}}

type Events = list[dict[str, Any]]


def read_label_file(name: str) -> dict[str, Events]:
    """Map each sentence id in the file `name`.jsonl to its events, in the document format."""
    labels: dict[str, Events] = {}
    for line in (_DIRECTORY / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        sentence_id, rows = json.loads(line)
        labels[sentence_id] = []
        for type_name, start, end, realis, arguments in rows:
            spans = [dict(zip(("role", "start", "end"), argument, strict=True)) for argument in arguments]
            mention = {"trigger": {"start": start, "end": end}, "realis": realis, "arguments": spans}
            labels[sentence_id].append({"type": type_name, "text_mentions": [mention]})
    return labels


def join_labels(name: str, texts: Mapping[str, str], language: str = "en") -> Iterator[Result]:
    """Yield a document for each line of the file `name`.jsonl. `texts` maps ids to sentences."""
    for sentence_id, events in read_label_file(name).items():
        yield Result.model_validate(
            {"id": sentence_id, "language": language, "text": texts[sentence_id], "events": events}
        )


def add_labels(name: str, sentences: list[Result]) -> Iterator[Result]:
    """Yield each of `sentences` with the further events that the file `name`.jsonl has for it."""
    labels = read_label_file(name)
    for sentence in sentences:
        fields = sentence.model_dump(exclude_unset=True)
        yield Result.model_validate(fields | {"events": fields["events"] + labels[str(sentence.id)]})


def recase_sentence(sentence: Result, recase: Callable[[str], str]) -> Result | None:
    """Return `sentence` with `recase` applied to its text, or None if that would move its labels' offsets."""
    if len(text := recase(sentence.text)) != len(sentence.text):
        return None
    exclude: dict[str, Any] = {"events": {"__all__": {"text_mentions": {"__all__": _SPAN_TEXT_FIELDS}}}}
    return Result.model_validate(sentence.model_dump(exclude=exclude, exclude_unset=True) | {"text": text})


def read_unlabeled_texts(data_directory: Path) -> dict[str, str]:
    sentences = read_results(data_directory / "news-sentences/unlabelled.jsonl.gz")
    return {str(sentence.id): sentence.text for sentence in sentences}


def read_parallel_texts(data_directory: Path, corpus: str, language: str) -> dict[str, str]:
    """Map the index of each line of a parallel `corpus` to its sentence in `language`."""
    rows = read_rows(data_directory / f"corpora/parallel/{corpus}.jsonl.gz")
    return {str(index): row[language] for index, row in enumerate(rows) if language in row}


def read_training_captions(data_directory: Path) -> Iterator[Result]:
    """Yield each caption of the training images as a sentence with the id DOCUMENT#IMAGE."""
    for document in read_results(data_directory / "news-photos/captioned.train.jsonl"):
        for image in (image for image in document.images if image.caption):
            events = [
                {"type": name, "text_mentions": [mention.model_dump(exclude={"caption_of"}, exclude_unset=True)]}
                for name, mention in document.iter_text_mentions()
                if mention.caption_of == image.id
            ]
            yield Result.model_validate(
                {"id": f"{document.id}#{image.id}", "language": "en", "text": image.caption, "events": events}
            )
