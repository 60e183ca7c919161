"""A checkpoint's files in the Hugging Face cache: downloaded once, then read with no request."""

import hashlib
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor

from mmee.config import Checkpoint
from mmee.errors import ModelError
from mmee.imports import revert_import_side_effects
from mmee.nn.transformer import LayerTensors, LayerTransform
from mmee.runtime.weights import BODY_PREFIX

RETRY_DELAYS_SECONDS = (1.0, 2.0, 4.0, 8.0)


def _is_transient(error: Exception) -> bool:
    if isinstance(error, LocalEntryNotFoundError):  # offline, or the hub's own retries are exhausted
        return False
    status_code = getattr(getattr(error, "response", None), "status_code", None)
    if status_code is None:
        return not isinstance(error, OSError) or isinstance(error, ConnectionError | TimeoutError)
    return bool(status_code == 429 or status_code >= 500)


def _matches_blob_hash(path: Path) -> bool:
    """The cache links a file to a blob that is named by its SHA-256, or by its git hash if the file is small."""
    expected = path.resolve().name
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", expected):
        return True
    digest = hashlib.sha256() if len(expected) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == expected


@dataclass(frozen=True)
class CheckpointFiles:
    checkpoint: Checkpoint
    weights_filename: str
    other_filenames: Sequence[str]  # all that any use of the backbone needs

    def fetch_file(self, filename: str, force_download: bool = False) -> Path:
        """Return the file's path in the cache, after downloading it if it is absent or `force_download` is true."""
        name = self.checkpoint.name
        revision = self.checkpoint.revision
        cached_path = try_to_load_from_cache(name, filename, revision=revision)
        if isinstance(cached_path, str) and not force_download:
            return Path(cached_path)
        retry_delays = list(RETRY_DELAYS_SECONDS)
        while True:
            try:
                with revert_import_side_effects():  # the hub imports its HTTP client on first use
                    return Path(hf_hub_download(name, filename, revision=revision, force_download=force_download))
            except Exception as error:  # the hub propagates the exceptions of its HTTP client
                if not retry_delays or not _is_transient(error):
                    raise ModelError(
                        f"{name}: cannot download {filename}. "
                        f"Run `mmee download` where huggingface.co is reachable: {error}"
                    ) from error
                time.sleep(retry_delays.pop(0))

    def download_all(self) -> Iterator[Path]:
        """Download every absent or damaged file. Yield the path of each file once it is verified."""
        for filename in (*self.other_filenames, self.weights_filename):
            path = self.fetch_file(filename)
            if not _matches_blob_hash(path):
                self.fetch_file(filename, force_download=True)
                self.verify_file(filename)
            yield path

    def verify_file(self, filename: str) -> Path:
        """Return the file's path. Raise ModelError if its content does not match its hash."""
        with self._wrap_read_errors(filename) as path:
            if not _matches_blob_hash(path):
                raise ValueError("its content does not match its hash")
        return path

    @contextmanager
    def _wrap_read_errors(self, filename: str) -> Iterator[Path]:
        path = self.fetch_file(filename)
        try:
            yield path
        except Exception as error:  # tokenizers raises a bare Exception
            raise ModelError(
                f"{path}: cannot read this cached file ({error}). Run `mmee download` to repair it"
            ) from error

    def parse_file[T](self, filename: str, parse: Callable[[bytes], T]) -> T:
        with self._wrap_read_errors(filename) as path:
            return parse(path.read_bytes())

    def read_json(self, filename: str) -> Any:
        return self.parse_file(filename, json.loads)

    def read_tokenizer(self, filename: str = "tokenizer.json") -> Tokenizer:
        with self._wrap_read_errors(filename) as path:
            tokenizer = Tokenizer.from_file(str(path))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def list_tensor_names(self) -> list[str]:
        with self._wrap_read_errors(self.weights_filename) as path, safe_open(path, "pt") as file:
            return list(file.keys())

    def map_tensor(self, name: str) -> Tensor:
        """Return a tensor on a memory mapping of its own, so that only the pages in use are resident."""
        with self._wrap_read_errors(self.weights_filename) as path, safe_open(path, "pt") as file:
            tensor: Tensor = file.get_tensor(name)
            return tensor

    def read_rows(self, name: str, indices: Tensor) -> Tensor:
        """Return rows of an embedding table in fp32. A lasting mapping would make the whole table resident in time."""
        return self.map_tensor(name)[indices].float()

    def map_submodule(self, prefix: str) -> dict[str, Tensor]:
        """Verify the weights, and return the state dict of the submodule whose names start with `prefix`."""
        self.verify_file(self.weights_filename)
        names = [name for name in self.list_tensor_names() if name.startswith(prefix)]
        return {name.removeprefix(prefix): self.map_tensor(name) for name in names}

    def read_modules(self, sources: Mapping[str, str | Sequence[str]], source_prefix: str = "") -> LayerTensors:
        """Read the weight and bias of each module in `sources`, which maps our name to a prefix in the checkpoint.

        The tensors of several prefixes are concatenated.
        """
        tensors = {}
        for name, source in sources.items():
            prefixes = [source] if isinstance(source, str) else source
            for kind in ("weight", "bias"):
                parts = [self.map_tensor(f"{source_prefix}{prefix}{kind}").float() for prefix in prefixes]
                tensors[f"{name}.{kind}"] = torch.cat(parts) if len(parts) > 1 else parts[0]
        return tensors

    def iter_layer_tensors(
        self,
        sources: Mapping[str, str | Sequence[str]],
        source_prefix: str,
        layer_count: int,
        transform: LayerTransform | None,
    ) -> Iterator[tuple[str, Tensor]]:
        """Verify the weights, and yield the tensors of the layers `source_prefix`.N as "body.layers.N"."""
        self.verify_file(self.weights_filename)
        for index in range(layer_count):
            tensors = self.read_modules(sources, f"{source_prefix}.{index}.")
            for name, tensor in (transform(index, tensors) if transform else tensors).items():
                yield f"{BODY_PREFIX}layers.{index}.{name}", tensor
