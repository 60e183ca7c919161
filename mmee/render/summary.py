"""A result as text for a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator

from mmee.events import Event, ImageMention, Result, TextMention
from mmee.ontology import OPEN_TYPE
from mmee.render.clause import extract_clause, get_role_rank, sort_arguments
from mmee.render.records import EventRecord, Filler, RecordFormatter, describe_argument
from mmee.render.role_labels import get_role_label

type IndentedLine = tuple[int, str]  # the indentation level and the text


def escape_control_characters(text: str) -> str:
    """Return `text` as one line of printable characters, so that it cannot send escape sequences to a terminal."""
    return "".join(character if character.isprintable() else "\ufffd" for character in " ".join(text.split()))


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return text such as "no events" or "1 box". `plural` defaults to `singular` with an s."""
    return f"{count or 'no'} {singular if count == 1 else plural or f'{singular}s'}"


def join_lines(lines: Iterable[IndentedLine]) -> str:
    """Indent, escape and terminate each of `lines`."""
    return "".join(f"{'  ' * level}{escape_control_characters(text)}\n" for level, text in lines)


def format_summary(result: Result) -> str:
    """List each event of `result` with its resolved record and its mentions."""
    status = "" if result.status == "ok" else f" ({result.status})"
    formatter = RecordFormatter(result)
    lines = [(0, f"{result.id}: {format_count(len(result.events), 'event')}{status}")]
    if main_event := find_main_open_event(result):
        lines.append((1, f"Main event: {_format_answers(main_event, formatter)}"))
    for event in result.events:
        lines.extend(_iter_event_lines(event, formatter))
    return join_lines(lines)


def find_main_open_event(result: Result) -> Event | None:
    """Return the actual open event of the title and the first sentence that has the most kinds of answers.

    An event that is another's Why or When is background. Of two with as many, the one with more mentions is preferred.
    """
    events = [event for event in result.events if event.type == OPEN_TYPE and event.text_mentions]
    mentions = [(event, mention) for event in events for mention in event.text_mentions if mention.caption_of is None]
    lead_end = min((item.sentence.end for _, item in mentions if item.sentence and not item.in_title), default=0)
    leading = [(event, item) for event, item in mentions if item.in_title or item.trigger.start < lead_end]
    background_starts = {
        (mention.in_title, argument.start)
        for _, mention in leading
        for argument in mention.arguments
        if argument.role in ("Why", "When")
    }
    leading_events = [
        event
        for event, mention in leading
        if mention.realis == "actual" and (mention.in_title, mention.trigger.start) not in background_starts
    ]

    def rank_event(event: Event) -> tuple[int, int]:
        # In "police said", the clause is a What, but the reported event is the news.
        arguments = (argument for mention in event.text_mentions for argument in mention.arguments)
        roles = {argument.role for argument in arguments if argument.entity or argument.role != "What"}
        return len(roles), len(event.text_mentions)

    return max(leading_events, key=rank_event, default=None)


def _format_answers(event: Event, formatter: RecordFormatter) -> str:
    """Return the trigger of `event` and its answers. The resolved record takes precedence over the mentions."""
    mention = max(event.text_mentions, key=lambda mention: len(mention.arguments))
    passage = formatter.passages[mention.passage_key]
    record = formatter.describe_event(event) or EventRecord([], None, None, None)
    answers = list(record.participants)
    if record.location:
        answers.append(Filler("Where", record.location.name, None, None, is_alleged=False))
    if record.time:
        answers.append(Filler("When", record.time, None, None, is_alleged=False))
    resolved_roles = {answer.role for answer in answers}
    answers += [describe_argument(item, passage) for item in mention.arguments if item.role not in resolved_roles]
    return " | ".join(
        filter(None, [f"[{extract_clause(mention, passage).trigger}]", _format_fillers(answers, OPEN_TYPE)])
    )


def _format_score(score: float | None) -> str:
    return "" if score is None else f" ({score:.2f})"


def _format_fillers(fillers: Iterable[Filler], event_type: str) -> str:
    parts = []
    for filler in fillers:
        notes = ", ".join(filter(None, [filler.quantity, "alleged" if filler.is_alleged else None]))
        parts.append(f"{get_role_label(event_type, filler.role)}: {filler.name}" + (f" ({notes})" if notes else ""))
    return " | ".join(parts)


def _iter_event_lines(event: Event, formatter: RecordFormatter) -> Iterator[IndentedLine]:
    record = formatter.describe_event(event)
    realis = f" ({record.realis})" if record and record.realis else ""
    yield 1, event.type + realis + (", in text and photo" if event.links else "")
    if record:
        yield from _iter_record_lines(record, event.type)
    for text_mention in event.text_mentions:
        yield from _iter_text_mention_lines(text_mention, event, formatter)
    for image_mention in event.image_mentions:
        yield from _iter_image_mention_lines(image_mention, event.type)


def _iter_record_lines(record: EventRecord, event_type: str) -> Iterator[IndentedLine]:
    if record.participants:
        yield 2, _format_fillers(record.participants, event_type)
    parts = []
    if record.location:
        parts.append(f"Location: {', '.join(filter(None, [record.location.name, record.location.country_code]))}")
    if record.time:
        parts.append(f"Date: {record.time}")
    if parts:
        yield 2, " | ".join(parts)


def _iter_text_mention_lines(mention: TextMention, event: Event, formatter: RecordFormatter) -> Iterator[IndentedLine]:
    passage = formatter.passages[mention.passage_key]
    prefix = "title: " if mention.in_title else ""
    if mention.caption_of is not None:
        prefix = f"caption of {mention.caption_of}: "
    if mention.realis not in (None, "actual"):
        prefix += f"{mention.realis}: "
    source = "" if mention.source is None else f", according to {formatter.get_entity_name(mention.source)}"
    clause = extract_clause(mention, passage)
    yield 2, f"{prefix}{clause.before}[{clause.trigger}]{clause.after}{_format_score(mention.score)}{source}"
    fillers = [describe_argument(argument, passage) for _, argument in sort_arguments(mention)]
    fillers = [filler for filler in fillers if not _is_in_record(filler, event)]
    if fillers:
        yield 3, _format_fillers(fillers, event.type)


def _is_in_record(argument: Filler, event: Event) -> bool:
    """Return whether the record of `event` already says what `argument` says."""
    if event.location is not None and argument.entity_id == event.location and get_role_rank(argument.role):
        return True
    return any(
        participant.role == argument.role
        and participant.entity == argument.entity_id
        and (participant.attribution == "alleged") == argument.is_alleged
        for participant in event.participants or []
    )


def _iter_image_mention_lines(mention: ImageMention, event_type: str) -> Iterator[IndentedLine]:
    yield 2, f"photo: {mention.image}{_format_score(mention.score)}"
    box_counts = Counter(get_role_label(event_type, argument.role) for argument in mention.arguments)
    if box_counts:
        yield 3, " | ".join(f"{role}: {format_count(count, 'box', 'boxes')}" for role, count in box_counts.items())
