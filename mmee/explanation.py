"""The intermediate state that produced a result, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

from mmee.events import Result

type Grid = list[list[float]]  # a distribution over an image's regions, row by row
type PairKind = Literal["scored", "caption", "not_compared"]


@dataclass
class SentenceGraph:
    text: str
    caption_of: str | None
    words: list[str]
    arcs: list[tuple[int, int, str]]  # dependent index, head index and relation
    in_title: bool = False


@dataclass
class SituationGraph:
    """An image's attention graph. The boxes of its object graph are in the result."""

    image: str
    type_scores: dict[str, float]
    attention: dict[str, Grid]  # for each role of the most probable type
    words: dict[int, list[Grid]] = field(default_factory=dict)  # the most similar sentence's index -> a map per word


@dataclass
class Explanation:
    result: Result
    sentences: list[SentenceGraph]
    images: list[SituationGraph]  # for the images that could be decoded
    # Both are [sentences][images]. The similarity of a "caption" pair is 1, and that of a "not_compared" pair is 0.
    similarity: list[list[float]]
    pair_kinds: list[list[PairKind]]
    images_analyzed: bool  # false if the ontology has no image type
