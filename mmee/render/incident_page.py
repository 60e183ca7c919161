"""Incidents as one self-contained HTML page with a timeline, a map, and pages for incidents and entities.

The incidents are embedded as JSON, and scripts render only the current view, so thousands of them stay responsive.
"""

import gzip
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, BinaryIO

from mmee.events import Result
from mmee.io.json_values import serialize_json
from mmee.render.html_page import HtmlPage, bundle_assets, create_type_hues, load_macros, read_asset, write_html
from mmee.render.images import MAX_SIDE, EmbeddedImage, embed_image, format_box_style
from mmee.render.role_labels import ROLE_LABELS, get_role_label

if TYPE_CHECKING:
    from mmee.store.records import Incident, IncidentImage

type ResultGetter = Callable[[str], Result | None]  # by document key

DEFAULT_TITLE = "Incidents"
MAX_FULL_SIZE_IMAGES = 300  # further images are embedded at _THUMBNAIL_SIDE, which slows the file's growth
_THUMBNAIL_SIDE = 280
_SCRIPT_NAMES = ["toolbar.js", *(f"incidents/{name}.js" for name in ("common", "map", "timeline", "details", "app"))]


def write_incident_page(
    incidents: Iterable[Incident], get_result: ResultGetter, sink: BinaryIO, *, title: str = DEFAULT_TITLE
) -> None:
    """Write the page of `incidents`, headed by `title`, to `sink`. `get_result` supplies the articles' images."""
    write_html(_iter_html(incidents, get_result, title), sink)


class IncidentPage(HtmlPage):
    """The page that `write_incident_page` writes. A notebook displays it, and `html` holds it."""

    def __init__(self, incidents: Iterable[Incident], get_result: ResultGetter, *, title: str = DEFAULT_TITLE) -> None:
        super().__init__(_iter_html(incidents, get_result, title), DEFAULT_TITLE)


def _iter_html(incidents: Iterable[Incident], get_result: ResultGetter, title: str) -> Iterator[str]:
    assets = bundle_assets(["page.css", "incidents/page.css"], _SCRIPT_NAMES)
    yield load_macros("incidents/page.html").render_header(title, *assets)
    yield _render_json('id="countries"', gzip.decompress(read_asset("incidents/countries-50m.json.gz")).decode())
    yield _render_json('id="role-labels"', serialize_json(ROLE_LABELS))
    get_cached_result = lru_cache(maxsize=4)(get_result)
    type_hues = create_type_hues()
    image_count = 0
    for incident in incidents:
        fields = incident.model_dump()
        event_types = [incident.type, *(event.type for event in incident.events)]
        fields["type_hues"] = [(event_type, type_hues[event_type]) for event_type in event_types]
        for image, image_fields in zip(incident.images, fields["images"], strict=True):
            max_side = MAX_SIDE if image_count < MAX_FULL_SIZE_IMAGES else _THUMBNAIL_SIDE
            embedded_fields = _embed_incident_image(image, get_cached_result(image.document), max_side)
            yield _render_json(f'id="image-{image_count}"', serialize_json(embedded_fields))
            image_fields["index"] = image_count
            image_count += 1
        yield _render_json('class="incident"', serialize_json(fields))
    yield "</div>\n</body>\n</html>\n"


def _embed_incident_image(image: IncidentImage, result: Result | None, max_side: int) -> dict[str, Any]:
    candidates = (candidate for candidate in (result.images if result else []) if candidate.id == image.image)
    embedded = next((embed_image(candidate, max_side) for candidate in candidates), EmbeddedImage(None, None))
    boxes = [evidence.box for evidence in image.evidence if evidence.box]
    box_styles = [format_box_style(box, embedded.size) for box in boxes] if embedded.size else []
    mentions = [pair for pair in result.iter_image_mentions() if pair[1].image == image.image] if result else []
    labels = {item.box: get_role_label(name, item.role) for name, mention in mentions for item in mention.arguments}
    return embedded._asdict() | {"box_styles": box_styles, "box_labels": [labels.get(box) for box in boxes]}


def _render_json(attribute: str, json_text: str) -> str:
    """With every "<" escaped, no text in the data can end the script element."""
    escaped_text = json_text.replace("<", "\\u003c")
    return f'<script type="application/json" {attribute}>{escaped_text}</script>\n'
