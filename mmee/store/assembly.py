"""Builds an incident's record from its reports."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mmee.store.consensus import select_location, select_time
from mmee.store.event_types import PERPETRATOR_ROLES, rank_type
from mmee.store.figures import resolve_count
from mmee.store.images import is_same_image
from mmee.store.profiles import Profile
from mmee.store.records import (
    Counts,
    Incident,
    IncidentEvent,
    IncidentImage,
    IncidentLocation,
    IncidentParticipant,
    IncidentTime,
    Source,
)
from mmee.store.reports import Report, ReportedEvent, ReportedImage
from mmee.store.spacetime import format_day, parse_timestamp
from mmee.store.terms import encode_phonetic, estimate_containment, sanitize_text, split_name

_MIN_COPY_CONTAINMENT = 0.7
_MAX_COPY_CANDIDATES = 3
_MAX_TITLE_LENGTH = 140
_UNDATED = datetime.datetime.min.replace(tzinfo=datetime.UTC)


class StoredReport(NamedTuple):
    report: Report
    profile: Profile
    entity_ids: Mapping[str, int]  # by name

    def get_entity_id(self, name: str) -> int | None:
        return self.entity_ids.get(sanitize_text(name))


def assemble_incident(incident_id: int, members: Sequence[StoredReport]) -> Incident:
    """Return the incident `incident_id`, whose reports are `members` in the order in which they were stored."""
    ordered = sorted(members, key=_get_publication_order)
    reports = [member.report for member in ordered]
    originals = _find_originals(reports)
    articles = {report.article.document: report.article for report in reports}
    independent_reports = [report for report in reports if report.article.document not in originals]
    events = _merge_events(reports, originals)
    counts = {
        name: resolve_count([report.figures[name] for report in independent_reports if name in report.figures])
        for name in Counts.model_fields
    }
    first_day = min((member.profile.published for member in members if member.profile.published), default=None)
    return Incident(
        id=incident_id,
        title=_select_title(independent_reports, events[0].type),
        type=events[0].type,
        time=_resolve_time(members),
        location=_resolve_location(members),
        participants=_merge_participants(ordered),
        counts=Counts(**counts),
        images=_merge_images(image for report in reports for image in report.images),
        events=events,
        articles=[article.model_copy(update={"copy_of": originals.get(key)}) for key, article in articles.items()],
        source_count=len(articles) - len(originals),
        first_reported=format_day(first_day) if first_day else None,
        is_multimedia=any(event.is_multimedia for report in reports for event in report.events),
    )


def _get_publication_order(member: StoredReport) -> tuple[datetime.datetime, int, str]:
    report = member.report
    return parse_timestamp(report.article.date) or _UNDATED, -report.text_length, report.article.document


def _find_originals(reports: Sequence[Report]) -> dict[str, str]:
    """Map the key of each document that repeats an earlier one of `reports`, with no new figure, to that one's key."""
    originals = {}
    postings = defaultdict[int, list[int]](list)  # the indices of the independent reports, by sketch value
    for index, report in enumerate(reports):
        key = report.article.document
        shared_counts = Counter(other_index for value in report.sketch for other_index in postings[value])
        for other_index, _ in shared_counts.most_common(_MAX_COPY_CANDIDATES):
            other = reports[other_index]
            has_new_figure = any(
                name not in other.figures or other.figures[name].value != figure.value
                for name, figure in report.figures.items()
                if figure.is_total
            )
            is_repeated = estimate_containment(report.sketch, other.sketch) >= _MIN_COPY_CONTAINMENT
            if is_repeated and not has_new_figure and other.article.document != key:
                originals[key] = other.article.document
                break
        else:
            for value in report.sketch:
                postings[value].append(index)
    return originals


def _select_title(reports: Sequence[Report], event_type: str) -> str:
    """Return the newest headline about the incident, or else the first sentence that reports it."""
    for report in reversed(reports):
        if report.is_main and report.article.title and report.article.title.strip():
            return " ".join(report.article.title.split())
    for report in sorted(reports, key=lambda report: not report.is_main):
        texts = [evidence.sentence for event in report.events for evidence in event.evidence]
        if text := next(filter(None, [*texts, *(image.caption for image in report.images)]), None):
            text = " ".join(text.split())
            return text if len(text) <= _MAX_TITLE_LENGTH else text[:_MAX_TITLE_LENGTH].rsplit(" ", 1)[0] + "\u2026"
    return event_type


def _resolve_time(members: Sequence[StoredReport]) -> IncidentTime | None:
    index = select_time([member.profile for member in members])
    if index is None or (time := members[index].report.time) is None:
        return None
    agreeing_times = (member.report.time for member in members if member.profile.days == members[index].profile.days)
    return time.model_copy(update={"evidence": [item for other in agreeing_times if other for item in other.evidence]})


def _resolve_location(members: Sequence[StoredReport]) -> IncidentLocation | None:
    index = select_location([member.profile for member in members])
    if index is None or (location := members[index].report.location) is None:
        return None
    others = (member.report.location for member in members)
    evidence = [item for other in others if other and other.name == location.name for item in other.evidence]
    return location.model_copy(update={"evidence": evidence, "entity": members[index].get_entity_id(location.name)})


def _merge_participants(members: Sequence[StoredReport]) -> list[IncidentParticipant]:
    """Return one participant for each entity, role and event type, the named ones first."""
    groups = defaultdict[tuple[int | str, str, str], list[IncidentParticipant]](list)
    names = defaultdict[int | str, list[str]](list)
    for member in members:
        for participant in member.report.participants:
            entity_id = member.get_entity_id(participant.name) if participant.is_named else None
            identity = entity_id or participant.name.casefold()
            groups[identity, participant.role, participant.event_type].append(participant)
            names[identity].append(participant.name)
    suspects = {
        identity
        for (identity, role, _), participants in groups.items()
        if role in PERPETRATOR_ROLES and any(participant.attribution == "alleged" for participant in participants)
    }
    merged = []
    for (identity, role, event_type), participants in groups.items():
        # One allegation suffices: an article that omits "alleged" does not establish guilt.
        is_alleged = any(participant.attribution == "alleged" for participant in participants)
        is_suspect = identity in suspects and role in PERPETRATOR_ROLES and not event_type.startswith("Justice.")
        participants.sort(key=lambda participant: participant.attribution != "alleged")
        merged.append(
            IncidentParticipant(
                name=select_name(names[identity]),
                entity=identity if isinstance(identity, int) else None,
                type=next((participant.type for participant in participants if participant.type), None),
                role=role,
                event_type=event_type,
                attribution="alleged" if is_alleged or is_suspect else "asserted",
                evidence=[evidence for participant in participants for evidence in participant.evidence],
            )
        )
    return sorted(merged, key=lambda participant: (participant.entity is None, -len(participant.evidence)))


def select_name(names: Iterable[str]) -> str:
    """Return the most frequent of an entity's `names`, preferring those of several words."""
    counts = Counter(names)
    return max(sorted(counts), key=lambda name: (" " in name, counts[name], len(name)))


def _merge_images(images: Iterable[ReportedImage]) -> list[IncidentImage]:
    """Return the distinct `images`, each with the other documents that have it."""
    merged: list[tuple[int | None, IncidentImage]] = []
    for image in images:
        matches = (
            other
            for other_hash, other in merged
            if image.image_hash is not None and other_hash is not None and is_same_image(image.image_hash, other_hash)
        )
        if (original := next(matches, None)) is None:
            merged.append((image.image_hash, IncidentImage.model_validate(image.model_dump())))
        elif image.document not in (original.document, *original.also_in):
            original.also_in.append(image.document)
    return [image for _, image in merged]


class _EventCluster:
    """Events of one type from different articles that are one occurrence."""

    def __init__(self, event_type: str) -> None:
        self.event = IncidentEvent(type=event_type, sources=[])
        self.documents: set[str] = set()
        self.name_keys = defaultdict[str, set[str]](set)  # by role

    def score_event(self, event: ReportedEvent) -> int:
        """Return the number of roles in which `event` shares a name, minus those in which it names only others."""
        roles = (role for role in event.names if self.name_keys.get(role))
        return sum(-1 if self.name_keys[role].isdisjoint(_encode_names(event.names[role])) else 1 for role in roles)

    def add_event(self, event: ReportedEvent, document: str, original: str | None) -> None:
        """Add `event` of `document`, which is a copy of the document `original` unless that is None."""
        source = Source(document=document, event=event.id, mention_count=event.mention_count)
        if original in self.documents:
            self.event.copies.append(source)
        else:
            self.event.sources.append(source)
            self.event.evidence += event.evidence
        self.documents.add(document)
        for role, names in event.names.items():
            self.name_keys[role] |= _encode_names(names)


def _encode_names(names: Iterable[str]) -> set[str]:
    return {encode_phonetic(word) for name in names for word in split_name(name)}


def _merge_events(reports: Sequence[Report], originals: Mapping[str, str]) -> list[IncidentEvent]:
    """Cluster the events of `reports` by type and participants. The principal event is the first."""
    clusters = defaultdict[str, list[_EventCluster]](list)
    for report in reports:
        document = report.article.document
        for event in report.events:
            # Only the deaths, injuries or arrests of different people are distinct events of one incident.
            is_unique = rank_type(event.type) == 0
            scores = {cluster: cluster.score_event(event) for cluster in clusters[event.type]}
            candidates = [cluster for cluster, score in scores.items() if is_unique or score >= 0]
            if not candidates:
                candidates.append(_EventCluster(event.type))
                clusters[event.type] += candidates
            best = max(candidates, key=lambda cluster: scores.get(cluster, 0))
            best.add_event(event, document, originals.get(document))
    events = (cluster.event for typed_clusters in clusters.values() for cluster in typed_clusters)
    return sorted(events, key=lambda event: (rank_type(event.type), -sum(item.mention_count for item in event.sources)))
