"""Selection of the images that belong to a page's article, without its logos, avatars and teasers."""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import islice, takewhile
from urllib.parse import unquote

from mmee.document import Photo
from mmee.io.article_layout import find_common_ancestors
from mmee.io.boilerplate import BOILERPLATE_TOKENS, WEAK_BOILERPLATE_TOKENS
from mmee.io.figures import Figure, find_figures
from mmee.io.image_access import ImageAccessPolicy, resolve_url
from mmee.io.image_sources import find_image_elements
from mmee.io.images import is_data_uri, read_image_size
from mmee.io.json_ld import get_values, parse_json_ld
from mmee.io.markup import Element, Paragraph, get_class_tokens, get_text, normalize_for_comparison

_BOILERPLATE_FILE_NAME = re.compile(
    r"(?<![a-z])(logos?|avatars?|gravatar|icons?|sprite|spacer|pixel)(?![a-z])|\.svg$", re.IGNORECASE
)
_IMAGE_URL = re.compile(r"\.(jpe?g|png|webp|avif|gif)(\W|$)", re.IGNORECASE)
_SOCIAL_IMAGE_XPATH = "//meta[@property='og:image' or @name='og:image' or @name='twitter:image']/@content"
_MIN_IMAGE_SIDE = 120
_MAX_PLACEHOLDER_SIDE = 16
_MIN_PARAGRAPH_LENGTH = 40  # in letters and digits


def find_article_figures(tree: Element, body: Sequence[Paragraph], title: str, base_url: str | None) -> list[Figure]:
    """Return, in document order, the figures of the page `tree` that belong to the article `body` headed `title`.

    `base_url` resolves links. Without such a figure, the result is the lead image in the page's metadata.
    """
    body_elements = _get_body_elements(tree, body)
    region = _ArticleRegion(tree, body_elements, title)
    images = [image for image in find_image_elements(tree) if not is_declared_small(image)]
    figures = [
        figure
        for figure in find_figures(tree, body_elements, images)
        if region.contains_figure(figure) and not _is_teaser(figure, base_url) and not region.is_boilerplate(figure)
    ]
    figures.sort(key=lambda figure: region.positions[figure.element])
    declared_figures = list(_iter_declared_figures(tree))
    captions = {stem: figure.caption for figure in declared_figures if figure.caption for stem in _get_stems(figure)}
    for figure in figures:
        captioned_stems = _get_stems(figure) & captions.keys()
        if not figure.caption and captioned_stems:
            figure.caption = captions[min(captioned_stems)]
    lead_figures = [figure for figure in declared_figures if not _has_boilerplate_file_name(figure)]
    return _deduplicate_figures(figures or lead_figures[:1])


def resolve_figures(figures: Sequence[Figure], policy: ImageAccessPolicy, base_url: str | None) -> list[Photo]:
    """Return the image of each of `figures` as `policy` allows it, except small ones that have no caption."""
    images = []
    for figure in figures:
        image = policy.select_image(figure.sources, base_url)
        if figure.caption or min(read_image_size(image) or [_MIN_IMAGE_SIDE]) >= _MIN_IMAGE_SIDE:
            credit = {"credit": figure.credit} if figure.credit else {}
            images.append(image.model_copy(update={"caption": figure.caption or None} | credit))
    return images


class _ArticleRegion:
    """The range of a page's elements from the headline to the end of the element that contains the text."""

    def __init__(self, tree: Element, body_elements: list[Element], title: str) -> None:
        self.positions = {element: position for position, element in enumerate(tree.iter())}
        ancestors = find_common_ancestors(body_elements) or [tree]
        container = ancestors[0]
        self._ancestors = set(ancestors)
        self._start = self.positions[container]
        self._end = max(self.positions[element] for element in (*container.iter(), *body_elements))
        median = self.positions[body_elements[len(body_elements) // 2]] if body_elements else len(self.positions)
        keys = {h1: normalize_for_comparison(h1.text_content()) for h1 in tree.iter("h1")}
        headlines = [h1 for h1, key in keys.items() if key and self.positions[h1] < median]
        matching_headlines = [h1 for h1 in headlines if keys[h1] in normalize_for_comparison(title)]
        for headline in (matching_headlines or headlines)[-1:]:
            self._start = min(self._start, self.positions[headline])
            self._ancestors.update(headline.iterancestors())
        article = next((ancestor for ancestor in ancestors if ancestor.tag == "article"), container)
        self._article_end = max(self._end, *(self.positions[element] for element in article.iter()))

    def contains_figure(self, figure: Figure) -> bool:
        position = self.positions[figure.element]
        if figure.has_explicit_caption:  # it may be above the headline or below the text
            return position <= self._article_end
        return self._start <= position <= self._end

    def is_boilerplate(self, figure: Figure) -> bool:
        wrappers = takewhile(lambda ancestor: ancestor not in self._ancestors, figure.element.iterancestors())
        tokens = get_class_tokens(figure.element).union(*map(get_class_tokens, wrappers))
        has_weak_evidence = (
            _has_boilerplate_file_name(figure)
            or _BOILERPLATE_FILE_NAME.search(figure.element.get("alt", ""))
            or tokens & WEAK_BOILERPLATE_TOKENS
        )
        return bool(tokens & BOILERPLATE_TOKENS or (has_weak_evidence and not figure.has_explicit_caption))


def _get_body_elements(tree: Element, body: Sequence[Paragraph]) -> list[Element]:
    """Return the elements of the long paragraphs of `body`, except those that are named as captions."""
    elements = dict.fromkeys(
        paragraph.element
        for paragraph in body
        if paragraph.element is not tree
        and paragraph.element.tag not in ("h1", "h2", "h3")
        and len(normalize_for_comparison(paragraph.text)) >= _MIN_PARAGRAPH_LENGTH
    )
    return [element for element in elements if not _is_inside_caption(element)]


def _is_inside_caption(element: Element) -> bool:
    lineage = (element, *islice(element.iterancestors(), 2))
    return any("caption" in token for ancestor in lineage for token in get_class_tokens(ancestor))


def is_declared_small(image: Element) -> bool:
    """Return whether the `width` and `height` attributes of `image` are those of an icon or a tracking pixel."""
    values = (image.get(name, "").removesuffix("px") for name in ("width", "height"))
    sides = [int(value) for value in values if value.isdecimal()]
    is_lazy = "srcset" in image.attrib or any(name.startswith("data-") and "src" in name for name in image.attrib)
    # A lazily loaded image may declare only its aspect ratio, or the size of its placeholder.
    return bool(sides) and max(sides) < _MIN_IMAGE_SIDE and not (is_lazy and max(sides) <= _MAX_PLACEHOLDER_SIDE)


def _has_boilerplate_file_name(figure: Figure) -> bool:
    urls = (url.partition("?")[0] for url in figure.sources[:1] if not is_data_uri(url))
    return any(map(_BOILERPLATE_FILE_NAME.search, urls))


def _is_teaser(figure: Figure, base_url: str | None) -> bool:
    """Return whether `figure` links to another page of the site or, if it has no caption, to any page."""
    caption_length = len(normalize_for_comparison(figure.caption))
    links = [
        link
        for element in figure.caption_elements
        for link in (*element.iterancestors("a"), *element.iter("a"))
        if 2 * len(normalize_for_comparison(get_text(link))) > caption_length > 0
    ]
    if not figure.has_explicit_caption or figure.element.xpath("ancestor::aside"):
        links += figure.element.iterancestors("a")
    elif not figure.element.xpath("ancestor::a") and figure.element.tag != "figcaption":
        return False
    hrefs = filter(None, (link.get("href", "").partition("#")[0] for link in links))
    urls = {resolve_url(href, base_url) for href in hrefs} - {base_url, ""}
    page_urls = [url for url in urls if not url.startswith("javascript:") and not _IMAGE_URL.search(url)]
    return any(not figure.caption or _get_domain(url) in ("", _get_domain(base_url or "")) for url in page_urls)


def _get_domain(url: str) -> str:
    match = re.match(r"https?://([^/:?]+)", url)
    return ".".join(match[1].split(".")[-2:]) if match else ""


def _get_stems(figure: Figure) -> set[str]:
    """Return the file names of the sources without suffix and size, which the renditions of one image share."""
    urls = (unquote(url) for url in figure.sources if not is_data_uri(url))
    paths = (re.split("[?&]", url.partition("?url=")[2] or url)[0] for url in urls)
    return {re.sub(r"-\d+x\d+|\.\w{3,4}$", "", path.rpartition("/")[2]) for path in paths} - {""}


def _deduplicate_figures(figures: list[Figure]) -> list[Figure]:
    """Drop the repetitions of an image that galleries and responsive layouts contain."""
    unique_figures: list[Figure] = []
    seen_keys: set[tuple[str, str]] = set()
    captioned_sources = {source for figure in figures if figure.caption for source in figure.sources[:1]}
    for figure in figures:
        caption = normalize_for_comparison(figure.caption)
        names = _get_stems(figure) if caption else figure.sources[:1]
        keys = {(name, caption) for name in names} or {("", caption)}
        if not keys & seen_keys and (caption or captioned_sources.isdisjoint(figure.sources)):
            unique_figures.append(figure)
        seen_keys |= keys | {("", caption)}
    return unique_figures


def _iter_declared_figures(tree: Element) -> Iterator[Figure]:
    """Yield the lead images in the page's JSON-LD, Open Graph and Twitter metadata."""
    objects = parse_json_ld(tree)
    objects_by_id = {item["@id"]: item for item in objects if isinstance(item.get("@id"), str) and len(item) > 1}
    for json_object in objects:
        if not re.search("Article|Posting", str(json_object.get("@type"))):
            continue
        for image in get_values(json_object, "image"):
            fields = objects_by_id.get(str(image.get("@id")), image) if isinstance(image, dict) else {"url": image}
            url = fields.get("contentUrl") or fields.get("url")
            caption = fields.get("caption")
            if url and isinstance(url, str):
                yield Figure(tree, [url], " ".join(unescape(caption).split()) if isinstance(caption, str) else "")
    for url in tree.xpath(_SOCIAL_IMAGE_XPATH):
        if url.strip():
            yield Figure(tree, [url.strip()])
