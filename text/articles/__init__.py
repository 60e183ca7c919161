"""Model-labelled whole articles. GUIDE.md defines the labels and their storage format."""

import gzip
import json
from pathlib import Path
from typing import Any, Literal

from mmee.events import Result

type Row = dict[str, Any]
type Split = Literal["train", "measure"]

LABEL_DIRECTORY = Path(__file__).parent / "labels"
# Corpus name -> its file under corpora/, and the field that holds a document's id.
_CORPUS_FILES = {
    "gvc": ("gvc/train-documents.jsonl.gz", "id"),
    "ecbplus": ("ecbplus/train.jsonl.gz", "id"),
    "rams": ("rams/train.jsonl.gz", "wnd_id"),
    "muc4": ("muc4/train.jsonl.gz", "id"),
}


def read_label_rows(split: Split) -> list[Row]:
    """Return the stored labels of `split`, one row for each article, without text."""
    paths = sorted(LABEL_DIRECTORY.glob(f"{split}*.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


def read_corpus_documents(data_directory: Path, corpus: str) -> dict[str, Row]:
    """Return the training documents of `corpus` under `data_directory`/corpora, by id."""
    relative_path, id_field = _CORPUS_FILES[corpus]
    with gzip.open(data_directory / "corpora" / relative_path, "rt", encoding="utf-8") as file:
        return {document[id_field]: document for document in map(json.loads, file)}


def read_article_labels(data_directory: Path, split: Split) -> list[Result]:
    """Join the labels of `split` to the corpus texts under `data_directory`, as format 2 gold documents.

    A death or injury has its attack's event id in `part_of`. Time expressions are not labelled, so
    `times` is None.
    """
    rows = read_label_rows(split)
    corpora = {corpus: read_corpus_documents(data_directory, corpus) for corpus in {row["corpus"] for row in rows}}
    return [build_gold_document(row, corpora[row["corpus"]][row["id"]]) for row in rows]


def build_gold_document(row: Row, document: Row) -> Result:
    """Combine the label `row` with its corpus `document`. The first line of a GVC document becomes the title."""
    text = document["text"]
    body_start = text.find("\n") + 1 if row["corpus"] == "gvc" else 0
    return Result.model_validate(
        {
            "id": f"{row['corpus']}/{row['id']}",
            "format": 2,
            "language": "en",
            "date": row.get("date", document.get("date")),
            "title": text[: body_start - 1] if body_start else None,
            "text": text[body_start:],
            "entities": [
                _build_entity(index, entity, text, body_start) for index, entity in enumerate(row["entities"])
            ],
            "relations": [
                {"type": relation_type, "head": _format_entity_id(head), "tail": _format_entity_id(tail)}
                for relation_type, head, tail in row["relations"]
            ],
            "events": [_build_event(index, event, text, body_start) for index, event in enumerate(row["events"])],
        }
    )


def _format_entity_id(index: int | None) -> str | None:
    return None if index is None else f"e{index + 1}"


def _format_event_id(index: int) -> str:
    return f"v{index + 1}"


def _build_span(start: int, end: int, text: str, body_start: int) -> Row:
    """Convert offsets into the corpus `text` to offsets into the title or the body."""
    passage_start = 0 if start < body_start else body_start
    return {"start": start - passage_start, "end": end - passage_start, "text": text[start:end]}


def _build_entity(index: int, entity: list[Any], text: str, body_start: int) -> Row:
    entity_type, mentions = entity
    names = [text[start:end] for start, end, kind in mentions if kind == "name"]
    return {
        "id": _format_entity_id(index),
        "type": entity_type,
        "name": max(names, key=len, default=None),
        "mentions": [
            _build_span(start, end, text, body_start) | {"kind": kind, "in_title": start < body_start}
            for start, end, kind in mentions
        ],
    }


def _build_participant(role: str, entity_index: int, is_alleged: bool, quantity: list[Any] | None) -> Row:
    return {
        "role": role,
        "entity": _format_entity_id(entity_index),
        "attribution": "alleged" if is_alleged else "asserted",
        "quantity": quantity and {"value": quantity[0], "qualifier": quantity[1]},
    }


def _build_mention(mention: Row, text: str, body_start: int) -> Row:
    trigger_start, trigger_end = mention["trigger"]
    return {
        "trigger": _build_span(trigger_start, trigger_end, text, body_start),
        "in_title": trigger_start < body_start,
        "realis": mention["realis"],
        "source": _format_entity_id(mention.get("source")),
        "arguments": [
            _build_span(start, end, text, body_start)
            | (_build_participant(role, *entity_fields) if entity_fields else {"role": role})
            for role, start, end, *entity_fields in mention["arguments"]
        ],
    }


def _build_event(index: int, event: Row, text: str, body_start: int) -> Row:
    fields = {
        "id": _format_event_id(index),
        "type": event["type"],
        "text_mentions": [_build_mention(mention, text, body_start) for mention in event["mentions"]],
        "participants": [_build_participant(*participant) for participant in event["participants"]],
        "location": _format_entity_id(event.get("location")),
    }
    if "time" in event:
        earliest, latest = event["time"]
        fields["time"] = {"earliest": earliest, "latest": latest}
    if "part_of" in event:
        fields["part_of"] = _format_event_id(event["part_of"])
    return fields
