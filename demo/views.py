"""The demo's output as HTML. Gradio escapes nothing, so all of it goes through one autoescaping template."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mmee import Explanation, Photo
from mmee.render import IncidentPage, Report, embed_image

from .drawings import encode_data_uri, layout_arc_diagram, layout_star, render_heat_map
from .session import MAX_RESULTS

FETCH_LABEL = "Fetch a page's photos from the web"
_CLAUSE_WITH_FLAG = re.compile(r"; [^;]*(?<!\S)--[a-z][^;]*")
_GRAPH_IMAGE_SIDE = 480
_THUMBNAIL_SIDE = 192

_environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
_environment.globals |= {function.__name__: function for function in (layout_arc_diagram, layout_star, render_heat_map)}
_macros: Any = _environment.get_template("views.html").module


class Views(NamedTuple):
    """The HTML of the download links and of each tab."""

    downloads: str = ""
    events: str = ""
    similarities: str = ""
    sentence_graphs: str = ""
    situation_graphs: str = ""
    attention: str = ""


def render_views(explanation: Explanation) -> Views:
    """Render every view of `explanation`."""
    result = explanation.result
    report = Report([result.model_copy(update={"problems": list(map(remove_cli_flags, result.problems))})])
    images_by_id = {image.id: image for image in result.images}
    events_by_image = {mention.image: (type_name, mention) for type_name, mention in result.iter_image_mentions()}
    images = [
        {
            "id": graph.image,
            "embedded": embed_image(images_by_id[graph.image], _GRAPH_IMAGE_SIDE),
            "top_type": max(graph.type_scores.items(), key=lambda item: item[1], default=None),
            "attention": graph.attention,
            "event": events_by_image.get(graph.image),
        }
        for graph in (explanation.images if explanation.images_analyzed else [])
    ]
    empty_message = _describe_missing_images(explanation)
    json_uri = encode_data_uri(f"{result.model_dump_json()}\n".encode(), "application/json")
    return Views(
        _macros.render_downloads(json_uri, encode_data_uri(report.html.encode(), "text/html")),
        report.render_iframe("max(560px, 100vh - 170px)"),
        _macros.render_similarities(explanation, images, empty_message),
        _macros.render_sentence_graphs(explanation.sentences),
        _macros.render_situation_graphs(images, empty_message),
        _macros.render_attention(images, empty_message),
    )


def render_incidents(page: IncidentPage) -> str:
    """Render `page` for its tab."""
    return str(_macros.render_incidents(page.render_iframe("max(560px, 100vh - 200px)"), MAX_RESULTS))


def render_thumbnail(image: Photo) -> str:
    """Render `image` for the form."""
    return str(_macros.render_thumbnail(image, embed_image(image, _THUMBNAIL_SIDE)))


def render_alert(messages: Sequence[str], is_error: bool = True) -> str:
    """Render `messages` as an error, or as a warning if `is_error` is false. No messages give an empty string."""
    return str(_macros.render_alert("\n".join(map(remove_cli_flags, messages)), is_error)) if messages else ""


def remove_cli_flags(message: str) -> str:
    """Adapt a library `message` to the demo, which has a checkbox for `--fetch-images` and no other flag."""
    return _CLAUSE_WITH_FLAG.sub("", message.replace("--fetch-images", f"the option “{FETCH_LABEL}”"))


def _describe_missing_images(explanation: Explanation) -> str:
    if not explanation.result.images:
        return "There is no photo."
    if not explanation.images_analyzed:
        return "The photos were not analysed, as this ontology has no image type. Give a type `pictures` to add one."
    return "None of the photos could be read."
