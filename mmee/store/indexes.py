"""The inverted indexes: candidates for clustering, and full-text search. Their SQL differs between the databases."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from sqlalchemy import ColumnElement, Connection, TextClause, column, text

from mmee.store.schema import SEARCH_TABLE, postings, reports

_MAX_POSTINGS = 16  # read for one key, which bounds the cost of a lookup
_MIN_RELATIVE_SCORE = 0.2  # of a candidate, to the best one
_KEY_TABLES = {
    "sqlite": "json_each(:keys) AS keys",
    "postgresql": "unnest(CAST(:keys AS BIGINT[])) AS keys(value)",
}


def _bind_keys(connection: Connection, keys: Iterable[int]) -> str:
    """Return `keys` as one parameter, so that each statement is prepared once."""
    items = ",".join(map(str, sorted(keys)))
    return f"[{items}]" if connection.dialect.name == "sqlite" else f"{{{items}}}"


@cache
def _prepare_statement(dialect: str, template: str) -> TextClause:
    return text(template.format(keys=_KEY_TABLES[dialect], postings=postings.name, search=SEARCH_TABLE))


def add_postings(connection: Connection, report_id: int, keys: set[int]) -> None:
    """Index the report `report_id` under `keys`."""
    template = "INSERT INTO {postings} (key, report_id) SELECT keys.value, :report_id FROM {keys}"
    parameters = {"report_id": report_id, "keys": _bind_keys(connection, keys)}
    connection.execute(_prepare_statement(connection.dialect.name, template), parameters)


def remove_postings(connection: Connection, report_id: int, keys: set[int]) -> None:
    """Undo `add_postings`."""
    template = "DELETE FROM {postings} WHERE report_id = :report_id AND key IN (SELECT keys.value FROM {keys})"
    parameters = {"report_id": report_id, "keys": _bind_keys(connection, keys)}
    connection.execute(_prepare_statement(connection.dialect.name, template), parameters)


def find_candidates(connection: Connection, keys: set[int]) -> list[int]:
    """Return the ids of the newest reports under each of `keys`, ordered by how many rare keys they share."""
    aggregate = "group_concat(report_id)" if connection.dialect.name == "sqlite" else "string_agg(report_id::text, ',')"
    template = (
        f"SELECT (SELECT {aggregate} FROM (SELECT report_id FROM {{postings}} AS postings "
        f"WHERE postings.key = keys.value ORDER BY report_id DESC LIMIT {_MAX_POSTINGS}) AS newest) FROM {{keys}}"
    )
    statement = _prepare_statement(connection.dialect.name, template)
    scores = defaultdict[int, float](float)
    for posting_list in filter(None, connection.scalars(statement, {"keys": _bind_keys(connection, keys)}).all()):
        report_ids = posting_list.split(",")
        weight = len(report_ids) ** -0.5
        for report_id in report_ids:
            scores[int(report_id)] += weight
    min_score = _MIN_RELATIVE_SCORE * max(scores.values(), default=0)
    candidates = (report_id for report_id, score in scores.items() if score >= min_score)
    return sorted(candidates, key=lambda report_id: (-scores[report_id], -report_id))


def add_search_terms(connection: Connection, report_id: int, terms: Sequence[str]) -> None:
    """Make the report `report_id` match `terms`, which come from `split_terms`."""
    if connection.dialect.name == "sqlite":
        template = "INSERT INTO {search} (rowid, terms) VALUES (:report_id, :terms)"
    else:
        template = "INSERT INTO {search} VALUES (:report_id, string_to_array(:terms, ' '))"
    parameters = {"report_id": report_id, "terms": " ".join(terms)}
    connection.execute(_prepare_statement(connection.dialect.name, template), parameters)


def remove_search_terms(connection: Connection, report_id: int, terms: Sequence[str]) -> None:
    """Undo `add_search_terms`. SQLite's index stores no content, so it needs the same `terms`."""
    if connection.dialect.name == "sqlite":
        template = "INSERT INTO {search} ({search}, rowid, terms) VALUES ('delete', :report_id, :terms)"
    else:
        template = "DELETE FROM {search} WHERE report_id = :report_id"
    parameters = {"report_id": report_id, "terms": " ".join(terms)}
    connection.execute(_prepare_statement(connection.dialect.name, template), parameters)


def build_search_condition(connection: Connection, terms: Sequence[str]) -> ColumnElement[bool]:
    """Return the condition that a row of `reports` has all `terms`."""
    if connection.dialect.name == "sqlite":
        statement = text(f"SELECT rowid FROM {SEARCH_TABLE} WHERE {SEARCH_TABLE} MATCH :terms")
        value = " ".join(json.dumps(term, ensure_ascii=False) for term in terms)  # quoted, so that none is an operator
    else:
        statement = text(f"SELECT report_id FROM {SEARCH_TABLE} WHERE terms @> string_to_array(:terms, ' ')")
        value = " ".join(terms)
    return reports.c.id.in_(statement.bindparams(terms=value).columns(column("report_id")))
