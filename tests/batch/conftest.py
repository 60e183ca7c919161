import json

import pytest

from mmee import Extractor

_TEXTS = [
    "Police detained two men.",
    "Rebels attacked a convoy in Zürich.",
    "It was a quiet day.",
    "The mayor met union leaders.",
    "Two soldiers died in the blast.",
]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("mmee.batch.streaming._BATCH_LIMITS", (2, 16, 40_000))


@pytest.fixture
def working_directory(tmp_path, monkeypatch, extractor, small_batches):
    """Holds in.jsonl: seven documents in four batches, with a repeated id, a duplicate and an invalid line."""
    directory = tmp_path / "run"
    directory.mkdir()
    monkeypatch.chdir(directory)
    monkeypatch.setattr(Extractor, "load", lambda **_: extractor)
    lines = [json.dumps({"id": name, "text": text}) for name, text in zip("aabcd", _TEXTS, strict=True)]
    (directory / "in.jsonl").write_text("".join(f"{line}\n" for line in [*lines[:3], "{oops", *lines[3:], lines[0]]))
    return directory
