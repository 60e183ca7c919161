"""The RSS and Atom reader, and the formats of downloads."""

import pytest

from mmee.io import read_documents
from tests.io.loopback import run_server
from tests.io.samples import CAPTION, SITE, TEXT, get_texts, make_figure, make_page

RSS = f"""<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel><title>Averly Post</title><language>en</language>
<item><title>Smith &amp; Sons sued</title><link>{SITE}/1</link><guid isPermaLink="false">story-1</guid>
<pubDate>Mon, 04 Mar 2024 23:30:00 -0500</pubDate><description>A summary.</description>
<content:encoded><![CDATA[<p>A café sued the firm.</p>{make_figure("/a.jpg")}<p hidden>Not shown.</p>
<img src="/t.gif" width="1" height="1"><p><a href="/1">Continue reading</a></p>]]></content:encoded></item>
<item><title>Strike ends</title><description>&lt;p&gt;Work resumed.&lt;/p&gt;</description>
<media:content url="{SITE}/b.jpg" medium="image"><media:title>Quay</media:title>
<media:description type="plain">Dockers return to the quay at dawn.</media:description></media:content>
<enclosure url="{SITE}/c.mp3" type="audio/mpeg"/></item>
<item><title>Mayor quits</title></item>
</channel></rss>"""
RSS_TEXTS = ["A café sued the firm.", "Work resumed.", ""]
ATOM = f"""<feed xmlns="http://www.w3.org/2005/Atom"><title>Averly Post</title>
<entry><id>urn:1</id><title type="html">Mayor &lt;b&gt;quits&lt;/b&gt;</title><link href="{SITE}/1"/>
<updated>2024-03-04T09:00:00Z</updated><summary>Fewer than 5 &lt; 9 voted.</summary></entry>
<entry><id>urn:2</id><title>B</title><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
<p>One.</p><p>Two.</p></div></content></entry></feed>"""


def test_rss_entries_give_text_metadata_and_images(read_content):
    documents = read_content("a.rss", RSS)
    assert get_texts(documents) == RSS_TEXTS
    assert [(document.id, document.title) for document in documents] == [
        ("story-1", "Smith & Sons sued"),
        ("a.rss:2", "Strike ends"),
        ("a.rss:3", "Mayor quits"),
    ]
    assert (documents[0].date, documents[0].url, documents[0].language) == ("2024-03-04", f"{SITE}/1", "en")
    assert [[(image.url, image.caption, image.data) for image in document.images] for document in documents] == [
        [(f"{SITE}/a.jpg", CAPTION, None)],
        [(f"{SITE}/b.jpg", "Dockers return to the quay at dawn.", None)],
        [],
    ]


def test_atom_entries_give_text_and_metadata(read_content):
    first, second = read_content("feed.xml", ATOM)
    assert (first.id, first.title, first.date, first.url) == ("urn:1", "Mayor quits", "2024-03-04", f"{SITE}/1")
    assert get_texts([first, second]) == ["Fewer than 5 < 9 voted.", "One.\n\nTwo."]


@pytest.mark.parametrize(
    "raw",
    [
        RSS.encode("utf-16"),
        RSS.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        RSS.replace("&amp;", "&").encode(),
        b"\n" + RSS.replace("<rss", '<?xml-stylesheet href="a.xsl"?><!-- feed --><rss').encode(),
    ],
    ids=range(4),
)
def test_feed_is_independent_of_encoding_and_minor_errors(read_content, raw):
    assert get_texts(read_content("feed", raw)) == RSS_TEXTS


def test_truncated_feed_gives_complete_entries_and_a_failure(read_content):
    first, problem = get_texts(read_content("a.rss", RSS[: RSS.index("resumed")]))
    assert first == RSS_TEXTS[0]
    assert "truncated" in problem


def test_feed_never_opens_a_local_file(tmp_path, read_content):
    other = tmp_path / "other.txt"
    other.write_text(RSS)
    assert "not an RSS or Atom feed" in get_texts(read_content("a.rss", str(other)))[0]
    other.write_text("private")
    feed = f"""<!DOCTYPE rss [<!ENTITY x SYSTEM "{other.as_uri()}">]><rss version="2.0"><channel><item>
    <description>A &x; B</description><enclosure url="other.txt" type="image/png"/></item></channel></rss>"""
    [document] = read_content("a.rss", feed)
    assert "private" not in document.text
    assert [image.path for image in document.images] == [None]


@pytest.mark.parametrize(
    ("path", "content_type", "body", "expected"),
    [
        ("/feed", "text/xml", RSS.encode(), RSS_TEXTS),
        ("/feed", "text/html", RSS.encode(), RSS_TEXTS),
        ("/a", "text/plain; charset=windows-1251", "Мэр ушёл.".encode("cp1251"), ["Мэр ушёл."]),
        ("/a", "text/markdown; charset=iso-8859-1", "A *café* shut.".encode("latin-1"), ["A café shut."]),
        ("/a.md?raw=1", "text/plain", b"A **man** left.", ["A man left."]),
        ("/a", "application/octet-stream", make_page().encode(), [TEXT]),
    ],
    ids=range(6),
)
def test_download_is_read_by_format_and_charset(path, content_type, body, expected):
    with run_server() as server:
        server.routes[path] = (200, {"Content-Type": content_type}, body)
        assert get_texts(read_documents(server.url + path)) == expected
