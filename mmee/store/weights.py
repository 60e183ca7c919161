"""The fitted numbers of clustering. `python -m benchmarks.incidents.fit` writes their file."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pydantic import BaseModel

WEIGHTS_PATH = Path(__file__).with_name("weights.json")


class LinearModel(BaseModel):
    """A logistic regression whose `bias` includes the decision threshold, so that a positive score is a match."""

    bias: float
    coefficients: dict[str, float]

    def score(self, features: Mapping[str, float]) -> float:
        """Return the logit for `features`, in which an absent feature is 0."""
        return self.bias + sum(self.coefficients.get(name, 0.0) * value for name, value in features.items())


class Weights(BaseModel):
    lexical_pair: LinearModel  # for two English reports
    cross_lingual_pair: LinearModel  # for all others; it ignores words that are not names or numbers
    entity_pair: LinearModel
    # Inverse document frequencies of English stems, scaled so that an unlisted stem has 1.
    term_weights: dict[str, float]


@cache
def load_weights() -> Weights:
    """Return the shipped weights."""
    return Weights.model_validate_json(WEIGHTS_PATH.read_bytes())
