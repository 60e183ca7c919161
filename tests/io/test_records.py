"""CSV, TSV, JSON and Parquet input."""

import csv
import datetime
import io
import json
import os
from pathlib import Path

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee import InputError
from mmee.io import delimited, records
from mmee.io.jsonl import DocumentReadFailure
from mmee.io.records import read_records


def read_items(content, kind, encoding=None):
    raw = content.encode() if isinstance(content, str) else content
    return list(read_records(io.BytesIO(raw), kind, "a", Path("/news/a"), encoding))


def read_texts(content, kind, encoding=None):
    items = read_items(content, kind, encoding)
    return [item.problem if isinstance(item, DocumentReadFailure) else item.text for item in items]


def format_delimited(rows, **options):
    buffer = io.StringIO(newline="")
    csv.writer(buffer, **options).writerows(rows)
    return buffer.getvalue()


def format_records(rows, kind):
    if kind == "parquet":
        buffer = io.BytesIO()
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), buffer)
        return buffer.getvalue()
    if kind in ("csv", "tsv"):
        return format_delimited([rows[0], *(row.values() for row in rows)], delimiter="," if kind == "csv" else "\t")
    return json.dumps(rows) if kind == "json" else "\n".join(map(json.dumps, rows))


KINDS = ["csv", "tsv", "json", "jsonl", "parquet"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("text_name", ["Text", "body", "content", "Full Text", "articleBody", "article_text"])
def test_every_format_accepts_the_same_text_and_title_names(kind, text_name):
    [document] = read_items(format_records([{"Article": "7", "Headline": "Fire", text_name: "It burnt."}], kind), kind)
    assert (document.text, document.title) == ("It burnt.", "Fire")
    assert document.model_extra == {"Article": "7", "Headline": "Fire"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("identifier", ["17", "https://news.example/17"])
def test_an_identifier_column_is_not_read_as_text(kind, identifier):
    [problem] = read_texts(format_records([{"Article": identifier, "Words": "It burnt."}], kind), kind)
    assert "'Article' holds a number or a URL" in problem


@pytest.mark.parametrize(
    "texts",
    [
        ['"We will win, he said.', "Two.", "Three."],
        ['"We will win, he said.', "Two.", 'They said: we lost."'],
        ['"Stop," he said.', '"Go."', 'It is 6" long.', '"'],
    ],
)
@pytest.mark.parametrize("template", ["{id}\t{text}", "{text}\t{id}", "{id}\t{text}\tdesk"])
def test_quotes_in_an_unquoted_tsv_are_text(texts, template):
    rows = [template.format(id=number, text=text) for number, text in enumerate(texts)]
    assert read_texts("\n".join([template.format(id="id", text="text"), *rows]), "tsv") == texts


@given(
    st.lists(st.text(',;"\t\r\n aé\u2028').filter(str.strip), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_cells_written_by_the_csv_module_round_trip(texts, delimiter, quoting):
    rows = [("id", "text", "desk"), *((number, text, "x") for number, text in enumerate(texts))]
    assert read_texts(format_delimited(rows, delimiter=delimiter, quoting=quoting), "csv") == texts


@pytest.mark.parametrize("third_row", ["3,Three.", '3,"Three."'])
def test_an_unclosed_quote_in_a_csv_fails_only_its_row(third_row):
    first, problem, *others = read_texts(f'id,text\n1,One.\n2,"Two.\n{third_row}\n4,Four.\n', "csv")
    assert [first, *others] == ["One.", "Three.", "Four."]
    assert "a:3: not valid CSV: a quote is not closed" in problem


def test_the_continuation_of_an_invalid_cell_is_not_a_document():
    *failures, document = read_items('text,id\n"He said "no".\nMore.\nLast.,2\n', "csv")
    assert [failure.id for failure in failures] == ["a:2", "a:3"]
    assert document.text == "Last."


def test_a_row_that_ends_before_the_text_column_fails():
    assert read_texts("id, text\n1, One.\nTotal: 1\n", "csv") == [
        "One.",
        "/news/a:3: the row ends before column 2, 'text'",
    ]


def test_unclosed_quotes_are_not_rescanned(monkeypatch):
    scanned_lines = []
    match_content = delimited._match_quoted_content
    monkeypatch.setattr(
        delimited, "_match_quoted_content", lambda line, start: scanned_lines.append(line) or match_content(line, start)
    )
    assert len(read_items("id,text\n" + 'a","b\n' * 500, "csv")) == 500
    assert len(scanned_lines) < 2_000


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_the_size_limit_applies_to_each_cr_terminated_line(kind, monkeypatch):
    monkeypatch.setattr("mmee.io.text_files.MAX_BYTES", 100)
    texts = [f"Row {number}." for number in range(100)]
    lines = format_records([{"text": text} for text in [*texts, "a" * 500, "End."]], kind).splitlines()
    *results, problem, last = read_texts("\r".join(lines), kind)
    assert [*results, last] == [*texts, "End."]
    assert "exceeds the limit of 100 bytes" in problem


@pytest.mark.parametrize(
    "content",
    [
        "Name,Type,Words\nFire,Article,Long\nFlood,Video,Short\n",
        "Name,Type,Words\n\nFire,Article,A house burnt down on Monday.\n",
        "1,Article,Long\n2,Video,Short\n",
        "Type\nArticle\nVideo\n",
    ],
)
def test_a_data_row_is_not_taken_for_the_header(content):
    with pytest.raises(InputError, match="no column is named text"):
        read_items(content, "csv")


@pytest.mark.parametrize(
    "preamble", ["Article\n", "Exported on 3 March, 2026\n", "sep=,\n", "Query,fire\nHits,1\n\n", "Export,,\n,,\n"]
)
def test_lines_above_the_header_and_a_repeated_header_are_skipped(preamble):
    assert read_texts(f"{preamble}id,text\n1,One.\nid,text\n2,Two.\n", "csv") == ["One.", "Two."]


def test_a_long_cell_and_many_columns_need_no_change_to_the_csv_module():
    field_size_limit = csv.field_size_limit()
    row = {f"c{number}": "x" for number in range(50_000)} | {"text": "a, " * 100_000}
    [document] = read_items(format_records([row], "csv"), "csv")
    assert (document.text, len(document.model_extra)) == (row["text"], 50_000)
    assert csv.field_size_limit() == field_size_limit


@pytest.mark.parametrize("kind", ["csv", "tsv", "json", "jsonl"])
@pytest.mark.parametrize("file_encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_byte_order_mark_overrides_the_encoding(kind, file_encoding):
    content = format_records([{"id": "1", "text": "TEXT"}], kind).replace("TEXT", "Zoë paid €5.")
    assert read_texts(content.encode(file_encoding), kind, "cp1252") == ["Zoë paid €5."]


def test_an_undecodable_row_names_the_encoding_option():
    problem, text = read_texts("id,text\n1,Zoë\n2,Two.".encode("cp1252"), "csv")
    assert "--encoding" in problem
    assert text == "Two."


@pytest.mark.parametrize("kind", ["json", "jsonl"])
def test_a_line_is_yielded_while_its_pipe_is_open(kind):
    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(read_descriptor, False)  # reading ahead then fails instead of hanging
    with open(read_descriptor, "rb") as source, open(write_descriptor, "wb", buffering=0) as sink:
        documents = read_records(source, kind, "stdin", Path("stdin"), None)
        for text in ("One.", "Two."):
            sink.write(json.dumps({"text": text}).encode() + b"\n")
            assert next(documents).text == text


ARTICLES = [{"content": "One."}, {"content": "Two."}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"status": "ok", "sources": [{"name": "x"}], "articles": ARTICLES}),
        json.dumps({"content": "Search results", "articles": ARTICLES}),
        json.dumps({"response": {"results": ARTICLES}}, indent=1),
        "\n".join(json.dumps(article, indent=1) for article in ARTICLES),
    ],
)
def test_the_documents_inside_a_json_wrapper_are_read(content):
    assert read_texts(content, "json") == ["One.", "Two."]


def test_the_comments_on_an_article_are_not_its_documents():
    article = {"body": "One.", "comments": [{"text": "First!"}]}
    assert read_texts(json.dumps(article), "json") == ["One."]
    assert "needs 'text' or 'images'" in read_texts(json.dumps({"post": article}), "json")[0]


def test_the_value_limit_counts_only_outside_strings(monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_VALUES", 50)
    text = '",[{\\' * 100
    problem, result = read_texts(format_records([{"text": "", "x": [[]] * 60}, {"text": text}], "jsonl"), "jsonl")
    assert "exceeds the limit of 50 JSON values" in problem
    assert result == text


def test_parquet_cells_keep_their_types():
    row = {"id": 7, "text": "One.", "date": datetime.date(2026, 3, 4), "image": "p.jpg", "caption": "A fire."}
    user_fields = {"tags": ["a"], "rank": 0.5}
    empty_row = dict.fromkeys(row) | {"tags": None, "rank": float("nan")}
    first, second = read_items(format_records([row | user_fields, empty_row], "parquet"), "parquet")
    assert (first.id, first.date, first.model_extra) == (7, "2026-03-04", user_fields)
    assert [(image.path, image.caption) for image in first.images] == [("/news/p.jpg", "A fire.")]
    assert (second.id, second.text, second.model_extra) == ("a:2", "", {})


def test_an_unusable_parquet_file_names_the_cause():
    with pytest.raises(InputError, match="not a valid Parquet file"):
        read_items(b"id,text\n1,One.\n", "parquet")
    with pytest.raises(InputError, match="no column is named text"):
        read_items(format_records([{"words": "One."}], "parquet"), "parquet")


@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('<p>Fire at <a href="/x?a=1&b=2">Hale &amp; Sons</a>.</p>\n<p>a < b</p>', "Fire at Hale & Sons.\n\na < b"),
        ("Hale &amp;amp; Sons&#8217; mill\n  burned.", "Hale & Sons\u2019 mill\n  burned."),
        ("<b>Fire</b>\nFlood\n\nif x<y or R&D&copy", "Fire\nFlood\n\nif x<y or R&D&copy"),
        ("&lt;p&gt;One&lt;br&gt;\ntwo&lt;/p&gt;<script>var a;</script>", "One\ntwo"),
        *((text, text) for text in ["a < b,  c > d", "AT&T; R&D;", "a<b and c>d", "Ana <ana@example.org>"]),
    ],
)
def test_html_in_a_text_or_title_becomes_plain_text(kind, source, expected):
    [document] = read_items(format_records([{"title": source, "text": source}], kind), kind)
    assert (document.title, document.text) == (expected, expected)


@pytest.mark.parametrize(
    ("kind", "fields"), [("jsonl", {}), ("json", {"events": []}), ("csv", {"conllu": "1"}), ("parquet", {"amr": "(a)"})]
)
def test_html_is_kept_where_offsets_must_hold(kind, fields):
    text = "<p>Hale &amp; Sons</p>"
    assert read_texts(format_records([{"text": text} | fields], kind), kind) == [text]
