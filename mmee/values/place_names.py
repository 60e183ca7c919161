"""Finds the place names that their form and the gazetteer determine, whatever an entity tagger predicts."""

import re
from collections.abc import Iterator, Sequence

from mmee.values.gazetteer import Gazetteer
from mmee.values.places import NameKind, Place, PlaceKind

type Offsets = tuple[int, int]

_NAME = r"(?:(?:St|Ft|Mt)\. )?[A-Z][\w'\u2019-]+(?: [A-Z][\w'\u2019-]+){0,3}"
_DATELINE = re.compile(
    r"^[ (]*([A-Z][A-Z .'\u2019]{1,28}[A-Z])(?:, [^\n,(]{2,20}?)?"
    r"(?: ?\(\w[^\n)]{0,25}\)|\)? ?(?:[\u2013\u2014]|--|- ))",
    re.MULTILINE,
)
_DIVISION = re.compile(rf"\b{_NAME} (?:County|Parish|Township)\b")
_QUALIFIED_NAME = re.compile(rf"\b({_NAME}), (?=({_NAME}))")
_RESIDENCE = re.compile(rf", \d\d?, of ({_NAME})[,.]")
_AUTHORITY = re.compile(
    r"(?P<level> (?:metro(?:politan)?|city|state|regional))? (?:police|sheriff|constabulary|highway patrol|fire|coroner"
    r"|medical examiner|district attorney|prosecutor|(?:circuit|district|superior|crown) court|council)(?:s|\b)",
    re.IGNORECASE,
)
_AUTHORITY_PREFIX = re.compile(r"^(?:(?:the|metro|greater|city of|town of) )*", re.IGNORECASE)
_MAX_DATELINE_OFFSET = 600
_NAME_KINDS = (NameKind.PRIMARY, NameKind.ABBREVIATION)


def _find_places(name: str, gazetteer: Gazetteer) -> list[Place]:
    return [place for place, name_kind in gazetteer.find_candidates(name) if name_kind in _NAME_KINDS]


def _is_in_state(name: str, qualifier: str, gazetteer: Gazetteer) -> bool:
    codes = {place.code for place in _find_places(qualifier, gazetteer) if place.kind == PlaceKind.STATE}
    return bool(codes) and any(codes & {*place.list_container_codes()} for place in _find_places(name, gazetteer))


def iter_place_names(text: str, gazetteer: Gazetteer) -> Iterator[Offsets]:
    """Yield the offsets in `text` of each dateline, county, residence ("Ada Roy, 34, of Clinton") and "Roy, Utah"."""
    for match in _DATELINE.finditer(text, 0, _MAX_DATELINE_OFFSET):
        if any(place.kind in (PlaceKind.CITY, PlaceKind.COUNTY) for place in _find_places(match[1], gazetteer)):
            yield match.span(1)
    for match in _DIVISION.finditer(text):
        starts = [match.start() + word.start() for word in re.finditer(r"(?<!\S)(?!The )\S+ ", match[0])]
        if names := [start for start in starts if _find_places(text[start : match.end()], gazetteer)]:
            yield names[0], match.end()
    yield from (match.span(1) for match in _RESIDENCE.finditer(text) if _find_places(match[1], gazetteer))
    for match in _QUALIFIED_NAME.finditer(text):
        if _is_in_state(match[1], match[2], gazetteer):
            yield match.span(1)
            yield match.span(2)


def find_jurisdiction(name: str, gazetteer: Gazetteer) -> Offsets | None:
    """Return the offsets of the place in the `name` of a local authority, as "Akron" in "Akron Police Department"."""
    if match := _AUTHORITY.search(name):
        start = len(_AUTHORITY_PREFIX.findall(name)[0])
        for end in (match.end("level"), match.start()):  # "Kansas City Police", "Baltimore City Police"
            if end > start and _find_places(name[start:end], gazetteer):
                return start, end
    return None


def list_local_place_ids(words: Sequence[str], gazetteer: Gazetteer) -> frozenset[int]:
    """Return the GeoNames ids that the name `words` may have, or none if it may name a country."""
    places = [place for place, _ in gazetteer.find_candidates(" ".join(words))]
    is_local = all(place.kind > PlaceKind.COUNTRY for place in places)
    return frozenset(place.geonames_id for place in places if is_local)
