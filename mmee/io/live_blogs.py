"""The updates of a live blog, which lie outside the element that contains its summary."""

import re
from collections.abc import Iterator
from itertools import islice

from mmee.io.json_ld import get_values, parse_json_ld
from mmee.io.markup import Element, get_class_tokens, get_paragraph_texts, iter_paragraphs, parse_html

_CLOCK_TIME = re.compile(r"(?<![\d.])\d{1,2}[:.h][0-5]\d(?!\d)")
_MAX_TIMESTAMP_LENGTH = 40
_LIVE_TOKENS = {"live", "liveblog", "liveticker", "update", "updates", "timeline"}
_ENTRY_TAGS = ("article", "li", "section", "div")


def find_live_updates(tree: Element) -> Iterator[Element]:
    """Yield the elements of `tree` that are marked as updates, or are timestamped siblings that link nowhere else."""
    yield from tree.xpath("//*[contains(@itemprop, 'liveBlogUpdate')]")
    for parent in tree.iter("ol", "ul", "div", "section", "main", "article"):
        entries = list(parent.iterchildren(*_ENTRY_TAGS))
        if len(entries) < 2 or parent.find(".//p") is None:
            continue
        is_named_live = any(get_class_tokens(element) & _LIVE_TOKENS for element in (parent, entries[0]))
        updates = [entry for entry in entries if _is_update(entry, is_named_live)]
        if len(updates) >= 2:
            yield from updates


def _is_update(entry: Element, is_named_live: bool) -> bool:
    """Return whether `entry` is an update. Less evidence is needed if its list `is_named_live`."""
    has_clock_time = False
    has_time_element = entry.find("time") is not None
    for paragraph in islice(iter_paragraphs(entry), 2):
        has_time_element |= paragraph.element.find("time") is not None
        if clock_time := _CLOCK_TIME.search(paragraph.text[:_MAX_TIMESTAMP_LENGTH]):
            has_clock_time |= clock_time.start() == 0 or len(paragraph.text) <= _MAX_TIMESTAMP_LENGTH
    is_article = entry.tag == "article"
    if is_named_live and (has_clock_time or has_time_element):
        return entry.find(".//h1") is None
    is_nested_article = is_article and next(entry.iterancestors("article"), None) is not None
    is_candidate = has_clock_time or (is_named_live and is_article) or (has_time_element and is_nested_article)
    return is_candidate and entry.find(".//h1") is None and not _has_linked_heading(entry)


def _has_linked_heading(entry: Element) -> bool:
    links = entry.xpath("(.//h2 | .//h3 | .//h4)//a/@href | .//a[.//h2 | .//h3 | .//h4]/@href")
    return any("#" not in href for href in links)


def iter_declared_update_paragraphs(tree: Element) -> Iterator[str]:
    """Yield the paragraphs of the updates in the JSON-LD of `tree`, which include those that a script would load."""
    for json_object in parse_json_ld(tree):
        for update in get_values(json_object, "liveBlogUpdate"):
            body = update.get("articleBody") if isinstance(update, dict) else None
            if isinstance(body, str):
                yield from get_paragraph_texts(parse_html("<p>" + body.replace("\n", "<br><br>")))
