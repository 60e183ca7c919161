"""Groups a stream into batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator, Sequence


def iter_batches[T](
    items: Iterable[T], measure: Callable[[T], Sequence[int]], limits: Sequence[int]
) -> Iterator[list[T]]:
    """Yield consecutive `items`, closing a batch as soon as one of its total sizes reaches its limit.

    `measure` returns an item's size in each dimension of `limits`. If `items` raises, the incomplete batch is yielded
    before the exception propagates.
    """
    batch: list[T] = []
    totals = [0] * len(limits)
    iterator = iter(items)
    while True:
        try:
            batch.append(next(iterator))
        except StopIteration:
            break
        except Exception:
            if batch:
                yield batch
            raise
        totals = [total + size for total, size in zip(totals, measure(batch[-1]), strict=True)]
        if any(total >= limit for total, limit in zip(totals, limits, strict=True)):
            yield batch
            batch = []
            totals = [0] * len(limits)
    if batch:
        yield batch
