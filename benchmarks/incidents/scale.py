"""Ingests generated results, and reports how ingestion time, memory and query latency grow with the database.

python -m benchmarks.incidents.scale sqlite|postgresql [--count 100000]
"""

import argparse
import datetime
import math
import statistics
import time
from itertools import batched

import psutil

from benchmarks.incidents.generation import CITIES, NAMES, START_DATE, WORDS, generate_result, get_city_location
from benchmarks.incidents.postgres import PostgresServer, create_temporary_database
from mmee.store import IncidentQuery, IncidentStore
from mmee.store.ingestion import PreparedArticle

_BLOCK_SIZE = 1000
_BATCH_SIZE = 50  # about what `mmee ingest` puts in one transaction
_QUERY_LIMIT = 50
_QUERY_REPETITIONS = 5


def measure_cpu_seconds(server: PostgresServer | None) -> float:
    """Return the CPU time of this process and of all processes of `server`."""
    processes = [psutil.Process(server.pid), *psutil.Process(server.pid).children()] if server else []
    # A process that exits moves its time to its parent's children times.
    times = [process.as_dict(["cpu_times"])["cpu_times"] for process in processes if process.is_running()]
    return time.process_time() + float(sum(sum(item[:4]) for item in times))


def build_queries() -> dict[str, IncidentQuery]:
    """Return a query for each filter, with its most frequent value, and one that combines filters."""
    city = get_city_location(0)
    since = START_DATE + datetime.timedelta(10)
    filters: dict[str, dict[str, object]] = {
        "no filter": {},
        "type": {"type": "Conflict.Attack"},
        "entity, person": {"entity": NAMES[0]},
        "entity, city": {"entity": CITIES[0]},
        "country": {"country": "US"},
        "near": {"near": (city["latitude"], city["longitude"], 500)},
        "since, until": {"since": since, "until": since + datetime.timedelta(7)},
        "search": {"search": WORDS[0]},
        "multimedia": {"multimedia": True},
        "combined": {"type": "Fire", "country": "US", "since": since, "search": WORDS[0]},
    }
    return {name: IncidentQuery.model_validate({"limit": _QUERY_LIMIT, **fields}) for name, fields in filters.items()}


def ingest_blocks(store: IncidentStore, server: PostgresServer | None, count: int, timeout: float) -> None:
    """Ingest `count` results, or as many as `timeout` seconds allow, and print the cost of each thousand."""
    deadline = time.monotonic() + timeout
    costs = []
    for indices in batched(range(count), _BLOCK_SIZE, strict=False):
        results = list(map(generate_result, indices))
        start_cpu = measure_cpu_seconds(server)
        start_time = time.perf_counter()
        for batch in batched(results, _BATCH_SIZE, strict=False):
            store.ingest_batch([PreparedArticle.from_result(result) for result in batch])
        cpu_seconds = measure_cpu_seconds(server) - start_cpu
        seconds = time.perf_counter() - start_time
        costs.append(cpu_seconds)
        memory = psutil.Process().memory_info().rss / 2**20
        print(f"{indices[-1] + 1}: {cpu_seconds:.2f} CPU s, {seconds:.2f} s, {memory:.0f} MB", flush=True)
        if time.monotonic() > deadline and len(costs) > 1:
            break
    print(f"last thousand / second thousand, in CPU time: {costs[-1] / costs[1]:.2f}; {store.count_rows()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["sqlite", "postgresql"])
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--timeout", type=float, default=math.inf, help="stop ingesting after this many seconds")
    args = parser.parse_args()
    with create_temporary_database(args.backend) as (location, server), IncidentStore.open(location, True) as store:
        ingest_blocks(store, server, args.count, args.timeout)
        for name, query in build_queries().items():
            start_cpu = measure_cpu_seconds(server)
            latencies = []
            for _ in range(_QUERY_REPETITIONS):
                start_time = time.perf_counter()
                incident_count = len(list(store.query(query)))
                latencies.append(1000 * (time.perf_counter() - start_time))
            latency = statistics.median(latencies)
            cpu_time = 1000 * (measure_cpu_seconds(server) - start_cpu) / _QUERY_REPETITIONS
            print(f"{name}: {incident_count} incidents, median {latency:.0f} ms, {cpu_time:.0f} CPU ms")


if __name__ == "__main__":
    main()
