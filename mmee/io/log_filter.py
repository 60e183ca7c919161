"""Silences a library's logging during mmee's calls, without changing any log level of the host process."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_suppressed_logger_names = ContextVar[tuple[str, ...]]("suppressed_logger_names", default=())


def _is_record_allowed(record: logging.LogRecord) -> bool:
    return record.name not in _suppressed_logger_names.get()


@contextmanager
def suppress_logs(*logger_names: str) -> Iterator[None]:
    """Drop the records that the current thread logs on exactly the loggers in `logger_names`, inside the block."""
    for name in logger_names:
        logging.getLogger(name).addFilter(_is_record_allowed)  # idempotent, and inactive outside this block
    with _suppressed_logger_names.set(_suppressed_logger_names.get() + logger_names):
        yield
