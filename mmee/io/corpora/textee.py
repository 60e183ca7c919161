"""The JSON of OneIE (Lin et al. 2020), and of TextEE (Huang et al. 2024) and WikiEvents, which derive from it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import get_args

from mmee.document import PassageKey
from mmee.entities import EntityType
from mmee.events import Result, TextMention
from mmee.io.corpora.files import Row, SkipHandler, convert_rows, log_skipped, skip_inconsistent
from mmee.io.corpora.names import format_corpus_type, normalize_ace_type
from mmee.io.corpora.span_corpora import convert_span_row
from mmee.io.corpora.tokens import (
    ExportLosses,
    Offsets,
    SentenceSplitter,
    TokenizedSegment,
    align_tokens,
    convert_token_span,
    count_document_level_losses,
    fill_span_texts,
    tokenize_document,
)

_ENTITY_TYPES = get_args(EntityType)


def _convert_argument(argument: Row, entities: dict[str, Row], offsets: Offsets) -> Row:
    if "start" not in argument and argument["entity_id"] not in entities:
        raise ValueError(f"entity_mentions lacks the entity {argument['entity_id']}")
    argument = entities.get(argument.get("entity_id", ""), {}) | argument
    fields = {"role": argument["role"], **convert_token_span(argument, offsets)}
    if argument.get("entity_type") in _ENTITY_TYPES:
        fields["entity_type"] = argument["entity_type"]
    return fields


def convert_events(row: Row, offsets: Offsets, location: str, on_skip: SkipHandler = log_skipped) -> list[Row]:
    """Convert the `event_mentions` of `row`, whose tokens have `offsets`, to the fields of `Event`s.

    Inconsistent annotations go to `on_skip`, with `location`.
    """
    entities = {entity["id"]: entity for entity in row.get("entity_mentions") or []}
    events = []
    for event_number, event in enumerate(row["event_mentions"], 1):
        event_location = f"{location}: event {event_number}"
        with skip_inconsistent(event_location, on_skip):
            mention: Row = {"trigger": convert_token_span(event["trigger"], offsets), "arguments": []}
            for argument_number, argument in enumerate(event.get("arguments") or [], 1):
                with skip_inconsistent(f"{event_location}: argument {argument_number}", on_skip):
                    mention["arguments"].append(_convert_argument(argument, entities, offsets))
            events.append({"type": event["event_type"], "text_mentions": [mention]})
    return events


def _convert_row(row: Row, location: str, default_id: str, on_skip: SkipHandler) -> Result:
    # A WikiEvents `text` has no space between its sentences, so it is rebuilt from them.
    sentences = row.get("sentences") or []
    if not all(isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], list) for pair in sentences):
        sentences = []
    original_text = "\n\n".join(text for _, text in sentences) or row.get("text") or row.get("sentence")
    text, offsets = align_tokens(row["tokens"], original_text)
    segments = [offsets]
    if sum(len(words) for words, _ in sentences) == len(offsets):
        remaining_offsets = iter(offsets)
        segments = [list(islice(remaining_offsets, len(words))) for words, _ in sentences]
    events = convert_events(row, offsets, location, on_skip)
    for event in events:
        event["type"] = normalize_ace_type(event["type"])
    document_id = next((row[key] for key in ("wnd_id", "sent_id", "doc_id") if row.get(key) is not None), default_id)
    fields = {"id": document_id, "language": row.get("lang"), "text": text, "events": events}
    if row.get("doc_id") not in (None, document_id):
        fields["doc_id"] = row["doc_id"]
    fields["tokenized"] = [{"tokens": tokens} for tokens in segments]
    return fill_span_texts(Result.model_validate(fields))


def read_textee(paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read one document for each row of the files in `paths`. Inconsistent annotations go to `on_skip`."""
    return convert_rows(paths, "TextEE", partial(_convert_row, on_skip=on_skip))


def read_wikievents(paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """As `read_textee`, and a row may also be in the span layout, which has entity clusters."""

    def convert_row(row: Row, location: str, default_id: str) -> Result:
        if "entities" in row and "tokens" not in row:
            return convert_span_row("wikievents", {"id": default_id} | row, location, on_skip)
        return _convert_row(row, location, default_id, on_skip)

    return convert_rows(paths, "WikiEvents", convert_row)


def _export_mentions(
    row_id: str, mentions: list[tuple[str, TextMention]], segment: TokenizedSegment, text: str, losses: ExportLosses
) -> Row:
    entities: dict[tuple[int, int], Row] = {}
    events: list[Row] = []
    for type_name, mention in mentions:
        trigger = segment.export_span(mention.trigger, text, losses)
        if trigger is None:
            losses["mentions left out, as they cover no token"] += 1
            continue
        arguments = []
        for argument in mention.arguments:
            span = segment.export_span(argument, text, losses)
            if span is None:
                losses["arguments left out, as they cover no token"] += 1
                continue
            entity = {"id": f"{row_id}_Ent{len(entities)}", "entity_type": argument.entity_type or "Entity", **span}
            entity = entities.setdefault((span["start"], span["end"]), entity)
            arguments.append({"entity_id": entity["id"], "role": argument.role, **span})
        event = {"event_type": format_corpus_type(type_name), "trigger": trigger, "arguments": arguments}
        events.append({"id": f"{row_id}_Evt{len(events)}", **event})
    return {"event_mentions": events, "entity_mentions": list(entities.values())}


def export_textee(document: Result, split_sentences: SentenceSplitter, losses: ExportLosses) -> Iterator[Row]:
    """Yield a row for the text of `document`, for each caption, and for a title that has a mention.

    `split_sentences` tokenises a passage that has no corpus tokens. What a row cannot hold is counted in `losses`.
    """
    losses["image mentions left out"] += len(list(document.iter_image_mentions()))
    count_document_level_losses(document, losses)
    tokens_by_passage: dict[PassageKey, Offsets] = defaultdict(list)
    for segment in tokenize_document(document, split_sentences):
        tokens_by_passage[segment.passage_key] += segment.tokens
    for key, text in document.get_passages().items():
        mentions = [pair for pair in document.iter_text_mentions() if pair[1].passage_key == key]
        if not text or (key.in_title and not mentions):
            continue
        passage_name = "title" if key.in_title else key.caption_of
        row_id = str(document.id) if passage_name is None else f"{document.id}:{passage_name}"
        segment = TokenizedSegment(tokens=tokens_by_passage[key])
        yield {
            "doc_id": str((document.model_extra or {}).get("doc_id", document.id)),
            "wnd_id": row_id,
            "text": text,
            "tokens": [text[start:end] for start, end in segment.tokens],
            **_export_mentions(row_id, mentions, segment, text, losses),
            "lang": document.language or "en",
        }
