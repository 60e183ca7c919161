"""A size-limited disk cache of derived tensors, in torch's hub directory."""

import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from mmap import ACCESS_READ, mmap
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from mmee.errors import MmeeError
from mmee.runtime.storage import serialize_tensors, write_bytes_atomically

MAX_CACHE_BYTES = 10**9

# Cached tensors are computed in `backbones`, which the import layers restrict to these modules.
_SOURCE_PATTERNS = ("*.py", "runtime/*.py", "nn/*.py", "backbones/*.py")
_LIBRARIES = ("torch", "transformers", "open-clip-torch", "tokenizers", "safetensors")


def get_cache_directory() -> Path:
    return Path(torch.hub.get_dir()) / "mmee"


@cache
def compute_code_digest() -> str:
    package = Path(__file__).parent.parent
    sources = sorted(path for pattern in _SOURCE_PATTERNS for path in package.glob(pattern))
    return compute_digest(*map(Path.read_bytes, sources), *map(version, _LIBRARIES))


def compute_digest(*parts: object) -> str:
    """Hash modules by their tensors, and any other value by its `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, nn.Module):
            for tensor in part.state_dict().values():
                digest.update(tensor.cpu().contiguous().numpy().data)
        else:
            digest.update(repr(part).encode())
    return digest.hexdigest()[:32]


def get_or_create_tensors(key: tuple[object, ...], create: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """Return the cached result of `create`. `key` must hold everything but code that the result depends on.

    A file's name ends in its checksum, and a damaged file is replaced. A failed write only skips the cache.
    """
    name = compute_digest(compute_code_digest(), *key)
    for path in get_cache_directory().glob(f"{name}.*"):
        with suppress(OSError, SafetensorError):  # another process may evict the file at any time
            if _has_valid_checksum(path):
                with suppress(OSError):
                    path.touch()
                return load_file(path)
            path.unlink()
    tensors = create()
    content = serialize_tensors(tensors)
    with suppress(OSError, MmeeError):
        _evict_least_recently_used(len(content))
        write_bytes_atomically(content, get_cache_directory() / f"{name}{_format_checksum(content)}")
    return tensors


def _has_valid_checksum(path: Path) -> bool:
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        return path.suffix == _format_checksum(content)


def _format_checksum(content: mmap | bytes) -> str:
    return f".{zlib.crc32(content):08x}"


def _evict_least_recently_used(required_bytes: int) -> None:
    directory = get_cache_directory()
    directory.mkdir(parents=True, exist_ok=True)
    free_bytes = MAX_CACHE_BYTES - required_bytes
    with suppress(FileNotFoundError):  # a concurrent writer has renamed or evicted a file
        for path in sorted(directory.iterdir(), key=os.path.getmtime, reverse=True):
            free_bytes -= path.stat().st_size
            if free_bytes < 0:
                path.unlink()
