"""Reads a GeoNames dump, such as allCountries.zip or FR.txt."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from mmee.errors import UsageError
from mmee.values.place_table import NamedPlace
from mmee.values.places import NameKind, Place, PlaceKind

_COLUMN_COUNT = 19
_KINDS_BY_FEATURE_CODE = {"CONT": PlaceKind.CONTINENT, "ADM1": PlaceKind.STATE, "ADM2": PlaceKind.COUNTY}
_KINDS_BY_FEATURE_CODE |= dict.fromkeys(("PCL", "PCLD", "PCLF", "PCLI", "PCLIX", "PCLS"), PlaceKind.COUNTRY)


def is_usable_alias(name: str) -> bool:
    """Reject the airport codes and lower-case transliterations among GeoNames' alternate names."""
    return len(name) > 1 and not (name.isascii() and (name.islower() or (name.isupper() and len(name) <= 4)))


def iter_geonames_places(path: Path) -> Iterator[NamedPlace]:
    """Yield the places of the .txt or .zip file at `path`. Raise UsageError if it is no GeoNames dump."""
    place_count = 0
    try:
        for line_number, line in enumerate(_iter_lines(path), 1):
            try:
                if line.strip():
                    yield _parse_row(line.decode("utf-8-sig").rstrip("\r\n").split("\t"))
                    place_count += 1
            except ValueError as error:
                raise UsageError(f"{path}:{line_number}: not a row of a GeoNames dump: {error}") from error
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if not place_count:
        raise UsageError(f"{path}: has no rows of a GeoNames dump")


def _iter_lines(path: Path) -> Iterator[bytes]:
    if path.suffix.lower() != ".zip":
        with path.open("rb") as file:
            yield from file
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".txt") and not Path(name).name.lower().startswith(("readme", ".")):
                with archive.open(name) as member:
                    yield from member


def _parse_row(cells: list[str]) -> NamedPlace:
    if len(cells) != _COLUMN_COUNT:
        raise ValueError(f"expected {_COLUMN_COUNT} tab-separated columns, got {len(cells)}")
    geonames_id, name, ascii_name, aliases, latitude, longitude, feature_class, feature_code, country = cells[:9]
    if not (abs(float(latitude)) <= 90 and abs(float(longitude)) <= 180 and 0 < int(geonames_id) < 2**31):
        raise ValueError(f"id {geonames_id}, latitude {latitude} or longitude {longitude} is out of range")
    kind = _KINDS_BY_FEATURE_CODE.get(feature_code, PlaceKind.CITY if feature_class == "P" else PlaceKind.FEATURE)
    code = ".".join([country, *cells[10:12]][:kind]).rstrip(".") if country else ""
    population = max(int(cells[14] or 0), 0)
    place = Place(int(geonames_id), name, kind, code, float(latitude), float(longitude), population, aliases.count(","))
    other_names = [(alias, NameKind.ALIAS) for alias in aliases.split(",") if is_usable_alias(alias)]
    return place, [(ascii_name, NameKind.PRIMARY), *other_names]
