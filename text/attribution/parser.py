"""Parses the inline markup of one sentence. Unlike in `text.markup`, spans nest: a Crime can contain a trigger."""

import re
from typing import Any

from mmee import Ontology, Result
from mmee.entities import Entity, EntityMention
from mmee.events import Event, Realis, TextArgument, TextMention
from mmee.spans import Span

_DELIMITER = re.compile(r"([\[{]|\|[^\[\]{}|]+[\]}])")
_TRIGGER_LABEL = re.compile(r"([A-Za-z-]+)([?!]?)")
_ARGUMENT_LABEL = re.compile(r"([A-Za-z]+|@)([1-9]*)(~?)")
_REALIS_BY_SUFFIX: dict[str, Realis] = {"": "actual", "?": "possible", "!": "negated"}
_SOURCE_LABEL = "@"

type LabelledSpan = tuple[Span, str]


def parse_sentence(line: str, ontology: Ontology, **document_fields: Any) -> Result:
    """Return the gold document of `line`, with `document_fields` added to it.

    Raises:
        ValueError: if the markup is malformed, or a type or role does not fit `ontology`.
    """
    text, triggers, arguments = _extract_spans(line)
    events = [_create_event(span, label, ontology) for span, label in triggers]
    sources: list[Entity] = []
    for span, labels in sorted(arguments, key=lambda argument: argument[0].start):
        for label in labels.split():
            match = _ARGUMENT_LABEL.fullmatch(label)
            if match is None:
                raise ValueError(f"invalid argument label {label!r}")
            role, event_numbers, alleged_suffix = match.groups()
            mentions = _select_mentions(events, role, event_numbers, ontology)
            if role == _SOURCE_LABEL:
                sources.append(Entity(id=f"e{len(sources) + 1}", mentions=[EntityMention(**span.model_dump())]))
            for mention in mentions:
                if role != _SOURCE_LABEL:
                    attribution = "alleged" if alleged_suffix else "asserted"
                    fields = span.model_dump() | {"role": role, "attribution": attribution}
                    mention.arguments.append(TextArgument.model_validate(fields))
                elif mention.source is None:
                    mention.source = sources[-1].id
                else:
                    raise ValueError(f"trigger {mention.trigger.text!r} has more than one source")
    return Result(text=text, events=events, entities=sources, **document_fields)


def _extract_spans(line: str) -> tuple[str, list[LabelledSpan], list[LabelledSpan]]:
    """Return the text of `line` without markup, its trigger spans and its argument spans."""
    text = ""
    open_brackets: list[tuple[str, int]] = []
    spans_by_brackets: dict[str, list[LabelledSpan]] = {"{}": [], "[]": []}
    for token in _DELIMITER.split(line):
        if token in ("[", "{"):
            open_brackets.append((token, len(text)))
        elif _DELIMITER.fullmatch(token) and open_brackets:
            bracket, start = open_brackets.pop()
            brackets = bracket + token[-1]
            if brackets not in spans_by_brackets:
                raise ValueError(f"mismatched brackets {brackets}")
            spans_by_brackets[brackets].append((Span(start=start, end=len(text), text=text[start:]), token[1:-1]))
        else:
            text += token
    if open_brackets or re.search(r"[\]}|]", text):
        raise ValueError("unbalanced brackets, or a span without a label")
    return text, spans_by_brackets["{}"], spans_by_brackets["[]"]


def _create_event(trigger: Span, label: str, ontology: Ontology) -> Event:
    """Return an event with one mention. `label` is a subtype or one word of it, with an optional realis suffix."""
    match = _TRIGGER_LABEL.fullmatch(label)
    if match is None or " " in (trigger.text or ""):
        raise ValueError(f"expected a one-word trigger and a type, got {trigger.text!r} and {label!r}")
    name, realis_suffix = match.groups()
    type_names = [type_name for type_name in ontology.types if re.search(rf"[.-]{name}(-|$)", type_name)]
    if len(type_names) != 1:
        raise ValueError(f"{name!r} must match exactly one event type, got {type_names}")
    mention = TextMention(trigger=trigger, realis=_REALIS_BY_SUFFIX[realis_suffix])
    return Event(type=type_names[0], text_mentions=[mention])


def _select_mentions(events: list[Event], role: str, event_numbers: str, ontology: Ontology) -> list[TextMention]:
    """Return the mentions at the 1-based digits of `event_numbers` or, if it is empty, all that accept `role`."""
    candidates = {
        str(number): event.text_mentions[0]
        for number, event in enumerate(events, 1)
        if role == _SOURCE_LABEL or role in ontology.types[event.type].roles
    }
    if not candidates or not set(event_numbers) <= candidates.keys():
        raise ValueError(f"no event accepts the label {role}{event_numbers}")
    return [candidates[number] for number in event_numbers or candidates]
