"""A compact table of places with an index of their names, as a few arrays."""

import math
from array import array
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import IO

import numpy as np

from mmee.values.places import NameKind, Place, PlaceKind, normalize_place_name

type NamedPlace = tuple[Place, Iterable[tuple[str, NameKind]]]  # with its names other than `Place.name`

# The index holds hashes in place of names. With a million names, one unknown name in a million matches by chance.
_HASH_SIZE = 5
_COORDINATE_SCALE = 100  # about 1 km
_POPULATION_SCALE = 10  # of its natural logarithm, in one byte
_PLACE_COLUMN_TYPES = {"ids": "i", "kinds": "B", "codes": "i", "latitudes": "h", "longitudes": "h", "populations": "B"}
_PLACE_COLUMN_TYPES |= {"alias_counts": "B"}
_INDEX_COLUMN_TYPES = {"hashes": "q", "rows": "i", "name_kinds": "B"}
_DELTA_CODED_COLUMNS = ("hashes", "ids", "codes", "latitudes", "longitudes")


def _hash_name(key: str) -> int:
    return int.from_bytes(blake2b(key.encode(errors="replace"), digest_size=_HASH_SIZE).digest())


def build_place_arrays(places: Iterable[NamedPlace]) -> dict[str, np.ndarray]:
    """Return the arrays of a `PlaceTable` that holds `places`, which are read once."""
    columns = {name: array(type_code) for name, type_code in (_PLACE_COLUMN_TYPES | _INDEX_COLUMN_TYPES).items()}
    name_text = bytearray()
    code_indices: dict[str, int] = {}
    for row, (place, other_names) in enumerate(places):
        columns["ids"].append(place.geonames_id)
        columns["kinds"].append(place.kind)
        columns["codes"].append(code_indices.setdefault(place.code, len(code_indices)))
        columns["latitudes"].append(round(place.latitude * _COORDINATE_SCALE))
        columns["longitudes"].append(round(place.longitude * _COORDINATE_SCALE))
        columns["populations"].append(min(round(math.log1p(place.population) * _POPULATION_SCALE), 255))
        columns["alias_counts"].append(min(place.alias_count, 255))
        name_text += f"{place.name}\n".encode()
        names = sorted([(place.name, NameKind.PRIMARY), *other_names], key=lambda pair: -pair[1])
        for key, name_kind in {normalize_place_name(name): kind for name, kind in names}.items():
            if key:
                columns["hashes"].append(_hash_name(key))
                columns["rows"].append(row)
                columns["name_kinds"].append(name_kind)
    arrays = {name: np.array(column) for name, column in columns.items()}
    order = np.argsort(arrays["hashes"], kind="stable")
    code_text = bytearray("".join(f"{code}\n" for code in code_indices).encode())
    texts = {"name_text": np.array(name_text), "code_text": np.array(code_text)}
    return arrays | texts | {name: arrays[name][order] for name in _INDEX_COLUMN_TYPES}


def write_place_arrays(arrays: Mapping[str, np.ndarray], file: IO[bytes]) -> None:
    """Write `arrays` as a compressed .npz file. Differences and byte planes compress better than the values do."""
    planes = {}
    for name, values in arrays.items():
        if name in _DELTA_CODED_COLUMNS:
            values = np.diff(values, prepend=values.dtype.type(0))
        planes[name] = values.view(np.uint8).reshape(len(values), -1).T.copy()
    np.savez_compressed(file, allow_pickle=False, **planes)


def read_place_arrays(file: IO[bytes]) -> dict[str, np.ndarray]:
    """Read the output of `write_place_arrays`."""
    arrays = {}
    with np.load(file) as archive:
        for name, planes in archive.items():
            type_code = (_PLACE_COLUMN_TYPES | _INDEX_COLUMN_TYPES).get(name, "B")
            values = np.stack(list(planes), axis=1).view(type_code).ravel()
            arrays[name] = values.cumsum(out=values) if name in _DELTA_CODED_COLUMNS else values
    return arrays


class _Lines:
    """Random access to the lines of UTF-8 bytes."""

    def __init__(self, text: np.ndarray) -> None:
        self._text = text
        self._ends = np.flatnonzero(text == ord("\n"))

    def __getitem__(self, index: int) -> str:
        start = self._ends[index - 1] + 1 if index else 0
        return self._text[start : self._ends[index]].tobytes().decode()


class PlaceTable:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        self._names = _Lines(arrays["name_text"])
        self._codes = _Lines(arrays["code_text"])

    def find_places(self, key: str, max_count: int) -> list[tuple[Place, NameKind]]:
        """Return the `max_count` most populous places that have the normalised name `key`."""
        arrays = self._arrays
        name_hash = _hash_name(key)
        start, stop = np.searchsorted(arrays["hashes"], [name_hash, name_hash + 1])
        entries = start + np.argsort(~arrays["populations"][arrays["rows"][start:stop]], kind="stable")[:max_count]
        return [(self._get_place(arrays["rows"][entry]), NameKind(arrays["name_kinds"][entry])) for entry in entries]

    def _get_place(self, row: int) -> Place:
        arrays = self._arrays
        return Place(
            geonames_id=arrays["ids"].item(row),
            name=self._names[row],
            kind=PlaceKind(arrays["kinds"].item(row)),
            code=self._codes[arrays["codes"].item(row)],
            latitude=arrays["latitudes"].item(row) / _COORDINATE_SCALE,
            longitude=arrays["longitudes"].item(row) / _COORDINATE_SCALE,
            population=round(math.expm1(arrays["populations"].item(row) / _POPULATION_SCALE)),
            alias_count=arrays["alias_counts"].item(row),
        )
