"""A biaffine Universal Dependencies parser (Dozat and Manning, ICLR 2017) on the encoder's states."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from mmee.nn.layers import WordPairScorer, build_mlp
from mmee.nn.mst import decode_mst
from mmee.text.edges import RELATIONS, DependencyParse


class DependencyParser(nn.Module):
    """`states` are [sentences, words, width], and `mask` is [sentences, words]."""

    def __init__(self, width: int, arc_width: int = 192, label_width: int = 256) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width), nn.Dropout(0.1))
        self.arcs = WordPairScorer(width, arc_width, max_distance=16)
        self.labels = build_mlp(2 * width, label_width, len(RELATIONS))
        self.root = nn.Parameter(torch.zeros(width))

    def _compute_label_logits(self, hidden: Tensor, heads: Tensor) -> Tensor:
        is_root = heads == torch.arange(heads.shape[1], device=heads.device)
        head_states = torch.where(is_root[..., None], self.root, hidden.gather(1, heads[..., None].expand_as(hidden)))
        logits: Tensor = self.labels(torch.cat([hidden, head_states], -1))
        return logits

    def compute_loss(self, states: Tensor, mask: Tensor, gold: DependencyParse) -> Tensor:
        hidden = self.hidden(states)
        arc_loss = cross_entropy(self.arcs(hidden, mask)[mask], gold.heads[mask])
        return arc_loss + cross_entropy(self._compute_label_logits(hidden, gold.heads)[mask], gold.relations[mask])

    @torch.no_grad()
    def forward(self, states: Tensor, mask: Tensor) -> DependencyParse:
        hidden = self.hidden(states)
        scores = self.arcs(hidden, mask).log_softmax(-1).cpu().double().numpy()
        heads = torch.arange(mask.shape[1]).repeat(len(mask), 1)
        for row, length in enumerate(mask.sum(1).tolist()):
            heads[row, :length] = torch.from_numpy(decode_mst(scores[row, :length, :length]))
        heads = heads.to(states.device)
        return DependencyParse(heads, self._compute_label_logits(hidden, heads).argmax(-1))
