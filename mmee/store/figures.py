"""The numbers of people killed, injured and arrested: in one article, and over an incident's articles."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from mmee.entities import Qualifier, Quantity
from mmee.events import TextArgument, TextMention
from mmee.store.article import ActualEvent, Article, is_named
from mmee.store.event_types import COUNT_ROLES
from mmee.store.records import Count, Evidence, Figure

_NUMERAL_ONE = re.compile(r"\b(?:one|1)(?: \w+){0,2}$", re.IGNORECASE)
_MAX_NUMERAL_DISTANCE = 40
_MAX_COMPARED_NAME_COUNT = 50
_MAX_VALUE = 10**10


def _rank_figure(figure: Figure) -> tuple[float, bool]:
    # A vague quantity such as "dozens" exceeds one individual, but says less than any larger number.
    return 1.5 if figure.value is None else figure.value, figure.is_total


def extract_figures(article: Article, events: Sequence[ActualEvent]) -> dict[str, Figure]:
    """Return the figure that `events` of `article` give for each count, by its name.

    Events may overlap, as a total and one of its victims do, so the figure is their maximum and never their sum.
    """
    figures = {}
    for event_type, (name, role) in COUNT_ROLES.items():
        typed_events = [event for event in events if event.type == event_type]
        candidates = [figure for event in typed_events for figure in _iter_event_figures(article, event, role)]
        if evidence := _find_named_individuals(article, typed_events, role):
            candidates.append(Figure(value=len(evidence), is_total=False, evidence=evidence))
        if name == "killed" and not candidates:
            candidates += _iter_lower_bounds(article, typed_events)
        if candidates:
            figures[name] = max(candidates, key=_rank_figure).model_copy(update={"date": article.result.date})
    return figures


def _iter_lower_bounds(article: Article, events: Iterable[ActualEvent]) -> Iterator[Figure]:
    """Yield "at least 1" for each text mention of `events`, as "a deadly shooting" states."""
    for mention in (mention for event in events for mention in event.text_mentions):
        evidence = article.build_evidence(mention.passage_key, mention.trigger, mention.sentence)
        yield Figure(value=1, qualifier="at_least", is_total=False, evidence=[evidence])


def _iter_event_figures(article: Article, event: ActualEvent, role: str) -> Iterator[Figure]:
    """Yield a figure for each mention of `event`, except those that the event's record supersedes."""
    resolved_quantities = {
        participant.entity: participant.quantity
        for participant in event.event.participants or ()
        if participant.role == role and participant.quantity
    }
    stated_quantities = [
        (argument.entity, argument.quantity) for mention in event.text_mentions for argument in mention.arguments
    ]
    for mention in event.text_mentions:
        operands: dict[str, tuple[TextArgument, Quantity]] = {}
        for argument in (argument for argument in mention.arguments if argument.role == role):
            quantity = resolved_quantities.get(argument.entity or "", argument.quantity)
            is_stated_elsewhere = quantity != argument.quantity and (argument.entity, quantity) in stated_quantities
            is_dropped = bool(resolved_quantities and argument.entity) and argument.entity not in resolved_quantities
            if quantity and 0 <= (quantity.value or 0) < _MAX_VALUE and not is_stated_elsewhere and not is_dropped:
                operands[article.get_argument_key(mention, argument)] = argument, quantity
        if operands:
            yield _add_quantities(article, mention, list(operands.values()))


def _add_quantities(article: Article, mention: TextMention, operands: list[tuple[TextArgument, Quantity]]) -> Figure:
    """Return the figure of one `mention`, whose `operands` are coordinated, as in "a man and two women"."""
    values = [quantity.value for _, quantity in operands if quantity.value is not None]
    qualifier: Qualifier = next(
        (quantity.qualifier for _, quantity in operands if quantity.qualifier != "exact"), "exact"
    )
    if 0 < len(values) < len(operands):
        qualifier = "at_least"
    if len(values) > 1 and max(values) > 1 and not _are_conjoined(article, mention, operands):
        values = [max(values)]
    first_argument = operands[0][0]
    passage = article.passages.get(mention.passage_key, "")
    prefix = passage[max(first_argument.start - _MAX_NUMERAL_DISTANCE, 0) : first_argument.end]
    return Figure(
        value=sum(values) if values else None,
        qualifier=qualifier,
        is_total=set(values) != {1} or bool(_NUMERAL_ONE.search(prefix)),
        evidence=[article.build_evidence(mention.passage_key, first_argument, mention.sentence)],
    )


def _are_conjoined(article: Article, mention: TextMention, operands: list[tuple[TextArgument, Quantity]]) -> bool:
    """Whether no punctuation sets off a subset, as it does in "12 people, including two children"."""
    start = min(argument.end for argument, _ in operands)
    end = max(argument.start for argument, _ in operands)
    return not re.search(
        r"[,(\u2013\u2014:]|\s-|includ|among", article.passages.get(mention.passage_key, "")[start:end]
    )


def _find_named_individuals(article: Article, events: Iterable[ActualEvent], role: str) -> list[Evidence]:
    """Return one sentence for each named person who has `role` in `events`.

    A pronoun or a noun may be resolved to the wrong person, so it counts only if no other argument is named.
    """
    evidence: dict[frozenset[str], Evidence] = {}
    indirect_evidence = []
    for mention in (mention for event in events for mention in event.text_mentions):
        for argument in mention.arguments:
            entity = article.entities.get(argument.entity or "")
            is_singular = argument.quantity is None or argument.quantity.value == 1
            if not (entity and entity.type == "PER" and is_named(entity) and is_singular and argument.role == role):
                continue
            item = article.build_evidence(mention.passage_key, argument, mention.sentence)
            words = frozenset(str(entity.name).casefold().split())
            if words.isdisjoint(article.get_span_text(mention.passage_key, argument).casefold().split()):
                indirect_evidence.append(item)
            elif not any(words <= other or other <= words for other in islice(evidence, _MAX_COMPARED_NAME_COUNT)):
                evidence.setdefault(words, item)
    return list(evidence.values()) or indirect_evidence[:1]


def resolve_count(figures: Sequence[Figure]) -> Count | None:
    """Return the count for the `figures` of an incident's articles, which are ordered oldest first.

    The latest total wins, and among those of one date the highest. A follow-up that mentions one victim does not
    replace a total, so figures that are not totals count only where they exceed it.
    """
    if not figures:
        return None
    totals = [figure for figure in figures if figure.is_total and figure.value is not None]
    last_date = totals[-1].date if totals else None
    candidates = [figure for figure in totals if figure.date == last_date]
    candidates += [figure for figure in figures if not figure.is_total or (figure.value is None and not totals)]
    latest = max(candidates, key=_rank_figure)
    values = [figure.value for figure in [*(totals or figures), latest] if figure.value is not None]
    return Count(
        value=latest.value,
        qualifier=latest.qualifier,
        minimum=min(values, default=None),
        maximum=max(values, default=None),
        evidence=latest.evidence,
        figures=list(figures),
    )
