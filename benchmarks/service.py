"""The service's throughput relative to `Extractor.pipe`: python -m benchmarks.service DATA

16 clients, each with one request in flight, send articles to `mmee serve` on loopback. The same articles go through
`pipe` in this process. The two sides alternate, so that a change in the machine's load affects both.
"""

import argparse
import json
import subprocess
import sys
import time
from base64 import b64encode
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import psutil
import urllib3

from benchmarks.speed import sample_articles
from mmee import Document, Extractor

CLIENT_COUNT = 16
_ROUND_SIZE = 2 * CLIENT_COUNT  # articles


def encode_request(document: Document) -> bytes:
    """Return the body of a request for `document`, with its image files as data URIs."""
    payloads = [b64encode(Path(str(image.path)).read_bytes()).decode() for image in document.images]
    images = [{"url": f"data:image/jpeg;base64,{payload}"} for payload in payloads]
    return json.dumps({"text": document.text, "date": document.date, "images": images}).encode()


def send_requests(url: str, bodies: list[bytes]) -> list[Any]:
    """Return the events of each of `bodies` from the service at `url`, or None where the status is not 200."""
    pool = urllib3.PoolManager(maxsize=CLIENT_COUNT, retries=False, headers={"Content-Type": "application/json"})
    with pool, ThreadPoolExecutor(CLIENT_COUNT) as clients:
        responses = clients.map(lambda body: pool.request("POST", f"{url}extract", body=body), bodies)
        return [response.json()["events"] if response.status == 200 else None for response in responses]


def run_pipe(extractor: Extractor, documents: tuple[Document, ...]) -> list[Any]:
    """Return the events of each of `documents`, as JSON values."""
    return [result.model_dump(mode="json")["events"] for result in extractor.pipe(documents)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--articles", type=int, default=2 * _ROUND_SIZE)
    args = parser.parse_args()
    warm_up_document, *documents = sample_articles(args.data, args.articles + 1, seed=0)
    command = [sys.executable, "-m", "mmee", "serve", "--port", "0", "--preset", args.preset]
    wall_seconds: dict[str, float] = {"pipe": 0, "service": 0}
    cpu_seconds = dict(wall_seconds)
    counts: Counter[str] = Counter()
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            [url] = [word for word in server.stdout.readline().split() if word.startswith("http://")]
            extractor = Extractor.load(preset=args.preset)
            extractor(warm_up_document)
            send_requests(url, [encode_request(warm_up_document)])
            for round_index, batch in enumerate(batched(documents, _ROUND_SIZE, strict=False)):
                sides = {
                    "pipe": partial(run_pipe, extractor, batch),
                    "service": partial(send_requests, url, list(map(encode_request, batch))),
                }
                events = {}
                for side in sorted(sides, reverse=round_index % 2 == 1):
                    wall_seconds[side] -= time.perf_counter()
                    cpu_seconds[side] -= time.process_time() + sum(server.cpu_times()[:2])
                    events[side] = sides[side]()
                    wall_seconds[side] += time.perf_counter()
                    cpu_seconds[side] += time.process_time() + sum(server.cpu_times()[:2])
                counts["lost"] += events["service"].count(None)
                counts["equal"] += sum(left == right for left, right in zip(*events.values(), strict=True))
        finally:
            server.terminate()
    for side, seconds in wall_seconds.items():
        cpu_per_article = cpu_seconds[side] / len(documents)
        print(f"{side}: {len(documents) / seconds:.2f} articles a second, {cpu_per_article:.2f} CPU seconds each")
    for name, totals in ("wall-clock", wall_seconds), ("CPU", cpu_seconds):
        print(f"service relative to pipe, by {name} time: {totals['pipe'] / totals['service']:.0%}")
    print(f"of {len(documents)} requests, {counts['lost']} were lost and {counts['equal']} had exactly pipe's events")


if __name__ == "__main__":
    main()
