"""The paragraphs of a page's article.

trafilatura selects the main text. Its output is aligned with the page's paragraphs, so that the text comes from the
page itself, and the paragraphs that it omits are recovered from their markup and position.
"""

import copy
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import cast

from lxml import etree

from mmee.imports import revert_import_side_effects
from mmee.io.article_layout import MIN_ANCHOR_LENGTH, find_omitted_paragraphs
from mmee.io.boilerplate import is_inside_boilerplate, remove_article_links
from mmee.io.markup import (
    BLOCK_TAGS,
    Element,
    Paragraph,
    ends_sentence,
    get_paragraph_texts,
    iter_paragraphs,
    normalize_for_comparison,
)

_MAX_SHORT_ARTICLE_LENGTH = 1500
_ALIGNMENT_WINDOW = 300  # paragraphs


def extract_article_paragraphs(tree: Element, description: str, excluded: Collection[Element]) -> list[Paragraph]:
    """Return the article of the page `tree` in document order, without the text of the `excluded` elements.

    `description` is the summary in the page's metadata. A paragraph that is not in the markup has `tree` as element.
    """
    paragraphs = list(iter_paragraphs(tree, excluded))
    content_texts = [remove_article_links(paragraph) for paragraph in paragraphs]
    link_blocks = {paragraph.element for paragraph, text in zip(paragraphs, content_texts, strict=True) if not text}
    keys = [normalize_for_comparison(paragraph.text) for paragraph in paragraphs]
    link_paragraphs = {block for block in link_blocks if block.tag == "p" and block.find(".//br") is None}
    extracted_texts = _run_trafilatura(tree, {*excluded, *link_paragraphs})
    selected, unaligned = _align_paragraphs(extracted_texts, paragraphs, keys)

    if sum(map(len, extracted_texts)) < _MAX_SHORT_ARTICLE_LENGTH:  # trafilatura then falls back on the whole page
        content = {index for index in selected if not is_inside_boilerplate(paragraphs[index].element)}
        selected = content if any(ends_sentence(paragraphs[index].text) for index in content) else selected

    seen_keys = {keys[index] for index in selected}
    unaligned_key = normalize_for_comparison("".join(text for texts in unaligned.values() for text in texts))
    selected_key = "".join(keys[index] for index in sorted(selected))
    for index in find_omitted_paragraphs(tree, paragraphs, selected, description):
        is_pull_quote = paragraphs[index].element.xpath("ancestor-or-self::blockquote") and (
            _overlaps_text(keys[index], selected_key)
        )
        if keys[index] not in seen_keys and not is_pull_quote and not _overlaps_text(keys[index], unaligned_key):
            seen_keys.add(keys[index])
            selected.add(index)

    article = [Paragraph(text, tree) for text in unaligned[-1]]
    for index, paragraph in enumerate(paragraphs):
        if index in selected and content_texts[index]:
            article.append(Paragraph(content_texts[index], paragraph.element))
        article += [Paragraph(text, tree) for text in unaligned.get(index, ())]
    return article


def _run_trafilatura(tree: Element, excluded: Collection[Element]) -> list[str]:
    with revert_import_side_effects():
        import trafilatura

    tree_copy = copy.deepcopy(tree)
    for original, element in list(zip(tree.iter(), tree_copy.iter(), strict=True)):
        # trafilatura would treat a newline in the source as a line break.
        element.text = element.text and element.text.replace("\n", " ")
        element.tail = element.tail and element.tail.replace("\n", " ")
        if original in excluded:
            element.drop_tree()
        elif _is_inside_sentence(original):  # trafilatura deletes inline elements by tag (<time>) and by class
            element.tag = "span"
            element.attrib.clear()
    etree.strip_elements(tree_copy, "template", with_tail=False)
    extraction = trafilatura.bare_extraction(tree_copy, include_comments=False)
    if not isinstance(extraction, trafilatura.settings.Document):
        return []
    return get_paragraph_texts(cast(Element, extraction.body))


def _is_inside_sentence(element: Element) -> bool:
    if element.tag not in ("time", "span", "label") or any(child.tag in BLOCK_TAGS for child in element):
        return False
    previous = element.getprevious()
    text_before = next(element.iterancestors()).text if previous is None else previous.tail
    return bool(normalize_for_comparison((text_before or "") + (element.tail or ""))) or (
        element.tag == "time" and next(element.iterancestors("p"), None) is not None
    )


def _align_paragraphs(
    texts: Sequence[str], paragraphs: Sequence[Paragraph], keys: Sequence[str]
) -> tuple[set[int], dict[int, list[str]]]:
    """Return the indices of the `paragraphs` in `texts`, and the other texts by the index that they follow.

    `keys` are the normalised texts of `paragraphs`.
    """
    indices_by_key: dict[str, list[int]] = defaultdict(list)
    for index, paragraph in enumerate(paragraphs):
        first_line = paragraph.text.partition("\n")[0]  # trafilatura splits a table cell at a <br>
        for key in {keys[index], normalize_for_comparison(first_line)}:
            indices_by_key[key].append(index)
    selected: set[int] = set()
    unaligned: dict[int, list[str]] = defaultdict(list)
    cursor = -1
    for text in texts:
        key = normalize_for_comparison(text)
        if not key or (cursor >= 0 and key != keys[cursor] and key in keys[cursor] and key not in indices_by_key):
            continue
        candidates = indices_by_key.get(key, [])
        following = next((index for index in candidates if index > cursor), None)
        if candidates:
            matches = [candidates[-1] if following is None else following]
        else:
            matches = _split_merged_text(key, keys, cursor + 1)
        if matches:
            selected.update(matches)
            cursor = matches[-1]
        else:
            unaligned[cursor].append(text)
    return selected, unaligned


def _split_merged_text(key: str, keys: Sequence[str], start: int) -> list[int]:
    """Return the indices from `start` whose `keys` concatenate to `key`, or that of the one key that contains it.

    trafilatura merges the paragraphs of a table cell or of a very short article, and drops parts of some.
    """
    matches: list[int] = []
    offset = 0
    end = start + _ALIGNMENT_WINDOW if start else len(keys)
    for index in range(start, min(end, len(keys))):
        if keys[index] and key.startswith(keys[index], offset):
            matches.append(index)
            offset += len(keys[index])
        if offset == len(key):
            return matches
        if len(key) >= MIN_ANCHOR_LENGTH and key in keys[index]:
            return [index]
    return []


def _overlaps_text(key: str, text_key: str) -> bool:
    """Return whether `text_key` contains the start or the end of `key`."""
    length = min(MIN_ANCHOR_LENGTH, len(key) // 2 + 1)
    return key[:length] in text_key or key[-length:] in text_key
