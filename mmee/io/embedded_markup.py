"""Finds and removes HTML in a string that may also be plain text."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from mmee.errors import InputError
from mmee.io.markup import get_text, parse_html

ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[A-Za-z]\w{1,31};|nbsp)")
# Each alternative stops at the next opening delimiter, so that unclosed ones take linear time.
NON_CONTENT_MARKUP = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<(script|style)\b(?:(?!<\1).)*?</\1\s*>|<!\[CDATA\[|\]\]>|<(?:!doctype|\?xml)[^<>]*>",
    re.IGNORECASE | re.DOTALL,
)
_TAG = re.compile(
    r"""<(?P<slash>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<attributes>\s(?:"[^"<]*"|'[^'<]*'|[^<>])*+|/)?>""", re.ASCII
)
BLOCK_ELEMENT = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|figcaption|figure|footer|h[1-6r]|head"
    "|header|html|li|main|nav|[ou]l|p|pre|section|summary|table|t[dhr]|tbody|tfoot|thead|title"
)
_INLINE_ELEMENT = re.compile("a|b|br|em|font|i|img|span|strong|u|wbr")  # those that are common without an end tag
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")


def decode_entity(match: re.Match[str]) -> str:
    """Return the character for a `match` of ENTITY, or the matched text if HTML has no such entity."""
    name = match[1]
    if name.startswith("#") or name in html5:
        return html.unescape(f"&{name}")
    return f"&{name}" if match[0].startswith("&amp;") else match[0]


def find_tags(text: str) -> Iterator[re.Match[str]]:
    """Yield each HTML tag of `text`. Angle brackets that only resemble one, as in "a<b and c>d", are text."""
    tags = list(_TAG.finditer(text))
    closed_names = {tag["name"].lower() for tag in tags if tag["slash"]}
    for tag in tags:
        name = tag["name"].lower()
        attributes = (tag["attributes"] or "").strip()
        is_bare_element = not attributes and (BLOCK_ELEMENT.fullmatch(name) or _INLINE_ELEMENT.fullmatch(name))
        if is_bare_element or name in closed_names or "=" in attributes or attributes == "/":
            yield tag


def remove_markup(source: str) -> str:
    """Return the visible text of `source`. Plain text, and HTML that cannot be parsed, is returned unchanged."""
    text = NON_CONTENT_MARKUP.sub("", ENTITY.sub(decode_entity, source))
    tags = list(find_tags(text))
    if not tags:
        return text
    tag_names = {tag["name"].lower() for tag in tags}
    # With only inline elements, the newlines give the structure.
    newline = "\n" if "br" in tag_names or any(map(BLOCK_ELEMENT.fullmatch, tag_names)) else "<br>"

    def escape_text(fragment: str) -> str:
        return _BLANK_LINE.sub("<br><br>", html.escape(fragment)).replace("\n", newline)

    fragments = ["<body>"]
    position = 0
    for tag in tags:
        fragments += [escape_text(text[position : tag.start()]), tag[0]]
        position = tag.end()
    fragments.append(escape_text(text[position:]))
    try:
        return get_text(parse_html("".join(fragments)))
    except InputError:
        return source
