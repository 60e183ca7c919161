"""HTML parsing, and the conversion of an element tree to paragraphs of plain text."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate

from lxml import etree, html

from mmee.errors import InputError

Element = html.HtmlElement

MAX_ELEMENTS = 100_000
HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# HTML's block elements, followed by those of the tree that trafilatura returns.
BLOCK_TAGS = {
    *HEADING_TAGS,
    *("p", "div", "li", "ul", "ol", "dt", "dd", "tr", "td", "th", "blockquote", "pre", "hr", "section", "article"),
    *("figure", "figcaption", "caption", "header", "footer", "aside", "summary", "main", "nav", "form", "address"),
    *("head", "item", "cell", "quote"),
}
_LINE_BREAK_TAGS = {"br", "lb"}
_NON_TEXT_TAGS = {"script", "style", "noscript", "template", "svg", "button", "title", "select", "iframe", "rt", "rp"}
_NAMING_ATTRIBUTES = ("class", "id", "itemprop", "role", "data-testid", "data-component")
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # lxml rejects these
_INVALID_CHARACTER_REFERENCE = re.compile(
    r"&#(0*([1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)|x0*([1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]));?", re.IGNORECASE
)
# parse_html removes control characters, so these can delimit link text while a paragraph is assembled.
_LINK_START = "\x01"
_LINK_END = "\x02"
_WHITESPACE = re.compile(r"[ \t\r\n]+")
_SENTENCE_END = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u061f\u06d4\u0964][\"'\u2019\u201c\u201d\u00bb\u300d)\]]*$")


@dataclass(eq=False)
class Paragraph:
    """A run of text, with the innermost block element that contains it."""

    text: str
    element: Element
    link_spans: list[tuple[int, int]] = field(default_factory=list)  # of the text that links to another page


def parse_html(markup: str) -> Element:
    """Return the root element of `markup`. Raise InputError if it cannot be parsed completely."""
    if "\0" in markup[:1000]:
        raise InputError("not a web page: it contains NUL bytes")
    if markup.count("<") > 2 * MAX_ELEMENTS:
        raise InputError(f"it exceeds the limit of {MAX_ELEMENTS:,} HTML elements")
    markup = _INVALID_XML_CHARACTER.sub(" ", _INVALID_CHARACTER_REFERENCE.sub(" ", markup))
    # huge_tree allows the very long attribute of an embedded image.
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    try:
        tree = html.document_fromstring(markup.encode(), parser)
    except etree.ParserError as error:
        raise InputError("the page is empty") from error
    if any("depth" in error.message for error in parser.error_log):  # libxml2 drops the rest of the page
        raise InputError("its elements are nested too deeply, as with unclosed tags; save it from a browser")
    for source in list(tree.iter("source")):  # libxml2 nests the siblings that follow a <source> inside it
        for child in reversed(list(source)):
            source.addnext(child)
    return tree


def iter_paragraphs(root: Element, excluded: Collection[Element] = ()) -> Iterator[Paragraph]:
    """Yield the text of `root` outside the `excluded` subtrees. A block boundary or two <br> end a paragraph."""
    open_blocks = [root]
    open_link = None
    fragments: list[str] = []
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        if element.tag in BLOCK_TAGS:
            yield from _split_paragraphs(fragments, open_blocks[-1])
            fragments = []
            if event == "start":
                open_blocks.append(element)
            else:
                open_blocks.pop()
        if element is open_link:
            open_link = None
        elif event == "start" and open_link is None and _links_to_other_page(element):
            open_link = element
        text = None
        if event == "end":
            text = None if element is root else element.tail
        elif element.tag in _NON_TEXT_TAGS or element in excluded:
            walker.skip_subtree()
        elif element.tag in _LINE_BREAK_TAGS:
            fragments.append("\n")
        else:
            text = element.text
        if text:
            text = _WHITESPACE.sub(" ", text)
            if open_link is not None and text.strip():
                text = text.replace(text.strip(), f"{_LINK_START}{text.strip()}{_LINK_END}", 1)
            fragments.append(text)
    yield from _split_paragraphs(fragments, root)


def _links_to_other_page(element: Element) -> bool:
    """An <a> around the headline or around many paragraphs is not counted, as its end tag is probably missing."""
    if element.tag != "a" or not element.get("href", "").partition("#")[0]:
        return False
    return element.find(".//h1") is None and len(element.findall(".//p")) < 3


def _split_paragraphs(fragments: list[str], element: Element) -> Iterator[Paragraph]:
    for part in re.split(r"\n\s*\n", "".join(fragments)) if fragments else ():
        lines = (_WHITESPACE.sub(" ", line).strip() for line in part.split("\n"))
        segments = re.split(f"[{_LINK_START}{_LINK_END}]", "\n".join(filter(None, lines)))
        offsets = list(accumulate(map(len, segments)))
        if offsets[-1]:
            yield Paragraph("".join(segments), element, list(zip(offsets[::2], offsets[1::2], strict=False)))


def get_paragraph_texts(root: Element, excluded: Collection[Element] = ()) -> list[str]:
    """Return the text of each paragraph of `root` outside the `excluded` subtrees."""
    return [paragraph.text for paragraph in iter_paragraphs(root, excluded)]


def get_text(root: Element, excluded: Collection[Element] = ()) -> str:
    """Return the paragraphs of `root` outside the `excluded` subtrees, separated by blank lines."""
    return "\n\n".join(get_paragraph_texts(root, excluded))


def normalize_for_comparison(text: str) -> str:
    """Return the case-folded letters and digits of `text`."""
    return re.sub(r"[\W_]+", "", text.casefold())


def ends_sentence(text: str) -> bool:
    """Return whether `text` ends with sentence-final punctuation."""
    return bool(_SENTENCE_END.search(text[-8:]))


def get_class_tokens(element: Element) -> frozenset[str]:
    """Return the lowercase words of the tag and naming attributes: "ImageCaption_root" gives image, caption, root."""
    values = (element.get(attribute, "") for attribute in _NAMING_ATTRIBUTES)
    return _split_identifiers(" ".join([str(element.tag), *values]))


@lru_cache(maxsize=4096)
def _split_identifiers(identifiers: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", identifiers))
