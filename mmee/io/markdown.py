"""The reader of Markdown: plain text, images with their captions, and front matter."""

import re
from datetime import date
from typing import Any

from mmee.document import Document
from mmee.errors import InputError
from mmee.io.figures import Figure, find_figures
from mmee.io.image_access import ImageAccessPolicy
from mmee.io.image_sources import find_image_elements
from mmee.io.markup import Element, get_text, normalize_for_comparison, parse_html
from mmee.io.validation import check_size

MAX_NESTING = 100  # a block quote counts as one level, and a list as two

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n((?:#.*\n|[ \t]*\n)*+[\"']?[\w-]+[\"']? ?:(?s:.*?))\n(?:---|\.\.\.)[ \t]*(?:\n|$)"
)
_FIELD_NAMES = {"title": "title", "date": "date", "lang": "language", "language": "language", "url": "url"}
_DATA_URI = re.compile(r"data:image/[^\s)]+")


def read_markdown(source: str, name: str, policy: ImageAccessPolicy, url: str | None = None) -> Document:
    """Return the Markdown `source` as a document with the id `name`.

    `policy` decides which images may be read. `url` is the address from which `source` was downloaded.
    """
    source = re.sub(r"\r\n?", "\n", source)
    fields = {}
    if front_matter := _FRONT_MATTER.match(source):
        source = source[front_matter.end() :]
        fields = _parse_front_matter(front_matter[1])
    if url:
        fields["url"] = url
    check_size(len(_DATA_URI.sub("", source)))
    tree = parse_html(f"<body>{_render_html(source)}")
    image_elements = find_image_elements(tree)
    check_size(0, len(image_elements))
    images = []
    excluded = set()
    for figure in find_figures(tree, list(tree.iter("p")), image_elements):
        caption, caption_elements = _select_caption(figure)
        images.append(policy.select_image(figure.sources, url).model_copy(update={"caption": caption or None}))
        excluded.update(caption_elements)
    heading = next(filter(get_text, tree.iter("h1")), None)
    if heading is not None:
        title = fields.setdefault("title", get_text(heading))
        if normalize_for_comparison(title) == normalize_for_comparison(get_text(heading)):
            excluded.add(heading)  # its events would otherwise be extracted twice
    return Document(id=name, text=get_text(tree, excluded), images=images, **fields)


def _parse_front_matter(source: str) -> dict[str, Any]:
    from mmee.yaml_loader import YamlError, load_yaml

    try:
        mapping = load_yaml(source)
    except YamlError as error:
        raise InputError(f"line {error.line + 1}: the front matter is not valid YAML: {error.reason}") from error
    fields = {}
    for key, value in mapping.items() if isinstance(mapping, dict) else ():
        field_name = _FIELD_NAMES.get(str(key).lower())
        if not field_name or value in (None, ""):
            continue
        if isinstance(value, list | dict):
            raise InputError(f"the front matter's {key} must be a single value; put it in quotes")
        fields[field_name] = value.isoformat() if isinstance(value, date) else str(value).strip()
    return fields


def _render_html(source: str) -> str:
    from markdown_it import MarkdownIt

    # In an article, an indented paragraph is not code.
    parser = MarkdownIt(options_update={"maxNesting": MAX_NESTING}).enable(["table", "strikethrough"]).disable("code")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # ImageAccessPolicy decides what is read
    tokens = parser.parse(source)
    if any(token.nesting > 0 and token.level + 1 >= MAX_NESTING for token in tokens):  # the parser drops what follows
        raise InputError(f"its lists or quotes are nested beyond the limit of {MAX_NESTING // 2 - 1} levels")
    return str(parser.renderer.render(tokens, parser.options, {}))


def _select_caption(figure: Figure) -> tuple[str, list[Element]]:
    """Return the caption and its elements: an explicit one, else italics below the image, its title or its `alt`."""
    image = figure.element
    if figure.has_explicit_caption:
        return figure.caption, figure.caption_elements
    paragraph = next(image.iterancestors("p"), None)
    if paragraph is not None and len(paragraph.findall(".//img")) == 1:
        candidate = paragraph if get_text(paragraph) else paragraph.getnext()
        if candidate is not None and (candidate is paragraph or candidate.find(".//img") is None):
            for italics in candidate.findall("em"):
                if get_text(italics) == get_text(candidate):
                    return get_text(italics), [italics]
    return " ".join((image.get("title") or image.get("alt") or "").split()), []
