"""The interface through which backbones and components use the hardware."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from mmee.config import Precision
from mmee.runtime import int8
from mmee.runtime.cache import get_or_create_tensors
from mmee.runtime.memory import release_free_memory
from mmee.runtime.precision import DTYPES, select_device, select_precision, select_training_precision
from mmee.runtime.threads import BatchExecutor, configure_forked_process
from mmee.runtime.weights import BODY_PREFIX, Weights

type NamedTensors = Iterable[tuple[str, Tensor]]


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    precision: Precision
    use_cache: bool = True  # false for weights that training still changes

    @classmethod
    def create(cls, device: str | torch.device | None = None, precision: Precision | None = None) -> Self:
        """Validate `device` and `precision`. Each defaults to the fastest available."""
        configure_forked_process()
        selected_device = select_device(device)
        return cls(selected_device, select_precision(selected_device, precision))

    @classmethod
    def create_for_training(cls, device: torch.device) -> Self:
        """Return a runtime whose precision supports backpropagation through a backbone."""
        return cls(device, select_training_precision(device), use_cache=False)

    def load_weights(self, read_tensors: Callable[[], NamedTensors], *cache_key: object) -> Weights:
        """Convert a backbone's fp32 tensors to this precision and device, one at a time.

        Only tensors under `BODY_PREFIX` change precision. int8 weights are cached on disk, so `cache_key` must hold
        everything but code that `read_tensors` depends on.
        """

        def convert_tensors() -> dict[str, Tensor]:
            return dict(self._convert(read_tensors()))

        if self.precision == "int8" and self.use_cache:
            tensors = get_or_create_tensors((*cache_key, int8.detect_max_quantized_weight()), convert_tensors)
        else:
            tensors = convert_tensors()
        if self.precision == "int8":
            tensors = _pack_int8_tensors(tensors)
        release_free_memory()
        return Weights(tensors, DTYPES[self.precision])

    def _convert(self, tensors: NamedTensors) -> Iterator[tuple[str, Tensor]]:
        for name, tensor in tensors:
            in_body = name.startswith(BODY_PREFIX)
            if in_body and self.precision == "int8" and name.endswith(".weight") and tensor.ndim == 2:
                layer_name = name.removesuffix(".weight")
                yield from ((f"{layer_name}.{field}", value) for field, value in int8.quantize_weight(tensor).items())
            else:
                dtype = DTYPES[self.precision] if in_body else torch.float32
                # A view would keep its whole memory-mapped file resident.
                yield name, tensor.to(self.device, dtype, copy=True, memory_format=torch.contiguous_format)

    def quantize_module[M: nn.Module](self, module: M, exclude: Sequence[nn.Module] = ()) -> M:
        """In int8, return a copy of a trained head whose linear layers but `exclude` are quantised, else `module`."""
        if self.precision != "int8":
            return module
        linears = (layer for layer in module.modules() if isinstance(layer, nn.Linear) and layer not in exclude)
        return deepcopy(module, {id(layer): int8.Int8Linear.from_linear(layer) for layer in linears})

    def get_token_budget(self, token_count: int) -> int:
        """Return the padded size of a batch, such that `token_count` tokens occupy every core."""
        if self.device.type != "cpu":
            return 16384
        return min(max(token_count // torch.get_num_threads(), 256), 1024)

    def get_batch_size(self, item_count: int, cpu_limit: int = 2) -> int:
        """Return the size of a batch of images, such that `item_count` of them occupy every core."""
        if self.device.type != "cpu":
            return 16 * cpu_limit
        return max(1, min(cpu_limit, math.ceil(item_count / torch.get_num_threads())))


def _pack_int8_tensors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    def pack_tensors(batch: Sequence[Tensor]) -> list[Tensor]:
        return [int8.pack_weight(tensor) if tensor.dtype == torch.int8 else tensor.clone() for tensor in batch]

    executor = BatchExecutor(pack_tensors, batch_size=16)
    executor.extend(tensors.values())
    # Every worker may be blocked on the backbone that this thread is loading.
    return dict(zip(tensors, executor.collect_results(run_pending_inline=True), strict=True))
