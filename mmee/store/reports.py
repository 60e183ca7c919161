"""A report: what one article states about one incident. Incidents are clusters of reports."""

import math
from collections.abc import Iterator, Mapping

from pydantic import BaseModel

from mmee.entities import Attribution, Entity
from mmee.events import TextMention
from mmee.store.article import ActualEvent, Article, is_capitalized, is_named
from mmee.store.event_types import CIRCUMSTANCE_ROLES
from mmee.store.figures import extract_figures
from mmee.store.grouping import EventGroup, get_trigger_terms, sort_events
from mmee.store.records import (
    Evidence,
    Figure,
    IncidentArticle,
    IncidentImage,
    IncidentLocation,
    IncidentParticipant,
    IncidentTime,
)
from mmee.store.spacetime import format_day, parse_day

_MAX_EVIDENCE_COUNT = 3  # sentences for one event of one article


class ReportedEvent(BaseModel):
    """One event of the article. `names` maps each role to its named participants."""

    id: str
    type: str
    mention_count: int
    is_multimedia: bool
    trigger_terms: list[str]
    names: dict[str, list[str]]
    evidence: list[Evidence]


class ReportedParticipant(IncidentParticipant):
    is_named: bool


class ReportedImage(IncidentImage):
    image_hash: int | None = None


class Report(BaseModel):
    """The principal event is the first. `is_main` is false for an incident that the article mentions in passing."""

    article: IncidentArticle
    is_main: bool
    sketch: list[int]  # of the article's text, which identifies copies
    text_length: int
    events: list[ReportedEvent]
    time: IncidentTime | None
    location: IncidentLocation | None
    participants: list[ReportedParticipant]
    figures: dict[str, Figure]
    images: list[ReportedImage]


def build_report(group: EventGroup, is_main: bool, sketch: list[int], image_hashes: Mapping[str, int]) -> Report:
    """Return the report of `group`. `sketch` and `image_hashes` are those of its article."""
    article = group.article
    result = article.result
    events = []
    participants = []
    for event in sort_events(group.events):
        event_participants = list(_iter_participants(article, event))
        events.append(_build_event(article, event, event_participants))
        participants += event_participants
    return Report(
        article=IncidentArticle(
            document=article.key, title=result.title, date=result.date, url=result.url, language=result.language
        ),
        is_main=is_main,
        sketch=sketch,
        text_length=len(result.text),
        events=events,
        time=_build_time(group),
        location=_build_location(group),
        participants=participants,
        figures=extract_figures(article, group.events),
        images=_build_images(group, image_hashes),
    )


def _build_trigger_evidence(article: Article, mention: TextMention) -> Evidence:
    return article.build_evidence(mention.passage_key, mention.trigger, mention.sentence)


def _build_event(article: Article, event: ActualEvent, participants: list[ReportedParticipant]) -> ReportedEvent:
    evidence = [_build_trigger_evidence(article, mention) for mention in event.text_mentions[:_MAX_EVIDENCE_COUNT]]
    evidence += [Evidence(document=article.key, image=mention.image) for mention in event.event.image_mentions]
    names: dict[str, list[str]] = {}
    for participant in participants:
        if participant.is_named:
            names.setdefault(participant.role, []).append(participant.name)
    return ReportedEvent(
        id=event.id,
        type=event.type,
        mention_count=event.mention_count,
        is_multimedia=bool(event.text_mentions and event.event.image_mentions),
        trigger_terms=sorted(set(get_trigger_terms(article, event))),
        names=names,
        evidence=evidence,
    )


def _build_entity_evidence(article: Article, entity: Entity) -> list[Evidence]:
    return [article.build_evidence(mention.passage_key, mention) for mention in entity.mentions[:1]]


def _iter_participants(article: Article, event: ActualEvent) -> Iterator[ReportedParticipant]:
    """Yield the participants of the record of `event`, or its arguments if it has no record."""
    evidence: dict[tuple[str, str], Evidence] = {}
    phrases: dict[str, str] = {}
    attributions: dict[tuple[str, str], Attribution | None] = {}
    for mention in event.text_mentions:
        for argument in mention.arguments:
            key = article.get_argument_key(mention, argument)
            role_key = argument.role, key
            phrases.setdefault(key, argument.phrase or article.get_span_text(mention.passage_key, argument))
            # The sentence that alleges is the evidence for an allegation.
            if role_key not in evidence or (argument.attribution == "alleged" != attributions[role_key]):
                evidence[role_key] = article.build_evidence(mention.passage_key, argument, mention.sentence)
                attributions[role_key] = argument.attribution
    if event.event.participants is not None:
        attributions = {
            (participant.role, participant.entity): participant.attribution
            or attributions.get((participant.role, participant.entity))
            for participant in event.event.participants
        }
    for (role, key), attribution in attributions.items():
        entity = article.entities.get(key)
        if role in CIRCUMSTANCE_ROLES or not (entity or (role, key) in evidence):
            continue
        if entity and {mention.kind for mention in entity.mentions} == {"pronoun"}:
            continue
        has_name = is_named(entity) if entity else is_capitalized(key)
        name = entity.name if entity else key if has_name else None
        sentences = [evidence[role, key]] if (role, key) in evidence else []
        yield ReportedParticipant(
            name=name or phrases.get(key) or key,
            is_named=has_name,
            type=entity.type if entity else None,
            role=role,
            event_type=event.type,
            attribution=attribution or "asserted",
            evidence=sentences or (_build_entity_evidence(article, entity) if entity else []),
        )


def _build_time(group: EventGroup) -> IncidentTime | None:
    article = group.article
    event = group.find_dated_event()
    if event is None or event.days is None:
        return None
    earliest, latest = event.days
    evidence = [
        article.build_evidence(mention.passage_key, argument, mention.sentence)
        for mention in event.text_mentions
        for argument in mention.arguments
        if argument.role in ("Time", "When")
    ]
    evidence = evidence or [
        article.build_evidence(time.passage_key, time)
        for time in article.result.times or ()
        if earliest <= (parse_day((time.value or "")[:10]) or 0) <= latest
    ]
    evidence = evidence or [_build_trigger_evidence(article, mention) for mention in event.text_mentions[:1]]
    return IncidentTime(earliest=format_day(earliest), latest=format_day(latest), evidence=evidence[:1])


def _build_location(group: EventGroup) -> IncidentLocation | None:
    article = group.article
    event = group.find_located_event()
    if event is None or event.location is None:
        return _build_argument_location(group)
    entity = article.find_geocoded(event.location) or event.location
    evidence = [
        article.build_evidence(mention.passage_key, argument, mention.sentence)
        for mention in event.text_mentions
        for argument in mention.arguments
        if argument.entity == entity.id
    ]
    fields = entity.location.model_dump() if entity.location else {}
    fields["name"] = fields.get("name") or entity.name or entity.id
    fields["evidence"] = evidence[:1] or _build_entity_evidence(article, entity)
    return IncidentLocation.model_validate(fields)


def _build_argument_location(group: EventGroup) -> IncidentLocation | None:
    """Return the first named Place argument of a result that has no entities, such as one in format 1."""
    article = group.article
    if article.result.entities is not None:
        return None
    for mention in (mention for event in sort_events(group.events) for mention in event.text_mentions):
        for argument in mention.arguments:
            name = article.get_span_text(mention.passage_key, argument)
            if argument.role == "Place" and name[:1].isupper():
                evidence = article.build_evidence(mention.passage_key, argument, mention.sentence)
                return IncidentLocation(name=name, evidence=[evidence])
    return None


def _build_images(group: EventGroup, image_hashes: Mapping[str, int]) -> list[ReportedImage]:
    """Return the images that show an event of `group`, or whose caption mentions one."""
    key = group.article.key
    evidence: dict[str, list[Evidence]] = {}
    for event in group.events:
        for image_mention in event.event.image_mentions:
            evidence.setdefault(image_mention.image, []).extend(
                Evidence(document=key, image=image_mention.image, box=argument.box, role=argument.role)
                for argument in image_mention.arguments
                if all(map(math.isfinite, argument.box))
            )
        for text_mention in event.text_mentions:
            if text_mention.caption_of:
                evidence.setdefault(text_mention.caption_of, [])
    return [
        ReportedImage(
            document=key,
            image=image.id,
            caption=image.caption,
            width=image.width,
            height=image.height,
            evidence=evidence[image.id] or [Evidence(document=key, image=image.id)],
            image_hash=image_hashes.get(image.id),
        )
        for image in group.article.result.images
        if image.id in evidence
    ]
