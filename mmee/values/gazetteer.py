"""Looks names up in the packaged gazetteer, and in the user's. data/README.md credits the sources."""

import json
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from mmee.values.place_table import PlaceTable, read_place_arrays
from mmee.values.places import NameKind, Place, normalize_place_name

_MAX_CANDIDATE_COUNT = 200  # from each table
_REGION_AFFIX = re.compile(
    r"^(?:(?:north|south)?-?(?:east|west)ern|northern|southern|central|(?:state|province) of) "
    r"| (?:state|province|region|governorate|prefecture|oblast|district|department)$",
    re.IGNORECASE,
)
_CITY_AFFIX = re.compile(
    r"^(?:(?:city|town|village) of|downtown) | (?:city|town|village)$|[市县県省州都]$", re.IGNORECASE
)
_POSSESSIVE = re.compile("['\u2019]s$")
# Russian and Ukrainian case suffixes, and those of the nominative.
_CASE_SUFFIX = re.compile("(?<=[\u0400-\u04ff]{3})(?:ом|ой|ем|ей|[аеиуыюяії])$")
_NOMINATIVE_SUFFIXES = ("", *"аяьо")


class Candidate(NamedTuple):
    place: Place
    name_kind: NameKind


@cache
def _load_packaged_table() -> PlaceTable:
    with (files("mmee.values") / "data/gazetteer.npz").open("rb") as file:
        return PlaceTable(read_place_arrays(file))


@cache
def get_language_countries(language: str) -> frozenset[str]:
    """Return the codes of the countries in which `language` is one of the two main languages."""
    countries = json.loads((files("mmee.values") / "data/language_countries.json").read_bytes())
    return frozenset(countries.get(language, "").split())


class Gazetteer:
    """The packaged places, which are read on first use, and those of `user_table`, whose records take precedence."""

    def __init__(self, user_table: PlaceTable | None = None) -> None:
        self._user_table = user_table

    def find_candidates(self, name: str) -> list[Candidate]:
        """Return the places that may be called `name`, the most populous first."""
        name = " ".join(name.split())
        candidates = self._look_up(name) or self._look_up(_POSSESSIVE.sub("", name))
        candidates = candidates or [Candidate(place, NameKind.DERIVED) for place in self._iter_derived_places(name)]
        return sorted(dict.fromkeys(candidates), key=lambda candidate: -candidate.place.population)

    def _look_up(self, name: str) -> list[Candidate]:
        key = normalize_place_name(name)
        candidates: dict[int, Candidate] = {}
        for table in filter(None, [_load_packaged_table(), self._user_table]):
            for place, name_kind in table.find_places(key, _MAX_CANDIDATE_COUNT):
                if packaged := candidates.get(place.geonames_id):
                    place = place._replace(population=max(place.population, packaged.place.population))
                    name_kind = min(name_kind, packaged.name_kind)
                candidates[place.geonames_id] = Candidate(place, name_kind)
        return list(candidates.values())

    def _iter_derived_places(self, name: str) -> Iterator[Place]:
        region_candidates = self._look_up(_REGION_AFFIX.sub("", name))
        yield from (place for place, _ in region_candidates if place.is_region)
        stems = [_CITY_AFFIX.sub("", name)]
        if _CASE_SUFFIX.search(name):
            stems += [_CASE_SUFFIX.sub(suffix, name) for suffix in _NOMINATIVE_SUFFIXES]
        yield from (place for stem in stems for place, _ in self._look_up(stem))
