"""Kills `mmee ingest` at random times, with one writer and with two, and compares the outcome to an unbroken run.

python -m benchmarks.incidents.durability sqlite|postgresql [--kills 50]
"""

import argparse
import json
import multiprocessing
import random
import signal
import tempfile
import time
from collections.abc import Sequence
from multiprocessing.process import BaseProcess
from pathlib import Path

from benchmarks.incidents.generation import generate_results
from benchmarks.incidents.postgres import create_temporary_database
from mmee.cli import main as run_command
from mmee.store import IncidentStore

_ARTICLES_PER_KILL = 30
_POLL_SECONDS = 0.02


def start_ingest(path: Path, location: str) -> BaseProcess:
    """Run `mmee ingest` on `path` in a new process. The fork server saves each process the imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["mmee.cli", "mmee.batch.ingestion", "psycopg"])
    process = context.Process(target=run_command, args=[["ingest", str(path), "--db", location]])
    process.start()
    return process


def read_contents(location: str) -> tuple[dict[str, str], set[tuple[str, str]], set[frozenset[str]]]:
    """Return the results by key, the (document, event) pairs of the incidents, and each incident's documents."""
    with IncidentStore.open(location) as store:
        results = {key: str(store.get_result(key)) for key in store.list_document_keys()}
        incidents = list(store.query())
    sources = (source for incident in incidents for event in incident.events for source in event.sources + event.copies)
    clusters = {frozenset(article.document for article in incident.articles) for incident in incidents}
    return results, {(source.document, source.event) for source in sources}, clusters


def _write_remainder(path: Path, stored_keys: set[str]) -> Path:
    """Copy the lines of `path` whose ids are not in `stored_keys`, so that a kill interrupts writes and not skips."""
    remainder_path = path.with_stem(f"{path.stem}-remainder")
    lines = path.read_text().splitlines(keepends=True)
    remainder_path.write_text("".join(line for line in lines if json.loads(line)["id"] not in stored_keys))
    return remainder_path


def ingest_with_kills(paths: Sequence[Path], location: str, kill_count: int, article_count: int) -> int:
    """Ingest `paths` concurrently, killing the writers up to `kill_count` times. Return the number of kills."""
    generator = random.Random(0)
    completed_kill_count = 0
    with IncidentStore.open(location, create=True) as store:
        while completed_kill_count < kill_count and store.count_rows()["articles"] < article_count:
            # Every third round waits for a commit, so that the kills cover the whole input.
            min_count = store.count_rows()["articles"] + (generator.randrange(3) == 0)
            stored_keys = set(store.list_document_keys())
            processes = [start_ingest(_write_remainder(path, stored_keys), location) for path in paths]
            while store.count_rows()["articles"] < min_count and any(process.is_alive() for process in processes):
                time.sleep(_POLL_SECONDS)
            time.sleep(generator.uniform(0.1, 0.4))
            for process in processes:
                process.kill()
                process.join()
                completed_kill_count += process.exitcode == -signal.SIGKILL
    for process in [start_ingest(path, location) for path in paths]:
        process.join()
    return completed_kill_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["sqlite", "postgresql"])
    parser.add_argument("--kills", type=int, default=50)
    args = parser.parse_args()
    article_count = _ARTICLES_PER_KILL * args.kills
    lines = [f"{result.model_dump_json()}\n" for result in generate_results(article_count)]
    with tempfile.TemporaryDirectory() as directory:
        whole, *halves = (Path(directory, f"{name}.jsonl") for name in ("all", "even", "odd"))
        for path, path_lines in zip([whole, *halves], [lines, lines[::2], lines[1::2]], strict=True):
            path.write_text("".join(path_lines))
        expected = None
        for paths, kill_count in ([whole], 0), ([whole], args.kills), (halves, args.kills):
            with create_temporary_database(args.backend) as (location, _):
                completed_kill_count = ingest_with_kills(paths, location, kill_count, article_count)
                results, events, clusters = contents = read_contents(location)
            expected = expected or contents
            print(
                f"{len(paths)} writer(s), {completed_kill_count} kills: {len(results)} articles, {len(events)} events; "
                f"equal to the unbroken run: {(results, events) == expected[:2]}; "
                f"{len(clusters & expected[2])} of its {len(expected[2])} incidents"
            )


if __name__ == "__main__":
    main()
