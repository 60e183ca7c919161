"""Directories, format detection, standard input, size limits, and variations of plain text."""

import gzip
import io
import json
import os
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pyarrow.parquet
import pytest

from mmee import Document, InputError
from mmee.io import read_documents
from mmee.io.inputs import accepts_images, iter_input_files
from mmee.io.jsonl import DocumentReadFailure
from mmee.io.validation import MAX_CHARACTERS, MAX_IMAGES, load_document
from tests.io.samples import TEXT, get_texts, make_page, make_png


@pytest.fixture
def read_standard_input(monkeypatch):
    def pipe_and_read(raw, **options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))
        return list(read_documents("-", **options))

    return pipe_and_read


def test_directory_gives_each_article_and_each_image_once(tmp_path, protest_image_path, caplog):
    files = {
        "b/a.txt": "B.",
        "a.txt": "A.",
        "b/a.jsonl": '{"text": "C.", "images": ["listed.png"]}',
        "b/a.csv": "desk\nx",
        "p.html": '<html><body><nav><img src="logo.png"></nav><p>P.</p>',
        "q.aspx": "<!DOCTYPE html><p>Q.</p>",
        "n.md": "![N](shown.png)",
        "notes.pdf": "",
        ".git/x.txt": "",
        "p_files/frame.html": "<p>An advert.</p>",
    }
    directory = tmp_path / "news"
    for name in [*files, "b/listed.png", "logo.png", "shown.png", "alone.png", "download", "p_files/x.png"]:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(files[name].encode() if name in files else protest_image_path.read_bytes())
    (directory / "loop").symlink_to(directory)
    items = list(read_documents(directory))
    names = ["a.txt", "b/a.csv", "b/a.jsonl:1", "b/a.txt", "n.md", "p.html", "q.aspx", "alone.png", "download"]
    assert [item.id for item in items] == [f"news/{name}" for name in names]
    assert [item.id for item in items if isinstance(item, DocumentReadFailure)] == ["news/b/a.csv"]
    assert "notes.pdf" in caplog.text
    assert {directory / name.removesuffix(":1") for name in names} <= set(iter_input_files(directory))


def test_empty_directory_fails(tmp_path):
    assert get_texts(read_documents(tmp_path)) == [f"{tmp_path}: the directory contains no readable document"]


def test_symbolic_link_does_not_lead_out_of_the_directory(tmp_path):
    directory = tmp_path / "news"
    directory.mkdir()
    (tmp_path / "private.txt").write_text("Private.")
    (tmp_path / "private.png").write_bytes(make_png())
    (directory / "a.txt").write_text("A.")
    for name, target in {"b.txt": "a.txt", "c.txt": "../private.txt", "d.png": "../private.png", "up": ".."}.items():
        (directory / name).symlink_to(target)
    (tmp_path / "alias").symlink_to(directory)
    *texts, text_problem, image_problem = get_texts(read_documents(tmp_path / "alias"))
    assert texts == ["A.", "A."]
    assert "c.txt: the symbolic link leads outside" in text_problem
    assert "d.png: the symbolic link leads outside" in image_problem
    assert [path.name for path in iter_input_files(directory)] == ["a.txt", "b.txt"]
    assert get_texts(read_documents(directory / "c.txt")) == ["Private."]


def test_only_single_articles_accept_images(tmp_path, protest_image_path):
    assert all(map(accepts_images, ["a.txt", "a.txt.gz", "README", "a.md", "a.html", "a.mht", "a.conllu", "-"]))
    assert not any(map(accepts_images, ["a.jsonl", "a.csv", "a.json.gz", "a.png", "a.rss", "https://news.example/a"]))
    assert not accepts_images(tmp_path)
    (tmp_path / "a.md").write_text("![A](a.png)")
    [document] = read_documents(tmp_path / "a.md", [protest_image_path])
    assert [image.id for image in document.images] == ["image-1", "march.png"]


@pytest.mark.parametrize("name", ["a.php", "a.txt", "a.jpg", "a.json", "a.xml", "index.html?id=3", "story"])
def test_page_is_detected_by_content(read_content, name):
    assert get_texts(read_content(name, "<!-- saved from url -->\n" + make_page())) == [TEXT]


@pytest.mark.parametrize("name", ["a.html", "a.txt", "a.bin", "a.png.gz", "a"])
def test_image_is_detected_by_content(read_content, name):
    [document] = read_content(name, gzip.compress(make_png()) if name.endswith(".gz") else make_png())
    assert [image.width for image in load_document(document, 1).images.values()] == [300]


@pytest.mark.parametrize("text", ["BMW shut a plant.", "P1 traffic stopped.", "<Reuters> A man left.", "Note: a\nB."])
def test_text_that_resembles_a_signature_is_text(read_content, read_standard_input, text):
    assert get_texts(read_content("a.txt", text) + read_standard_input(text.encode())) == [text, text]


def test_parquet_is_read_from_a_file_and_from_standard_input(read_content, read_standard_input):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"text": ["A.", "B."]}), buffer)
    assert get_texts(read_content("a.parquet", buffer.getvalue())) == ["A.", "B."]
    assert get_texts(read_standard_input(buffer.getvalue())) == ["A.", "B."]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "Café."), ("a.md", "*Café*."), ("a.tsv", "text\nCafé."), ("a.jsonl", '{"text": "Café."}')],
)
def test_encoding_applies_unless_there_is_a_byte_order_mark(read_content, name, content):
    assert "--encoding" in get_texts(read_content(name, content.encode("cp1252")))[0]
    for encoding in "cp1252", "utf-16", "utf-8-sig":
        assert get_texts(read_content(name, content.encode(encoding), encoding="cp1252")) == ["Café."]


@pytest.mark.parametrize("stray", [")", "x", '"', ":ARG1 (c / city))"])
def test_penman_with_a_stray_token_fails(read_content, stray):
    graph = '# ::snt A (man) left.\n(l / leave-11 :ARG0 (m / man :name ")"))'
    assert get_texts(read_content("a.amr", f"{graph}\n{graph}")) == ["A (man) left.\n\nA (man) left."]
    assert "graph 1 is not valid PENMAN" in get_texts(read_content("a.amr", f"{graph} {stray}\n{graph}"))[0]


DOCUMENTS = [{"text": "A."}, {"text": "B."}]
JSON_FORMS = [
    json.dumps(DOCUMENTS),
    json.dumps(DOCUMENTS, indent=0),
    json.dumps({"count": 2, "articles": DOCUMENTS}, indent=2).replace("\n", "\r\n"),
    json.dumps({"articles": DOCUMENTS}),
    "\n".join(map(json.dumps, DOCUMENTS)),
]


@pytest.mark.parametrize("content", JSON_FORMS)
def test_json_forms_give_the_same_documents(read_content, content):
    documents = read_content("a.json", content)
    assert [(document.id, document.text) for document in documents] == [("a.json:1", "A."), ("a.json:2", "B.")]


@pytest.mark.parametrize(
    "encode_content",
    [str.encode, lambda text: gzip.compress(text.encode()), lambda text: text.encode("utf-16")],
    ids=["utf-8", "gzip", "utf-16"],
)
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        *((form, ["A.", "B."]) for form in JSON_FORMS),
        ('{"text": "A."}\n' * 99, ["A."] * 99),
        ('{"text": "A."}', ["A."]),
        ("[Reuters] A.\n\nB.", ["[Reuters] A.\n\nB."]),
        ("<!DOCTYPE html><p>A <b>man</b> left.</p>", ["A man left."]),
        ('<html><script>\n{"text": "B.", "images": ["a.png"]}\n</script><p>A man left.</p>', ["A man left."]),
        ('<script>\n{"text": "B.", "images": ["a.png"]}\n</script><p>A man left.</p>', ["A man left."]),
        ('He wrote:\n{"text": "B."}\nand left.', ['He wrote:\n{"text": "B."}\nand left.']),
        ("<rss version='2.0'><channel><item><description>A.</description></item></channel></rss>", ["A."]),
        ("", ["stdin: it is empty"]),
    ],
    ids=range(14),
)
def test_standard_input_is_detected_by_content(read_standard_input, encode_content, content, expected):
    assert get_texts(read_standard_input(encode_content(content))) == expected


@pytest.mark.parametrize("invalid_line", ['{"text": ', "{broken", "broken"])
@pytest.mark.parametrize("step", [1, -1])
def test_invalid_line_on_standard_input_fails_alone(read_standard_input, invalid_line, step):
    content = "\n".join([invalid_line, '{"text": "A."}'][::step])
    problem, text = get_texts(read_standard_input(content.encode()))[::step]
    assert "not valid JSON" in problem
    assert text == "A."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_json_lines_on_an_open_pipe_are_yielded_as_they_arrive(monkeypatch, encoding):
    read_descriptor, write_descriptor = os.pipe()
    with open(read_descriptor) as reader, ThreadPoolExecutor(1) as pool, open(write_descriptor, "wb", 0) as writer:
        monkeypatch.setattr("sys.stdin", reader)
        documents = read_documents("-")
        writer.write("\ufeff".encode(encoding))
        for text in "A.", "B.", "C.":
            writer.write(f'{{"text": "{text}"}}\n'.encode(encoding))
            assert pool.submit(next, documents).result(timeout=60).text == text


def test_file_that_decompresses_beyond_the_limit_fails(read_content, monkeypatch):
    monkeypatch.setattr("mmee.io.text_files.MAX_BYTES", 100)
    long_line = json.dumps({"text": "a" * 500})
    for name in "a.txt.gz", "a.html.gz", "a.json.gz", "a.rss.gz":
        assert "exceeds the limit of 100 bytes" in get_texts(read_content(name, gzip.compress(long_line.encode())))[0]
    problem, text = get_texts(read_content("a.jsonl", f'{long_line}\n{{"text": "B."}}'))
    assert "a.jsonl:1: it exceeds the limit" in problem
    assert text == "B."


def test_limits_apply_to_python_callers(extractor):
    assert load_document(Document(text="a" * MAX_CHARACTERS, images=[b""] * MAX_IMAGES), 1).document.text
    with pytest.raises(InputError, match="1,000,001 characters, which exceeds the limit"):
        extractor(Document(text="a" * MAX_CHARACTERS, images=[{"caption": "b"}]))
    oversized, valid = extractor.pipe([{"id": "x", "images": [b""] * (MAX_IMAGES + 1)}, {"text": "A man left."}])
    assert (oversized.id, oversized.status, valid.status) == ("x", "failed", "ok")
    assert oversized.problems == ["it has 501 images, which exceeds the limit of 500"]


CLEAN_TEXT = (
    "Police arrested José Muñoz in São Paulo on Monday. \"They didn't attack anyone,\" the mayor's aide said.\n\n"
    "Rebels bombed the town's bridge and killed three soldiers."
)
TEXT_VARIANTS = {
    "bom": "\ufeff" + CLEAN_TEXT,
    "crlf": CLEAN_TEXT.replace("\n", "\r\n"),
    "cr": CLEAN_TEXT.replace("\n", "\r"),
    "wrapped": "\r\n\r\n".join("\r\n".join(textwrap.wrap(paragraph, 22)) for paragraph in CLEAN_TEXT.split("\n\n")),
    "curly": CLEAN_TEXT.replace(' "', " \u201c").replace('"', "\u201d").replace("'", "\u2019"),
    "decomposed": unicodedata.normalize("NFD", CLEAN_TEXT),
    "no-break": CLEAN_TEXT.replace(" on ", "\u00a0on\u00a0"),
    "emoji": "\U0001f6a8 " + CLEAN_TEXT.replace("Monday.", "Monday. \U0001f46e\u200d\u2640\ufe0f"),
}


def summarize_mentions(result):
    def normalize_span(span):
        assert result.text[span.start : span.end] == span.text
        return " ".join(unicodedata.normalize("NFC", span.text).split())

    summaries = []
    for event_type, mention in result.iter_text_mentions():
        arguments = [(argument.role, normalize_span(argument)) for argument in mention.arguments]
        summaries.append((event_type, normalize_span(mention.trigger), arguments))
    return summaries


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
def test_text_variants_give_the_same_events(extractor, read_content, variant):
    expected = summarize_mentions(extractor(Document(text=CLEAN_TEXT)))
    assert len(expected) >= 3
    for name in "a.txt", "a.md":
        assert summarize_mentions(extractor(*read_content(name, TEXT_VARIANTS[variant]))) == expected
