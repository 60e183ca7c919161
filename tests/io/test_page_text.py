"""Which text of a page is its article, and which pages have none."""

import json

import pytest

from mmee import InputError
from mmee.io import read_html
from tests.io.samples import PARAGRAPHS, TEXT, make_page, make_paragraphs

SHORT = "The mayor resigned."
LONG = "Rebels shelled the northern suburbs for a second night, and the hospital said that it had treated forty people."
OTHER = "A court in the capital has convicted the former treasurer of fraud and sentenced him to six years in prison."
HEADLINE = "Bomb kills judge in Tessaly"
LINK = f'<a href="/other">{HEADLINE}</a>'


def read_paragraphs(markup):
    return read_html(markup, name="p").text.split("\n\n")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>He left on <time>Friday</time> at noon.</p>", ["He left on Friday at noon."]),
        ("<p><time>On Friday</time> he left <b>town</b>.</p>", ["On Friday he left town."]),
        ('<p>Police in <span class="meta-place">Orlen</span> shot him.</p>', ["Police in Orlen shot him."]),
        (f"<figure><blockquote><p>{SHORT}</p></blockquote><figcaption>A. Clerk</figcaption></figure>", [SHORT]),
        (f'<figure class="embed"><div><blockquote>{LONG}</blockquote></div></figure>', [LONG]),
        (f"<figure><table><tr><td>{SHORT}</td></tr></table></figure>", [SHORT]),
        (f"<table><tr><td>May</td><td><ol><li>{SHORT}<li>Two men fled</ol></table>", ["May", SHORT, "Two men fled"]),
        (
            "<table><tr><td>May</td><td>Troops seized<br>the port<br>at dawn.</table>",
            ["May", "Troops seized\nthe port\nat dawn."],
        ),
        ('<p>Police <a href="/a">arrested the owner on Friday</a>.</p>', ["Police arrested the owner on Friday."]),
        ('<p>He said: <a href="/a">we will strike again</a>.</p>', ["He said: we will strike again."]),
        (f"<p>{SHORT} Read more: {LINK}</p>", [SHORT]),
        (f"<p>{SHORT}<br>ALSO READ | {LINK}</p>", [SHORT]),
        (f'<p>{SHORT}<span class="sr-only"> Opens a window</span></p>', [SHORT]),
        (f'<p class="hidden md:block">{LONG}</p>', [LONG]),
        (f'<p hidden="until-found">{LONG}</p>', [LONG]),
    ],
    ids=range(15),
)
def test_content_inside_the_body_is_kept(markup, expected):
    assert read_paragraphs(make_page(markup)) == [PARAGRAPHS[0], *expected, *PARAGRAPHS[1:]]


@pytest.mark.parametrize(
    "markup",
    [
        f"<p>{LINK}</p>",
        f"<p><b>READ MORE:</b> {LINK}</p>",
        f"<p>Related \u2013 {LINK}</p>",
        f"<p>Lesen Sie auch: {LINK}</p>",
        f'<p><a href="/other"><em>See also:</em> {HEADLINE}</a></p>',
        f"<div>Also read: <strong>{LINK}</strong></div>",
        f"<h3>Read more</h3><ul><li>{LINK}</li></ul>",
        f"<blockquote><p>Don't miss: {LINK}</p></blockquote>",
        f"<p>Related: {LINK} | {LINK} (video)</p>",
        '<p>Read more about <a href="/other">the bomb that killed a judge</a>.</p>',
        f'<p aria-hidden="true">{OTHER}</p>',
        f"<p hidden>{OTHER}</p>",
        f'<div style="DISPLAY : NONE"><p>{OTHER}</p></div>',
        f'<p style="visibility:hidden">{OTHER}</p>',
        f'<p style="position:absolute;left:-9999px">{OTHER}</p>',
        f'<p class="visually-hidden">{OTHER}</p>',
        f'<style>@media print {{ p {{ color: red }} }} .x, .y {{ display: none }}</style><p class="y">{OTHER}</p>',
        f"<template><p>{OTHER}</p></template>",
        f"<dialog><p>{OTHER}</p></dialog>",
        f"<aside><p>{OTHER}</p></aside>",
        f"<figure><blockquote>{PARAGRAPHS[2][:70]}.</blockquote></figure>",
    ],
    ids=range(21),
)
def test_hidden_text_links_and_pull_quotes_are_excluded(markup):
    assert read_html(make_page(markup), name="p").text == TEXT


@pytest.mark.parametrize(
    "css",
    [
        "@media print { .story { display: none } }",
        "p.z, .z { display: none } @media (min-width: 9em) { .z { display: block } }",
    ],
)
def test_conditionally_hidden_text_is_kept(css):
    assert LONG in read_paragraphs(make_page(f'<p class="z">{LONG}</p>', head=f"<style>{css}</style>"))


def test_page_that_a_script_reveals_is_read():
    markup = (
        make_page().replace("<article>", '<div hidden id="S:0"><article>').replace("</article>", "</article></div>")
    )
    assert read_html(markup, name="p").text == TEXT


@pytest.mark.parametrize(
    "wrapper",
    [
        '<div class="story">{}</div>',
        '<div class="row"><div class="story story--end">{}</div></div>',
        '<div class="rest">{}</div>',
        "{}",
    ],
)
def test_paragraphs_after_an_advert_are_kept(wrapper):
    continuation = '<div class="ad-slot">Advertisement</div>' + wrapper.format(make_paragraphs([SHORT, LONG]))
    biography = f'<div class="author-bio"><p>{OTHER}</p></div>'
    assert read_paragraphs(make_page(after_body=continuation + biography)) == [*PARAGRAPHS, SHORT, LONG]


@pytest.mark.parametrize(
    "lead",
    ['<div class="article-teaser"><p>{}</p></div>', '<p class="standfirst">{}</p>', "<header><div>{}</div></header>"],
)
def test_lead_outside_the_body_is_kept(lead):
    assert read_paragraphs(make_page(before_body=lead.format(LONG))) == [LONG, *PARAGRAPHS]


def test_short_lead_is_kept_if_it_is_named_as_one():
    assert (
        read_paragraphs(make_page(before_body='<p class="lede">Two men died on Friday.</p>'))[0]
        == "Two men died on Friday."
    )


def test_sidebar_and_footer_of_a_short_article_are_excluded():
    markup = f"<article><h1>Mayor quits</h1><p>{SHORT}</p></article><aside><p>{OTHER}</p></aside><footer><p>{LONG}"
    assert read_paragraphs(markup) == [SHORT]


def test_teaser_above_the_body_is_not_a_lead():
    teaser = f'<div class="teaser"><h3>{LINK}</h3><p>{OTHER}</p></div>'
    assert read_paragraphs(make_page(before_body=teaser)) == PARAGRAPHS


@pytest.mark.parametrize(
    ("wrapper", "entry"),
    [
        ("<section>{}</section>", "<article><time>14:05</time><p>{}</p></article>"),
        ('<div class="stream">{}</div>', '<div class="post"><h4>9.15 am</h4><div>{}</div><p></p></div>'),
        ('<ul class="live-feed">{}</ul>', "<li><div><time>2 hours ago</time></div><p>{}</p></li>"),
        ('<section class="live-updates">{}</section>', "<article><p>{}</p></article>"),
        ("<div>{}</div>", '<div itemprop="liveBlogUpdate"><p>{}</p></div>'),
    ],
)
def test_live_blog_updates_are_kept(wrapper, entry):
    updates = wrapper.format(entry.format(LONG) + entry.format(SHORT))
    paragraphs = read_paragraphs(make_page(after_article=updates))
    assert [paragraph for paragraph in paragraphs if paragraph != "9.15 am"] == [*PARAGRAPHS, LONG, SHORT]


def test_live_blog_updates_in_json_ld_are_kept_once():
    updates = [{"articleBody": LONG}, {"articleBody": PARAGRAPHS[1]}]
    script = f'<script type="application/ld+json">{json.dumps({"liveBlogUpdate": updates})}</script>'
    assert read_paragraphs(make_page(head=script)) == [*PARAGRAPHS, LONG]


@pytest.mark.parametrize(
    ("wrapper", "entry"),
    [
        ('<section id="comments">{}</section>', "<article><time>14:05</time><p>{}</p></article>"),
        ("<section>{}</section>", f"<article><time>14:05</time><h3>{LINK}</h3><p>{{}}</p></article>"),
    ],
)
def test_timestamped_comments_and_teasers_are_not_updates(wrapper, entry):
    markup = make_page(after_article=wrapper.format(entry.format(LONG) + entry.format(OTHER)))
    assert read_paragraphs(markup) == PARAGRAPHS


@pytest.mark.parametrize(
    ("title", "masthead"),
    [
        (f"Averly Post: {HEADLINE}", ""),
        ("Tessaly blast, all that is known so far", ""),
        ("Averly Post", '<header><h1><a href="/">Averly Post</a></h1></header>'),
    ],
)
def test_title_is_the_visible_headline(title, masthead):
    markup = f"<title>{title}</title>{masthead}<article><h1>{HEADLINE}</h1>{make_paragraphs(PARAGRAPHS)}</article>"
    document = read_html(markup, name="p")
    assert (document.title, document.text) == (HEADLINE, TEXT)


def make_short_page(title, body):
    return f"<html><head><title>{title} | Averly Post</title></head><body><h1>{title}</h1>{body}</body></html>"


CONSENT_NOTICE = "<p>We use cookies and similar tools to personalise the adverts that you see.</p><button>OK</button>"


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Before you continue", f"{CONSENT_NOTICE}<p>Some vendors rely on legitimate interest.</p>"),
        ("Averly Post", f'<div role="dialog">{CONSENT_NOTICE}</div>'),
        ("Willkommen", "<p>Wir und unsere Partner verwenden Cookies, um Inhalte zu messen.</p>"),
        ("404 - Page Not Found", f"<p>Try the search box.</p><p>{OTHER}</p>"),
        ("Oops!", "<p>Sorry, we couldn't find the page that you were looking for.</p>"),
        ("503 Service Unavailable", "<hr><center>nginx</center>"),
        ("Access Denied", "<p>Reference number 18.4f2.</p>"),
        ("Just a moment...", "<p>Checking the connection.</p>"),
        ("One more step", "<p>Please enable JavaScript and complete the captcha to prove that you are human.</p>"),
        ("Subscribe to read", "<p>This article is for subscribers. Sign in to your account to continue reading.</p>"),
    ],
)
def test_wall_or_error_page_fails(title, body):
    with pytest.raises(InputError, match="not an article"):
        read_html(make_short_page(title, body), name="p")


@pytest.mark.parametrize(
    ("title", "text", "banner"),
    [
        ("404 arrested at march", "Police arrested 404 people at the march on Sunday.", ""),
        ("Access denied to aid convoy", "Soldiers stopped an aid convoy at the border.", ""),
        ("Missing hiker not found", "Rescuers ended their search on Sunday.", ""),
        ("Firm fined over cookies", "A court fined the firm for setting cookies without consent.", ""),
        ("Privacy chief quits", '"We failed to protect your privacy," she said as she resigned.', ""),
        ("Mayor quits", "The mayor of Orlen resigned on Sunday.", f'<div id="cookie-bar">{CONSENT_NOTICE}</div>'),
        ("Mayor quits", SHORT, f'<div class="consent">{CONSENT_NOTICE * 3}</div>'),
    ],
)
def test_short_article_is_not_taken_for_a_wall(title, text, banner):
    document = read_html(make_short_page(title, f"<p>{text}</p>{banner}"), name="p")
    assert (document.title, document.text) == (title, text)
