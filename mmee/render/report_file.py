"""The report of a saved results file."""

from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from mmee.errors import InputError
from mmee.events import Result
from mmee.io import read_results
from mmee.io.output import check_output, write_atomically
from mmee.render.report import write_report


def create_report_file(results_path: Path, output_path: Path, title: str | None, overwrite: bool) -> None:
    """Write the report of the JSON Lines file `results_path` to `output_path`, whole or not at all.

    `title` defaults to one that names the input. An existing `output_path` is replaced only if `overwrite` is true.
    """
    check_output(output_path, [results_path], overwrite, (".html", ".htm"))
    results = tqdm(_iter_extracted_results(results_path), unit=" articles", leave=False, disable=None)
    with write_atomically(output_path) as temporary_path, temporary_path.open("wb") as sink:
        write_report(results, sink, title=title or f"Events in {results_path.name}")


def _iter_extracted_results(path: Path) -> Iterator[Result]:
    """Refuse a file of unprocessed documents, whose report would say that they have no events."""
    document_count = 0
    extracted_count = 0
    for result in read_results(path):
        document_count += 1
        extracted_count += "events" in result.model_fields_set
        yield result
    if document_count and not extracted_count:
        raise InputError(f"{path}: holds articles with no 'events'; run mmee extract on it first")
