"""Results as one self-contained HTML page, for a browser or a notebook."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from mmee.events import Result
from mmee.render.clause import extract_clause, sort_arguments
from mmee.render.html_page import HtmlPage, bundle_assets, create_type_hues, load_macros, write_html
from mmee.render.images import format_box_style
from mmee.render.records import describe_argument
from mmee.render.views import DocumentView, get_extra_text, get_verdict

DEFAULT_TITLE = "Events"
_TEMPLATE_FUNCTIONS = (describe_argument, extract_clause, format_box_style, get_extra_text, get_verdict, sort_arguments)


def write_report(results: Iterable[Result], sink: BinaryIO, *, title: str = DEFAULT_TITLE) -> None:
    """Write the report of `results`, headed by `title`, to `sink`. Each result is written before the next is read."""
    write_html(_iter_html(results, title), sink)


class Report(HtmlPage):
    """The report of `results`, headed by `title`. A notebook displays it, and `html` holds the page."""

    def __init__(self, results: Iterable[Result], *, title: str = DEFAULT_TITLE) -> None:
        super().__init__(_iter_html(results, title), DEFAULT_TITLE)


def _iter_html(results: Iterable[Result], title: str) -> Iterator[str]:
    macros = load_macros("page.html", _TEMPLATE_FUNCTIONS)
    type_hues = create_type_hues()
    yield macros.render_header(title, *bundle_assets(["page.css"], ["highlight.js", "toolbar.js", "filters.js"]))
    for result in results:
        yield macros.render_document(DocumentView(result, type_hues.__getitem__))
    yield macros.render_footer()
