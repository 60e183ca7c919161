"""The metadata, images and encodings of news pages."""

import base64
import gzip
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.pages import aggregate_scores, score_pages
from mmee import InputError
from mmee.io import read_documents, read_html
from mmee.io.image_access import ImageAccessPolicy
from mmee.io.image_sources import matches_media_query
from mmee.io.validation import load_document
from tests.io.samples import CAPTION, SITE, TEXT, get_texts, make_figure, make_page, make_png

FIGURE = make_figure("/a.jpg")


def read_images(markup):
    return [(image.url, image.caption) for image in read_html(markup, name="p").images]


def make_picture_element(sources):
    return make_figure("/fallback.jpg").replace("<img", f"<picture>{sources}<img").replace("<figc", "</picture><figc")


def test_page_gives_text_metadata_and_images():
    document = read_html(make_page(FIGURE), name="p")
    assert pickle.loads(pickle.dumps(document)).model_dump() == {
        "format": 2,
        "id": "p",
        "title": "Ferry protest",
        "date": "2024-03-04",
        "language": "en",
        "url": f"{SITE}/2024/ferry",
        "text": TEXT,
        "images": [{"id": "image-1", "url": f"{SITE}/a.jpg", "caption": CAPTION}],
    }


def test_reading_a_page_emits_no_warning():
    code = "from mmee.io import read_html; print(read_html('<p>A man left.</p>', name='p').text)"
    assert subprocess.check_output([sys.executable, "-W", "error", "-c", code], text=True) == "A man left.\n"


@pytest.mark.parametrize(
    "markup",
    [
        FIGURE.replace("<img", '<picture><source srcset="/s.jpg 300w, /a.jpg 1200w, /x.jpg 4000w"><img'),
        make_figure("/s.jpg").replace("<img", '<img srcset="/s.jpg 1x,/a.jpg 2x"'),
        make_figure("/blank.gif").replace("<img", '<img width="1" height="1" data-lazy-src="/a.jpg"'),
        make_figure("data:image/gif;base64,R0lGODlhAQABAAAAACw=").replace(
            "<img", '<img data-src="//news.example/a.jpg"'
        ),
        make_figure("/blank.gif").replace("<figc", '<noscript><img src="/a.jpg"></noscript><figc'),
        make_picture_element(
            '<source type="image/jxl" srcset="/a.jxl 1200w"><source type="image/jpeg" srcset="/a.jpg 900w">'
        ),
        make_picture_element('<source media="(max-width: 600px)" srcset="/crop.jpg 1200w"><source srcset="/a.jpg">'),
        make_picture_element('<source media="(min-width: 60em)" srcset="/a.jpg"><source srcset="/crop.jpg 1200w">'),
        FIGURE.replace("<img", '<picture><source media="print" srcset="/grey.jpg 1200w"><img'),
        FIGURE.replace("</figc", '<span class="credit">A. Agency</span><button>Enlarge</button></figc'),
        FIGURE.replace("img", "amp-img").replace("<figc", "</amp-img><figc"),
        FIGURE * 2,
        f'<div class="slide" hidden>{FIGURE}</div>',
        f'<div class="wp-caption"><a href="/a.jpg"><img src="/a.jpg"></a><p class="wp-caption-text">{CAPTION}</div>',
        f'<img src="/a.jpg"><div class="ImageCaption_x1">{CAPTION}</div>',
        f'<div><img src="/a.jpg"><small>{CAPTION}</small></div>',
        f'<p><img src="/a.jpg"></p><p><em>{CAPTION}</em></p>',
        f'<table><tr><td><img src="/a.jpg"></td></tr><tr><td>{CAPTION}</td></tr></table>',
        f'<img src="/a.jpg" data-caption="&lt;b&gt;{CAPTION}">',
    ],
)
def test_figure_markup_gives_source_and_caption(markup):
    assert read_images(make_page(markup)) == [(f"{SITE}/a.jpg", CAPTION)]
    assert read_html(make_page(markup), name="p").text == TEXT


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", True),
        ("screen and (min-width: 800px) and (max-width: 1400px)", True),
        ("(min-width: 1600px)", False),
        ("(max-width: 40em), (orientation: landscape)", True),
        ("(width <= 600px)", False),
        ("(600px <= width <= 900px)", False),
        ("(1000px < width)", True),
        ("not print", True),
        ("(prefers-color-scheme: dark)", False),
    ],
)
def test_media_query_is_evaluated_for_a_desktop_screen(query, expected):
    assert matches_media_query(query) is expected


def test_plain_paragraph_below_an_image_is_not_a_caption():
    markup = make_page('<p><img src="/a.jpg" alt="A ferry"></p><p>It was raining.</p>')
    assert read_images(markup) == [(f"{SITE}/a.jpg", None)]


def test_each_gallery_image_keeps_its_caption():
    slides = "".join(make_figure(f"/{count}/photo.jpg").replace("Workers", f"{count} workers") for count in (10, 20))
    assert [caption[:2] for _, caption in read_images(make_page(f"<figure>{slides}</figure>"))] == ["10", "20"]


def test_metadata_supplies_the_lead_image_or_its_caption():
    image = f'{{"url": "{SITE}/a.jpg", "caption": "{CAPTION}"}}'
    json_ld = f'<script type="application/ld+json">{{"@type": "NewsArticle", "image": [{image}]}}</script>'
    assert read_images(make_page(head=json_ld)) == [(f"{SITE}/a.jpg", CAPTION)]
    assert read_images(make_page('<img src="/a-800x600.jpg">', json_ld)) == [(f"{SITE}/a-800x600.jpg", CAPTION)]
    assert read_images(make_page(head='<meta property="og:image" content="/a.jpg">')) == [(f"{SITE}/a.jpg", None)]
    assert read_images(make_page(head='<meta property="og:image" content="/site-logo.png">')) == []


@pytest.mark.parametrize(
    "markup",
    [
        '<img src="/img/logo-dark.png">',
        '<img src="/u/7.jpg" class="avatar">',
        '<img src="/t.gif" width="1" height="1">',
        '<a href="/other"><img src="/b.jpg"></a>',
        '<div><a href="/other"><img src="/b.jpg"></a><h3><a href="/other">Fire at the mill</a></h3></div>',
        f'<a href="/other">{make_figure("/b.jpg")}</a>',
        f'<div class="related-stories">{make_figure("/b.jpg")}</div>',
        '<aside><figure><a href="/other"><img src="/b.jpg"></a><figcaption>Mill fire</figcaption></figure></aside>',
    ],
)
def test_logos_avatars_and_teasers_are_excluded(markup):
    page = make_page(markup + FIGURE, after_article=make_figure("/next.jpg"))
    assert read_images(page) == [(f"{SITE}/a.jpg", CAPTION)]


@pytest.mark.parametrize(
    "encode_page",
    [
        lambda markup: markup.encode("utf-8-sig"),
        lambda markup: markup.encode("utf-16"),
        lambda markup: markup.encode("cp1252"),
        lambda markup: markup.replace("<head>", '<head><meta charset="iso-8859-1">').encode("cp1252"),
        lambda markup: markup.replace("<head>", '<head><meta charset="utf-16">').encode(),
        lambda markup: markup.replace(" the ", "\r\n\r\n  the\r\n").encode(),
        lambda markup: markup.encode("ascii", "xmlcharrefreplace"),
        lambda markup: markup.encode().replace(b"All rights", b"\xa9 All rights"),
        lambda markup: b'<?xml version="1.0" encoding="utf-8"?>' + markup.encode(),
    ],
)
def test_document_is_independent_of_encoding_and_whitespace(encode_page):
    assert read_html(encode_page(make_page(FIGURE)), name="p") == read_html(make_page(FIGURE), name="p")


@pytest.mark.parametrize("head", ["", '<meta charset="utf-8">'])
def test_undecodable_article_needs_the_encoding_option(read_content, head):
    raw = make_page(head=head).replace("café", "кафе").encode("cp1251")
    assert "--encoding" in get_texts(read_content("a.html", raw))[0]
    assert get_texts(read_content("a.html", raw, encoding="cp1251")) == [TEXT.replace("café", "кафе")]
    assert "not a known text encoding" in get_texts(read_content("a.html", raw, encoding="cp-none"))[0]


def test_encoding_option_does_not_override_declared_valid_utf8(read_content):
    assert get_texts(read_content("a.html", make_page(head='<meta charset="utf-8">'), encoding="cp1252")) == [TEXT]


def test_local_images_are_preferred_unless_placeholders(tmp_path, read_content):
    (tmp_path / "a b_files").mkdir()
    (tmp_path / "a b_files/march é.png").write_bytes(make_png())
    (tmp_path / "a b_files/blank.png").write_bytes(make_png((1, 1)))
    local = make_figure("./a%20b_files/march%20%C3%A9.png?v=2").replace("<img", f'<img srcset="{SITE}/a.png 900w"')
    lazy = make_figure("a b_files/blank.png").replace("<img", f'<img data-src="{SITE}/b.png"')
    data_uri = f"data:image/png;base64,{base64.b64encode(make_png((90, 60))).decode()}"
    embedded = make_figure(data_uri).replace("Workers", "Men")
    [document] = read_content("a b.html.gz", gzip.compress(make_page(local + lazy + embedded).encode()))
    loaded = load_document(document, 1)
    assert {image_id: image.width for image_id, image in loaded.images.items()} == {"image-1": 300, "image-3": 90}
    assert [image.url for image in document.images[:2]] == [f"{SITE}/a.png", f"{SITE}/b.png"]
    [problem] = loaded.problems
    assert "image-2" in problem
    assert "--fetch-images" in problem


@pytest.mark.parametrize("suffix", ["html", "md"])
@pytest.mark.parametrize(
    "source",
    ["../private.png", "%2e%2e/private.png", "..\\private.png", "{}", "file://{}", "link.png", "up/private.png"],
)
def test_image_outside_the_directory_is_not_read(tmp_path, suffix, source):
    (tmp_path / "private.png").write_bytes(make_png())
    directory = tmp_path / "news"
    directory.mkdir()
    (directory / "link.png").symlink_to(tmp_path / "private.png")
    (directory / "up").symlink_to(tmp_path)
    markup = make_figure(source.format(tmp_path / "private.png"))
    (directory / f"a.{suffix}").write_text(make_page(markup).replace("canonical", "") if suffix == "html" else markup)
    [document] = read_documents(directory / f"a.{suffix}")
    loaded = load_document(document, 1)
    assert [(image.path, image.caption) for image in document.images] == [(None, CAPTION)]
    assert not loaded.images
    assert "outside the document's" in loaded.problems[0]


@given(st.lists(st.sampled_from(["..", "/", "\\", "%2e", "%2f", "%00", "file:", "?", "#", "a", "news", "."])))
def test_source_never_resolves_outside_the_directory(fragments):
    directory = Path(__file__).resolve().parent
    path = ImageAccessPolicy(directory).resolve_local_path("".join(fragments))
    assert path is None or path.resolve().is_relative_to(directory)


MARKUP_FRAGMENTS = [
    *make_page(FIGURE).replace("<", "\0<").split("\0"),
    *("<img>", "\x01", "&#1;", "<div hidden>", "<time>9:30", "<li>", "<td>", "<br>", "<blockquote>"),
]


@given(st.lists(st.sampled_from(MARKUP_FRAGMENTS), max_size=40))
def test_malformed_markup_gives_a_document_or_an_input_error(fragments):
    try:
        document = read_html("".join(fragments), name="p")
    except InputError as error:
        message = str(error)
    else:
        message = "" if document.text or document.images or document.title else "the document is blank"
    assert not message or "empty" in message or "no article" in message


@pytest.mark.parametrize(
    ("markup", "cause"),
    [
        ("<font>Word<br>" * 3000, "nested too deeply"),
        ("<img>" * 5001, "5,001 images"),
        ("<div id='app'>", "no article"),
    ],
    ids=range(3),
)
def test_unreadable_page_names_the_cause(markup, cause):
    with pytest.raises(InputError, match=cause):
        read_html(markup, name="p")


def test_caption_of_an_unfetched_image_has_events(extractor):
    result = extractor(read_html(make_page(FIGURE.replace(CAPTION, "Police arrest a man.")), name="p"))
    assert (result.status, result.title) == ("partial", "Ferry protest")
    mentions = [(event_type, mention.caption_of) for event_type, mention in result.iter_text_mentions()]
    assert ("Justice.Arrest-Jail", "image-1") in mentions


def test_real_pages_meet_the_score_targets(repository_root):
    directory = Path(os.environ.get("MMEE_DATA", repository_root / "../shared/data")) / "pages"
    if not directory.is_dir():
        pytest.skip("no saved pages in MMEE_DATA")
    scores = aggregate_scores(list(score_pages(directory)))
    assert scores["body F1"] >= 97
    assert scores["caption recall"] >= 97
    assert scores["caption precision"] >= 92
