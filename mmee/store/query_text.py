"""Builds a query from filters given as text, on a command line or in a URL."""

import datetime
from collections.abc import Mapping
from typing import Any

from mmee.errors import UsageError
from mmee.store.records import IncidentQuery

# What each filter must be, for error messages.
_EXPECTED_VALUES = {
    "country": "a two-letter ISO 3166 code such as FR",
    "near": "LAT,LON,KM, such as 45.76,4.84,50, with a latitude from -90 to 90 and a longitude from -180 to 180",
    "since": "a date such as 2026-03-04",
    "until": "a date such as 2026-03-04",
    "limit": "0 or more",
}
_PARSERS = {
    "near": lambda text: tuple(map(float, text.split(","))),
    "since": datetime.date.fromisoformat,  # pydantic would read "2026" as a Unix time
    "until": datetime.date.fromisoformat,
}


def parse_query(filters: Mapping[str, Any], name_prefix: str = "") -> IncidentQuery:
    """Return the query of `filters`, in which `near`, `since` and `until` are text. Other keys are ignored.

    Raises UsageError, whose message puts `name_prefix` before the filter's name.
    """
    values = {}
    for name in IncidentQuery.model_fields:
        if (value := filters.get(name)) is None:
            continue
        try:
            values[name] = _PARSERS[name](value) if name in _PARSERS else value
            IncidentQuery.model_validate(values)
        except ValueError as error:  # includes pydantic's ValidationError
            expected_value = _EXPECTED_VALUES.get(name, "text")
            raise UsageError(f"{name_prefix}{name} must be {expected_value}, got {value!r}") from error
    query = IncidentQuery.model_validate(values)
    if query.since and query.until and query.since > query.until:
        raise UsageError(f"{name_prefix}since {query.since} is after {name_prefix}until {query.until}")
    return query
