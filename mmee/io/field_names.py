"""Maps the usual column and key names of CSV, JSON and Parquet records to a document's fields."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from mmee.document import add_source_field
from mmee.errors import InputError
from mmee.io.spreadsheet import normalize_name

# In order of precedence. Names are compared by `normalize_name`.
TEXT_NAMES = (
    "text",
    "full_text",
    "body",
    "content",
    "article_text",
    "article_body",
    "article_content",
    "body_text",
    "main_text",
    "plain_text",
    "raw_text",
    "news_text",
    "story_text",
    "text_content",
    "full_content",
    "full_article",
    "contents",
    "article",
    "story",
)
TITLE_NAMES = ("title", "headline", "article_title", "heading")
FIELD_COLUMNS = ("id", "title", "date", "language", "url", "image", "images", "caption", "conllu", "amr")

_URL = re.compile(r"(?:https?://|data:)\S+", re.IGNORECASE)
_IDENTIFIER = re.compile(r"\s*(?:https?://\S+|[-\d/.:]+)\s*")


def find_name(names: Iterable[str], accepted_names: Sequence[str]) -> str | None:
    """Return the one of `names` that is earliest in `accepted_names`, or None."""
    names_by_normal_form = {normalize_name(name): name for name in reversed(list(names))}
    return next(filter(None, map(names_by_normal_form.get, map(normalize_name, accepted_names))), None)


def name_columns(header: Sequence[str]) -> list[str]:
    """Return the field name of each column of `header`. Raises InputError if two are equal."""
    columns = [
        name.lower() if name.lower() in (*FIELD_COLUMNS, "text", "format") else name or f"column_{column_number}"
        for column_number, name in enumerate(header, 1)
    ]
    for name, count in Counter(columns).items():
        if count > 1:
            raise InputError(f"two columns are named {name!r}")
    return columns


def find_text_key(record: dict[str, Any]) -> str | None:
    """Return the key of the text of the JSON object `record`, or None."""
    if record.get("text") is not None:
        return "text"
    return find_name((key for key, value in record.items() if isinstance(value, str)), TEXT_NAMES)


def map_record(record: dict[str, Any], text_key: str | None) -> dict[str, Any]:
    """Return `record` with the value of `text_key` as its text, and its headline as its title if it has none."""
    fields = dict(record)
    if text_key not in (None, "text"):
        fields["text"] = fields.pop(text_key, "")
        if _IDENTIFIER.fullmatch(fields["text"]):
            raise InputError(f"{text_key!r} holds a number or a URL; name the field with the article's text 'text'")
    if not fields.get("title"):
        title_keys = (key for key, value in fields.items() if value and isinstance(value, str))
        if (title_key := find_name(title_keys, TITLE_NAMES)) and fields.get("title") in (None, ""):
            fields["title"] = fields[title_key]
    return fields


def map_row(row: dict[str, Any], text_column: str | None) -> dict[str, Any]:
    """Return the document fields of a table `row`, which has the names of `name_columns` and no empty cells."""
    text = {text_column: str(row.get(text_column, ""))} if text_column else {}
    fields = map_record(row | text, text_column)
    if isinstance(fields.get("format"), str):
        add_source_field(fields, "format", fields.pop("format"))
    if isinstance(fields.get("images"), str):
        if "image" in fields:
            add_source_field(fields, "images", fields.pop("images"))
        else:
            fields["image"] = fields.pop("images")
    if isinstance(fields.get("image"), str) and "images" not in fields:
        source = fields.pop("image")
        image = {"url": source} if _URL.match(source) else {"path": source.replace("\\", os.sep)}
        fields["images"] = [image | {"caption": fields.pop("caption", None)}]
    return fields
