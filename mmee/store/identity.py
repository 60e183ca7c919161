"""Decides whether an input is a new article, one that is stored, or an edit of one."""

import hashlib
import json
import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal, Self

from PIL.Image import Image
from sqlalchemy import Connection, bindparam, select

from mmee.document import Document, Photo
from mmee.events import Result
from mmee.store.schema import TableRow, articles, versions
from mmee.store.terms import hash_key, sanitize_text, split_terms
from mmee.store.weights import load_weights

type IdKind = Literal["explicit", "number", "file", "generated"]

_ROW_ID = re.compile(r".+\.\w+:\d+|stdin:\d+", re.DOTALL)
_FILE_ID = re.compile(r"(?!\w+://).+\.[A-Za-z][A-Za-z0-9]{1,5}", re.DOTALL)
_MAX_KEY_LENGTH = 400
_MAX_NAMESAKES = 8
# The minimum weighted overlap of the words of an article and its edit, by how much their equal ids prove.
_RELATED_OVERLAP = 0.3
_SIMILAR_OVERLAP = 0.6

_SELECT_BY_DIGEST = (
    select(*articles.c["id", "key", "content_digest", "outcome_digest", "needs_retry", "origin", "run_id"])
    .join(versions, versions.c.article_id == articles.c.id)
    .where(versions.c.content_digest == bindparam("digest"))
)
_SELECT_BY_HASH = {
    name: select(articles).where(articles.c[name] == bindparam("hash")).order_by(articles.c.id.desc())
    for name in ("name_hash", "url_hash")
}
_SELECT_BY_KEY = select(articles.c.id).where(articles.c.key == bindparam("key"))


def digest_value(value: Any) -> str:
    """Return 32 hexadecimal digits that identify the JSON-serialisable `value`."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


def _digest_image(image: Photo) -> str | None:
    if isinstance(image.data, bytes | Image):
        return hashlib.sha256(image.data if isinstance(image.data, bytes) else image.data.tobytes()).hexdigest()
    with suppress(OSError, ValueError):
        if image.path and os.path.isfile(image.path):
            with open(image.path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return image.url


@dataclass(frozen=True)
class ArticleIdentity:
    """What identifies an input before it is extracted.

    `origin` is the absolute path or URL that it was read from, and `run_id` is shared by the inputs of one command.
    """

    content_digest: str
    kind: IdKind
    name_hash: int | None  # of the id, under which the versions of the article are indexed
    origin: str | None = None
    run_id: str | None = None
    is_whole_file: bool = False  # whether `origin` holds only this article

    @classmethod
    def from_document(
        cls, document: Document, origin: str | None = None, run_id: str | None = None, is_whole_file: bool = False
    ) -> Self:
        """Return the identity of `document`. The other parameters are stored as they are."""
        document_id = str(document.id)
        kind: IdKind = "number" if document_id.isdecimal() else "explicit"
        name = document_id
        if is_whole_file or _FILE_ID.fullmatch(document_id):
            kind = "file"
            name = PurePath(document_id).name
        elif document.id in (None, "stdin") or _ROW_ID.fullmatch(document_id):
            kind = "generated"
        name_hash = None if document.id in (None, "stdin") else hash_key(name)
        digested_name = None if kind == "generated" else name  # a line number shifts when a row is inserted above
        images = [(image.caption, _digest_image(image)) for image in document.images]
        digest = digest_value([digested_name, document.url, document.title, document.date, document.text, images])
        return cls(digest, kind, name_hash, origin and sanitize_text(origin), run_id, is_whole_file)


def decode_result(data: bytes) -> Result:
    """Return the result in the column `articles.result`."""
    return Result.model_validate(json.loads(zlib.decompress(data)))


def find_known_version(connection: Connection, identity: ArticleIdentity) -> TableRow | None:
    """Return the article that has, or had, the content of `identity`."""
    return connection.execute(_SELECT_BY_DIGEST, {"digest": identity.content_digest}).first()


def find_earlier_version(connection: Connection, identity: ArticleIdentity, result: Result) -> TableRow | None:
    """Return the stored article of which `result` is an edit."""
    hashes = {"name_hash": identity.name_hash, "url_hash": hash_key(result.url) if result.url else None}
    for name, value in hashes.items():
        if value is None:
            continue
        with connection.execute(_SELECT_BY_HASH[name], {"hash": value}) as cursor:
            rows = cursor.fetchmany(_MAX_NAMESAKES)
        for row in sorted(rows, key=lambda row: row.origin != identity.origin):
            if _is_edit(row, identity, result, has_same_name=name == "name_hash"):
                return row
    return None


def _is_edit(row: TableRow, identity: ArticleIdentity, result: Result, has_same_name: bool) -> bool:
    """Whether `result` is an edit of the article `row`, which has its URL or, with `has_same_name`, its id."""
    is_same_run = identity.run_id is not None and row.run_id == identity.run_id
    is_reread = row.origin == identity.origin and not is_same_run
    if result.url and row.url_hash is not None:
        if row.url_hash != hash_key(result.url):
            return False
        if has_same_name and identity.kind in ("explicit", "number"):
            return True
        min_overlap = _RELATED_OVERLAP if has_same_name else _SIMILAR_OVERLAP
    elif identity.is_whole_file:
        return bool(row.origin == identity.origin)
    elif identity.kind == "explicit":
        min_overlap = 0 if is_reread else _RELATED_OVERLAP
    elif identity.kind == "number":
        # A number may only count the rows of an export, or the documents of one call of an extractor.
        min_overlap = _RELATED_OVERLAP if is_reread and identity.origin else _SIMILAR_OVERLAP
    elif is_reread:
        min_overlap = _SIMILAR_OVERLAP
    else:
        return False
    return _compute_overlap(decode_result(row.result), result) >= min_overlap


def _compute_overlap(document: Document, other: Document) -> float:
    """Return the IDF-weighted fraction of the words of the shorter document that the other has."""
    weights = load_weights().term_weights
    terms, other_terms = (set(split_terms("\n".join(item.get_passages().values()))) for item in (document, other))
    shared, total, other_total = (
        sum(weights.get(term, 1.0) for term in items) for items in (terms & other_terms, terms, other_terms)
    )
    return shared / min(total, other_total) if shared else 0.0


def allocate_key(connection: Connection, identity: ArticleIdentity, result: Result) -> str:
    """Return the document key for a new article: its id, followed by `#` and a digest if the id is taken."""
    key = "" if result.id is None else sanitize_text(str(result.id))[:_MAX_KEY_LENGTH]
    while not key or connection.scalar(_SELECT_BY_KEY, {"key": key}) is not None:
        key = f"{key}#{identity.content_digest[:8]}" if key else identity.content_digest[:12]
    return key
