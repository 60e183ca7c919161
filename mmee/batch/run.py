"""A run: documents pass through an engine to a sink, with progress and status counts on standard error."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from tqdm import tqdm

from mmee.batch.engine import Engine, ExtractionFailure, LocalEngine, Outcome, load_extractor
from mmee.batch.guards import InputFiles
from mmee.batch.jobs import Job, estimate_document_count, read_jobs
from mmee.batch.ray_cluster import connect_to_ray
from mmee.batch.settings import Settings, build_settings
from mmee.batch.sinks import OutputMode, ResultSink, open_sink
from mmee.batch.streaming import is_live_source, iter_job_batches
from mmee.document import Document
from mmee.errors import MmeeError
from mmee.events import Result
from mmee.io.schema import Provenance
from mmee.render.summary import escape_control_characters


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The inputs, the output and the engine of a run."""

    sources: Sequence[str]
    images: Sequence[Path] = ()
    fetch_images: bool = False
    encoding: str | None = None
    model_options: Mapping[str, Any] = field(default_factory=dict)  # keywords of `Extractor.load`
    ontology_path: Path | None = None  # protected from being overwritten
    output_path: Path | None = None  # None for standard output
    output_mode: OutputMode = "new"
    engine: Literal["local", "ray"] = "local"
    worker_count: int | None = None


def run_extraction(options: RunOptions) -> Counter[str]:
    """Extract the events of `options.sources`. Return the number of results in the output for each status."""
    auxiliary_paths = [*options.images, *([options.ontology_path] if options.ontology_path else [])]
    input_files = InputFiles(options.sources, auxiliary_paths)
    with open_sink(options.output_path, options.output_mode, input_files) as sink, open_engine(options) as engine:
        reader_options = {"fetch_images": options.fetch_images, "encoding": options.encoding}
        settings = build_settings({**options.model_options, **reader_options}, engine.extractor_info)
        jobs = read_jobs(options.sources, options.images, options.fetch_images, options.encoding)
        try:
            retry_count = _process_jobs(sink.select_pending(jobs, settings), engine, sink, settings, options.sources)
            sink.finish_output()
        except MmeeError, KeyboardInterrupt:
            if sink.is_resumable:
                log_message(f"Stopped after {_format_counts(sink)}. The same command with --resume continues it.")
            raise
    if retry_count and sink.is_resumable:
        log_message(f"The same command with --resume retries {_format_document_count(retry_count)}.")
    log_message(_format_counts(sink))
    return sink.status_counts


@contextmanager
def open_engine(options: RunOptions) -> Iterator[Engine]:
    """Load the model of `options` in this process or in Ray workers."""
    if options.engine == "local":
        yield LocalEngine(load_extractor(options.model_options))
        return
    with connect_to_ray():
        from mmee.batch.ray_data import create_ray_engine

        yield create_ray_engine(options.model_options, options.worker_count)


def _process_jobs(
    jobs: Iterable[Job], engine: Engine, sink: ResultSink, settings: Settings, sources: Sequence[str]
) -> int:
    """Write the results of `jobs` to `sink`, and return how many of them are marked for retry."""
    retry_count = 0
    resumed_count = sink.status_counts.total()
    if resumed_count:
        log_message(f"Resuming after {_format_document_count(resumed_count)}")
    shows_progress = sys.stderr.isatty() and not sink.is_terminal
    total = estimate_document_count(sources) if shows_progress else None
    flush_timeout = engine.flush_timeout if any(map(is_live_source, sources)) else None
    with tqdm(
        total=total, initial=resumed_count, unit=" documents", leave=False, disable=not shows_progress, smoothing=0.1
    ) as progress_bar:
        for outcomes in engine.process_batches(iter_job_batches(jobs, flush_timeout)):
            results = []
            for job, outcome in outcomes:
                retry = may_be_transient_failure(job, outcome)
                retry_count += retry
                provenance = Provenance(input=job.key, settings=dict(settings), retry=retry)
                results.append(_build_result(job, outcome, provenance))
            sink.write_results(results)
            sink.status_counts.update(result.status for result in results)
            for result in results:
                for problem in result.problems:
                    log_message(f"{result.status}: document {result.id}: {problem}")
            progress_bar.set_postfix_str(_format_counts(sink), refresh=False)
            progress_bar.update(len(results))
    return retry_count


def may_be_transient_failure(job: Job, outcome: Outcome) -> bool:
    """Whether a retry of `job` may give a better `outcome`."""
    return isinstance(outcome, ExtractionFailure) or (job.uses_network and outcome.status != "ok")


def _build_result(job: Job, outcome: Outcome, provenance: Provenance) -> Result:
    if isinstance(outcome, ExtractionFailure):
        document = job.item if isinstance(job.item, Document) else Document(id=job.item.id, text="")
        model_name = provenance.settings["model"]
        outcome = Result.from_document(document, status="failed", problems=[outcome.cause], model=model_name)
    return outcome.model_copy(update={"mmee": provenance.model_dump()})


def _format_document_count(count: int) -> str:
    return f"{count} document{'' if count == 1 else 's'}"


def _format_counts(sink: ResultSink) -> str:
    return ", ".join(f"{sink.status_counts[status]} {status}" for status in ("ok", "partial", "failed"))


def log_message(message: str) -> None:
    """Write `message` to standard error, above any progress bar."""
    tqdm.write(escape_control_characters(message), file=sys.stderr)
