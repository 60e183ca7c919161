"""The image elements of a page, and the URLs from which each can be loaded."""

import re
from collections.abc import Iterator
from itertools import islice

from mmee.io.markup import Element

_IMAGE_XPATH = "//img | //amp-img[not(.//img)] | //picture[not(.//img)] | //video[@poster][not(.//img)]"
_SOURCE_ATTRIBUTE = re.compile(r"data-(.*-)?(src|srcset|original|lazy|url|image)(-.*)?|src|srcset|poster")
_SRCSET_CANDIDATE = re.compile(r"([^\s,]\S*[^\s,])(?:,+\s|\s+(\d+(?:\.\d+)?|\.\d+)([wx])[^,]*|\s|$)")
_URL_LIKE = re.compile(r"[^\s{\[./]*[./][^{]*")
_DECODABLE_TYPE = re.compile(r"image/(p?jpe?g|a?png|webp|avif|hei[cf]|gif|tiff|bmp|jp2)\s*(;.*)?|", re.IGNORECASE)
_TARGET_WIDTH = 1000
_PIXELS_PER_EM = 16
# Media queries are evaluated for this screen.
_VIEWPORT_SIZE = {"width": 1280, "height": 800}
_VIEWPORT_FEATURES = {"orientation": "landscape", "prefers-color-scheme": "light"}
_LENGTH = r"(\d+(?:\.\d+)?)\s*(r?em)?"


def find_image_elements(tree: Element) -> list[Element]:
    """Return the images of `tree`. The <noscript> copy of a lazily loaded image becomes a further source of it."""
    images: list[Element] = []
    for image in tree.xpath(_IMAGE_XPATH):
        noscript = next(image.iterancestors("noscript"), None)
        is_copy = noscript is not None and images and noscript.getparent() in islice(images[-1].iterancestors(), 3)
        if is_copy and not images[-1].xpath("ancestor::noscript"):
            images[-1].set("data-noscript-src", image.get("src", ""))
        else:
            images.append(image)
    return images


def get_image_sources(image: Element) -> list[str]:
    """Return the alternative URLs of the element `image`, best first.

    As in a browser, the first <source> with a decodable `type` and a matching `media` precedes the <img>.
    """
    if image.tag == "video":
        return list(filter(None, [image.get("poster", "").strip()]))
    picture = next(image.iterancestors("picture"), image)
    sources = [source for source in picture.iter("source") if _DECODABLE_TYPE.fullmatch(source.get("type", ""))]
    matching = [source for source in sources if matches_media_query(source.get("media", ""))]
    urls = (url for element in (*matching, image, *sources) for _, url in sorted(_iter_ranked_urls(element)))
    return list(dict.fromkeys(filter(None, urls)))


def _iter_ranked_urls(element: Element) -> Iterator[tuple[tuple[int, float, int], str]]:
    """Yield each URL with its sort key. Lazy loading puts the real URL in a data attribute, a placeholder in `src`."""
    for index, (name, value) in enumerate(element.items()):
        if not _SOURCE_ATTRIBUTE.fullmatch(name):
            continue
        if "srcset" in name:
            for url, size, unit in _SRCSET_CANDIDATE.findall(value):
                width = float(size or 1) * (1 if unit == "w" else _TARGET_WIDTH / 2)
                # The smallest candidate that reaches the target width is best, and then the largest.
                yield ((0, width, index) if width >= _TARGET_WIDTH else (1, -width, index)), url
        elif name == "src" or _URL_LIKE.fullmatch(value.strip()):
            yield (2, name == "src", index), value.strip()


def matches_media_query(query_list: str) -> bool:
    """Return whether the media `query_list` holds for a desktop screen. An unknown feature is taken to hold."""
    for query in query_list.lower().split(","):
        is_negated = query.strip().startswith("not ")
        conditions = re.findall(r"\(([^()]*)\)", query)
        if ("print" not in query and all(map(_matches_condition, conditions))) != is_negated:
            return True
    return False


def _matches_condition(condition: str) -> bool:
    feature, _, value = (part.strip() for part in condition.partition(":"))
    if feature in _VIEWPORT_FEATURES:
        return value == _VIEWPORT_FEATURES[feature]
    # Both "min-width: 600px" and "600px <= width" become "width > 600px".
    condition = re.sub(r"(min|max)-(?:device-)?(\w+)\s*:", lambda m: m[2] + (">" if m[1] == "min" else "<"), condition)
    comparisons = re.findall(rf"(width|height)\s*([<>])=?\s*{_LENGTH}", condition)
    for number, unit, operator, dimension in re.findall(rf"{_LENGTH}(?:px)?\s*([<>])=?\s*(width|height)", condition):
        comparisons.append((dimension, "<" if operator == ">" else ">", number, unit))
    for dimension, operator, number, unit in comparisons:
        difference = _VIEWPORT_SIZE[dimension] - float(number) * (_PIXELS_PER_EM if unit else 1)
        if difference < 0 if operator == ">" else difference > 0:
            return False
    return True
