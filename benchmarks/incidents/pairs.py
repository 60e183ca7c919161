"""Labelled pairs of reports for fitting: those of the corpora, and synthetic ones for cases that they lack."""

import heapq
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from mmee.store.pair_score import compute_cosine
from mmee.store.profiles import Profile, ProfiledReport, build_vector
from mmee.store.terms import split_name, split_terms, stem_word

_SIMILAR_NEGATIVE_COUNT = 5
_CONTEMPORARY_NEGATIVE_COUNT = 3
_SYNTHETIC_WEIGHT = 0.3
_LOOKALIKE_WEIGHT = 0.15
_BLANK_WEIGHT = 0.1
# No corpus has images, so these rates of a shared image are assumptions.
_SHARED_IMAGE_RATES = {True: 0.1, False: 0.001}
_LOCATION_FIELDS = {"coordinates", "country_code", "location_words"}
_BLANK_FIELDS: dict[str, Any] = {"days": None, "coordinates": None, "names": {}, "terms": {}, "counts": {}} | {
    name: [] for name in ("location_words", "person_words", "numbers")
}


class Pair(NamedTuple):
    profile: Profile
    other: Profile
    is_match: bool
    weight: float = 1.0


def select_index_pairs(profiles: Sequence[Profile], labels: Sequence[str]) -> list[tuple[int, int]]:
    """Return all pairs with equal `labels`, and for each of `profiles` the others nearest in text and in date."""
    indices = range(len(profiles))
    pairs = {(index, other) for index, other in combinations(indices, 2) if labels[index] == labels[other]}
    for index, profile in enumerate(profiles):
        others = [other for other in indices if labels[other] != labels[index]]
        similarities = {other: compute_cosine(profile.terms, profiles[other].terms) for other in others}
        gaps = {other: abs((profile.published or 0) - (profiles[other].published or 0)) for other in others}
        nearest = heapq.nlargest(_SIMILAR_NEGATIVE_COUNT, others, key=similarities.__getitem__)
        nearest += heapq.nsmallest(_CONTEMPORARY_NEGATIVE_COUNT, others, key=gaps.__getitem__)
        pairs.update((min(index, other), max(index, other)) for other in nearest)
    return sorted(pairs)


def abridge_report(item: ProfiledReport, term_weights: Mapping[str, float]) -> Profile:
    """Return the profile that `item` would have if its article were one sentence with its date and location."""
    sentence = next((evidence.sentence for evidence in item.report.events[0].evidence[-1:]), None) or ""
    words = {*split_name(sentence), *item.profile.location_words}
    name_weights = {name: term_weights.get(stem_word(name), 1.0) for name in words}
    fields = {
        "terms": build_vector(split_terms(sentence), term_weights, len(sentence)),
        "names": build_vector([name for name in item.profile.names if name in words], name_weights, len(words)),
        "person_words": [word for word in item.profile.person_words if word in words],
        "organization_words": [],
        "numbers": [number for number in item.profile.numbers if number in words],
    }
    return item.profile.model_copy(update=fields)


def _iter_lookalikes(profile: Profile, donor: Profile, generator: random.Random) -> Iterator[Profile]:
    """Yield reports in the wording of `profile` about other incidents, with values of the unrelated `donor`."""
    shift = round(2 ** generator.uniform(2, 9))
    changes: dict[str, dict[str, Any]] = {}
    if profile.days and profile.published:
        changes["time"] = {
            "days": (profile.days[0] + shift, profile.days[1] + shift),
            "published": profile.published + shift,
        }
        changes["past"] = {"days": (profile.days[0] - shift, profile.days[1] - shift)}
    if profile.coordinates and donor.coordinates:
        changes["location"] = {name: getattr(donor, name) for name in _LOCATION_FIELDS}
    if profile.person_words and donor.person_words:
        changes["person"] = {"person_words": donor.person_words}
    if profile.causes:
        changes["type"] = {"causes": ["Disaster.Flood"], "terms": donor.terms, "names": donor.names}
    for kinds in (
        ("time", "person"),
        ("location", "person"),
        ("time", "location"),
        ("time",),
        ("past",),
        ("location",),
        ("type",),
    ):
        if not changes.keys() >= set(kinds):
            continue
        fields: dict[str, Any] = {"person_words": []}
        fields |= {name: value for kind in kinds for name, value in changes[kind].items()}
        removed_words = {*profile.person_words, *(profile.location_words if "location" in kinds else ())}
        names = {name: value for name, value in profile.names.items() if name not in removed_words}
        yield profile.model_copy(update={"names": names} | fields)


def _move_to_date(profile: Profile, reference: Profile) -> Profile:
    """Return `profile` as if it had been published on the day of `reference`."""
    shift = (reference.published or 0) - (profile.published or 0)
    days = profile.days and (profile.days[0] + shift, profile.days[1] + shift)
    return profile.model_copy(update={"published": reference.published, "days": days})


def _iter_variants(pair: Pair, brief: Profile, unrelated: Profile) -> Iterator[Pair]:
    """Yield `pair` and its synthetic variants, in which `brief` replaces its second report."""
    yield pair
    profile, _, is_match, weight = pair
    if (brief.days and brief.location_words) or brief.person_words or not is_match:
        background = brief.model_copy(update={"is_main": False, "article_terms": unrelated.terms})
        for variant in brief, background:
            yield Pair(profile, variant, is_match, weight * _SYNTHETIC_WEIGHT)
    blank = brief.model_copy(update=_BLANK_FIELDS)
    yield Pair(profile, blank, False, weight * _BLANK_WEIGHT)
    for variant in brief, blank:
        with_image = (item.model_copy(update={"image_hashes": [0]}) for item in (profile, variant))
        yield Pair(next(with_image), next(with_image), is_match, weight * _SHARED_IMAGE_RATES[is_match])


def iter_incident_pairs(
    items: Sequence[ProfiledReport], labels: Sequence[str], term_weights: Mapping[str, float]
) -> Iterator[Pair]:
    """Yield pairs of the main reports `items`, whose gold incidents are `labels`, and their synthetic variants."""
    generator = random.Random(0)
    profiles = [item.profile for item in items]
    briefs = [abridge_report(item, term_weights) for item in items]
    for index, other_index in select_index_pairs(profiles, labels):
        pair = Pair(profiles[index], profiles[other_index], labels[index] == labels[other_index])
        brief = briefs[other_index]
        if not pair.is_match:  # a live feed has far more unrelated incidents on one day than GVC has
            brief = _move_to_date(brief, pair.profile) if generator.random() < 0.5 else brief
            yield pair._replace(other=_move_to_date(pair.other, pair.profile))
        yield from _iter_variants(pair, brief, generator.choice(profiles))
    for index, profile in enumerate(profiles):
        donor_index = generator.choice([other for other, label in enumerate(labels) if label != labels[index]])
        donor = profiles[donor_index]
        for original in profile, briefs[index]:
            yield Pair(original, original, True, _LOOKALIKE_WEIGHT)
            for lookalike in _iter_lookalikes(original, donor, generator):
                yield Pair(original, lookalike, False, _LOOKALIKE_WEIGHT)
        # Other incidents of the same city, which GVC seldom has.
        location = profile.model_dump(include=_LOCATION_FIELDS)
        for neighbour in donor, briefs[donor_index]:
            yield Pair(profile, neighbour.model_copy(update=location), False)
        if profile.person_words and donor.person_words:
            yield Pair(profile, _move_to_date(donor, profile).model_copy(update=location), False, _SYNTHETIC_WEIGHT)
