"""Gazetteer records, and the normal form of their names."""

import re
import unicodedata
from enum import IntEnum
from typing import NamedTuple

from mmee.entities import Location

_ABBREVIATIONS = {"saint": "st", "sainte": "ste", "fort": "ft", "mount": "mt", "&": "and"}
_IGNORED_CHARACTERS = re.compile("[\u0300-\u036f'`\u2018\u2019\u02bb\u02bc]")
_SEPARATORS = re.compile(r"[\s.,()\-\u2010-\u2015]+")


class PlaceKind(IntEnum):
    CONTINENT = 0
    COUNTRY = 1
    STATE = 2  # a first-level division
    COUNTY = 3  # a second-level division
    CITY = 4  # any populated place
    FEATURE = 5  # anything else, such as a river or an airport


class NameKind(IntEnum):
    PRIMARY = 0
    ABBREVIATION = 1
    DEMONYM = 2
    ALIAS = 3
    LANDMARK = 4  # of a facility inside the place
    DERIVED = 5  # matched only after inflection or a word such as "province" was removed


class Place(NamedTuple):
    geonames_id: int
    name: str
    kind: PlaceKind
    code: str  # the GeoNames codes of its country and divisions, as far as known: "US.TX.277"
    latitude: float
    longitude: float
    population: int
    alias_count: int = 0  # in GeoNames, where it measures how well known the place is

    @property
    def country_code(self) -> str:
        return self.code[:2]

    @property
    def is_region(self) -> bool:
        """Whether other places have this one's `code` as a prefix."""
        return PlaceKind.COUNTRY <= self.kind <= PlaceKind.COUNTY

    def list_container_codes(self) -> list[str]:
        """Return the codes of the regions that contain this place, the country's first."""
        parts = self.code.split(".") if self.code else []
        return [".".join(parts[:length]) for length in range(1, len(parts) + (not self.is_region))]

    def to_location(self) -> Location:
        return Location(
            geonames_id=self.geonames_id,
            name=self.name,
            country_code=self.country_code or None,
            latitude=self.latitude,
            longitude=self.longitude,
        )


def normalize_place_name(name: str) -> str:
    """Return `name` without case, accents, punctuation, spaces or a leading "the"."""
    name = _IGNORED_CHARACTERS.sub("", unicodedata.normalize("NFKD", name).casefold())
    words = _SEPARATORS.split(name.strip().removeprefix("the "))
    return "".join(_ABBREVIATIONS.get(word, word) for word in words)
