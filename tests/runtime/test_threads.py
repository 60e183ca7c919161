import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmee.nn.batching import bucket_by_length
from mmee.runtime import BatchExecutor, map_batches, map_parallel, run_concurrently
from tests.helpers import run_python


def negate_items(items):
    return [-item for item in items]


@given(st.lists(st.integers(1, 30)), st.integers(1, 7))
def test_results_are_in_the_order_of_their_items(items, batch_size):
    executor = BatchExecutor(negate_items, batch_size)
    executor.extend(items)
    assert executor.collect_results() == negate_items(items)
    assert map_batches(negate_items, items, bucket_by_length(items, 10 * batch_size)) == negate_items(items)


def test_nested_parallelism_does_not_deadlock():
    sums = map_parallel(lambda count: sum(map_parallel(abs, range(count))), range(40))
    assert sums == [count * (count - 1) // 2 for count in range(40)]


def test_a_batch_starts_before_its_results_are_collected():
    started = threading.Event()
    executor = BatchExecutor(lambda _: [started.set()])
    executor.extend([1])
    assert started.wait(30)
    assert executor.collect_results() == [None]


def test_an_exception_propagates_to_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_parallel(lambda number: 1 / number, [1, 0, 2])


def test_a_discarded_executor_cancels_its_pending_batches():
    released = threading.Event()
    processed = []

    def process_batch(items):
        released.wait(30)
        processed.extend(items)
        return items

    executor = BatchExecutor(process_batch)
    executor.extend(range(100))
    del executor
    released.set()
    map_parallel(abs, range(100))
    assert len(processed) <= 8


def test_concurrent_tasks_overlap_and_a_failure_cancels_the_others_batches():
    barrier = threading.Barrier(2, timeout=30)
    processed = []

    def process_items():
        barrier.wait()
        map_parallel(lambda item: processed.append(threading.Event().wait(0.01)), range(1000))

    def raise_error():
        barrier.wait()
        raise KeyError("expected")

    with pytest.raises(KeyError, match="expected"):
        run_concurrently([process_items, raise_error])
    assert len(processed) < 1000


def test_the_callers_threads_keep_their_settings():
    thread_count = torch.get_num_threads()
    assert not any(map_parallel(lambda _: torch.is_grad_enabled(), range(4)))
    assert torch.is_grad_enabled()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == thread_count


def test_a_thread_that_outlives_the_main_thread_is_served():
    code = """
import threading
from mmee.runtime import map_parallel, run_concurrently

def print_results():
    threading.main_thread().join()
    run_concurrently([lambda: print(map_parallel(abs, [-1, -2])), lambda: None])

map_parallel(abs, [1])
threading.Thread(target=print_results).start()
"""
    assert run_python("-c", code).stdout == "[1, 2]\n"
