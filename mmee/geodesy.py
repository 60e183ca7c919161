"""Distances on the Earth's surface."""

from math import asin, cos, radians, sin, sqrt
from typing import Protocol

EARTH_RADIUS_KM = 6371

type Coordinates = tuple[float, float]  # latitude and longitude in degrees


class Located(Protocol):
    @property
    def latitude(self) -> float: ...

    @property
    def longitude(self) -> float: ...


def compute_haversine_km(first: Coordinates, second: Coordinates) -> float:
    """Return the great-circle distance between two coordinates."""
    latitude, longitude, other_latitude, other_longitude = map(radians, (*first, *second))
    latitude_term = sin((other_latitude - latitude) / 2) ** 2
    longitude_term = sin((other_longitude - longitude) / 2) ** 2
    haversine = latitude_term + cos(latitude) * cos(other_latitude) * longitude_term
    return 2 * EARTH_RADIUS_KM * asin(sqrt(min(1, max(0, haversine))))


def compute_distance_km(first: Located, second: Located) -> float:
    """Return the great-circle distance between two records that have coordinates."""
    return compute_haversine_km((first.latitude, first.longitude), (second.latitude, second.longitude))
