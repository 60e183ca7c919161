"""The geometry of the demo's graphs and heat maps."""

import math
import unicodedata
from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageOps

# In pixels.
_CHARACTER_WIDTH = 8
_WORD_GAP = 22
_LEVEL_HEIGHT = 24
_ARROW_CLEARANCE = 7
_HEAT_MAP_SIZE = (96, 96)


class Arc(NamedTuple):
    head_x: float
    dependent_x: float
    height: int
    relation: str


class ArcDiagram(NamedTuple):
    word_centers: list[float]
    arcs: list[Arc]
    width: float
    baseline: int


def layout_arc_diagram(words: Sequence[str], arcs: Sequence[tuple[int, int, str]]) -> ArcDiagram:
    """Lay out `words` in reading order, and each (dependent, head, relation) of `arcs` above the arcs it spans."""
    word_centers = []
    width = 0.0
    for word in words:
        column_count = sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in word)
        word_width = max(5, column_count) * _CHARACTER_WIDTH + _WORD_GAP
        word_centers.append(width + word_width / 2)
        width += word_width
    if _is_right_to_left("".join(words)):
        word_centers = [width - center for center in word_centers]
    levels = [0] * len(words)  # of the highest arc above the gap after each word
    positioned_arcs = []
    for dependent, head, relation in sorted(arcs, key=lambda arc: abs(arc[0] - arc[1])):
        first, last = sorted((dependent, head))
        level = 1 + max(levels[first:last], default=0)
        levels[first:last] = [level] * (last - first)
        head_x = word_centers[head] + math.copysign(_ARROW_CLEARANCE, word_centers[dependent] - word_centers[head])
        positioned_arcs.append(Arc(head_x, word_centers[dependent], level * _LEVEL_HEIGHT, relation))
    return ArcDiagram(word_centers, positioned_arcs, width, max(levels, default=0) * _LEVEL_HEIGHT + 12)


def layout_star(node_count: int) -> list[tuple[float, float]]:
    """Return `node_count` positions on an ellipse around the origin, with space for each node's image and label."""
    radius = max(135, 19 * node_count)
    angles = (math.tau * index / node_count for index in range(node_count))
    return [(round(1.45 * radius * math.sin(angle), 1), round(-radius * math.cos(angle), 1)) for angle in angles]


def encode_data_uri(content: bytes, media_type: str) -> str:
    """Return `content` as a base64 data URI of `media_type`."""
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def render_heat_map(grid: Sequence[Sequence[float]]) -> str:
    """Return the data URI of an overlay for the attention weights `grid`: dark at zero, yellow at the maximum."""
    max_weight = max(map(max, grid)) or 1
    levels = bytes(round(255 * weight / max_weight) for row in grid for weight in row)
    intensity = Image.frombytes("L", (len(grid[0]), len(grid)), levels).resize(_HEAT_MAP_SIZE, Image.Resampling.BICUBIC)
    overlay = ImageOps.colorize(intensity, black="#0b1030", mid="#d9412b", white="#ffe45e")
    overlay.putalpha(intensity.point(lambda level: 190 - level // 3))
    buffer = BytesIO()
    overlay.save(buffer, "PNG")
    return encode_data_uri(buffer.getvalue(), "image/png")


def _is_right_to_left(text: str) -> bool:
    """Decide by the first strongly directional character, as HTML's dir="auto" does."""
    directions = map(unicodedata.bidirectional, text)
    return next((direction for direction in directions if direction in ("L", "R", "AL")), "L") != "L"
