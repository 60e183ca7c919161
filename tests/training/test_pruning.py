import pytest
import torch
from torch import nn
from torch.nn.functional import gelu, linear

from mmee.config import TransformerSizes
from mmee.nn.pruning import NeuronPruning
from mmee.training.pruning_stage import select_neurons


@pytest.mark.parametrize("seed", range(3))
def test_constant_and_unused_neurons_are_pruned_without_changing_the_output(seed):
    torch.manual_seed(seed)
    layers = [nn.ModuleDict({"fc1": nn.Linear(8, 256), "fc2": nn.Linear(256, 8)}) for _ in range(2)]
    network = nn.Sequential(*(part for layer in layers for part in (layer.fc1, nn.GELU(), layer.fc2)))
    network.requires_grad_(False)
    layers[0].fc1.weight[torch.randperm(256)[:192]] = 0
    layers[1].fc2.weight[:, torch.randperm(256)[:64]] = 0
    inputs = torch.randn(16, 5, 8)
    pruning = NeuronPruning(TransformerSizes(layer_count=2, width=8, feed_forward_width=256), 0.5)

    def probe_output(indices):
        return (network(inputs[indices]) * torch.randn(len(indices), 5, 8)).sum()

    select_neurons(pruning, [layer.fc2 for layer in layers], probe_output, [[*range(8)], [*range(8, 16)]])
    pruned = [pruning.prune_layer(index, layer.state_dict()) for index, layer in enumerate(layers)]
    assert [len(tensors["fc1.weight"]) for tensors in pruned] == [64, 192]
    outputs = inputs
    for tensors in pruned:
        hidden = gelu(linear(outputs, tensors["fc1.weight"], tensors["fc1.bias"]))
        outputs = linear(hidden, tensors["fc2.weight"], tensors["fc2.bias"])
    torch.testing.assert_close(outputs, network(inputs), atol=1e-3, rtol=0)
