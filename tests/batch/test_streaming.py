import os
import sys
from itertools import count
from threading import Event

import pytest

from mmee import Document
from mmee.batch import streaming
from mmee.batch.jobs import Job
from mmee.batch.streaming import is_live_source, iter_job_batches
from tests.batch.helpers import wait_until

pytestmark = pytest.mark.usefixtures("small_batches")


def make_job(index):
    return Job(str(index), Document(text="Hello."))


def get_keys(batch):
    return "".join(job.key for job in batch)


def test_incomplete_batch_is_flushed_while_the_source_blocks():
    may_continue = Event()

    def generate_jobs():
        yield make_job(0)
        may_continue.wait()
        yield make_job(1)

    batches = map(get_keys, iter_job_batches(generate_jobs(), flush_timeout=0.01))
    assert [next(batches), next(batches)] == ["0", ""]
    may_continue.set()
    assert list(filter(None, batches)) == ["1"]


@pytest.mark.parametrize("flush_timeout", [None, 600])
def test_jobs_before_a_source_error_are_yielded_first(flush_timeout):
    def generate_jobs():
        yield from map(make_job, range(5))
        raise OSError("disconnected")

    batches = map(get_keys, iter_job_batches(generate_jobs(), flush_timeout))
    assert [next(batches) for _ in range(3)] == ["01", "23", "4"]
    with pytest.raises(OSError, match="disconnected"):
        next(batches)


def test_prefetching_is_bounded_and_stops_with_the_consumer():
    produced_indices = []
    source_closed = Event()

    def generate_jobs():
        try:
            for index in count():
                produced_indices.append(index)
                yield make_job(index)
        finally:
            source_closed.set()

    batches = iter_job_batches(generate_jobs(), flush_timeout=600)
    expected_count = len(next(batches)) + streaming._MAX_PREFETCHED_JOBS + 1
    wait_until(lambda: len(produced_indices) >= expected_count)
    batches.close()
    assert source_closed.wait(600)
    assert len(produced_indices) == expected_count


def test_only_pipes_are_live_sources(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "fifo")
    names = [".", "file", "missing", "fifo"]
    assert [is_live_source(str(tmp_path / name)) for name in names] == [False, False, False, True]
    read_descriptor, write_descriptor = os.pipe()
    os.close(write_descriptor)
    for source, expected in [(tmp_path / "file", False), (read_descriptor, True)]:
        with open(source) as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            assert is_live_source("-") == expected
