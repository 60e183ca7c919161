"""What the report and the incident page share: templates, inline assets, type colours and notebook display."""

import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any, BinaryIO

from markupsafe import Markup

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\r\s*\r|\u2029")
_FIRST_HUE = 255
_GOLDEN_ANGLE = 137.5  # steps of this size keep each new hue far from all earlier ones


class HtmlPage:
    """The page made of `chunks`, held in `html`. `frame_title` is the accessible name of its iframe."""

    def __init__(self, chunks: Iterable[str], frame_title: str) -> None:
        self.html = "".join(chunks).encode(errors="replace").decode()
        self._frame_title = frame_title

    def render_iframe(self, height: str = "640px") -> str:
        """Return a sandboxed iframe of CSS `height`, which isolates the page's styles and scripts from its host."""
        return Markup(
            '<iframe title="{}" sandbox="allow-scripts allow-popups allow-popups-to-escape-sandbox" '
            'style="width:100%;height:{};border:0;resize:vertical" srcdoc="{}"></iframe>'
        ).format(self._frame_title, height, self.html)

    def _repr_html_(self) -> str:
        return self.render_iframe()


def write_html(chunks: Iterable[str], sink: BinaryIO) -> None:
    """Write each of `chunks` to `sink` before the next is produced."""
    for chunk in chunks:
        sink.write(chunk.encode(errors="replace"))  # JSON can hold a lone surrogate


def create_type_hues() -> dict[str, int]:
    """Return a mapping that gives each event type a distinct hue when it is first looked up."""
    type_hues: dict[str, int] = defaultdict(lambda: round(_FIRST_HUE + _GOLDEN_ANGLE * len(type_hues)) % 360)
    return type_hues


def read_asset(name: str) -> bytes:
    """Return the content of the file `name` in the `page` directory."""
    return files("mmee.render").joinpath("page", name).read_bytes()


def bundle_assets(style_names: Iterable[str], script_names: Iterable[str]) -> tuple[Markup, Markup, str]:
    """Return the concatenated styles, the concatenated scripts, and the latter's digest for the security policy."""
    # A browser normalises line breaks before it computes the digest.
    style, script = (b"".join(map(read_asset, names)).replace(b"\r", b"") for names in (style_names, script_names))
    return Markup(style.decode()), Markup(script.decode()), b64encode(sha256(script).digest()).decode()


def _render_paragraph_breaks(text: str) -> Markup:
    return Markup('<span class="break"> </span>').join(_PARAGRAPH_BREAK.split(text))


@cache
def load_macros(template_name: str, functions: tuple[Callable[..., Any], ...] = ()) -> Any:
    """Return the macros of the autoescaping template `template_name`, which may call `functions`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # deferred, to keep `mmee --help` fast

    environment = Environment(
        loader=PackageLoader("mmee.render", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {function.__name__: function for function in functions}
    environment.filters["render_paragraph_breaks"] = _render_paragraph_breaks
    return environment.get_template(template_name).module
