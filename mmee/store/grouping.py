"""Groups the events of one article by incident: a cause with its casualties, rescues and arrests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from mmee.geodesy import compute_haversine_km
from mmee.ontology import OPEN_TYPE
from mmee.store.article import ActualEvent, Article, SentenceKey
from mmee.store.event_types import EMERGENCY_FAMILY, get_family, is_cause, is_reaction, rank_type
from mmee.store.figures import extract_figures
from mmee.store.spacetime import DayRange, compute_gap
from mmee.store.terms import split_terms

_MAX_CANDIDATE_GROUPS = 20  # keeps the cost linear in the number of events
_MAX_LEADING_EVENTS = 8
_MAX_GAP_DAYS = 1
_MAX_DISTANCE_KM = 30.0
_RECENT_DAYS = 30


def sort_events(events: Iterable[ActualEvent]) -> list[ActualEvent]:
    """Return `events` with the principal one first."""
    return sorted(events, key=lambda event: (rank_type(event.type), -event.mention_count))


class EventGroup:
    """Events of one family in `article` that belong to one incident."""

    def __init__(self, article: Article, event: ActualEvent) -> None:
        self.article = article
        self.family = get_family(event.type)
        self.events = [event]
        self.sentences = set(event.sentences)
        self.participants = set(event.participants)
        # The first few events of each rank, the principal one first. Grouping looks only at these.
        self.leading_events = [event]
        positions = ((key.caption_of is not None, not key.in_title, start) for key, start, _ in event.sentences)
        self.position = min(positions, default=(True, True, 0))  # the title, then the body, then the captions

    def extend(self, other: EventGroup) -> None:
        """Add the events of `other`."""
        self.events += other.events
        self.sentences |= other.sentences
        self.participants |= other.participants
        self.position = min(self.position, other.position)
        ranks = groupby(sort_events(self.leading_events + other.leading_events), lambda event: rank_type(event.type))
        self.leading_events = [event for _, events in ranks for event in islice(events, _MAX_LEADING_EVENTS)]

    @property
    def type(self) -> str:
        return self.leading_events[0].type

    @property
    def mention_count(self) -> int:
        return sum(event.mention_count for event in self.events)

    @property
    def has_cause(self) -> bool:
        return is_cause(self.type)

    def find_dated_event(self) -> ActualEvent | None:
        """Return the event that dates the incident. An arrest does not date the attack that it follows."""
        return next((event for event in self._iter_defining_events() if event.days), None)

    def find_located_event(self) -> ActualEvent | None:
        """Return the event that locates the incident, preferring one with coordinates."""
        events = [event for event in self._iter_defining_events() if event.location]
        return min(events, key=lambda event: self.article.find_geocoded(event.location) is None, default=None)

    def _iter_defining_events(self) -> Iterator[ActualEvent]:
        max_rank = max(rank_type(self.type), rank_type("Life.Injure"))
        return (event for event in self.leading_events if rank_type(event.type) <= max_rank)

    @property
    def days(self) -> DayRange | None:
        event = self.find_dated_event()
        return event.days if event else None


def get_trigger_terms(article: Article, event: ActualEvent) -> list[str]:
    """Return the stems of the triggers of `event`."""
    triggers = (article.get_span_text(mention.passage_key, mention.trigger) for mention in event.text_mentions)
    return [term for trigger in triggers for term in split_terms(trigger)]


def group_events(article: Article) -> list[EventGroup]:
    """Return the actual events of `article` in groups, the most mentioned first."""
    partitions = defaultdict[tuple[str, ...], list[EventGroup]](list)
    for group in _group_by_sentence(article):
        trigger_terms = get_trigger_terms(article, group.events[0]) if group.family == OPEN_TYPE else []
        partitions[group.family, *trigger_terms[:1]].append(group)
    groups = [group for partition in partitions.values() for group in _merge_groups(partition)]
    first_position = min((group.position for group in groups), default=None)
    groups = [group for group in groups if not is_reaction(group.type) or group.position == first_position]
    return sorted(groups, key=lambda group: -group.mention_count)


def _group_by_sentence(article: Article) -> list[EventGroup]:
    """Join the causes and consequences that `part_of` links, or that one sentence reports together."""
    groups = []
    groups_by_sentence: dict[SentenceKey, EventGroup] = {}
    groups_by_event: dict[str | None, EventGroup] = {}
    for event in sort_events(article.find_actual_events()):
        group = EventGroup(article, event)
        if group.family != EMERGENCY_FAMILY:
            groups.append(group)
            continue
        neighbours = [groups_by_sentence[key] for key in event.sentences if key in groups_by_sentence]
        neighbours.sort(key=lambda neighbour: (-len(neighbour.sentences & event.sentences), neighbour.position))
        if cause_group := groups_by_event.get(event.event.part_of):
            neighbours.insert(0, cause_group)
        target = next((neighbour for neighbour in neighbours if not _has_conflict(neighbour, group)), group)
        if target is group:
            groups.append(group)
        else:
            target.extend(group)
        groups_by_event[event.id] = target
        for key in event.sentences:
            groups_by_sentence.setdefault(key, target)
    return groups


def _merge_groups(groups: Sequence[EventGroup]) -> list[EventGroup]:
    """Merge each of `groups`, in text order, into the earlier group that it elaborates."""
    merged_groups: list[EventGroup] = []
    for group in sorted(groups, key=lambda group: group.position):
        candidates = [*merged_groups[:1], *merged_groups[max(len(merged_groups) - _MAX_CANDIDATE_GROUPS, 1) :]]
        candidates = [candidate for candidate in candidates if not _has_conflict(candidate, group)]
        target = next((candidate for candidate in candidates if _are_connected(candidate, group)), None)
        target = target or next((candidate for candidate in candidates if _may_elaborate(candidate, group)), None)
        if target:
            target.extend(group)
        else:
            merged_groups.append(group)
    return merged_groups


def _has_conflict(group: EventGroup, other: EventGroup) -> bool:
    """Whether the times or locations of two groups exclude one incident."""
    if group.family == EMERGENCY_FAMILY and not (group.has_cause and other.has_cause):
        # A death or an arrest may be later than its cause, and elsewhere.
        cause, consequence = sorted((group, other), key=lambda item: rank_type(item.type))
        if cause.has_cause and cause.days and consequence.days and consequence.days[1] < cause.days[0] - _MAX_GAP_DAYS:
            return True
        if _are_connected(group, other) or rank_type(consequence.type) > rank_type("Life.Injure"):
            return False
        if cause.has_cause and not _are_distant(group, other):
            return False
    if group.days and other.days and compute_gap(group.days, other.days) > _MAX_GAP_DAYS:
        return True
    return _are_distant(group, other) and not group.participants & other.participants


def _are_distant(group: EventGroup, other: EventGroup) -> bool:
    article = group.article
    events = [event for event in (group.find_located_event(), other.find_located_event()) if event]
    points = [point for event in events if (point := article.find_coordinates(event.location))]
    if len(points) < 2 or article.is_nested(events[0].location, events[1].location):
        return False
    return compute_haversine_km(*points) > _MAX_DISTANCE_KM


def _are_connected(group: EventGroup, other: EventGroup) -> bool:
    return bool(group.participants & other.participants or group.sentences & other.sentences)


def _may_elaborate(group: EventGroup, other: EventGroup) -> bool:
    """Whether `other`, which shares no sentence or participant with `group`, has no sign of being another incident."""
    article = group.article
    if group.family != EMERGENCY_FAMILY:
        return not (group.participants and other.participants)
    is_past = other.days is not None and article.day is not None and other.days[1] < article.day - _RECENT_DAYS
    if is_past and group.has_cause and not group.days:
        return False
    if not (group.has_cause and other.has_cause):
        return True
    principal_types = {group.type, other.type}
    if len(principal_types) > 1 and other.find_located_event() and other.days != group.days:
        return False
    figures = extract_figures(article, group.leading_events)
    return not any(
        name in figures and figure.is_total and figure.value != figures[name].value
        for name, figure in extract_figures(article, other.leading_events).items()
    )
