"""Collects a document's toponyms, with their candidates, and selects each entity's place."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from mmee.document import BODY, PassageKey
from mmee.entities import Entity, EntityMention
from mmee.geodesy import compute_distance_km
from mmee.values.gazetteer import Candidate, Gazetteer
from mmee.values.places import NameKind, Place, PlaceKind, normalize_place_name

# The names of a city and of the district around it are one answer.
_SAME_ANSWER_DISTANCE_KM = 100
_COMPARED_ANSWER_COUNT = 2
_MAX_CANDIDATE_COUNT = 40
_MAX_DATELINE_OFFSET = 200
_MIN_LARGE_CITY_POPULATION = 500_000
_MIN_MAIN_CITY_FRACTION = 0.3  # of a region's population, for their shared name to mean the city
_QUALIFIER_GAP = re.compile(r"\.?(?:, ?| \(| in )")  # "Paris, Texas"
_DATELINE_SUFFIX = re.compile(r"\.?(?:,[^\n,(]{1,30}?){0,2} ?(?:\(\w[^\n)]{0,25}\)|[\u2013\u2014:]|--|- )")


@dataclass
class Toponym:
    """One name of one entity."""

    entity: Entity
    key: str  # the normalised name
    candidates: list[Candidate]
    mention_count: int = 0
    is_dateline: bool = False
    qualifier_codes: set[str] = field(default_factory=set)  # of the regions that "Texas" in "Paris, Texas" may be
    qualified_codes: set[str] = field(default_factory=set)  # of the regions that contain some "Paris"

    def find_main_city(self) -> Place | None:
        return next((place for place, _ in self.candidates if place.kind == PlaceKind.CITY), None)

    def is_in_qualifier(self, place: Place) -> bool:
        return not self.qualifier_codes.isdisjoint(place.list_container_codes())


def collect_toponyms(
    entities: Iterable[Entity], passages: Mapping[PassageKey, str], gazetteer: Gazetteer
) -> list[Toponym]:
    """Return each distinct name of each of `entities`, with its candidates, if it has any."""
    find_candidates = cache(gazetteer.find_candidates)
    toponyms: dict[tuple[str, str], Toponym] = {}
    occurrences: dict[PassageKey, list[tuple[EntityMention, Toponym]]] = defaultdict(list)
    for entity in entities:
        for mention in (mention for mention in entity.mentions if mention.kind in ("name", None)):
            text = passages[mention.passage_key]
            name = text[mention.start : mention.end]
            key = normalize_place_name(name)
            if (entity.id, key) not in toponyms:
                candidates = [candidate for candidate in find_candidates(name) if _fits_entity(candidate, entity)]
                toponyms[entity.id, key] = Toponym(entity, key, candidates)
            toponym = toponyms[entity.id, key]
            toponym.mention_count += 1
            toponym.is_dateline |= _is_dateline(mention, text)
            occurrences[mention.passage_key].append((mention, toponym))
    for passage_key, pairs in occurrences.items():
        _link_qualifiers(sorted(pairs, key=lambda pair: pair[0].start), passages[passage_key])
    matched = [toponym for toponym in toponyms.values() if toponym.candidates]
    _share_qualifiers(matched)
    container_codes = {code for toponym in matched for code in toponym.candidates[0].place.list_container_codes()}
    for toponym in matched:
        _drop_unsupported_states(toponym, container_codes)
        toponym.candidates.sort(key=lambda candidate: not toponym.is_in_qualifier(candidate.place))
        del toponym.candidates[_MAX_CANDIDATE_COUNT:]
    return matched


def _drop_unsupported_states(toponym: Toponym, container_codes: set[str]) -> None:
    """The name of a large city, as "Washington", means a state elsewhere only if the document names a place in it."""
    city = toponym.find_main_city()
    if city is None or city.population < _MIN_LARGE_CITY_POPULATION:
        return
    codes = {*toponym.qualified_codes, *city.list_container_codes()}
    toponym.candidates = [
        Candidate(place, name_kind)
        for place, name_kind in toponym.candidates
        if place.kind != PlaceKind.STATE
        or name_kind == NameKind.DERIVED
        or place.code in codes
        or (place.code in container_codes and not toponym.is_dateline)
    ]


def _fits_entity(candidate: Candidate, entity: Entity) -> bool:
    """A street or a building is not the town that shares its name."""
    return entity.type != "FAC" or candidate.name_kind == NameKind.LANDMARK or candidate.place.kind == PlaceKind.FEATURE


def _is_dateline(mention: EntityMention, text: str) -> bool:
    if mention.passage_key != BODY or mention.start > _MAX_DATELINE_OFFSET:
        return False
    return not text[: mention.start].rpartition("\n")[2].strip() and bool(_DATELINE_SUFFIX.match(text, mention.end))


def _link_qualifiers(occurrences: Sequence[tuple[EntityMention, Toponym]], text: str) -> None:
    """Record each "Paris, Texas". `occurrences` are in the order of `text`."""
    for (previous, toponym), (mention, qualifier) in pairwise(occurrences):
        if not (toponym.candidates and _QUALIFIER_GAP.fullmatch(text, previous.end, mention.start)):
            continue
        codes = {place.code for place, _ in qualifier.candidates if place.is_region}
        # A container that has no candidate rules them all out, unless this is a list, as "Iran, Iraq and Syria".
        is_list = _is_large_region(toponym) or text.startswith((" and ", " or "), mention.end)
        if _is_plausible_container(toponym, codes) or (_is_large_region(qualifier) and not is_list):
            toponym.qualifier_codes |= codes
            qualifier.qualified_codes |= {c for place, _ in toponym.candidates for c in place.list_container_codes()}


def _is_large_region(toponym: Toponym) -> bool:
    return any(place.kind <= PlaceKind.STATE for place, _ in toponym.candidates[:1])


def _is_plausible_container(toponym: Toponym, codes: set[str]) -> bool:
    """Whether a region in `codes` contains a candidate. No hamlet is preferred to a country or state for that."""
    min_population = toponym.candidates[0].place.population / 300 if _is_large_region(toponym) else 0
    places = (place for place, _ in toponym.candidates if place.population >= min_population)
    return any(not codes.isdisjoint(place.list_container_codes()) for place in places)


def _share_qualifiers(toponyms: Sequence[Toponym]) -> None:
    """A bare "Paris" takes the qualifier of another entity's "Paris, Texas"."""
    codes_by_key: dict[str, set[str]] = defaultdict(set)
    for toponym in toponyms:
        codes_by_key[toponym.key] |= toponym.qualifier_codes
    for toponym in toponyms:
        toponym.qualifier_codes = toponym.qualifier_codes or codes_by_key[toponym.key]


class _Answer(NamedTuple):
    mention_count: int
    probability: float
    place: Place


def select_places(
    toponyms: Sequence[Toponym], probabilities: Sequence[Sequence[float]], threshold: float
) -> dict[str, Place]:
    """Map each entity's id to the place of its most frequent name whose best candidate reaches `threshold`."""
    answers = defaultdict(list)
    for toponym, row in zip(toponyms, probabilities, strict=True):
        scored = [(value, _prefer_city(toponym, place)) for value, place in _condition_on_qualifier(toponym, row)]
        best_places = [place for _, place in sorted(scored, reverse=True)[:_COMPARED_ANSWER_COUNT]]
        confidences = [sum(value for value, place in scored if _is_same_answer(best, place)) for best in best_places]
        confidence = max(confidences)
        best = best_places[confidences.index(confidence)]
        if confidence >= threshold:
            answers[toponym.entity.id].append(_Answer(toponym.mention_count, confidence, best))
    places = {}
    for entity_id, entity_answers in answers.items():
        best = max(entity_answers).place
        # If coreference merged different places, one of them needs a majority of the mentions.
        vote_count = sum(answer.mention_count for answer in entity_answers if _is_same_answer(best, answer.place))
        if 2 * vote_count > sum(answer.mention_count for answer in entity_answers):
            places[entity_id] = best
    return places


def _condition_on_qualifier(toponym: Toponym, probabilities: Sequence[float]) -> list[tuple[float, Place]]:
    """Pair each candidate with its probability. If the text states a container, only the places in it compete."""
    pairs = list(zip(probabilities, toponym.candidates, strict=False))
    contained = [
        (probability, place)
        for probability, (place, name_kind) in pairs
        if name_kind == NameKind.PRIMARY and toponym.is_in_qualifier(place)
    ]
    if total := sum(probability for probability, _ in contained):
        other_total = sum(value for value, (place, _) in pairs if toponym.is_in_qualifier(place)) - total
        if total > other_total:
            return [(probability / total, place) for probability, place in contained]
    return [(probability, place) for probability, (place, _) in pairs]


def _prefer_city(toponym: Toponym, place: Place) -> Place:
    """Return the city for the division `place` around it if their shared name usually means the city, as "Tokyo"."""
    city = toponym.find_main_city() if place.kind in (PlaceKind.STATE, PlaceKind.COUNTY) else None
    if city is None or place.code not in city.list_container_codes():
        return place
    if place.code in toponym.qualified_codes or toponym.candidates[0].name_kind == NameKind.DERIVED:
        return place  # "Buffalo, New York", "Aleppo province"
    return city if toponym.is_dateline or city.population >= place.population * _MIN_MAIN_CITY_FRACTION else place


def _is_same_answer(first: Place, second: Place) -> bool:
    return compute_distance_km(first, second) <= _SAME_ANSWER_DISTANCE_KM
