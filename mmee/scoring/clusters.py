"""Coreference metrics: MUC (Vilain et al. 1995), B-cubed (Bagga and Baldwin 1998) and CEAF-e (Luo 2005).

Mentions that only one side has are treated as in the reference scorer (Pradhan et al. 2014).
"""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from operator import add

from mmee.scoring.counts import Counts, Ratios
from mmee.scoring.matching import solve_assignment

_NO_RATIOS = Ratios(0, 0, 0, 0)


@dataclass(frozen=True)
class ClusterCounts(Counts):
    """`precision`, `recall` and `f1` are the means of MUC and B-cubed. The inherited counts are MUC's links."""

    b_cubed: Ratios = _NO_RATIOS
    ceaf_e: Ratios = _NO_RATIOS

    def __add__(self, other: Counts) -> ClusterCounts:
        if not isinstance(other, ClusterCounts):
            return NotImplemented
        links = super().__add__(other)
        b_cubed = Ratios(*map(add, self.b_cubed, other.b_cubed, strict=True))
        ceaf_e = Ratios(*map(add, self.ceaf_e, other.ceaf_e, strict=True))
        return ClusterCounts(links.correct, links.predicted, links.gold, b_cubed, ceaf_e)

    def get_components(self) -> tuple[Ratios, Ratios]:
        return self.muc, self.b_cubed

    @property
    def muc(self) -> Ratios:
        return Ratios(self.correct, self.predicted, self.correct, self.gold)

    @property
    def conll_f1(self) -> float:
        """The mean of the MUC, B-cubed and CEAF-e F1."""
        return (self.muc.f1 + self.b_cubed.f1 + self.ceaf_e.f1) / 3


def score_clusters[M: Hashable](gold: Mapping[M, Hashable], predicted: Mapping[M, Hashable]) -> ClusterCounts:
    """Score one document. `gold` and `predicted` map each of their mentions to the id of its cluster."""
    gold_sizes = Counter(gold.values())
    predicted_sizes = Counter(predicted.values())
    overlaps = Counter((predicted[mention], gold[mention]) for mention in gold if mention in predicted)
    b_cubed = Ratios(
        sum(count**2 / predicted_sizes[cluster] for (cluster, _), count in overlaps.items()),
        len(predicted),
        sum(count**2 / gold_sizes[cluster] for (_, cluster), count in overlaps.items()),
        len(gold),
    )
    similarities = {
        (predicted_cluster, gold_cluster): 2 * count / (predicted_sizes[predicted_cluster] + gold_sizes[gold_cluster])
        for (predicted_cluster, gold_cluster), count in overlaps.items()
    }
    total_similarity = sum(similarities[pair] for pair in solve_assignment(similarities))
    return ClusterCounts(
        correct=overlaps.total() - len(overlaps),
        predicted=len(predicted) - len(predicted_sizes),
        gold=len(gold) - len(gold_sizes),
        b_cubed=b_cubed,
        ceaf_e=Ratios(total_similarity, len(predicted_sizes), total_similarity, len(gold_sizes)),
    )
