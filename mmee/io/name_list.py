"""Lists of names in messages."""

from collections import Counter
from collections.abc import Collection
from itertools import islice


def format_name_list(names: Collection[str], max_count: int = 20) -> str:
    """Join the first `max_count` of `names` with commas, and give the number of the others."""
    remainder = f" and {len(names) - max_count} more" if len(names) > max_count else ""
    return ", ".join(islice(names, max_count)) + remainder


def format_name_counts(counts: Counter[str], max_count: int = 5) -> str:
    """List the `max_count` most frequent names of `counts`, each with its count."""
    return format_name_list([f"{name} ({count})" for name, count in counts.most_common()], max_count)
