"""The images of an HTML tree, each with its caption and credit."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

from mmee.io.image_sources import get_image_sources
from mmee.io.markup import (
    HEADING_TAGS,
    Element,
    get_class_tokens,
    get_paragraph_texts,
    get_text,
    normalize_for_comparison,
    parse_html,
)

_CAPTION_TOKEN = re.compile("caption|cutline|legend|didascalia|bildunterschrift|bildtext|epigrafe|bijschrift")
_DESCRIPTION_TOKENS = {"description", "desc"}
_CREDIT_TOKENS = {"credit", "credits", "copyright", "byline", "photographer", "author", "source", "attribution", "cite"}
_CONTROL_TOKENS = {"icon", "counter", "toggle", "share", "button", "btn"}
_CREDIT_LINE = re.compile(r"\W*(©|(photo|foto|фото|image|picture|bild|credit|source)\w*( \w+)?\s*(:|by\b))", re.I)
_NON_CAPTION_XPATH = " | ".join(
    f"descendant-or-self::{tag}" for tag in (*HEADING_TAGS, "li", "table", "blockquote", "a", "img")
)
_MAX_CONTROL_LENGTH = 29
_MAX_CREDIT_LINE_LENGTH = 40
_MAX_CREDIT_LENGTH = 80
_MAX_ADJACENT_CAPTION_LENGTH = 200
_MAX_IMPLICIT_CAPTION_LENGTH = 400
_MAX_CAPTION_LENGTH = 2000
_MAX_IMAGES_PER_CAPTION = 12
_MAX_ANCESTOR_DEPTH = 8  # from an image to the element that also contains its caption


@dataclass
class Figure:
    element: Element
    sources: list[str]  # alternative URLs, best first
    caption: str = ""
    credit: str = ""
    caption_elements: list[Element] = field(default_factory=list)  # these contain the caption and the credit
    is_implicit: bool = False  # the caption is inferred from the layout, not declared by the markup

    @property
    def has_explicit_caption(self) -> bool:
        return bool(self.caption) and not self.is_implicit


def find_figures(tree: Element, body_elements: Collection[Element], images: list[Element]) -> list[Figure]:
    """Return a figure for each of `images`, followed by one for each <figcaption> of `tree` that has no image.

    `body_elements` are the article's paragraphs. The search for a caption stops at them.
    """
    image_counts = Counter(
        ancestor for image in images for ancestor in islice(image.iterancestors(), _MAX_ANCESTOR_DEPTH)
    )
    body = _BodyText(body_elements)
    figures = [Figure(image, get_image_sources(image)) for image in images]
    for figure in figures:
        _find_caption(figure, image_counts, body)
        if not figure.caption:
            figure.caption = _get_attribute_caption(figure)
            figure.is_implicit = False
    used_elements = {
        ancestor
        for figure in figures
        for element in figure.caption_elements
        for ancestor in (element, *element.iterancestors())
    }
    for caption in tree.iter("figcaption"):  # a script inserts the image of such a figure
        parent = next(caption.iterancestors())
        if caption not in used_elements and not parent.xpath(".//img | .//table | .//blockquote | .//pre | .//audio"):
            urls = parent.xpath(".//*[@itemprop='url' or @itemprop='contentUrl']/@content")
            figures.append(Figure(caption, list(map(str, urls))))
            _assign_caption(figures[-1], [caption])
    return figures


def _is_caption(element: Element) -> bool:
    return any(map(_CAPTION_TOKEN.search, get_class_tokens(element))) and not element.xpath("descendant-or-self::img")


def _find_caption(figure: Figure, image_counts: Counter[Element], body: _BodyText) -> None:
    """Ascend from the image until an ancestor contains a caption, another image or the article's text."""
    wrapper = figure.element
    text_wrapper = None
    for ancestor in islice(figure.element.iterancestors(), _MAX_ANCESTOR_DEPTH):
        is_shared = image_counts[ancestor] > 1 or ancestor.tag == "body" or body.overlaps_element(ancestor)
        if is_shared and ancestor.tag != "figure":
            break
        if image_counts[ancestor] > _MAX_IMAGES_PER_CAPTION:
            return
        caption_elements = list(_iter_outermost_captions(ancestor))
        if caption_elements:
            _assign_caption(figure, caption_elements)
        if figure.caption:
            return
        if text_wrapper is None and _has_text_besides_credit(ancestor, figure):
            text_wrapper = ancestor
        wrapper = ancestor
    siblings = (sibling for sibling in wrapper.itersiblings() if sibling.tag != "br")
    sibling = None if (wrapper.tail or "").strip() else next(siblings, None)
    if sibling is not None and _is_caption(sibling):
        _assign_caption(figure, [*figure.caption_elements, sibling])
    elif text_wrapper is not None:
        descriptions = [element for element in text_wrapper.iterdescendants() if _is_description(element)]
        is_short = len(get_text(text_wrapper)) <= _MAX_IMPLICIT_CAPTION_LENGTH
        if not text_wrapper.xpath(".//h1 | .//blockquote") and (descriptions or is_short):
            _assign_caption(figure, descriptions[:1] or [text_wrapper], is_implicit=True)
    elif sibling is not None and not image_counts[sibling] and body.is_styled_as_caption(sibling, figure):
        _assign_caption(figure, [*figure.caption_elements, sibling], is_implicit=True)


def _is_description(element: Element) -> bool:
    return bool(get_class_tokens(element) & _DESCRIPTION_TOKENS and get_text(element))


def _get_attribute_caption(figure: Figure) -> str:
    """Return the caption in a data attribute, often HTML, that a gallery's script would display."""
    for element in (figure.element, *islice(figure.element.iterancestors(), 2)):
        for name, value in element.items():
            if re.fullmatch("data-(.*-)?caption", name) and " " in value.strip():
                return get_text(parse_html(f"<p>{value}"))
    return ""


def _has_text_besides_credit(element: Element, figure: Figure) -> bool:
    lines = get_paragraph_texts(element, figure.caption_elements)
    return any(normalize_for_comparison(line) and not _is_credit_line(line) for line in lines)


def _is_credit_line(line: str) -> bool:
    return bool(_CREDIT_LINE.match(line)) and len(line) <= _MAX_CREDIT_LINE_LENGTH


class _BodyText:
    """The article's paragraph elements, which may include implicit captions."""

    def __init__(self, elements: Collection[Element]) -> None:
        self._elements = set(elements)
        self._descendant_counts = Counter(ancestor for element in elements for ancestor in element.iterancestors())
        self._tags = {"p", *(element.tag for element in elements if element.tag != "span")}

    def overlaps_element(self, element: Element) -> bool:
        """Return whether `element` contains body text, other than one paragraph short enough to be a caption."""
        if self._descendant_counts[element] == 1 and len(self._elements) > 3:
            return len(get_text(element)) > _MAX_ADJACENT_CAPTION_LENGTH
        return element in self._elements or element in self._descendant_counts

    def is_styled_as_caption(self, element: Element, figure: Figure) -> bool:
        """Return whether `element` is short, and is styled unlike the body or repeats the image's `alt` or `title`."""
        key = normalize_for_comparison(get_text(element))
        if not 0 < len(key) <= _MAX_ADJACENT_CAPTION_LENGTH or element.xpath(_NON_CAPTION_XPATH):
            return False
        if any(key == normalize_for_comparison(figure.element.get(name, "")) for name in ("alt", "title")):
            return True
        is_styled = any(key == normalize_for_comparison(get_text(child)) for child in element.iter("em", "i", "small"))
        is_centered = "center" in element.get("style", "") + element.get("align", "")
        has_other_tag = element.tag not in self._tags and not get_class_tokens(element) & _CONTROL_TOKENS
        return is_styled or is_centered or has_other_tag


def _iter_outermost_captions(root: Element) -> Iterator[Element]:
    for child in root:
        if _is_caption(child):
            if normalize_for_comparison(get_text(child)):
                yield child
        elif child.tag != "figure":
            yield from _iter_outermost_captions(child)


def _assign_caption(figure: Figure, caption_elements: list[Element], *, is_implicit: bool = False) -> None:
    """Split the text of `caption_elements` into the caption and the credit of `figure`."""
    descendants = [descendant for element in caption_elements for descendant in element.iter()]
    credit_elements = list(filter(_is_credit, descendants))
    excluded = {*filter(_is_control, descendants), *credit_elements}
    texts = (text for element in caption_elements for text in get_paragraph_texts(element, excluded))
    lines = list(dict.fromkeys(text.strip(" |/-") for text in texts if normalize_for_comparison(text)))
    credit_lines = list(filter(_is_credit_line, lines))
    figure.is_implicit = is_implicit
    figure.caption = "\n\n".join(line for line in lines if line not in credit_lines)
    credit = " ".join(get_paragraph_texts(credit_elements[0]) if credit_elements else credit_lines)
    figure.credit = credit or figure.credit
    if len(figure.caption) > _MAX_CAPTION_LENGTH:
        figure.caption = ""
        figure.credit = ""
    else:
        figure.caption_elements = caption_elements


def _is_control(element: Element) -> bool:
    return bool(get_class_tokens(element) & _CONTROL_TOKENS) and len(element.text_content()) <= _MAX_CONTROL_LENGTH


def _is_credit(element: Element) -> bool:
    """Return whether `element` is named as a credit, is short, and does not also wrap the caption."""
    if not get_class_tokens(element) & _CREDIT_TOKENS or not 0 < len(get_text(element)) <= _MAX_CREDIT_LENGTH:
        return False
    descendants = element.iterdescendants()
    return not any(_is_caption(child) and not get_class_tokens(child) & _CREDIT_TOKENS for child in descendants)
