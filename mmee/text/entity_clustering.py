"""Merges entity mentions into clusters, best link first, so that no cluster contradicts itself."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mmee.entities import EntityType
from mmee.text.antecedents import Indices
from mmee.text.candidates import MENTION_TYPES, EntityCandidate
from mmee.text.entity_names import Name, are_compatible_names

_MAX_COMPARED_MENTIONS = 32  # of the smaller cluster, which bounds the cost of a merge
_TYPE_VOTES = {"name": 4, "nominal": 2, "pronoun": 1}


class ClusteringThresholds(NamedTuple):
    min_ranking_logit: float  # of a mention's antecedent
    min_antecedent_linkage: float  # the mean probability of the scored pairs between its cluster and the antecedent's
    min_merge_linkage: float  # the same, to merge two clusters that no antecedent joins


class ScoredPairs(NamedTuple):
    """All [pairs]."""

    anaphors: Indices
    antecedents: Indices
    ranking_logits: NDArray[np.float32]
    probabilities: NDArray[np.float32]


class Attributes(NamedTuple):
    """What a mention or a cluster states about its referent."""

    allowed_types: frozenset[EntityType]
    person_name: Name = ()  # the fullest
    gender: int = 0  # unknown
    place_ids: frozenset[int] = frozenset()  # empty if unknown

    def unify_with(self, other: Attributes) -> Attributes | None:
        """Return the attributes of a referent that has both sets, or None if they contradict each other."""
        types = self.allowed_types & other.allowed_types
        names = self.person_name, other.person_name
        genders = {self.gender, other.gender} - {0}
        if not types or len(genders) > 1 or not are_compatible_names(*names):
            return None
        if self.place_ids and other.place_ids and self.place_ids.isdisjoint(other.place_ids):
            return None
        name = max(names, key=lambda name: (len(name), len("".join(name))))
        return Attributes(types, name, max(genders, default=0), self.place_ids | other.place_ids)


@dataclass
class _Cluster:
    members: list[int]
    attributes: Attributes


class _Partition:
    def __init__(self, attributes: Sequence[Attributes], pairs: ScoredPairs) -> None:
        self.labels = np.arange(len(attributes))
        self._clusters = [_Cluster([index], item) for index, item in enumerate(attributes)]
        sources = np.concatenate([pairs.anaphors, pairs.antecedents])
        order = sources.argsort(kind="stable")
        bounds = sources[order].searchsorted(self.labels[1:])
        self._neighbors = np.split(np.concatenate([pairs.antecedents, pairs.anaphors])[order], bounds)
        self._probabilities = np.split(np.tile(pairs.probabilities, 2)[order], bounds)

    def merge_clusters(self, first: int, second: int, min_linkage: float) -> bool:
        """Merge the clusters of the mentions `first` and `second` if they are consistent. Return whether they are."""
        labels = self.labels[first], self.labels[second]
        if labels[0] == labels[1]:
            return True
        smaller_label, label = sorted(labels, key=lambda label: len(self._clusters[label].members))
        smaller = self._clusters[smaller_label]
        larger = self._clusters[label]
        attributes = larger.attributes.unify_with(smaller.attributes)
        if attributes is None:
            return False
        members = {*smaller.members[-_MAX_COMPARED_MENTIONS:], first if labels[0] == smaller_label else second}
        is_between = self.labels[np.concatenate([self._neighbors[member] for member in members])] == label
        if np.concatenate([self._probabilities[member] for member in members])[is_between].mean() < min_linkage:
            return False
        self.labels[smaller.members] = label
        larger.members += smaller.members
        larger.attributes = attributes
        return True


def _sort_pairs(pairs: ScoredPairs, scores: NDArray[np.float32], min_score: float) -> list[tuple[int, int]]:
    selected = np.flatnonzero(scores > min_score)
    selected = selected[(-scores[selected]).argsort(kind="stable")]
    return list(zip(pairs.anaphors[selected].tolist(), pairs.antecedents[selected].tolist(), strict=True))


def cluster_mentions(
    attributes: Sequence[Attributes], pairs: ScoredPairs, thresholds: ClusteringThresholds
) -> list[list[int]]:
    """Return clusters of mention indices, in document order. `attributes` has one item for each mention."""
    partition = _Partition(attributes, pairs)
    resolved = set()
    for anaphor, antecedent in _sort_pairs(pairs, pairs.ranking_logits, thresholds.min_ranking_logit):
        if anaphor not in resolved and partition.merge_clusters(anaphor, antecedent, thresholds.min_antecedent_linkage):
            resolved.add(anaphor)
    # One antecedent is too few for the name in '"I saw it," Holt said', which joins "I" and an earlier name.
    for anaphor, antecedent in _sort_pairs(pairs, pairs.probabilities, thresholds.min_merge_linkage):
        partition.merge_clusters(anaphor, antecedent, thresholds.min_merge_linkage)
    clusters: dict[int, list[int]] = {}
    for index, label in enumerate(partition.labels.tolist()):
        clusters.setdefault(label, []).append(index)
    return list(clusters.values())


def choose_entity_type(mentions: Sequence[EntityCandidate]) -> EntityType:
    """Return the type that most of a cluster's `mentions` have, among those that fit all of their roles."""
    votes: Counter[EntityType] = Counter()
    for mention in mentions:
        votes[mention.entity_type] += _TYPE_VOTES[mention.kind]
    types = [name for name in MENTION_TYPES if all(name in mention.allowed_types for mention in mentions)]
    return max(types, key=votes.__getitem__)
