"""An ingest: documents pass through an engine, and saved results directly, into an incident database."""

import os
import sys
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from pydantic import ValidationError
from tqdm import tqdm

from mmee.batch.digests import digest_json
from mmee.batch.engine import Engine, ExtractionFailure, LocalEngine, Outcome
from mmee.batch.jobs import Item, Job
from mmee.batch.run import RunOptions, log_message, may_be_transient_failure, open_engine
from mmee.batch.streaming import is_live_source, iter_job_batches
from mmee.document import Document
from mmee.errors import MmeeError, format_validation_error
from mmee.events import Result, find_outcome_fields
from mmee.io.inputs import read_documents
from mmee.io.jsonl import DocumentReadFailure
from mmee.io.web import is_url
from mmee.store import IncidentStore
from mmee.store.identity import ArticleIdentity
from mmee.store.ingestion import PreparedArticle

_STATUSES = ("added", "replaced", "unchanged", "failed")


def run_ingestion(options: RunOptions, store: IncidentStore) -> Counter[str]:
    """Add the inputs of `options` to `store`. Return the number of articles for each `IngestOutcome.status`."""
    with tqdm(unit=" documents", leave=False, disable=not sys.stderr.isatty(), smoothing=0.1) as progress_bar:
        ingestion = _Ingestion(options, store, progress_bar.update)
        try:
            ingestion.store_inputs()
        except MmeeError, KeyboardInterrupt:
            log_message(f"Stopped after {ingestion.format_counts()}. The same command continues it.")
            raise
    log_message(ingestion.format_counts())
    return ingestion.status_counts


def _convert_saved_result(document: Document) -> Result | DocumentReadFailure | None:
    """Return `document` as a result, or None if it was not extracted. An empty `events` alone may be a user's field."""
    outcome_fields = find_outcome_fields(document)
    fields = dict(document)
    if "events" not in outcome_fields or not (fields["events"] or "status" in outcome_fields):
        return None
    try:
        return Result.model_validate(fields)
    except ValidationError as error:
        return DocumentReadFailure(document.id or "", f"not a valid result: {format_validation_error(error)}")


def _find_origin(source: str, document: Document) -> tuple[str, bool]:
    """Return where `document` of `source` was read from, and whether that is a file with no other article."""
    if source == "-" or is_url(source):
        return digest_json(source), False  # a URL may hold a password
    # The id of an article that is a whole file is its path from the parent of the source.
    source_path = Path(os.path.abspath(source))
    path = source_path.parent / str(document.id)
    is_whole_file = not isinstance(document, Result) and path.is_relative_to(source_path) and os.path.isfile(path)
    return os.path.realpath(path if is_whole_file else source_path), is_whole_file


class _Ingestion:
    """One run of `options` into `store`. `report_progress` is called with each number of finished articles."""

    def __init__(self, options: RunOptions, store: IncidentStore, report_progress: Callable[[int], object]) -> None:
        self.status_counts = Counter[str]()
        self._options = options
        self._store = store
        self._report_progress = report_progress
        self._run_id = uuid.uuid4().hex
        self._identities: dict[str, ArticleIdentity] = {}  # of the jobs in flight, by key
        self._counts_lock = threading.Lock()  # a live source is read on another thread

    def store_inputs(self) -> None:
        """Store all inputs in order. The model is loaded only when the first article needs it."""
        is_live = any(map(is_live_source, self._options.sources))
        engine: Engine | None = None
        with ExitStack() as stack:
            for is_saved, jobs in groupby(self._iter_jobs(), key=lambda job: isinstance(job.item, Result)):
                if is_saved:
                    for batch in filter(None, iter_job_batches(jobs, LocalEngine.flush_timeout if is_live else None)):
                        self._store_outcomes((job, job.item) for job in batch if isinstance(job.item, Result))
                    continue
                engine = engine or stack.enter_context(open_engine(self._options))
                for outcomes in engine.process_batches(
                    iter_job_batches(jobs, engine.flush_timeout if is_live else None)
                ):
                    self._store_outcomes(outcomes)

    def format_counts(self) -> str:
        return ", ".join(f"{self.status_counts[status]} {status}" for status in _STATUSES)

    def _count_article(self, status: str) -> None:
        with self._counts_lock:
            self.status_counts[status] += 1
            self._report_progress(1)

    def _iter_items(self) -> Iterator[tuple[str, Item]]:
        options = self._options
        # With --given, the events of an input are the mentions to start from.
        keeps_results = not options.model_options.get("given")
        for source in options.sources:
            items = read_documents(source, options.images, fetch_images=options.fetch_images, encoding=options.encoding)
            for item in items:
                saved_result = _convert_saved_result(item) if keeps_results and isinstance(item, Document) else None
                yield source, item if saved_result is None else saved_result

    def _iter_jobs(self) -> Iterator[Job]:
        """Yield a job for each saved result, and for each document that the database does not have."""
        for number, (source, item) in enumerate(self._iter_items()):
            if isinstance(item, DocumentReadFailure):
                log_message(f"failed: document {item.id}: {item.problem}")
                self._count_article("failed")
                continue
            origin, is_whole_file = _find_origin(source, item)
            identity = ArticleIdentity.from_document(item, origin, self._run_id, is_whole_file)
            is_saved = isinstance(item, Result)
            if not is_saved and not self._store.needs_extraction(identity):
                self._count_article("unchanged")
                continue
            self._identities[str(number)] = identity
            downloads_images = any(callable(image.data) and is_url(image.url) for image in item.images)
            yield Job(str(number), item, downloads_images and not is_saved)

    def _store_outcomes(self, outcomes: Iterable[tuple[Job, Outcome]]) -> None:
        batch = []
        for job, outcome in outcomes:
            identity = self._identities.pop(job.key)
            if isinstance(outcome, ExtractionFailure):
                outcome = Result(id=job.item.id, text="", status="failed", problems=[outcome.cause])
            if outcome.status == "failed" or not isinstance(job.item, Result):
                for problem in outcome.problems:
                    log_message(f"{outcome.status}: document {outcome.id}: {problem}")
            batch.append(PreparedArticle.from_result(outcome, identity, may_be_transient_failure(job, outcome)))
        for stored in self._store.ingest_batch(batch):
            self._count_article(stored.status)
