"""Kills and resumes a run over many articles with images: python -m benchmarks.large_run DATA

Fails if a document is lost or duplicated, or if memory grows. Unknown options are passed to mmee extract.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from mmee.io import read_results

_MAX_MEMORY_GROWTH = 0.05  # from the second quarter of a run to the last; the first includes loading the backbones
_MIN_SAMPLE_COUNT = 8


class _Sample(NamedTuple):
    result_count: int
    megabytes: float


def _write_articles(data_directory: Path, article_count: int, path: Path) -> None:
    generator = random.Random(0)
    sentences = [result.text for result in read_results(data_directory / "news-sentences" / "dev.jsonl.gz")]
    image_paths = [
        image.path
        for corpus_path in sorted(data_directory.glob("news-photos/*captioned.dev.jsonl"))
        for result in read_results(corpus_path)
        for image in result.images
    ]
    generator.shuffle(image_paths)
    with path.open("w", encoding="utf-8") as file:
        for index, image_path in zip(range(article_count), cycle(image_paths)):
            text = "\n\n".join(generator.sample(sentences, generator.choice([2, 3])))
            print(json.dumps({"id": index, "text": text, "images": [image_path]}), file=file)


def _sample_run(command: list[str], output_path: Path, kill_after_count: int | None) -> list[_Sample]:
    """Run `command` and sample it twice a second. Kill it once it has `kill_after_count` results."""
    samples = []
    with subprocess.Popen(command) as run:
        parent = psutil.Process(run.pid)
        while run.poll() is None:
            result_count = output_path.read_bytes().count(b"\n") if output_path.exists() else 0
            with suppress(psutil.NoSuchProcess):
                processes = [parent, *parent.children(recursive=True)]
                samples.append(_Sample(result_count, sum(process.memory_info().rss for process in processes) / 1e6))
            if kill_after_count is not None and result_count >= kill_after_count:
                run.kill()
            time.sleep(0.5)
    if (run.returncode == 0) != (kill_after_count is None):
        sys.exit(f"mmee extract exited with code {run.returncode}")
    return samples


def _report_memory_growth(label: str, samples: list[_Sample]) -> float:
    """Print the memory use in `samples`, and return its relative growth."""
    first_count = samples[0].result_count
    last_count = samples[-1].result_count
    heading = f"{label}: results {first_count} to {last_count}"
    megabytes = [sample.megabytes for sample in samples if first_count < sample.result_count < last_count]
    peak = max(sample.megabytes for sample in samples)
    count = len(megabytes)
    if count < _MIN_SAMPLE_COUNT:
        print(f"{heading}, peak {peak:.0f} MB; too few samples to measure growth")
        return 0
    medians = [median(megabytes[count * index // 4 : count * (index + 1) // 4]) for index in range(4)]
    print(f"{heading}, median MB in each quarter {', '.join(f'{value:.0f}' for value in medians)}, peak {peak:.0f}")
    return medians[3] / medians[1] - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--articles", type=int, default=2000)
    args, extract_options = parser.parse_known_args()
    ids = []
    status_counts: Counter[str] = Counter()
    event_count = 0
    with tempfile.TemporaryDirectory() as directory:
        input_path = Path(directory, "articles.jsonl")
        output_path = Path(directory, "events.jsonl")
        _write_articles(args.data.absolute(), args.articles, input_path)
        command = [sys.executable, "-m", "mmee", "extract", str(input_path), "-o", str(output_path), *extract_options]
        growth = max(
            _report_memory_growth("until SIGKILL", _sample_run(command, output_path, args.articles // 2)),
            _report_memory_growth("resumed", _sample_run([*command, "--resume"], output_path, None)),
        )
        for result in read_results(output_path):
            ids.append(result.id)
            status_counts[result.status] += 1
            event_count += len(result.events)
    expected_ids = list(range(args.articles))
    lost_count = len(set(expected_ids) - set(ids))
    cpu_times = psutil.Process().cpu_times()
    print(f"{lost_count} lost, {len(ids) - len(set(ids))} duplicated, in order: {ids == expected_ids}")
    print(f"{dict(status_counts)}, {event_count} events")
    print(f"memory growth {growth:+.1%}, CPU time {cpu_times.children_user + cpu_times.children_system:.0f} s")
    sys.exit(ids != expected_ids or growth > _MAX_MEMORY_GROWTH)


if __name__ == "__main__":
    main()
