"""Detection of the parts of a page that are not its article: hidden elements and links to other articles."""

import re
from collections.abc import Iterator

from mmee.io.markup import (
    BLOCK_TAGS,
    Element,
    Paragraph,
    ends_sentence,
    get_class_tokens,
    iter_paragraphs,
    normalize_for_comparison,
)

BOILERPLATE_TOKENS = frozenset(
    {
        *("logo", "avatar", "byline", "headshot", "bio", "nav", "footer", "sidebar", "newsletter", "comments"),
        *("teaser", "teasers", "related", "recommended", "recommendations", "recirc", "promo", "trending", "popular"),
        *("advert", "advertisement", "sponsor", "sponsored", "outbrain", "taboola"),
    }
)
# These also occur in the markup of real figures, so a caption overrides them.
WEAK_BOILERPLATE_TOKENS = frozenset(
    {"icon", "emoji", "badge", "author", "authors", "navigation", "subscribe", "comment", "ad", "ads", "aside"}
)

_BOILERPLATE_TAGS = ("nav", "footer", "aside")
_LISTING_TOKENS = {"related", "recommended", "trending", "popular", "comments", "newsletter", "footer"}
_HIDING_STYLE = re.compile(
    r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*(hidden|collapse)|font-size\s*:\s*0[a-z]*\s*(;|!|$)"
    r"|(left|top|text-indent)\s*:\s*-\d{4})",
    re.IGNORECASE,
)
_HIDING_CLASS = re.compile(
    r"(is-)?hidden|hide|d-none|sr-only|visually-?hidden|screen-?reader-(only|text)|off-?screen", re.IGNORECASE
)
_RESPONSIVE_DISPLAY_CLASS = re.compile(r"(\w+:|d-(sm|md|lg|x+l)-)(block|flex|grid|inline|table)[\w-]*")
_CSS_COMMENT = re.compile(r"/\*.*?(\*/|$)", re.DOTALL)
_LINK_LABEL_PHRASE = (
    r"(also |must )?(read|see|watch)( (more|also|next|too|this))?|related( \w+)?|more( on this| news)?|don.t miss"
)
_EXPLICIT_LINK_LABEL = re.compile(rf"\W*({_LINK_LABEL_PHRASE})( about| on| here)?\W*", re.IGNORECASE)
_GENERIC_LINK_LABEL = re.compile(r"\W{0,5}[\w ']{1,25}[:|\uff1a>\u00bb\u203a]\W*")
_LINK_SEPARATOR = re.compile(r"\W*+((?<=[(\[])\w+( \w+)?[)\]]\W*+)?")
_ORPHAN_LINK_LABEL = re.compile(rf"({_LINK_LABEL_PHRASE})\s*:?", re.IGNORECASE)
_TRAILING_LINK_LABEL = re.compile(rf"[\s(\[]+({_LINK_LABEL_PHRASE})\s*[:|>\u00bb]+\s*$", re.IGNORECASE)
_MAX_LINK_LABEL_LENGTH = 40
_MAX_LINK_TEXT_LENGTH = 500


def is_inside_boilerplate(element: Element) -> bool:
    """Return whether `element` is in navigation, a footer, a sidebar or a list of other articles."""
    return any(
        (ancestor.tag in _BOILERPLATE_TAGS or get_class_tokens(ancestor) & _LISTING_TOKENS)
        and ancestor.find(".//h1") is None
        for ancestor in (element, *element.iterancestors())
    )


def remove_hidden_text(tree: Element) -> None:
    """Remove the text of each element of `tree` that a browser does not display. Images stay, as slides are hidden.

    An element that contains most of the text stays, because such a page is revealed by a script.
    """
    hiding_selectors = _find_hiding_selectors(tree)
    page_length = _count_characters(tree)
    pending = list(tree.iterfind("body/*"))
    while pending:
        element = pending.pop()
        if element.tag in ("script", "style", "figcaption") or "caption" in get_class_tokens(element):
            continue
        if not _is_hidden(element, hiding_selectors) or _is_page_content(element, page_length):
            pending += element
            continue
        _clear_text(element)


def _is_page_content(element: Element, page_length: int) -> bool:
    has_structure = element.find(".//h1") is not None or len(element.findall(".//p")) > 2
    return has_structure and 2 * _count_characters(element) > page_length


def _count_characters(root: Element) -> int:
    return sum(len(paragraph.text) for paragraph in iter_paragraphs(root) if ends_sentence(paragraph.text))


def _clear_text(root: Element) -> None:
    pending = [root]
    while pending:
        element = pending.pop()
        if element.tag in ("script", "figure", "figcaption") or "caption" in get_class_tokens(element):
            continue
        element.text = None
        for child in element:
            child.tail = None
            pending.append(child)


def _is_hidden(element: Element, hiding_selectors: set[str]) -> bool:
    classes = element.get("class", "").split()
    if element.get("hidden", "until-found") != "until-found" or _HIDING_STYLE.search(element.get("style", "")):
        return True
    if element.get("aria-hidden") == "true" and element.tag in BLOCK_TAGS:  # inline, it is a visible drop cap or icon
        return True
    if element.tag == "template" or (element.tag == "dialog" and element.get("open") is None):
        return True
    if any(map(_RESPONSIVE_DISPLAY_CLASS.fullmatch, classes)):
        return False
    selectors = [f"#{element.get('id')}", *(f".{name}" for name in classes)]
    return any(map(_HIDING_CLASS.fullmatch, classes)) or not hiding_selectors.isdisjoint(selectors)


def _find_hiding_selectors(tree: Element) -> set[str]:
    """Return the class and id selectors that <style> elements hide unconditionally and never display again."""
    hiding: set[str] = set()
    displaying: set[str] = set()
    for style in tree.xpath("//style[not(ancestor::noscript)]"):
        for selector_list, declarations, is_nested in _iter_css_rules(style.text or ""):
            if not _HIDING_STYLE.search(declarations):
                if "display" in declarations or "visibility" in declarations:
                    displaying.update(re.findall(r"[.#][\w-]+", selector_list))
            elif not is_nested and style.get("media", "all") in ("all", "screen") and "font-size" not in declarations:
                hiding.update(selector.strip() for selector in selector_list.split(","))
    return hiding - displaying


def _iter_css_rules(css: str) -> Iterator[tuple[str, str, bool]]:
    """Yield the selector list and declarations of each rule, and whether it is inside an at-rule."""
    open_selectors: list[str] = []
    for text, brace in re.findall(r"([^{}]*+)([{}]|$)", _CSS_COMMENT.sub("", css)):
        if brace == "{":
            open_selectors.append(text)
        elif open_selectors:
            yield open_selectors.pop(), text, bool(open_selectors)


def remove_article_links(paragraph: Paragraph) -> str:
    """Return the text of `paragraph` without a link to another article, whose events are not this article's.

    That is a paragraph of one link with at most a label ("Read more:"), or a labelled link after the last sentence.
    """
    text = paragraph.text
    if _ORPHAN_LINK_LABEL.fullmatch(text):
        return ""
    # Find the start of the links that end the paragraph, with only separators or a parenthesis such as "(video)".
    start = len(text)
    for link_start, link_end in reversed(paragraph.link_spans):
        if not _LINK_SEPARATOR.fullmatch(text, link_end, start):
            break
        start = link_start
    if start == len(text) or len(text) - start > _MAX_LINK_TEXT_LENGTH:
        return text
    prefix = text[:start]
    if not normalize_for_comparison(prefix) or _EXPLICIT_LINK_LABEL.fullmatch(prefix):
        return ""
    if _GENERIC_LINK_LABEL.fullmatch(prefix) and not text[start].islower():
        return ""
    label = _TRAILING_LINK_LABEL.search(prefix, max(0, start - _MAX_LINK_LABEL_LENGTH))
    if label and (ends_sentence(prefix[: label.start()]) or "\n" in label[0]):
        return prefix[: label.start()]
    return text
