"""Maximum spanning tree decoding for dependency parsing. A root is its own head."""

import numpy as np
from numpy.typing import NDArray

type Scores = NDArray[np.float64]
type Heads = NDArray[np.intp]


def decode_mst(scores: Scores) -> Heads:
    """Return each word's head in the best single-rooted tree. scores: [dependent, head]; the diagonal scores roots."""
    words = np.arange(len(scores))
    arcs = np.full((len(scores) + 1, len(scores) + 1), -np.inf)
    arcs[1:, 1:] = scores
    arcs[1:, 0] = scores.diagonal()
    np.fill_diagonal(arcs, -np.inf)
    heads = _run_chu_liu_edmonds(arcs)[1:]
    if np.count_nonzero(heads == 0) > 1:
        # A root penalty that exceeds any difference between trees leaves one root (Stanojević and Cohen, EMNLP 2021).
        arcs[1:, 0] -= 1 + len(scores) * np.ptp(scores)
        heads = _run_chu_liu_edmonds(arcs)[1:]
    return np.where(heads == 0, words, heads - 1)


def _run_chu_liu_edmonds(arcs: Scores) -> Heads:
    """Find the maximum arborescence from node 0: contract each cycle of best heads, then expand in reverse order."""
    contractions = []
    heads: Heads = arcs.argmax(1)
    while (cycle := _find_cycle(heads)) is not None:
        outside = np.setdiff1d(np.arange(len(arcs)), cycle, assume_unique=True)
        entering = arcs[np.ix_(cycle, outside)] - arcs[cycle, heads[cycle]][:, None]
        leaving = arcs[np.ix_(outside, cycle)]
        contractions.append((heads, outside, cycle[entering.argmax(0)], cycle[leaving.argmax(1)]))
        contracted = np.full((len(outside) + 1, len(outside) + 1), -np.inf)
        contracted[:-1, :-1] = arcs[outside][:, outside]
        contracted[-1, :-1] = entering.max(0)
        contracted[:-1, -1] = leaving.max(1)
        arcs = contracted
        heads = contracted.argmax(1)
    for expanded_heads, outside, entry_nodes, exit_nodes in reversed(contractions):
        head_in_cycle = heads[:-1] == len(outside)
        expanded_heads[outside] = np.where(head_in_cycle, exit_nodes, outside[np.where(head_in_cycle, 0, heads[:-1])])
        expanded_heads[entry_nodes[heads[-1]]] = outside[heads[-1]]
        heads = expanded_heads
    return heads


def _find_cycle(heads: Heads) -> Heads | None:
    ancestors = heads
    for _ in range(len(heads).bit_length()):
        ancestors = ancestors[ancestors]
    if not ancestors.any():
        return None
    cycle = [ancestors.max()]
    while heads[cycle[-1]] != cycle[0]:
        cycle.append(heads[cycle[-1]])
    return np.array(cycle)
