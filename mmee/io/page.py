"""The reader of news pages: the article's title, text, metadata and images."""

import re
from collections.abc import Sequence
from pathlib import Path

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

from mmee.document import Document
from mmee.errors import InputError
from mmee.imports import revert_import_side_effects
from mmee.io.article_images import find_article_figures, resolve_figures
from mmee.io.article_text import extract_article_paragraphs
from mmee.io.boilerplate import remove_hidden_text
from mmee.io.image_access import ImageAccessPolicy, resolve_url
from mmee.io.image_sources import find_image_elements, get_image_sources
from mmee.io.interstitials import WALL_MESSAGE, check_not_interstitial, find_consent_dialogs
from mmee.io.live_blogs import iter_declared_update_paragraphs
from mmee.io.markup import (
    Element,
    Paragraph,
    ends_sentence,
    get_paragraph_texts,
    get_text,
    normalize_for_comparison,
    parse_html,
)
from mmee.io.text_files import decode_text
from mmee.io.validation import MAX_CHARACTERS, MAX_IMAGES, check_size
from mmee.io.web import is_url

_MAX_SECTION_LABEL_LENGTH = 50
_UPDATE_PREFIX_LENGTH = 40
_NON_LATIN_WORD = re.compile(rb"[\xc0-\xff]{4}")


def read_html(
    markup: str | bytes, *, name: str, url: str | None = None, folder: Path | None = None, fetch_images: bool = False
) -> Document:
    """Return the article of the page `markup` as a document with the id `name`. Raise InputError if it has none.

    `url` is the page's address. Local images are read only from the directory `folder`, and remote ones are
    downloaded only if `fetch_images` is true.
    """
    policy = ImageAccessPolicy(folder, fetch_images)
    if isinstance(markup, bytes):
        return read_page(markup, name, url, policy)
    return _extract_document(parse_html(markup), name, url, policy)


def read_page(
    raw: bytes,
    name: str,
    url: str | None,
    policy: ImageAccessPolicy,
    encoding: str | None = None,
    content_type: str = "",
) -> Document:
    """Return the article of the encoded page `raw`. See `select_encoding` for `encoding` and `content_type`."""
    encoding = select_encoding(raw, encoding, content_type)
    # An undecodable byte outside the article is harmless, so the page is first decoded with replacement characters.
    try:
        markup = raw.decode(encoding, "replace").removeprefix("\ufeff")
    except LookupError:
        markup = decode_text(raw, encoding)  # raises the error that names the option
    document = _extract_document(parse_html(markup), name, url, policy)
    if any("\ufffd" in passage for passage in document.get_passages().values()):
        decode_text(raw, encoding)
    return document


def select_encoding(raw: bytes, encoding: str | None, content_type: str) -> str:
    """Return the encoding of the HTML or XML `raw`.

    A byte order mark decides. The user's `encoding` overrides the one that the HTTP `content_type` or the markup
    declares, unless that is valid UTF-8. The default is UTF-8 or, as in a browser, Windows-1252 for Latin text.
    """
    if bom_encoding := read_bom(raw)[0]:
        return bom_encoding
    declared = http_content_type_encoding(content_type) or html_body_declared_encoding(raw)
    if declared and declared.startswith("utf-16") and b"\0" not in raw[:1000]:
        declared = "utf-8"  # a declaration that was readable as ASCII is not in UTF-16
    utf8_text = raw.decode(errors="ignore")
    if encoding and not (declared == "utf-8" and utf8_text.encode() == raw):
        return encoding
    is_legacy_latin = utf8_text.isascii() and not _NON_LATIN_WORD.search(raw)
    return declared or ("cp1252" if is_legacy_latin else "utf-8")


def _extract_document(tree: Element, name: str, url: str | None, policy: ImageAccessPolicy) -> Document:
    with revert_import_side_effects():
        import trafilatura

    images = find_image_elements(tree)
    _check_page_size(tree, len(images))
    for image in images:
        for source in get_image_sources(image):
            policy.resolve_local_path(source)  # records the file, so that a logo is not read as a separate document
    remove_hidden_text(tree)
    dialogs = find_consent_dialogs(tree)
    for dialog in dialogs:
        dialog.drop_tree()
    metadata = trafilatura.extract_metadata(tree, url, extensive=False)
    url = url or metadata.url
    base_url = next(filter(is_url, (resolve_url(href, url) for href in tree.xpath("//base/@href"))), url)
    description = metadata.description or ""

    body = extract_article_paragraphs(tree, description, ())
    title = _select_title(tree, body, metadata.title or "", metadata.sitename or "")
    figures = find_article_figures(tree, body, title, base_url)
    caption_elements = {element for figure in figures for element in figure.caption_elements}
    caption_texts = (text for element in caption_elements for text in get_paragraph_texts(element))
    body_keys = {normalize_for_comparison(paragraph.text) for paragraph in body}
    if not body_keys.isdisjoint(map(normalize_for_comparison, caption_texts)):
        body = extract_article_paragraphs(tree, description, {*caption_elements, *tree.iter("figcaption")})
    texts = _remove_headline([paragraph.text for paragraph in body], title)
    texts += _get_missing_updates(tree, texts)

    check_not_interstitial(tree, [title, tree.findtext("head/title") or ""], texts)
    if dialogs and not any(map(ends_sentence, texts)):
        raise InputError(WALL_MESSAGE)
    document_images = resolve_figures(figures, policy, base_url)
    if not texts and not document_images and not (body and tree.find(".//h1") is not None):
        raise InputError("the page has no article text and no images; if a script renders it, save it from a browser")
    return Document(
        id=name,
        title=title or None,
        date=metadata.date or None,
        language=metadata.language or None,
        url=url or None,
        text="\n\n".join(texts),
        images=document_images,
    )


def _check_page_size(tree: Element, image_count: int) -> None:
    """Reject, before the slow extraction, a page that exceeds a limit by more than its boilerplate could explain."""
    character_count = sum(map(len, get_paragraph_texts(tree)))
    if character_count > 2 * MAX_CHARACTERS:
        check_size(character_count)
    if image_count > 10 * MAX_IMAGES:
        check_size(0, image_count)


def _select_title(tree: Element, body: Sequence[Paragraph], metadata_title: str, site_name: str) -> str:
    """Return the visible headline, or else `metadata_title`, which often adds the site's name or is reworded."""
    median = body[len(body) // 2].element if body else tree
    candidates = median.xpath("ancestor-or-self::h1 | preceding::h1") if median is not tree else tree.iter("h1")
    headlines = {element: " ".join(get_text(element).split()) for element in candidates}
    articles = set(median.iterancestors("article", "main"))
    inner_headlines = [element for element in headlines if not articles.isdisjoint(element.iterancestors())]
    title_key = normalize_for_comparison(metadata_title)
    for element in reversed(inner_headlines or list(headlines)):
        key = normalize_for_comparison(headlines[element])
        if 2 * len(key) > len(title_key) and (key in title_key or not title_key):
            return headlines[element]
    body_elements = {paragraph.element for paragraph in body}
    for element, headline in reversed(headlines.items()):
        is_site_name = normalize_for_comparison(headline) == normalize_for_comparison(site_name)
        is_masthead = is_site_name or element.xpath(".//a[@href='/'] | ancestor::a")
        if not is_masthead and (element in inner_headlines or element in body_elements) and len(headline.split()) > 2:
            return headline
    return metadata_title


def _remove_headline(texts: list[str], title: str) -> list[str]:
    """Return `texts` without the headline `title` and the section labels above it."""
    title_key = normalize_for_comparison(title)
    keys = list(map(normalize_for_comparison, texts))
    if title_key not in keys or (keys == [title_key] and ends_sentence(texts[0])):
        return texts
    index = keys.index(title_key)
    preceding = [text for text in texts[:index] if len(text) > _MAX_SECTION_LABEL_LENGTH or ends_sentence(text)]
    return preceding + texts[index + 1 :]


def _get_missing_updates(tree: Element, texts: Sequence[str]) -> list[str]:
    text_key = normalize_for_comparison("".join(texts))
    updates = dict.fromkeys(iter_declared_update_paragraphs(tree))
    return [update for update in updates if normalize_for_comparison(update)[:_UPDATE_PREFIX_LENGTH] not in text_key]
