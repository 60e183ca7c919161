"""Describes each candidate of a toponym for the ranker: by itself, and by the document's other toponyms."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

import numpy as np

from mmee.values.gazetteer import get_language_countries
from mmee.values.places import NameKind, Place, PlaceKind
from mmee.values.toponyms import Toponym

FEATURE_COUNT = 31

_CELL_SIZE_DEGREES = 0.75


def _compute_prior(toponym: Toponym) -> list[float]:
    """Return a rough distribution over the candidates, which weights them as the context of other toponyms."""
    weights = [
        (place.population + 500) ** 0.75
        * (0.1 if name_kind == NameKind.ALIAS and place.kind > PlaceKind.STATE else 1)
        * (1000 if toponym.is_in_qualifier(place) or (place.is_region and place.code in toponym.qualified_codes) else 1)
        for place, name_kind in toponym.candidates
    ]
    total = sum(weights)
    return [weight / total for weight in weights]


def _get_cell(place: Place) -> tuple[int, int]:
    return round(place.latitude / _CELL_SIZE_DEGREES), round(place.longitude / _CELL_SIZE_DEGREES)


def _iter_evidence_keys(place: Place, is_dateline: bool) -> Iterator[Hashable]:
    """Yield the statements about a document that hold if it mentions `place`."""
    if place.is_region:
        yield "names", place.code
    for code in place.list_container_codes():
        yield "inside", code
    if place.kind >= PlaceKind.COUNTY:
        yield "cell", *_get_cell(place)
    if is_dateline:
        yield from (("dateline", code) for code in place.list_container_codes())
    yield "any"


class _Context:
    """Sums the prior over all toponyms, so that features take constant time for each candidate."""

    def __init__(self, toponyms: Sequence[Toponym]) -> None:
        self._total: dict[Hashable, float] = defaultdict(float)
        self._by_name: dict[str, dict[Hashable, float]] = {}
        for toponym in toponyms:
            if toponym.key in self._by_name:
                continue
            masses = self._by_name[toponym.key] = defaultdict(float)
            for (place, _), probability in zip(toponym.candidates, _compute_prior(toponym), strict=True):
                for key in _iter_evidence_keys(place, toponym.is_dateline):
                    masses[key] += probability
                    self._total[key] += probability

    def get_mass(self, toponym: Toponym, key: Hashable) -> float:
        """Return the expected number of other names for which `key` holds."""
        return max(self._total.get(key, 0) - self._by_name[toponym.key].get(key, 0), 0)


def _scale_population(place: Place) -> float:
    """Return the log population, which is 0 for a town of 30,000 and 1 for a city of a million."""
    return (math.log10(max(place.population, 300)) - 4.5) / 1.5


def _describe_context(toponym: Toponym, place: Place, context: _Context) -> list[float]:
    def get_support(*key: Hashable) -> float:
        return math.sqrt(min(context.get_mass(toponym, key), 1))

    country, state, county = [*place.list_container_codes(), None, None, None][:3]
    row, column = _get_cell(place)
    cells = product(range(row - 1, row + 2), range(column - 1, column + 2)) if place.kind >= PlaceKind.COUNTY else ()
    nearby_mass = sum(context.get_mass(toponym, ("cell", *cell)) for cell in cells)
    country_mass = context.get_mass(toponym, ("names", country)) + context.get_mass(toponym, ("inside", country))
    other_count = context.get_mass(toponym, "any")
    return [
        get_support("names", country),
        get_support("names", state),
        get_support("names", county),
        get_support("inside", state),
        get_support("inside", place.code) if place.is_region else 0,
        get_support("dateline", country),
        get_support("dateline", state),
        math.sqrt(min(nearby_mass, 2)),
        math.sqrt(min(country_mass, 1)),
        country_mass / (other_count + 1),
        1 / (other_count + 1),  # with few other names, a lack of support means little
        _scale_population(place) / (other_count + 1),
    ]


def compute_candidate_features(toponyms: Sequence[Toponym], language: str) -> list[np.ndarray]:
    """Return [candidates, FEATURE_COUNT] for each of `toponyms`, which are all those of one document."""
    context = _Context(toponyms)
    countries = get_language_countries(language)
    features = []
    for toponym in toponyms:
        rows = []
        # Aleppo is a city, and the governorate around it.
        main_city = toponym.find_main_city()
        main_city_codes = main_city.list_container_codes()[1:] if main_city else []
        for place, name_kind in toponym.candidates:
            size = _scale_population(place)
            is_in_qualifier = toponym.is_in_qualifier(place)
            is_local = place.kind > PlaceKind.STATE
            row = [
                size,
                max(size, 0),
                math.log10(1 + place.alias_count) - 1 if place.kind == PlaceKind.CITY else 0,
                place.is_region and place.code in main_city_codes,
                place.kind <= PlaceKind.COUNTRY,
                place.kind == PlaceKind.STATE,
                place.kind == PlaceKind.COUNTY,
                place.kind == PlaceKind.COUNTY and name_kind == NameKind.PRIMARY and toponym.key.endswith("county"),
                name_kind == NameKind.ALIAS and is_local and toponym.key.isascii(),  # in other scripts, all are aliases
                name_kind == NameKind.ABBREVIATION,
                name_kind == NameKind.DEMONYM,
                name_kind == NameKind.DERIVED,
                2 * is_in_qualifier,
                2 * (bool(toponym.qualifier_codes) and not is_in_qualifier),
                2 * (place.is_region and place.code in toponym.qualified_codes),
                toponym.is_dateline and place.kind == PlaceKind.CITY,
                place.country_code in countries,
                len(toponym.key) <= 3 and toponym.key.isascii() and is_local,
                1,
            ]
            rows.append([*row, *_describe_context(toponym, place, context)])
        features.append(np.array(rows, dtype=np.float32))
    return features
