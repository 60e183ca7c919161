import datetime
import gzip
import json
import math
from pathlib import Path

import pytest

from mmee import InputError, Result
from mmee.io import read_documents, read_results
from mmee.io.jsonl import DocumentReadFailure, serialize_result
from mmee.io.text_files import decode_text, read_lines, read_text


def test_an_invalid_line_fails_only_its_document(tmp_path):
    lines = [
        b'{"text": "a"}',
        b'{"text": ',
        b"",
        b"[1]",
        b'{"id": "x", "text": []}',
        b'{"text": "\xe9"}',
        b'{"text": "b"}',
    ]
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    first, *failures, last = read_documents(tmp_path / "in.jsonl")
    assert [(first.id, first.text), (last.id, last.text)] == [("in.jsonl:1", "a"), ("in.jsonl:7", "b")]
    assert [item.id for item in failures] == ["in.jsonl:2", "in.jsonl:4", "x", "in.jsonl:6"]
    causes = ["2: not valid JSON at column", "4: each line must be one JSON object", "5: text: ", "6: not UTF-8"]
    for item, cause in zip(failures, causes, strict=True):
        assert f"in.jsonl:{cause}" in item.problem


def test_json_lines_split_at_crlf_and_not_at_unicode_separators(tmp_path):
    (tmp_path / "in.jsonl").write_bytes('\ufeff{"text": "a\u2028b"}\r\n\r\n{"text": "c"}\r\n'.encode())
    assert [document.text for document in read_documents(tmp_path / "in.jsonl")] == ["a\u2028b", "c"]


def test_a_truncated_gzip_file_yields_its_documents_and_then_a_failure(tmp_path):
    compressed = gzip.compress(b"".join(b'{"text": "%d"}\n' % number for number in range(9000)))
    (tmp_path / "in.jsonl.gz").write_bytes(compressed[:-200])
    *documents, last = read_documents(tmp_path / "in.jsonl.gz")
    assert documents[0].text == "0"
    assert "in.jsonl.gz: Compressed file ended" in last.problem


def test_text_is_kept_exactly_with_its_images(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbfOne.\r\nTwo.")
    [document] = read_documents(tmp_path / "a.txt", [Path("x/p.jpg"), Path("y/p.jpg")])
    assert (document.id, document.text) == ("a.txt", "One.\r\nTwo.")
    assert [image.id for image in document.images] == ["1-p.jpg", "2-p.jpg"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "café".encode("cp1252"), "not UTF-8 at byte 4"),
        ("a.txt", "cafe".encode("utf-16-le"), "NUL bytes"),
        ("a.pdf", b"%PDF-1.7", "this kind of file is not read"),
        ("a.txt.gz", b"Police came.", "Not a gzipped file"),
        ("a.txt", None, "No such file"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    [item] = read_documents(tmp_path / name)
    assert isinstance(item, DocumentReadFailure)
    assert name in item.problem
    assert cause in item.problem


def test_image_paths_resolve_from_any_output_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("news").mkdir()
    Path("news/in.jsonl").write_text('{"images": [{"path": "p.jpg", "credit": "AP"}]}')
    [document] = read_documents("news/in.jsonl")
    assert json.loads(serialize_result(Result.from_document(document)))["images"] == [
        {"id": "image-1", "path": str(tmp_path / "news" / "p.jpg"), "credit": "AP"}
    ]


def test_a_lone_surrogate_round_trips(tmp_path):
    (tmp_path / "out.jsonl").write_bytes(serialize_result(Result(text="cut \ud83d")))
    assert [result.text for result in read_results(tmp_path / "out.jsonl")] == ["cut \ud83d"]


def test_format_1_opens_whole():
    path = Path(__file__).parent / "format-1.jsonl"
    [result] = read_results(path)
    stored = json.loads(path.read_text())
    stored["images"][0]["path"] = str(path.parent / "p1.jpg")
    assert json.loads(serialize_result(result)) == stored


def test_an_invalid_result_is_an_error(tmp_path):
    (tmp_path / "r.jsonl").write_text('{"events": [{"type": "T", "links": [{"text_mention": 0, "image_mention": 0}]}]}')
    with pytest.raises(InputError, match=r"r.jsonl:1: events.0: a link names a mention"):
        list(read_results(tmp_path / "r.jsonl"))


def test_values_that_json_lacks_are_written_as_valid_json():
    result = Result(text="NaN", scores=[math.nan, {"a": math.inf}, 0.5], seen=datetime.date(2026, 3, 4))
    fields = json.loads(serialize_result(result))
    assert (fields["text"], fields["scores"], fields["seen"]) == ("NaN", [None, {"a": None}, 0.5], "2026-03-04")


@pytest.mark.parametrize("file_encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_selects_the_encoding(tmp_path, file_encoding):
    path = tmp_path / "a.txt"
    path.write_bytes("\ufeffZoë\r\n上".encode(file_encoding))
    assert decode_text(path.read_bytes(), "cp1252") == read_text(path) == "Zoë\r\n上"
    assert list(read_lines(path)) == [(1, "Zoë\r\n".encode()), (2, "上".encode())]


def test_without_a_byte_order_mark_the_encoding_must_be_named():
    assert decode_text(b"Zo\xeb", "cp1252") == "Zoë"
    for encoding in (None, "no-such-codec", "base64"):
        with pytest.raises(InputError, match="--encoding"):
            decode_text(b"Zo\xeb", encoding)
