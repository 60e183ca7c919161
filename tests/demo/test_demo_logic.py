"""The demo's form rules and its command, without a browser or a model."""

import ast
import re
import socket
import sys
from importlib import import_module

import pytest

from demo.drawings import layout_arc_diagram
from demo.inputs import format_ontology_yaml
from demo.session import MAX_IMAGES, Session, TextFields
from demo.views import remove_cli_flags, render_views
from mmee import Document, Explanation, InputError, Ontology, Photo, Result
from mmee.cli import main
from mmee.explanation import SentenceGraph, SituationGraph

TEXT = "Dock workers protested in the harbour on Monday.\n\nPolice arrested two men outside the town hall."
PAGE = Document(
    text=TEXT,
    title="Unrest",
    date="2026-03-04",
    url="https://news.example/a",
    images=[{"id": "lead", "url": "https://news.example/a%20b.png?w=9", "caption": "Workers."}],
)


def build_upload(name):
    return Photo(id=name, path=name, data=b"pixels")


def submit_fields(session, fields):
    session.submit(fields)
    return session.submitted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TEXT.replace("two", "three"), False),
        (TEXT.partition("\n")[0], False),
        (f"{TEXT} {'The ferry did not run. ' * 20}", False),
        ("Police said on Monday that two workers were hurt in the harbour.", True),
        ("警察在市政厅外逮捕了两名男子", True),
        ("", True),
    ],
)
def test_an_edit_is_distinguished_from_another_article(text, expected):
    assert Session(PAGE).is_replaced_by(text) == expected


def test_another_article_drops_the_pages_material_and_keeps_the_users():
    session = Session(PAGE)
    session.add_image(build_upload("mine.png"))
    session.submit(TextFields(TEXT, "Unrest", "2026-01-01"))
    fields, _ = session.set_source(Document(text="Other."), TextFields("Other.", "Unrest", "2026-01-01"))
    document = submit_fields(session, fields)
    assert (document.title, document.date, document.url) == (None, "2026-01-01", None)
    assert [image.id for image in document.images] == ["mine.png"]
    assert session.set_source(PAGE, fields)[0].date == PAGE.date
    assert session.set_source(PAGE, fields._replace(date="2026-02-02"))[0].date == "2026-02-02"


@pytest.mark.parametrize("is_upload_first", [True, False])
def test_an_upload_fills_the_page_image_with_its_file_name(is_upload_first):
    session = Session(Document(text="") if is_upload_first else PAGE)
    session.add_image(build_upload("a b.png"))
    if is_upload_first:
        session.set_source(PAGE, TextFields())
    [image] = submit_fields(session, TextFields(TEXT)).images
    assert (image.id, image.caption, image.data) == ("lead", "Workers.", b"pixels")


def test_date_with_a_month_name_is_accepted():
    assert submit_fields(Session(Document(text="")), TextFields(TEXT, date="March 4, 2026")).date == "March 4, 2026"


def test_uploads_get_unique_ids_up_to_the_limit():
    session = Session(Document(text=""))
    assert [session.add_image(build_upload("a.png")) for _ in range(MAX_IMAGES + 1)] == [True] * MAX_IMAGES + [False]
    assert len({image.id for image in submit_fields(session, TextFields()).images}) == MAX_IMAGES


@pytest.mark.parametrize(
    ("fields", "message"), [(TextFields(" "), "nothing to read"), (TextFields(TEXT, date="3/4/26"), "YYYY-MM-DD")]
)
def test_invalid_fields_are_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Session(Document(text="")).submit(fields)


def test_messages_name_no_command_line_flag():
    assert remove_cli_flags("a--b.txt: not UTF-8; give --encoding NAME") == "a--b.txt: not UTF-8"
    assert "--" not in remove_cli_flags("p1: not fetched without --fetch-images")


def build_explanation(image_path, text, images_analyzed=True):
    sentence = SentenceGraph(text=text, caption_of=None, words=[text, text], arcs=[(0, 1, text)], in_title=True)
    return Explanation(
        result=Result(text=text, images=[{"id": text, "path": image_path}]),
        sentences=[sentence] * 3,
        images=[SituationGraph(text, {text: 0.1}, {text: [[1.0]]})] if images_analyzed else [],
        similarity=[[0.0], [0.0], [1.0]],
        pair_kinds=[["scored"], ["not_compared"], ["caption"]],
        images_analyzed=images_analyzed,
    )


def test_only_scored_pairs_show_a_number(protest_image_path):
    html = render_views(build_explanation(protest_image_path, "a")).similarities
    assert re.findall(r'<td class="value.*?>(.*?)<', html) == ["0.00", "not compared", "caption"]


def test_a_text_only_ontology_is_named_as_the_reason_for_empty_tabs(protest_image_path):
    rendered = render_views(build_explanation(protest_image_path, "a", images_analyzed=False))
    for html in (rendered.similarities, rendered.situation_graphs, rendered.attention):
        assert "this ontology has no image type" in html


def test_every_tab_escapes_markup(protest_image_path):
    for html in render_views(build_explanation(protest_image_path, '"><injected>'))[1:]:
        assert "injected" in html
        assert "<injected" not in html


def test_right_to_left_words_are_laid_out_from_the_right():
    assert layout_arc_diagram(["a", "b"], []).word_centers == layout_arc_diagram(["ش", "ب"], []).word_centers[::-1]


def test_the_editor_starts_with_the_extractors_ontology():
    for ontology in map(Ontology.load, ("m2e2", "ace", "news")):
        content = format_ontology_yaml(ontology)
        assert Ontology.parse_yaml(content).types == ontology.types
    uncommented = content.replace("\n#types", "\ntypes").replace("\n#  ", "\n  ")
    assert Ontology.parse_yaml(uncommented).types.keys() - ontology.types.keys() == {"Business.Close"}


def test_a_port_in_use_is_a_usage_error(capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
        assert main(["demo", "--port", port]) == 2
    assert f"--port {port}: Address already in use" in capsys.readouterr().err


def test_without_gradio_the_error_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert main(["demo"]) == 2
    assert "demo extra" in capsys.readouterr().err


def test_the_demo_imports_only_the_public_api(repository_root):
    nodes = [
        node
        for path in (repository_root / "demo").glob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
    ]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("mmee")]
    assert {node.module for node in imports} == {"mmee", "mmee.io", "mmee.render", "mmee.store"}
    assert all(alias.name in import_module(node.module).__all__ for node in imports for alias in node.names)
