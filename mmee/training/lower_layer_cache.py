"""Fine-tuning runs the encoder's frozen lower layers once for each sequence, at inference precision."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mmee.backbones.protocols import TextModel

_MAX_CACHED_VALUES = 1_000_000_000  # 2 GB


class LowerLayerCache:
    """A `TextModel` that equals `model` until `freeze_lower_layers` is called."""

    def __init__(self, model: TextModel, lower_layer_count: int) -> None:
        self.layers = model.layers
        self.run_layers = model.run_layers
        self._model = model
        self._lower_layer_count = lower_layer_count
        self._lower_model: TextModel | None = None
        self._states: dict[tuple[int, ...], Tensor] = {}
        self._value_count = 0

    @property
    def is_frozen(self) -> bool:
        return self._lower_model is not None

    def freeze_lower_layers(self, lower_model: TextModel) -> None:
        """Take the lower layers' output from `lower_model`, which has the current adapters merged into it."""
        self._lower_model = lower_model

    def unfreeze_lower_layers(self) -> None:
        self._lower_model = None
        self._states.clear()
        self._value_count = 0

    def __call__(self, sequences: Sequence[list[int]], layer_numbers: Sequence[int]) -> list[Tensor]:
        if self._lower_model is None:
            return self._model(sequences, layer_numbers)
        states = self._get_lower_states(self._lower_model, sequences)
        lengths = [len(sequence) for sequence in sequences]
        return [self.run_layers(states, lengths, range(self._lower_layer_count, number)) for number in layer_numbers]

    @torch.no_grad()
    def _get_lower_states(self, lower_model: TextModel, sequences: Sequence[list[int]]) -> Tensor:
        """Return [subwords, width] over the concatenated `sequences`."""
        keys = [tuple(sequence) for sequence in sequences]
        computed = {}
        if missing := [key for key in dict.fromkeys(keys) if key not in self._states]:
            [states] = lower_model([list(key) for key in missing], [self._lower_layer_count])
            computed = dict(zip(missing, states.half().split([len(key) for key in missing]), strict=True))
            if self._value_count < _MAX_CACHED_VALUES:
                self._states |= computed
                self._value_count += states.numel()
        return torch.cat([computed[key] if key in computed else self._states[key] for key in keys]).float()
