"""Public event corpora as documents with an ontology, for training on many types and for measuring unseen ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from mmee import Ontology, Result
from mmee.io.corpora.files import Row, iter_json_rows, load_json
from mmee.io.corpora.names import iter_type_ancestors
from mmee.io.corpora.textee import convert_events
from mmee.io.corpora.tokens import align_tokens
from mmee.ontology import EventType

_ONTOLOGY_DIRECTORY = Path(__file__).parent / "ontologies"

# Drawn at random from the GENEVA types that have seven dev mentions and no counterpart in ACE.
HELD_OUT_TYPES = (
    *("Action", "Building", "Causation", "Cause_to_make_progress", "Change", "Confronting_problem", "Connect"),
    *("Defending", "Destroying", "Getting", "Know", "Participation", "Presence", "Process_end", "Process_start"),
    *("Removing", "Request", "Research", "Sign_agreement", "Statement"),
)


@dataclass
class Corpus:
    ontology: Ontology
    documents: list[Result]


def read_rows(path: Path) -> list[Row]:
    """Return the JSON objects in `path`."""
    return [row for _, row in iter_json_rows(path)]


def build_token_document(document_id: str, tokens: list[str], events: list[Row], language: str = "en") -> Result:
    """Return the document of `tokens`. `events` are TextEE event mentions, with token indices."""
    text, offsets = align_tokens(tokens)
    converted = convert_events({"event_mentions": events}, offsets, document_id)
    return Result.model_validate({"id": document_id, "language": language, "text": text, "events": converted})


def _crop_spans(spans: list[Row], start: int, end: int) -> list[Row]:
    inside = (span for span in spans if start <= span["start"] and span["end"] <= end)
    return [span | {"start": span["start"] - start, "end": span["end"] - start} for span in inside]


def _iter_sentences(row_id: str, row: Row, ontology: Ontology, split: bool = True) -> Iterator[Result]:
    """Yield each sentence of the TextEE `row`, with the events of `ontology` and the arguments inside it."""
    tokens = row["tokens"]
    text, offsets = align_tokens(tokens)
    passage_events = convert_events(row, offsets, row_id)
    boundaries = [
        index
        for index, (token, next_token) in enumerate(pairwise(tokens), 1)
        if split and token in ".?!" and next_token[0].isupper()
    ]
    for first, stop in pairwise([0, *boundaries, len(tokens)]):
        start = offsets[first][0]
        end = offsets[stop - 1][1]
        events = []
        for event in passage_events:
            [mention] = event["text_mentions"]
            type_name = next(filter(ontology.types.__contains__, iter_type_ancestors(event["type"])), None)
            if type_name and (triggers := _crop_spans([mention["trigger"]], start, end)):
                roles = ontology.get_roles("text", type_name)
                arguments = [span for span in _crop_spans(mention["arguments"], start, end) if span["role"] in roles]
                events.append({"type": type_name, "text_mentions": [{"trigger": triggers[0], "arguments": arguments}]})
        fields = {"id": f"{row_id}:{first}", "language": "en", "text": text[start:end], "events": events}
        yield Result.model_validate(fields)


def read_textee(path: Path, ontology: Ontology, split: bool = True) -> Corpus:
    """Read the events of `ontology` from `path`. With `split`, each sentence of a row is a document."""
    documents: list[Result] = []
    for number, row in enumerate(read_rows(path), 1):
        documents += _iter_sentences(str(number), row, ontology, split)
    return Corpus(ontology, documents)


def _get_first_sentence(description: str) -> str:
    return re.split(r"(?<=[a-z)]\.)\s", description.strip())[0]


def _build_frame_ontology(corpora_directory: Path, rows: list[Row], type_names: Collection[str]) -> Ontology:
    """Return GENEVA's descriptions of `type_names`, with the roles and the two most frequent triggers in `rows`."""
    frames = load_json(corpora_directory / "geneva/event_ontology.json.gz", dict, "GENEVA")
    trigger_counts: dict[str, Counter[str]] = defaultdict(Counter)
    used_roles = set()
    for event in (event for row in rows for event in row["event_mentions"]):
        trigger_counts[event["event_type"]][event["trigger"]["text"].lower()] += 1
        used_roles |= {(event["event_type"], argument["role"]) for argument in event["arguments"]}
    types = {
        name: EventType(
            description=_get_first_sentence(frames[name]["description"]) or name,
            triggers=[word for word, _ in trigger_counts[name].most_common(2)],
            roles={
                role: _get_first_sentence(definition["arg_desc"]) or role
                for role, definition in frames[name]["arguments"].items()
                if (name, role) in used_roles
            },
        )
        for name in sorted(type_names)
    }
    return Ontology(name="frames", media=["text"], types=types)


def _get_training_types(rows: list[Row]) -> set[str]:
    return {event["event_type"] for row in rows for event in row["event_mentions"]} - set(HELD_OUT_TYPES)


def read_geneva_train(corpora_directory: Path) -> Corpus:
    """Read GENEVA's training split from `corpora_directory`, without the `HELD_OUT_TYPES`."""
    path = corpora_directory / "geneva/train.jsonl.gz"
    rows = read_rows(path)
    return read_textee(path, _build_frame_ontology(corpora_directory, rows, _get_training_types(rows)), split=False)


def read_geneva_held_out(corpora_directory: Path) -> Corpus:
    """Read the `HELD_OUT_TYPES` of GENEVA's dev split from `corpora_directory`."""
    training_rows = read_rows(corpora_directory / "geneva/train.jsonl.gz")
    ontology = _build_frame_ontology(corpora_directory, training_rows, HELD_OUT_TYPES)
    return read_textee(corpora_directory / "geneva/dev.jsonl.gz", ontology, split=False)


def read_maven(corpora_directory: Path) -> Corpus:
    """Read MAVEN from `corpora_directory`. It has GENEVA's types and more, and no arguments."""
    rows = [
        row | {"event_mentions": [event | {"trigger": event, "arguments": []} for event in row["events"]]}
        for row in read_rows(corpora_directory / "maven/sentences.jsonl.gz")
    ]
    ontology = _build_frame_ontology(corpora_directory, rows, _get_training_types(rows))
    documents = [document for row in rows for document in _iter_sentences(str(row["id"]), row, ontology, split=False)]
    return Corpus(ontology, documents)


def read_described_corpus(corpora_directory: Path, name: str, file_name: str) -> Corpus:
    """Read `file_name` of the TextEE corpus `name`, within the types that text/ontologies describes for it."""
    return read_textee(corpora_directory / name / file_name, Ontology.load(_ONTOLOGY_DIRECTORY / f"{name}.yaml"))
