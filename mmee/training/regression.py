"""Logistic regression, for heads that are too small to need the optimisation loop."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits


@torch.enable_grad()
def fit_logistic_regression(features: Tensor, labels: Tensor, penalty: float) -> nn.Linear:
    """features: [rows, width]; labels: [rows], 0 or 1. Minimise the summed loss plus `penalty` |w|² / 2."""
    layer = nn.Linear(features.shape[1], 1, device=features.device)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=60, line_search_fn="strong_wolfe")
    mean = features.detach().mean(0)
    centered = features.detach() - mean

    def compute_loss() -> Tensor:
        optimizer.zero_grad()
        loss = binary_cross_entropy_with_logits(layer(centered)[:, 0], labels.float(), reduction="sum")
        loss = (loss + penalty / 2 * layer.weight.square().sum()) / len(labels)
        loss.backward()
        return loss.detach()

    optimizer.step(compute_loss)
    layer.requires_grad_(False).bias.sub_(layer.weight @ mean)
    return layer
