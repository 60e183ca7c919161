import os
from pathlib import Path

import pytest
import torch

from mmee.runtime import cache


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "get_cache_directory", lambda: tmp_path / "hub" / "mmee")
    return cache.get_cache_directory()


def get_cached_value(key, value, length=1):
    return int(cache.get_or_create_tensors(key, lambda: {"value": torch.full((length,), value)})["value"][0])


def test_tensors_are_created_once_for_each_key(cache_directory):
    assert [get_cached_value(("a",), 1), get_cached_value(("a",), 2), get_cached_value(("b",), 3)] == [1, 1, 3]


def test_changed_weights_or_code_invalidate_an_entry(cache_directory, monkeypatch):
    layer = torch.nn.Linear(2, 2).requires_grad_(False)
    assert [get_cached_value((layer,), 1), get_cached_value((layer,), 2)] == [1, 1]
    layer.bias += 1
    assert get_cached_value((layer,), 3) == 3
    monkeypatch.setattr(cache, "compute_code_digest", lambda: "a later release")
    assert get_cached_value((layer,), 4) == 4


@pytest.mark.parametrize("source", ["config.py", "runtime/int8.py", "nn/lora.py", "backbones/siglip.py"])
def test_the_code_digest_covers_the_modules_that_compute_cached_tensors(monkeypatch, source):
    original_digest = cache.compute_code_digest.__wrapped__()
    read_bytes = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read_bytes(path) + b"#" * path.match(f"mmee/{source}"))
    assert cache.compute_code_digest.__wrapped__() != original_digest


@pytest.mark.parametrize("corrupt", [lambda data: data[:-1], lambda data: data[:-1] + b"7", lambda _: b""])
def test_a_corrupt_entry_is_recreated(cache_directory, corrupt):
    get_cached_value(("a",), 1234)
    [path] = cache_directory.iterdir()
    path.write_bytes(corrupt(path.read_bytes()))
    assert [get_cached_value(("a",), 2), get_cached_value(("a",), 3)] == [2, 2]


def test_an_unwritable_directory_disables_the_cache(cache_directory):
    cache_directory.parent.write_text("a file in place of the directory")
    assert [get_cached_value(("a",), 1), get_cached_value(("a",), 2)] == [1, 2]


def test_a_failed_write_leaves_no_file_and_returns_the_tensors(cache_directory):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        value = get_cached_value(("a",), 7, length=1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (value, list(cache_directory.iterdir())) == (7, [])


def test_the_least_recently_used_entries_are_evicted(cache_directory, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 2000)
    get_cached_value(("a",), 1, length=100)
    get_cached_value(("b",), 2, length=100)
    for path in cache_directory.iterdir():
        os.utime(path, (0, 0))
    get_cached_value(("a",), 0)
    get_cached_value(("c",), 3, length=100)
    assert [get_cached_value(("a",), 0), get_cached_value(("b",), 0)] == [1, 0]
