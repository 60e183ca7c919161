"""The reader of RSS and Atom feeds. Each entry is a document; the page that it links to is not fetched."""

import html
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from io import BytesIO
from typing import Any

from mmee.document import Document
from mmee.errors import InputError
from mmee.imports import revert_import_side_effects
from mmee.io.article_images import is_declared_small, resolve_figures
from mmee.io.boilerplate import remove_article_links, remove_hidden_text
from mmee.io.figures import Figure, find_figures
from mmee.io.image_access import ImageAccessPolicy, resolve_url
from mmee.io.image_sources import find_image_elements
from mmee.io.jsonl import DocumentReadFailure
from mmee.io.markup import Element, get_text, iter_paragraphs, normalize_for_comparison, parse_html
from mmee.io.page import select_encoding
from mmee.io.text_files import decode_text
from mmee.io.validation import check_size
from mmee.io.web import is_url

type _Entry = dict[str, Any]

_FEED_END = re.compile(r"</(rss|(\w+:)?feed|rdf:RDF)\s*>", re.IGNORECASE)
_MEDIA_DESCRIPTION = re.compile(r"<media:description\b[^<>]*(?<!/)>((?:(?!<media:).)*?)</media:description>", re.DOTALL)
_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.DOTALL)


def read_feed(
    raw: bytes, name: str, url: str | None, policy: ImageAccessPolicy, encoding: str | None, content_type: str = ""
) -> Iterator[Document | DocumentReadFailure]:
    """Yield a document for each entry of the feed `raw`. Raise InputError if it has none or is truncated.

    An entry without an id gets `name` and its position. `url` resolves relative links, and `policy` decides which
    images may be read. See `select_encoding` for `encoding` and `content_type`.
    """
    with revert_import_side_effects():
        import feedparser

    markup = decode_text(raw, select_encoding(raw, encoding, content_type))
    markup, captions = _extract_media_captions(markup)
    # Given a string or bytes, feedparser would open it as a URL or a path. It only reads a stream.
    feed = feedparser.parse(
        BytesIO(markup.strip().encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not feed.get("version") and not feed.entries:
        raise InputError("not an RSS or Atom feed")
    is_truncated = feed.bozo and not _FEED_END.search(markup)
    is_last_entry_open = is_truncated and not re.search(r"</(item|entry)>(?!.*<(item|entry)\b)", markup[-2000:], re.S)
    for position, entry in enumerate(feed.entries[:-1] if is_last_entry_open else feed.entries, 1):
        entry_id = entry.get("id") or f"{name}:{position}"
        try:
            yield _convert_entry(dict(entry), entry_id, url, policy, captions, feed.feed.get("language"))
        except InputError as error:
            yield DocumentReadFailure(entry_id, f"{name}: entry {position}: {error}")
    if is_truncated:
        raise InputError("the feed is truncated: its root element is not closed")
    if not feed.entries:
        raise InputError("the feed has no entries")


def _extract_media_captions(markup: str) -> tuple[str, list[str]]:
    """Replace each <media:description>, which feedparser would return as the entry's text, with its list index."""
    captions: list[str] = []

    def replace_description(match: re.Match[str]) -> str:
        cdata = _CDATA.fullmatch(match[1].strip())
        captions.append(get_text(parse_html(f"<body>{cdata[1] if cdata else html.unescape(match[1])}")))
        return f'<media:content caption_index="{len(captions) - 1}"/>'

    return _MEDIA_DESCRIPTION.sub(replace_description, markup), captions


def _convert_entry(
    entry: _Entry,
    entry_id: str,
    feed_url: str | None,
    policy: ImageAccessPolicy,
    captions: list[str],
    language: str | None,
) -> Document:
    link = resolve_url(entry["link"], feed_url) if entry.get("link") else ""
    url = link if is_url(link) else None
    contents = [content for content in entry.get("content", ()) if content["value"].strip()]
    summary = entry.get("summary_detail") or {"value": entry.get("summary", "")}
    content = max(contents, key=lambda candidate: len(candidate["value"]), default=summary)
    tree = _parse_content(content)
    remove_hidden_text(tree)
    image_elements = [image for image in find_image_elements(tree) if not is_declared_small(image)]
    check_size(0, len(image_elements))
    figures = find_figures(tree, list(tree.iter("p")), image_elements)
    for figure in figures:
        if figure.is_implicit:  # beside a thumbnail, the text is the entry's summary
            figure.caption = ""
            figure.caption_elements = []
    _add_media_figures(figures, entry, tree, captions)
    excluded = {element for figure in figures for element in figure.caption_elements}
    texts = filter(None, map(remove_article_links, iter_paragraphs(tree, excluded)))
    title = " ".join(get_text(_parse_content(entry.get("title_detail") or {"value": ""})).split())
    title_key = normalize_for_comparison(title)
    text = "\n\n".join(text for text in texts if not title or normalize_for_comparison(text) != title_key)
    images = resolve_figures(figures, policy, content.get("base") or url or feed_url)
    if not (title or text or images):
        raise InputError("it has no title, text or image")
    language = content.get("language") or language
    return Document(
        id=entry_id, title=title or None, date=_get_date(entry), url=url, language=language, text=text, images=images
    )


def _parse_content(content: dict[str, Any]) -> Element:
    markup = content["value"]
    if content.get("type") == "text/plain":
        markup = html.escape(markup).replace("\n", "<br>")
    elif "<" not in markup:
        markup = re.sub(r"\n\s*\n", "<p>", markup)
    return parse_html(f"<body>{markup}")


def _add_media_figures(figures: list[Figure], entry: _Entry, tree: Element, captions: list[str]) -> None:
    """Append the entry's Media RSS images and enclosures to `figures`, or else its thumbnail."""
    enclosures = [link for link in entry.get("links", ()) if link.get("rel") == "enclosure"]
    thumbnail_urls = [thumbnail["url"] for thumbnail in entry.get("media_thumbnail", ()) if thumbnail.get("url")]
    current = None
    for media in (*entry.get("media_content", ()), *enclosures):
        url = media.get("url") or media.get("href")
        caption_index = media.get("caption_index", "")
        if url and (media.get("medium") or media.get("type") or "image").startswith("image"):
            current = next((figure for figure in figures if _lists_rendition(figure, url)), None)
            if current is None:
                current = Figure(tree, [])
                figures.append(current)
            # Feeds list the renditions of one image in ascending size.
            current.sources.insert(0, url)
        elif url:
            current = None
        elif caption_index.isdecimal() and int(caption_index) < len(captions):
            if current is None:
                current = Figure(tree, thumbnail_urls[-1:])
                figures.append(current)
            current.caption = current.caption or captions[int(caption_index)]
    if thumbnail_urls and not figures:
        figures.append(Figure(tree, thumbnail_urls[-1:]))


def _lists_rendition(figure: Figure, url: str) -> bool:
    """Return whether a source of `figure` is the image file `url`, possibly with other query parameters."""
    path = url.partition("?")[0]
    is_file = bool(re.search(r"\.(jpe?g|png|webp|avif)$", path, re.IGNORECASE))
    return any(source == url or (is_file and source.partition("?")[0] == path) for source in figure.sources)


def _get_date(entry: _Entry) -> str | None:
    """Return the date as ISO 8601 in the feed's time zone, against which "today" in the text resolves."""
    for key in ("published", "updated"):
        for parse_date in (datetime.fromisoformat, parsedate_to_datetime):
            with suppress(ValueError):
                return parse_date(entry.get(key) or "").date().isoformat()
        if entry.get(f"{key}_parsed"):
            return time.strftime("%Y-%m-%d", entry[f"{key}_parsed"])
    return None
