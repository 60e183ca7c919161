"""A report's profile: the values that the pair score compares, and its keys in the candidate index."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from operator import itemgetter
from typing import NamedTuple

from pydantic import BaseModel

from mmee.events import Result
from mmee.geodesy import Coordinates
from mmee.ontology import OPEN_TYPE
from mmee.store.article import Article, is_named
from mmee.store.event_types import EMERGENCY_FAMILY, is_cause
from mmee.store.grouping import EventGroup, group_events
from mmee.store.images import split_hash_bands
from mmee.store.records import IncidentLocation
from mmee.store.reports import Report, build_report
from mmee.store.spacetime import DayRange
from mmee.store.terms import encode_phonetic, sketch_terms, split_name, split_terms, split_words, stem_word

type Vector = dict[str, float]

_MAX_TERMS = 48
_MIN_NORM = 1.5  # keeps one shared common word from making two short texts similar
_MAX_NAMES = 24
_MAX_PARTICIPANT_WORDS = 12
_MAX_IMAGES = 8
_MAX_ENGLISH_MEAN_WEIGHT = 0.7  # of the terms of a text; other languages have few listed stems
_INDEXED_NAME_COUNT = 8
_INDEXED_TERM_COUNT = 3
_BUCKET_DAYS = 8


class Profile(BaseModel):
    """Vectors have at most unit length. They cover the article for a main report, and else its sentences."""

    family: str
    type: str
    causes: list[str]
    is_main: bool
    is_english: bool
    published: int | None
    days: DayRange | None
    coordinates: Coordinates | None
    country_code: str | None
    location_words: list[str]
    person_words: list[str]  # of the named participants who are or may be people
    organization_words: list[str]  # of the other named participants
    trigger_terms: list[str]
    counts: dict[str, float]
    numbers: list[str]
    names: Vector
    terms: Vector
    article_terms: Vector  # empty for a main report, where it would equal `terms`
    image_hashes: list[int]


class ProfiledReport(NamedTuple):
    report: Report
    profile: Profile
    search_terms: list[str]


def build_reports(
    result: Result, key: str, image_hashes: Mapping[str, int], term_weights: Mapping[str, float]
) -> list[ProfiledReport]:
    """Return the reports of `result`, which has the document key `key` and the `image_hashes` by image id."""
    article = Article(result, key)
    groups = group_events(article)
    if not groups:
        return []
    text = "\n".join(article.passages.values())
    terms = split_terms(text)
    sketch = sketch_terms(split_terms(result.text))
    article_terms = build_vector(terms, term_weights, _MAX_TERMS)
    mean_weight = sum(term_weights.get(term, 1.0) for term in terms) / max(len(terms), 1)
    is_english = mean_weight <= _MAX_ENGLISH_MEAN_WEIGHT and (result.language or "en").lower().startswith("en")
    name_words = _find_name_words(article, text)
    main_emergency = next((group for group in groups if group.family == EMERGENCY_FAMILY), None)
    reports = []
    for group in groups:
        is_main = group is groups[0] or (group is main_emergency and 2 * group.mention_count >= groups[0].mention_count)
        report = build_report(group, is_main, sketch, image_hashes)
        # An article is not about any one of its open events, so those are compared by their sentences.
        is_main = is_main and group.family != OPEN_TYPE
        context = _get_main_context(group, groups) if is_main else _get_local_context(group)
        words = split_words(context)
        context_terms = list(map(stem_word, words))
        names = [part for word in words if word in name_words for part in split_name(word)]
        hashes = image_hashes.values() if is_main else (image.image_hash for image in report.images)
        profile = Profile(
            family=group.family,
            type=report.events[0].type,
            causes=sorted({event.type for event in report.events if is_cause(event.type)}),
            is_main=is_main,
            is_english=is_english,
            published=article.day,
            days=group.days,
            coordinates=get_coordinates(report.location),
            country_code=report.location.country_code if report.location else None,
            location_words=split_name(report.location.name) if report.location else [],
            person_words=_get_participant_words(report, is_person=True),
            organization_words=_get_participant_words(report, is_person=False),
            trigger_terms=sorted({term for event in report.events for term in event.trigger_terms})[:_MAX_NAMES],
            counts={name: figure.value for name, figure in report.figures.items() if figure.value is not None},
            numbers=[word for word, _ in Counter(filter(str.isdecimal, words)).most_common(_MAX_NAMES)],
            names=build_vector(names, {name: term_weights.get(stem_word(name), 1.0) for name in names}, _MAX_NAMES),
            terms=build_vector(context_terms, term_weights, _MAX_TERMS),
            article_terms={} if is_main else article_terms,
            image_hashes=[image_hash for image_hash in hashes if image_hash is not None][:_MAX_IMAGES],
        )
        reports.append(ProfiledReport(report, profile, sorted(set(context_terms))))
    return reports


def get_coordinates(location: IncidentLocation | None) -> Coordinates | None:
    """Return the coordinates of `location`, if it has any."""
    if location is None or location.latitude is None or location.longitude is None:
        return None
    is_valid = abs(location.latitude) <= 90 and abs(location.longitude) <= 180
    return (location.latitude, location.longitude) if is_valid else None


def _get_local_context(group: EventGroup) -> str:
    return "\n".join(sorted(map(group.article.get_sentence_text, group.sentences)))


def _get_main_context(group: EventGroup, groups: Sequence[EventGroup]) -> str:
    """Return the article without the sentences that report only other incidents of the family of `group`."""
    other_groups = [other for other in groups if other.family == group.family == EMERGENCY_FAMILY]
    excluded_sentences = {sentence for other in other_groups for sentence in other.sentences} - group.sentences
    parts = []
    for passage_key, text in group.article.passages.items():
        offset = 0
        for start, end in sorted((start, end) for key, start, end in excluded_sentences if key == passage_key):
            parts.append(text[offset:start])
            offset = max(offset, end)
        parts.append(text[offset:])
    return "\n".join(parts)


def _find_name_words(article: Article, text: str) -> set[str]:
    """Return the words of names: those of named entities, and words that `text` never has in lower case."""
    words = set(split_words(text))
    entity_names = (entity.name or "" for entity in article.entities.values() if is_named(entity))
    name_words = {word for name in entity_names for word in split_words(name) if not word.islower()}
    return name_words | {word for word in words if word[0].isupper() and len(word) > 2 and word.lower() not in words}


def _get_participant_words(report: Report, is_person: bool) -> list[str]:
    names = (
        participant.name
        for participant in report.participants
        if participant.is_named and (participant.type in (None, "PER")) == is_person
    )
    words = dict.fromkeys(word for name in names for word in split_name(name) if len(word) > 1)
    return list(words)[:_MAX_PARTICIPANT_WORDS]


def build_vector(terms: Iterable[str], weights: Mapping[str, float], size: int) -> Vector:
    """Return the `size` largest components of the TF-IDF vector of `terms`, largest first."""
    values = ((term, (1 + math.log(count)) * weights.get(term, 1.0)) for term, count in Counter(terms).items())
    components = heapq.nlargest(size, values, key=itemgetter(1))
    norm = max(math.hypot(*(value for _, value in components)), _MIN_NORM)
    return {term: round(value / norm, 3) for term, value in components}


def build_index_keys(profile: Profile, for_lookup: bool = False) -> set[str]:
    """Return the keys under which `profile` is indexed, or with `for_lookup` those under which its matches may be.

    The index returns only the newest reports for a key, so frequent values are combined with a time bucket.
    """
    names = [*profile.person_words[:_INDEXED_NAME_COUNT], *list(profile.names)[:_INDEXED_NAME_COUNT]]
    keys = {f"name {encode_phonetic(name)}" for name in names}
    keys.update(f"term {term}" for term in list(profile.terms)[:_INDEXED_TERM_COUNT])
    keys.update(f"image {band}" for image_hash in profile.image_hashes for band in split_hash_bands(image_hash))
    full_names = batched(profile.person_words[:_INDEXED_NAME_COUNT], 2, strict=False)
    keys.update(f"person {' '.join(map(encode_phonetic, words))}" for words in full_names if len(words) == 2)
    regions = [encode_phonetic(word) for word in profile.location_words[:1]]
    if profile.coordinates:
        regions.append(" ".join(str(round(degrees)) for degrees in profile.coordinates))
    if profile.article_terms and profile.trigger_terms:
        keys.update(f"trigger {profile.trigger_terms[0]} {term}" for term in list(profile.article_terms)[:2])
    days = [day for day in (profile.days[0] if profile.days else None, profile.published) if day is not None]
    offsets = (-_BUCKET_DAYS // 2, _BUCKET_DAYS // 2) if for_lookup else (0,)
    buckets = {(day + offset) // _BUCKET_DAYS for day in days for offset in offsets}
    keys.update(f"time {bucket} {region}" for bucket in buckets for region in [*regions, ""])
    return {f"{profile.family} {key}" for key in keys}
