"""Scores as counts, which add up over documents."""

from dataclasses import dataclass
from typing import NamedTuple


def _to_percentage(numerator: float, denominator: float) -> float:
    return 100 * numerator / denominator if denominator else 0.0


class Ratios(NamedTuple):
    """A precision and a recall, each as a numerator and a denominator. The properties are percentages."""

    precision_numerator: float
    precision_denominator: float
    recall_numerator: float
    recall_denominator: float

    @property
    def precision(self) -> float:
        return _to_percentage(self.precision_numerator, self.precision_denominator)

    @property
    def recall(self) -> float:
        return _to_percentage(self.recall_numerator, self.recall_denominator)

    @property
    def f1(self) -> float:
        return _to_percentage(
            2 * self.precision_numerator * self.recall_numerator,
            self.precision_numerator * self.recall_denominator + self.recall_numerator * self.precision_denominator,
        )


@dataclass(frozen=True)
class Counts:
    """The numbers of correct, predicted and gold items. `precision`, `recall` and `f1` are percentages."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold)

    def get_components(self) -> tuple[Ratios, Ratios]:
        """Return the two scores whose mean this is. They differ only in a cluster score."""
        ratios = Ratios(self.correct, self.predicted, self.correct, self.gold)
        return ratios, ratios

    @property
    def is_empty(self) -> bool:
        """Whether there is neither a prediction nor a gold item."""
        return not any(map(any, self.get_components()))

    @property
    def precision(self) -> float:
        return sum(component.precision for component in self.get_components()) / 2

    @property
    def recall(self) -> float:
        return sum(component.recall for component in self.get_components()) / 2

    @property
    def f1(self) -> float:
        return sum(component.f1 for component in self.get_components()) / 2
