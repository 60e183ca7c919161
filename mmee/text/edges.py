"""The edge types of a sentence graph: the UD relations, a subset of which also represents AMR's roles."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mmee.nn.batching import TensorBatch
from mmee.text.segment import Arc

RELATIONS = (
    *("dep", "root", "acl", "acl:relcl", "advcl", "advmod", "amod", "appos", "aux", "aux:pass", "case", "cc", "ccomp"),
    *("clf", "compound", "compound:prt", "conj", "cop", "csubj", "det", "discourse", "dislocated", "expl", "fixed"),
    *("flat", "goeswith", "iobj", "list", "mark", "nmod", "nmod:desc", "nmod:poss", "nmod:unmarked", "nsubj"),
    *("nsubj:pass", "nummod", "obj", "obl", "obl:agent", "obl:unmarked", "orphan", "parataxis", "punct", "reparandum"),
    *("vocative", "xcomp"),
)
# No edge, then each relation from dependent to head, then each from head to dependent.
EDGE_TYPE_COUNT = 1 + 2 * len(RELATIONS)

# The relations that AMR graphs use, each with the UD relations that map to it. Function words have no edge in AMR.
_AMR_RELATIONS = {
    "nsubj": ("nsubj", "csubj", "obl:agent"),
    "obj": ("obj", "nsubj:pass", "ccomp", "xcomp"),
    "obl": ("obl", "obl:unmarked", "iobj", "advcl", "nmod", "nmod:unmarked", "acl", "acl:relcl"),
    "amod": ("amod", "advmod", "compound", "nummod", "nmod:poss", "nmod:desc", "appos"),
    "flat": ("flat", "goeswith"),
    "conj": ("conj",),
}


def get_relation_index(name: str) -> int:
    """Return the index in RELATIONS. An unlisted subtype maps to its universal relation, and else to "dep"."""
    return next(RELATIONS.index(known) for known in (name, name.partition(":")[0], "dep") if known in RELATIONS)


def _add_reverse_edges(adjacency: Tensor) -> Tensor:
    """adjacency: [..., dependent, head], 1 + the relation index or 0 -> [..., source, target] edge types."""
    adjacency = adjacency * ~torch.eye(adjacency.shape[-1], dtype=torch.bool, device=adjacency.device)
    return torch.where(adjacency > 0, adjacency, (adjacency.mT + len(RELATIONS)) * (adjacency.mT > 0))


def convert_arcs_to_edges(arcs: Sequence[Arc], word_count: int) -> Tensor:
    """Return [source, target] edge types. Of two arcs between the same words, the first is used."""
    adjacency = torch.zeros(word_count, word_count, dtype=torch.uint8)
    for dependent, head, relation in reversed(arcs):
        adjacency[dependent, head] = 1 + get_relation_index(relation)
    return _add_reverse_edges(adjacency)


@dataclass
class DependencyParse(TensorBatch):
    heads: Tensor  # [sentences, words]; the root and padding are their own heads
    relations: Tensor  # [sentences, words], indices into RELATIONS

    def _build_adjacency(self, values: Tensor) -> Tensor:
        adjacency = self.heads.new_zeros((*self.heads.shape, self.heads.shape[-1]), dtype=torch.uint8)
        return adjacency.scatter_(-1, self.heads[..., None], values[..., None].byte())

    def build_edges(self) -> Tensor:
        """Return [sentences, source, target] edge types."""
        return _add_reverse_edges(self._build_adjacency(1 + self.relations))

    def build_amr_like_edges(self) -> Tensor:
        """Return the edges reduced to AMR's subset. Training on these lets the GCN use AMR graphs with no AMR data."""
        edge_types = {name: 1 + RELATIONS.index(target) for target, names in _AMR_RELATIONS.items() for name in names}
        mapping = self.relations.new_tensor([edge_types.get(name, 0) for name in RELATIONS])
        adjacency = self._build_adjacency(mapping[self.relations])
        # A noun becomes the subject or the object of the clause that modifies it.
        clause_relations = self.relations.new_tensor([get_relation_index("acl"), get_relation_index("acl:relcl")])
        is_clause = self._build_adjacency(torch.isin(self.relations, clause_relations)) > 0
        has_subject = (adjacency == edge_types["nsubj"]).any(-2)[..., None]
        inverted = torch.where(has_subject, edge_types["obj"], edge_types["nsubj"]).byte() * is_clause
        return _add_reverse_edges(adjacency * ~is_clause + inverted.mT)
