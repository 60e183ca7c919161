"""How models execute: device, precision, quantisation, the disk cache and threads."""

from mmee.runtime.core import Runtime
from mmee.runtime.lazy import Lazy
from mmee.runtime.threads import BatchExecutor, map_batches, map_parallel, run_concurrently
from mmee.runtime.weights import Weights

__all__ = ["BatchExecutor", "Lazy", "Runtime", "Weights", "map_batches", "map_parallel", "run_concurrently"]
