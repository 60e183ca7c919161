"""Functions that the tests of runs share. Paths are relative to the working directory."""

import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from mmee.cli import main
from mmee.io import read_results

INPUT_IDS = ["a", "a", "b", "in.jsonl:4", "c", "d", "a"]


def run_extract(output, *options, source="in.jsonl"):
    return main(["extract", source, "-o", output, *options])


def read_ids(path):
    return [result.id for result in read_results(path)]


def read_files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def edit_input(old, new, name="in.jsonl"):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@contextmanager
def spy_on_extractor(extractor, error=None, trigger_word=None):
    """Yield the ids that `extractor` receives. Its first component raises `error` on a batch with `trigger_word`."""
    iter_states = extractor.iter_states
    annotate_batch = extractor.components[0].annotate_batch
    received_ids = []

    def record_ids(items):
        received_ids.extend(item.id for item in items)
        return iter_states(items)

    def annotate_or_raise(_, states):
        if error and any(trigger_word in state.document.text for state in states):
            raise error
        annotate_batch(states)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(extractor, "iter_states", record_ids)
        patch.setattr(type(extractor.components[0]), "annotate_batch", annotate_or_raise)
        yield received_ids


def run_until_interrupt(extractor, output):
    with spy_on_extractor(extractor, KeyboardInterrupt, "mayor"):
        assert run_extract(output) == 130


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
