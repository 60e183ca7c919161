"""Imports third-party libraries without leaving their import-time side effects in the host process."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# Set on import by torch._dynamo and by open_clip. Both libraries work without them.
_LIBRARY_VARIABLES = ("TORCHINDUCTOR_CACHE_DIR", "TOKENIZERS_PARALLELISM")


@contextmanager
def revert_import_side_effects() -> Iterator[None]:
    """On exit, remove the warning filters and environment variables that the enclosed imports installed.

    Only additions typical of a library are removed. Restoring a snapshot, as `warnings.catch_warnings` does, would
    also discard what another thread configured in the meantime.
    """
    previous_filters = list(warnings.filters)
    unset_variables = [name for name in _LIBRARY_VARIABLES if name not in os.environ]
    try:
        yield
    finally:
        for name in unset_variables:
            os.environ.pop(name, None)
        for entry in list(warnings.filters):
            _, message_pattern, category, *_ = entry
            is_library_filter = message_pattern is not None or category.__module__ != "builtins"
            if is_library_filter and entry not in previous_filters and entry in warnings.filters:
                warnings.filters.remove(entry)  # type: ignore[attr-defined]
