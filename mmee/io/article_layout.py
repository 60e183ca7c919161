"""Recovery of the paragraphs that trafilatura omits, from their markup and their position in the page."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, takewhile
from statistics import mode

from mmee.io.boilerplate import BOILERPLATE_TOKENS, WEAK_BOILERPLATE_TOKENS
from mmee.io.live_blogs import find_live_updates
from mmee.io.markup import (
    HEADING_TAGS,
    Element,
    Paragraph,
    ends_sentence,
    get_class_tokens,
    normalize_for_comparison,
)

# A paywalled page calls its lead a teaser. Real teasers are recognised by their links.
_EXCLUDED_TOKENS = (BOILERPLATE_TOKENS | WEAK_BOILERPLATE_TOKENS) - {"teaser"} | {
    *("caption", "figcaption", "credit", "form", "disclaimer", "disclosure", "subscription", "signup"),
    *("share", "tags", "meta", "video", "player", "audio", "cta"),
}
_LEAD_TOKENS = {"lead", "lede", "standfirst", "dek", "deck", "intro", "subhead", "subheadline", "subtitle", "teaser"}
_ADVERT_TOKENS = {"ad", "ads", "advert", "advertisement"}
MIN_ANCHOR_LENGTH = 40  # in letters and digits; a shorter text may also occur outside the article
_MIN_UNPUNCTUATED_LENGTH = 100
_MIN_LEAD_LENGTH = 60
_MIN_NAMED_LEAD_LENGTH = 20
_MAX_LEAD_DISTANCE = 30  # paragraphs between the headline and the body
_CONTAINER_FRACTION = 0.7


def find_common_ancestors(elements: Collection[Element]) -> list[Element]:
    """Return the elements that contain most of `elements`, innermost first."""
    counts = Counter(ancestor for element in elements for ancestor in element.iterancestors())
    ancestors = [ancestor for ancestor, count in counts.items() if count >= _CONTAINER_FRACTION * len(elements)]
    return sorted(ancestors, key=lambda ancestor: len(list(ancestor.iterancestors())), reverse=True)


def find_omitted_paragraphs(
    tree: Element, paragraphs: Sequence[Paragraph], selected: Collection[int], description: str
) -> Iterator[int]:
    """Yield the indices of the `paragraphs` that belong to the same article as the `selected` ones.

    `paragraphs` are those of the page `tree`, and `description` is the summary in its metadata.
    """
    anchors = [index for index in sorted(selected) if len(paragraphs[index].text) >= MIN_ANCHOR_LENGTH]
    anchors = [index for index in anchors if paragraphs[index].element.tag not in HEADING_TAGS]
    if not anchors:
        return
    layout = _ArticleLayout(tree, paragraphs, anchors)
    description_key = normalize_for_comparison(description)[:MIN_ANCHOR_LENGTH]
    for index, paragraph in enumerate(paragraphs):
        if index in selected or index <= layout.headline_index:
            continue
        is_described_lead = (
            len(description_key) == MIN_ANCHOR_LENGTH
            and 0 <= layout.headline_index >= index - _MAX_LEAD_DISTANCE
            and normalize_for_comparison(paragraph.text).startswith(description_key)
        )
        if is_described_lead or layout.includes_paragraph(index, paragraph):
            yield index


class _ArticleLayout:
    """The position and markup of an article, inferred from the `anchors`: indices of paragraphs known to be in it."""

    def __init__(self, tree: Element, paragraphs: Sequence[Paragraph], anchors: Sequence[int]) -> None:
        self._first_index = anchors[0]
        self._last_index = anchors[-1]
        anchor_elements = [paragraphs[index].element for index in anchors]
        ancestors = find_common_ancestors(anchor_elements) or [tree]
        headline_indices = [index for index in range(anchors[len(anchors) // 2]) if _is_headline(paragraphs[index])]
        self.headline_index = headline_indices[-1] if headline_indices else -1
        headline_ancestors = {*paragraphs[self.headline_index].element.iterancestors()} if headline_indices else set()
        self._trusted = {*ancestors, *headline_ancestors}
        # The scope is the <article> or, failing that, the innermost element that also contains the headline.
        scopes = [ancestor for ancestor in ancestors if ancestor in headline_ancestors] or ancestors
        self._article = next((ancestor for ancestor in ancestors if ancestor.tag == "article"), scopes[0])
        self._scope = self._article if self._article in headline_ancestors else scopes[0]
        self._container = ancestors[0]
        later_headlines = (
            index for index in range(self._last_index, len(paragraphs)) if _is_headline(paragraphs[index])
        )
        self._end_index = next(later_headlines, len(paragraphs))
        signature = mode(map(_get_signature, anchor_elements))
        self._exemplar = next(element for element in anchor_elements if _get_signature(element) == signature)
        body_tokens = map(get_class_tokens, (self._exemplar, *self._exemplar.iterancestors()))
        self._excluded_tokens = _EXCLUDED_TOKENS.difference(*islice(body_tokens, 2))
        self._after_advert = set(_iter_advert_continuations(self._container))
        self._updates = set(find_live_updates(tree))

    def includes_paragraph(self, index: int, paragraph: Paragraph) -> bool:
        """Return whether `paragraph`, at `index` among the page's paragraphs, is part of the article."""
        element = paragraph.element
        lineage = [element, *element.iterancestors()]
        untrusted = list(takewhile(lambda ancestor: ancestor not in self._trusted, lineage))
        if index >= self._end_index or any(
            get_class_tokens(ancestor) & self._excluded_tokens for ancestor in untrusted
        ):
            return False
        is_prose = ends_sentence(paragraph.text) or len(paragraph.text) > _MIN_UNPUNCTUATED_LENGTH
        if not self._updates.isdisjoint(lineage):
            return is_prose or (element.tag in HEADING_TAGS and len(re.findall(r"[^\W\d]{3,}", paragraph.text)) > 2)
        if self._scope not in lineage or any(map(_is_linked_teaser, islice(untrusted, 1, 4))):
            return False
        tags = {ancestor.tag for ancestor in untrusted}
        precedes_body = 0 <= self.headline_index < index < self._first_index < self.headline_index + _MAX_LEAD_DISTANCE
        if precedes_body and "figure" not in tags and _is_lead(paragraph, untrusted):
            return True
        if self._article not in lineage or "article" in tags:
            return False
        follows_advert = (
            not self._after_advert.isdisjoint(untrusted) and element.tag == "p" and not element.get("class")
        )
        if follows_advert or _has_similar_markup(element, self._exemplar):
            return is_prose
        is_between_anchors = self._first_index < index < self._last_index
        if element.tag in HEADING_TAGS:
            return is_between_anchors and element.getparent() is self._container
        if tags & {"blockquote", "table"}:
            return (is_prose or "li" in tags) and (is_between_anchors or self._container in lineage)
        is_list_item = "li" in tags and len(untrusted) <= 3 and self._container in lineage
        return is_list_item and ends_sentence(paragraph.text)


def _is_lead(paragraph: Paragraph, wrappers: Sequence[Element]) -> bool:
    """Return whether `paragraph`, which is between the headline and the body inside `wrappers`, is a lead."""
    if paragraph.element.tag not in ("p", "div", "h2"):
        return False
    if any(get_class_tokens(wrapper) & _LEAD_TOKENS for wrapper in wrappers[:2]):
        if len(paragraph.text) >= _MIN_NAMED_LEAD_LENGTH and ends_sentence(paragraph.text):
            return True
        return len(paragraph.text) >= _MIN_LEAD_LENGTH
    return len(paragraph.text) >= _MIN_LEAD_LENGTH and ends_sentence(paragraph.text)


def _iter_advert_continuations(container: Element) -> Iterator[Element]:
    """Yield the siblings after `container` that directly follow an advert, and the <p> elements after those."""
    follows_advert = False
    for sibling in container.itersiblings():
        if get_class_tokens(sibling) & _ADVERT_TOKENS:
            follows_advert = True
        elif follows_advert:
            yield sibling
            follows_advert = sibling.tag == "p"


def _is_headline(paragraph: Paragraph) -> bool:
    return paragraph.element.tag == "h1"


def _get_signature(element: Element) -> tuple[str, str, str, str]:
    """Return the tag and class of `element` and of its parent, which the paragraphs of one article share."""
    parent = next(element.iterancestors(), element)
    return str(element.tag), element.get("class", ""), str(parent.tag), parent.get("class", "")


def _has_similar_markup(element: Element, exemplar: Element) -> bool:
    """Return whether `element` has the classes of `exemplar`, and its parent the class words of the exemplar's."""
    if element.tag != exemplar.tag or not set(exemplar.classes) <= set(element.classes):
        return False
    parent = next(element.iterancestors(), element)
    exemplar_parent = next(exemplar.iterancestors(), exemplar)
    if not exemplar.get("class") and not exemplar_parent.get("class"):
        return element.tag == "p" and _get_signature(element) == _get_signature(exemplar)
    return get_class_tokens(exemplar_parent) <= get_class_tokens(parent)


def _is_linked_teaser(element: Element) -> bool:
    """Return whether `element` is a summary under a heading that links to another page."""
    if len(element) > 6:
        return False
    links = element.xpath("(h2 | h3 | h4)/a/@href | a[h2 | h3 | h4]/@href")
    return any(not href.startswith("#") for href in links)
