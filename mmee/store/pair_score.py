"""The learned score of two reports being about one incident."""

import math
from collections.abc import Iterable, Mapping

from mmee.geodesy import compute_haversine_km
from mmee.ontology import OPEN_TYPE
from mmee.store.images import is_same_image
from mmee.store.profiles import Profile
from mmee.store.spacetime import compute_gap
from mmee.store.terms import encode_phonetic
from mmee.store.weights import Weights

type Features = dict[str, float]

_MAX_PRECISE_DAYS = 3  # a longer range, such as a month, can conflict but confirms little
_SATURATION_COSINE = 0.4
_CIRCUMSTANCE_CONFLICTS = ("time_conflict", "location_conflict", "location_name_conflict")
_SAME_LOCATION_KM = 15.0
_REGION_KM = 100.0


def compute_cosine(vector: Mapping[str, float], other_vector: Mapping[str, float]) -> float:
    """Return the dot product of two sparse unit vectors."""
    return sum(vector[term] * other_vector[term] for term in vector.keys() & other_vector.keys())


def _compute_similarity(vector: Mapping[str, float], other_vector: Mapping[str, float]) -> float:
    """Return a similarity that saturates, so that a formulaic wording cannot outweigh another date or location."""
    return min(compute_cosine(vector, other_vector) / _SATURATION_COSINE, 1)


def is_lexical_pair(profile: Profile, other: Profile) -> bool:
    """Whether the words of two reports are comparable."""
    return profile.is_english and other.is_english


def score_pair(profile: Profile, other: Profile, weights: Weights) -> float:
    """Return a logit that is positive if the reports of `profile` and `other` are about one incident."""
    if profile.family != other.family:
        return -math.inf
    is_lexical = is_lexical_pair(profile, other)
    model = weights.lexical_pair if is_lexical else weights.cross_lingual_pair
    return model.score(compute_features(profile, other, is_lexical))


def compute_features(profile: Profile, other: Profile, is_lexical: bool) -> Features:
    """Return the symmetric features of a pair. Unless `is_lexical`, names are compared by their phonetic keys."""
    features = _compare_times(profile, other) | _compare_locations(profile, other)
    features |= _compare_names(profile, other, is_lexical)
    features["same_day_and_location"] = features.get("same_day", 0) * features.get("same_location", 0)
    # A conflict between two reports that name one person is more often an error of extraction.
    if not features["person_name_match"]:
        features |= {f"unnamed_{name}": features.get(name, 0) for name in _CIRCUMSTANCE_CONFLICTS}
    are_main = profile.is_main and other.is_main
    features["secondary"] = not are_main
    has_causes = bool(profile.causes and other.causes)
    features["type_conflict"] = has_causes and set(profile.causes).isdisjoint(other.causes)
    counts = [(value, other.counts[name]) for name, value in profile.counts.items() if name in other.counts]
    features["count_match"] = any(value == other_value > 1 for value, other_value in counts)
    features["count_conflict"] = any(max(values) > 3 * min(values) for values in counts)
    features["number_overlap"] = _compute_overlap(set(profile.numbers), set(other.numbers))
    features["same_image"] = any(
        is_same_image(image_hash, other_hash)
        for image_hash in profile.image_hashes
        for other_hash in other.image_hashes
    )
    if is_lexical:
        similarity = _compute_similarity(profile.terms, other.terms)
        features["text" if are_main else "secondary_text"] = similarity
        if not are_main:
            article_vectors = profile.article_terms or profile.terms, other.article_terms or other.terms
            features["secondary_article"] = _compute_similarity(*article_vectors)
    if profile.family == OPEN_TYPE:
        features["open"] = 1
        features["open_trigger_conflict"] = set(profile.trigger_terms).isdisjoint(other.trigger_terms)
    return features


def _compute_overlap(items: set[str], other_items: set[str]) -> float:
    """Return the smoothed cosine of two sets."""
    return len(items & other_items) / math.sqrt((len(items) + 1) * (len(other_items) + 1))


def _compare_times(profile: Profile, other: Profile) -> Features:
    features: Features = {}
    if profile.days and other.days:
        gap = compute_gap(profile.days, other.days)
        is_precise = all(latest - earliest < _MAX_PRECISE_DAYS for earliest, latest in (profile.days, other.days))
        features["same_day"] = is_precise and gap == 0
        features["same_period"] = gap <= 1
        features["time_conflict"] = gap > 1
        features["time_gap"] = math.log(min(max(gap, 1), 60))
    if profile.published is not None and other.published is not None:
        # The date of a report in passing says little about when its incident was.
        if profile.is_main and other.is_main and not features.get("same_period"):
            gap = abs(profile.published - other.published)
            features["published_together"] = math.exp(-gap / 3)
            features["publication_gap"] = math.log1p(min(gap, 365))
        features["reported_before_event"] = any(
            days is not None and published < days[0] - 1
            for days, published in ((profile.days, other.published), (other.days, profile.published))
        )
    return features


def _compare_locations(profile: Profile, other: Profile) -> Features:
    if profile.coordinates and other.coordinates:
        distance = compute_haversine_km(profile.coordinates, other.coordinates)
        if distance <= _SAME_LOCATION_KM:
            return {"same_location": 1}
        if distance <= _REGION_KM:
            return {"same_region": 1}
    elif not (profile.location_words and other.location_words):
        return {}
    elif _encode_words(profile.location_words) == _encode_words(other.location_words):
        return {"same_location": 1}
    # An article that names the other's location, such as the region of its own, does not contradict it.
    if any(
        _encode_words(first.location_words[:1]) <= _encode_words(second.names)
        for first, second in ((profile, other), (other, profile))
    ):
        return {"location_mentioned": 1}
    if profile.coordinates and other.coordinates:
        return {"location_conflict": 1, "country_conflict": profile.country_code != other.country_code}
    return {"location_name_conflict": 1}


def _encode_words(words: Iterable[str]) -> set[str]:
    return set(map(encode_phonetic, words))


def _compare_names(profile: Profile, other: Profile, is_lexical: bool) -> Features:
    normalize = set if is_lexical else _encode_words
    location_words = {*profile.location_words, *other.location_words}  # these have their own features
    names, other_names = (
        {
            name if is_lexical else encode_phonetic(name): value
            for name, value in item.names.items()
            if name not in location_words
        }
        for item in (profile, other)
    )
    persons = normalize(profile.person_words)
    other_persons = normalize(other.person_words)
    # One article's participant may be only mentioned in the other.
    shared_persons = persons & (other_persons | other_names.keys()) | other_persons & names.keys()
    organizations = normalize(profile.organization_words), normalize(other.organization_words)
    return {
        "names" if profile.is_main and other.is_main else "secondary_names": _compute_similarity(names, other_names),
        "person_word_match": len(shared_persons) >= 1,
        "person_name_match": len(shared_persons) >= 2,
        "person_conflict": bool(persons and other_persons) and not shared_persons,
        "organization_overlap": _compute_overlap(*organizations),
    }
