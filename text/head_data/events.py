"""Training files of the heads `event_coreference` and `event_record`."""

import re
from pathlib import Path

from mmee.events import Event, Result, TextMention
from mmee.io.corpora.conversion import read_corpus
from mmee.io.jsonl import serialize_result
from mmee.spans import Span
from text.articles import LABEL_DIRECTORY, read_article_labels, read_label_rows
from text.head_data.entities import crop_to_labelled_regions

_MARKED_TRIGGER = re.compile(r"(\w+)#(\d)")
_WRITTEN_REPEAT_COUNT = 3  # few corpus articles report two incidents of one type


def parse_written_report(line: str) -> Result:
    """Return the gold document of `line`, where `shot#1` is a trigger of incident 1.

    Only mentions of one predicted type are compared, so an incident's attack and death can share an untyped event.
    """
    events: dict[str, Event] = {}
    for index, match in enumerate(_MARKED_TRIGGER.finditer(line)):
        start = match.start() - 2 * index  # each earlier mark has two characters
        trigger = Span(start=start, end=start + len(match[1]), text=match[1])
        events.setdefault(match[2], Event(type="Incident")).text_mentions.append(TextMention(trigger=trigger))
    fields = {"date": "2025-06-11", "text": _MARKED_TRIGGER.sub(r"\1", line), "events": list(events.values())}
    return Result.model_validate(fields | {"format": 2, "labelled": ["event_coreference"]})


def write_files(data_directory: Path, output_directory: Path) -> None:
    """Write one gold file for each head under `output_directory`/prepared, from the corpora in `data_directory`."""
    corpora = data_directory / "corpora"
    articles = [
        document.model_copy(update={"labelled": ["event_coreference", "event_records"]})
        for document in read_article_labels(data_directory, "train")
    ]
    # Some ECB+ articles are also model-labelled, for training or for measuring.
    excluded_ids = {row["id"] for row in (*read_label_rows("train"), *read_label_rows("measure"))}
    documents = [
        *read_corpus("ecbplus", [corpora / "ecbplus/train.jsonl.gz"]),
        *read_corpus("meantime", [corpora / "meantime/english-cat-xml.tar.gz"]),
    ]
    cropped = [crop_to_labelled_regions(item) for item in documents if item.events and item.id not in excluded_ids]
    lines = (LABEL_DIRECTORY.parent / "incidents.txt").read_text(encoding="utf-8").splitlines() * _WRITTEN_REPEAT_COUNT
    written = [parse_written_report(line).model_copy(update={"id": f"written/{row}"}) for row, line in enumerate(lines)]
    (output_directory / "prepared").mkdir(parents=True, exist_ok=True)
    for name, items in {"event-coreference": [*articles, *cropped, *written], "event-record": articles}.items():
        (output_directory / "prepared" / f"{name}.jsonl").write_bytes(b"".join(map(serialize_result, items)))
