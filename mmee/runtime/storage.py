"""Writes safetensors files."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from mmee.io.output import write_atomically


def serialize_tensors(tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    return save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, metadata)


def write_bytes_atomically(content: bytes, path: Path) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def save_tensors(tensors: Mapping[str, Tensor], path: Path, metadata: dict[str, str] | None = None) -> None:
    """Write `tensors` to `path` atomically."""
    write_bytes_atomically(serialize_tensors(tensors, metadata), path)
