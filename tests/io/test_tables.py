import csv
import io

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee import Result
from mmee.cli import main
from mmee.io.jsonl import serialize_result
from mmee.io.table_rows import COLUMNS
from mmee.io.tables import write_csv, write_parquet


def write_table(writer, results):
    writer(results, sink := io.BytesIO())
    return sink.getvalue()


def read_csv_rows(results):
    return list(csv.DictReader(io.StringIO(write_table(write_csv, results).decode("utf-8-sig"), newline="")))


def read_parquet_rows(results):
    return pyarrow.parquet.read_table(io.BytesIO(write_table(write_parquet, results))).to_pylist()


def build_result(text):
    span = {"start": 0, "end": len(text)}
    mention = {"trigger": span, "sentence": span, "arguments": [span | {"role": "R", "phrase": text}]}
    return Result(id=text, title=text, text=text, events=[{"type": "T", "text_mentions": [mention]}])


def test_every_argument_of_the_example_has_a_row_with_its_sentence(extractor, example_document):
    result = extractor(example_document)
    rows = read_parquet_rows([result])
    mentions = [mention for _, mention in (*result.iter_text_mentions(), *result.iter_image_mentions())]
    assert len(rows) == sum(len(mention.arguments) or 1 for mention in mentions)
    [person_row] = [row for row in rows if (row["trigger"], row["role"]) == ("arrested", "Person")]
    assert person_row["sentence"] == "Police arrested two men outside the town hall, and one officer was injured."
    assert (person_row["phrase"], person_row["realis"], person_row["multimedia"]) == ("two men", "actual", False)
    assert result.text[person_row["argument_start"] : person_row["argument_end"]] == person_row["argument"] == "men"
    assert 0 < person_row["argument_score"] <= 1
    image_rows = [row for row in rows if row["source"] != "text"]
    assert {(row["source"], row["sentence"], row["image"], row["multimedia"]) for row in image_rows} == {
        (source, example_document.images[0].caption, "march", True) for source in ("caption", "photo")
    }
    boxes = [argument.box for _, mention in result.iter_image_mentions() for argument in mention.arguments]
    assert [(row["x1"], row["y1"], row["x2"], row["y2"]) for row in rows if row["source"] == "photo"] == boxes
    for csv_row, parquet_row in zip(read_csv_rows([result]), rows, strict=True):
        assert list(csv_row) == list(parquet_row) == [*COLUMNS, "fictional"]
        for name, value in parquet_row.items():
            assert (
                float(csv_row[name]) == value if isinstance(value, float) else csv_row[name] == str(replace_none(value))
            )


def replace_none(value):
    return "" if value is None else value


def test_a_result_without_arguments_events_or_sentences_still_has_rows():
    minimal_event = {
        "type": "Life.Die",
        "text_mentions": [{"trigger": {"start": 3, "end": 7}}],
        "image_mentions": [{"image": "p"}],
    }
    results = [
        Result(id=1, text="He died.", events=[minimal_event, {"type": "Life.Injure"}]),
        Result(id=1, text="Calm."),
        Result(id="x", status="failed", problems=["not JSON", "twice"]),
    ]
    names = "position", "document", "type", "trigger", "source", "sentence", "status", "problems"
    assert [tuple(row[name] for name in names) for row in read_parquet_rows(results)] == [
        (1, "1", "Life.Die", "died", "text", None, "ok", None),
        (1, "1", "Life.Die", None, "photo", None, "ok", None),
        (1, "1", "Life.Injure", None, None, None, "ok", None),
        (2, "1", None, None, None, None, "ok", None),
        (3, "x", None, None, None, None, "failed", "not JSON; twice"),
    ]


@pytest.mark.parametrize("text", ["=1+1", "+44 20", "-2+3", "@reuters", " =1", "\t=1", "\r=1"])
def test_a_formula_is_escaped_in_csv_and_unchanged_in_parquet(text):
    for name in ("document", "title", "trigger", "argument", "phrase", "sentence"):
        assert read_csv_rows([build_result(text)])[0][name].startswith("'")
        assert read_parquet_rows([build_result(text)])[0][name] == text


@given(st.text('=+-@;,"\n\r\t 1é😀', min_size=1, max_size=8))
def test_text_survives_and_no_cell_is_a_formula_whichever_the_separator(text):
    assert read_csv_rows([build_result(text)])[0]["sentence"].replace("'", "") == text
    raw = write_table(write_csv, [build_result(text)]).decode("utf-8-sig")
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(raw, newline=""), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@", "-1"))]


def test_csv_has_a_byte_order_mark_and_a_lone_surrogate_is_replaced():
    assert write_table(write_csv, []).startswith(b"\xef\xbb\xbfdocument,")
    result = build_result("cut")
    result.text = "cu\ud83d"
    assert read_csv_rows([result])[0]["sentence"] == read_parquet_rows([result])[0]["sentence"] == "cu?"


def test_user_fields_become_typed_columns():
    first = Result(
        text="", count=1, rank=1, paid=True, mixed=1, tags=["é"], big=2**60, mmee={"input": "", "settings": {}}
    )
    second = Result(text="", rank=0.5, mixed="a", count=float("nan"), big=0.5, late="x")
    rows = [{name: row[name] for name in row if name not in COLUMNS} for row in read_parquet_rows([first, second])]
    assert rows == [
        {"count": 1, "rank": 1.0, "paid": True, "mixed": "1", "tags": '["é"]', "big": str(2**60), "late": None},
        {"count": None, "rank": 0.5, "paid": None, "mixed": "a", "tags": None, "big": "0.5", "late": "x"},
    ]


def test_a_user_field_with_a_column_name_is_renamed():
    results = [Result(text="", source="AP", type="news"), Result(text="", source_type="wire")]
    for read_rows in (read_csv_rows, read_parquet_rows):
        first, second = read_rows(results)
        assert (first["source_source"], first["source_source_type"], second["source_type"]) == ("AP", "news", "wire")
        assert not first["source"]


def test_user_names_and_values_are_escaped_in_csv_except_numbers():
    [row] = read_csv_rows([Result(text="", **{"=name": "=1+1", "latitude": "-33.9", "change": "-2+3"})])
    assert (row["'=name"], row["latitude"], row["change"]) == ("'=1+1", "-33.9", "'-2+3")


def test_user_fields_over_the_column_limit_share_one_column(monkeypatch):
    monkeypatch.setattr("mmee.io.tables.MAX_USER_COLUMNS", 1)
    [row] = read_parquet_rows([Result(text="", first=1, second=2, third=3)])
    assert (row["first"], row["other_fields"]) == (1, '{"second": 2, "third": 3}')


def test_no_cell_holds_a_data_uri():
    uri = "data:image/png;base64,QUJD"
    event = {"type": "T", "image_mentions": [{"image": "p"}]}
    result = Result(images=[{"id": "p", "url": uri}], events=[event], icon=uri, icons=[uri], note="data: none")
    [row] = read_parquet_rows([result])
    assert (row["image_file"], row["icon"], row["icons"]) == (None, "(embedded data)", '["(embedded data)"]')
    assert row["note"] == "data: none"


def test_a_title_mention_is_read_from_the_title():
    event = {"type": "T", "text_mentions": [{"in_title": True, "trigger": {"start": 0, "end": 4}}]}
    [row] = read_parquet_rows([Result(title="Fire kills two", text="Nothing.", events=[event])])
    assert (row["source"], row["trigger"], row["format"]) == ("title", "Fire", 2)


@pytest.mark.parametrize(("suffix", "writer"), [(".csv", write_csv), (".parquet", write_parquet)])
def test_export_writes_the_table_and_replaces_it_only_on_request(tmp_path, suffix, writer):
    results_path = tmp_path / "results.jsonl"
    table_path = tmp_path / f"table{suffix}"
    results_path.write_bytes(serialize_result(build_result("fire")))
    command = ["export", str(results_path), "-o", str(table_path)]
    assert [main(command), main(command), main([*command, "--overwrite"])] == [0, 2, 0]
    for invalid_content in ('{"text": "Not extracted."}', "{"):
        results_path.write_text(invalid_content)
        assert main([*command, "--overwrite"]) == 1
    assert table_path.read_bytes() == write_table(writer, [build_result("fire")])
    assert set(tmp_path.iterdir()) == {results_path, table_path}


def test_rows_hold_the_event_record_and_keep_an_allegation():
    location = {"country_code": "FR", "latitude": 45.75, "longitude": 4.85}
    entities = [
        {"id": "e1", "name": "Ana Roy"},
        {"id": "e2", "name": "Lyon", "location": location},
        {"id": "e3", "name": "Police"},
    ]
    argument = {"role": "Attacker", "start": 0, "end": 3, "entity": "e1", "attribution": "asserted"}
    argument["quantity"] = {"value": 1}
    event = {
        "type": "Conflict.Attack",
        "text_mentions": [{"trigger": {"start": 4, "end": 9}, "source": "e3", "arguments": [argument]}],
        "participants": [{"role": "Attacker", "entity": "e1", "attribution": "alleged"}],
        "time": {"earliest": "2026-03-02", "latest": "2026-03-03"},
        "location": "e2",
    }
    [row] = read_parquet_rows([Result(format=2, text="She fired.", entities=entities, events=[event])])
    expected = {
        "attribution": "alleged",
        "entity_id": "e1",
        "entity_name": "Ana Roy",
        "quantity": 1,
        "quantity_qualifier": "exact",
        "credited_source": "Police",
        "event_earliest": "2026-03-02",
        "event_latest": "2026-03-03",
        "event_location": "Lyon",
        "event_country_code": "FR",
        "event_latitude": 45.75,
        "event_longitude": 4.85,
    }
    assert {name: row[name] for name in expected} == expected
