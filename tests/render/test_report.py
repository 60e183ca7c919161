"""The report's file and its command. test_report_page.py tests it in a browser."""

import re
from base64 import b64decode
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from mmee import Result
from mmee.cli import main
from mmee.io.jsonl import serialize_result
from mmee.render import Report, write_report
from mmee.render.marks import Mark, split_passage
from mmee.spans import Span
from tests.render.samples import build_arrest_result


def get_embedded_images(result):
    return [b64decode(payload) for payload in re.findall(r';base64,([^"]*)', Report([result]).html)]


@given(st.text(max_size=30), st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9)), max_size=6), st.integers(0, 30))
def test_segments_keep_the_text_and_cover_each_span_exactly(text, spans, offset):
    marks = [
        Mark(str(index), Span(start=start, end=start + length), "argument", "")
        for index, (start, length) in enumerate(spans)
    ]
    offset = min(offset, len(text))
    segments = [*split_passage(text[:offset], marks), *split_passage(text, marks, offset)]
    assert "".join(segment.text for segment in segments) == text
    for mark in marks:
        marked_text = "".join(segment.text for segment in segments if mark in segment.marks)
        assert marked_text == text[mark.span.start : mark.span.end]


def test_box_numbers_are_unique_in_an_image_and_match_the_cards():
    boxes = [{"role": role, "box": [0, 0, 5, 5]} for role in ("Agent", "Person", "Agent")]
    event = {"type": "Arrest", "image_mentions": [{"image": "p1", "arguments": boxes}]}
    html = Report([Result(images=[{"id": "p1", "width": 9, "height": 9}], events=[event, event])]).html
    box_numbers = dict(re.findall(r'class="box .*?data-keys="(.*?)"><span>\w+ (\d+)', html))
    assert sorted(box_numbers.values()) == list("123456")
    assert dict(re.findall(r'class="chip".*?data-keys="(.*?)".*?>(?:box )?(\d+)', html)) == box_numbers


def test_each_article_is_written_before_the_next_is_read():
    sink = BytesIO()

    def iter_results():
        for index in range(3):
            assert sink.getvalue().count(b"</article>") == index
            yield Result(text="Calm.")

    write_report(iter_results(), sink)
    assert sink.getvalue().count(b"</article>") == 3


@pytest.mark.parametrize("content", [b"a private note", b'<svg xmlns="http://www.w3.org/2000/svg"/>', b"\x89PNG\r\n"])
def test_a_file_that_is_not_an_image_is_not_embedded(tmp_path, content):
    (tmp_path / "p.png").write_bytes(content)
    assert get_embedded_images(build_arrest_result(tmp_path / "p.png")) == []
    assert "could not be read" in Report([build_arrest_result(tmp_path / "p.png")]).html


def test_an_image_is_embedded_upright_and_without_metadata(tmp_path):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    tags[ExifTags.Base.Artist] = "private"
    path = tmp_path / "p.jpg"
    Image.new("RGB", (2000, 3000)).save(path, exif=tags, comment="private")
    path.write_bytes(path.read_bytes() + b"private")
    [content] = get_embedded_images(build_arrest_result(path))
    assert Image.open(BytesIO(content)).size == (720, 480)
    assert b"private" not in content


@pytest.mark.parametrize(("size", "expected"), [((5000, 1), (720, 1)), ((1, 900), (1, 720))])
def test_a_thin_image_keeps_at_least_one_pixel(tmp_path, size, expected):
    Image.new("RGB", size).save(tmp_path / "p.png")
    [content] = get_embedded_images(build_arrest_result(tmp_path / "p.png"))
    assert Image.open(BytesIO(content)).size == expected


@pytest.fixture
def results_path(tmp_path, monkeypatch, protest_image_path):
    monkeypatch.chdir(tmp_path)
    Path("events.jsonl").write_bytes(serialize_result(build_arrest_result(protest_image_path)))
    return Path("events.jsonl")


def test_the_command_replaces_a_report_only_with_overwrite_and_never_its_input(results_path, capsys):
    assert main(["report", "events.jsonl", "-o", "r.html", "--title", "First"]) == 0
    assert main(["report", "events.jsonl", "-o", "r.html"]) == 2
    assert "<h1>First</h1>" in Path("r.html").read_text("utf-8")
    assert main(["report", "events.jsonl", "-o", "r.html", "--overwrite"]) == 0
    assert "<h1>Events in events.jsonl</h1>" in Path("r.html").read_text("utf-8")
    assert main(["report", "events.jsonl", "-o", "r.csv"]) == 2
    Path("same.html").symlink_to(results_path)
    assert main(["report", "events.jsonl", "-o", "same.html", "--overwrite"]) == 2
    assert "an input is never overwritten" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"text": "", "events": []}\n{"te', "events.jsonl:2"), ('{"text": "Police held him."}', "run mmee extract")],
)
def test_bad_results_leave_an_earlier_report_unchanged(results_path, capsys, content, cause):
    results_path.write_text(content)
    Path("r.html").write_text("earlier")
    assert main(["report", "events.jsonl", "-o", "r.html", "--overwrite"]) == 1
    assert cause in capsys.readouterr().err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"events.jsonl": content, "r.html": "earlier"}
