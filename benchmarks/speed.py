"""Speed and memory beside the stock backbones and a release, in one run: python -m benchmarks.speed DATA

Each system has its own process, and they take turns, so that a change in the machine's load affects all of them.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from statistics import median
from typing import Any

from mmee import Document
from mmee.io import read_results
from mmee.io.corpora.m2e2 import read_m2e2

EXAMPLE_PATH = Path(__file__).parent.parent / "demo" / "example" / "article.jsonl"

_SENTENCES_PER_ARTICLE = 25
_IMAGES_PER_ARTICLE = 4
_ARTICLES_PER_TURN = 8
_AVX2_ENVIRONMENT = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
_WORKER_PATH = Path(__file__).with_name("speed_worker.py")


def sample_articles(data_directory: Path, count: int, seed: int) -> list[Document]:
    """Return runs of M2E2's sentences, each with a date and with random images from the dev sets."""
    rng = random.Random(seed)
    articles = read_m2e2([data_directory / "m2e2-dev"])
    sentences = [line for article in articles for line in article.text.split("\n\n") if line]
    files = [data_directory / "news-photos" / f"{name}.dev.jsonl" for name in ("captioned", "uncaptioned")]
    paths = [str(image.path) for file in files for document in read_results(file) for image in document.images]
    rng.shuffle(paths)
    starts = rng.sample(range(0, len(sentences) - _SENTENCES_PER_ARTICLE, _SENTENCES_PER_ARTICLE), count)
    return [
        Document(text="\n\n".join(sentences[start : start + _SENTENCES_PER_ARTICLE]), date="2017-03-01", images=images)
        for start, images in zip(starts, batched(paths, _IMAGES_PER_ARTICLE, strict=False), strict=False)
    ]


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


@dataclass
class System:
    label: str
    python: str
    preset: str  # or "stock"
    model_directory: Path | None = None
    start_seconds: list[float] = field(default_factory=list)
    totals: Counter[str] = field(default_factory=Counter)
    peak_gigabytes: float = 0

    @property
    def model_options(self) -> list[str]:
        return ["--model", str(self.model_directory)] if self.model_directory else ["--preset", self.preset]

    def start_process(self, *arguments: str) -> subprocess.Popen[str]:
        """Start this system's interpreter. Another interpreter imports its own installed mmee, not this checkout's."""
        is_current = self.python == sys.executable
        environment = os.environ | {"PYTHONPATH": str(_WORKER_PATH.parent.parent) if is_current else ""}
        return subprocess.Popen(
            [self.python, "-P", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            text=True,
        )


def _read_line(process: subprocess.Popen[str]) -> str:
    line = process.stdout.readline() if process.stdout else ""
    if not line:
        raise RuntimeError(f"no output from {process.args!r}")
    return line


def _measure_start(system: System, text_path: Path, image_path: str, device: str) -> float:
    """Return the seconds to the first result, or for the stock backbones to the end of loading."""
    if system.preset == "stock":
        arguments = ["-uc", f"from benchmarks.stock import StockBackbones; print(StockBackbones({device!r}))"]
    else:
        arguments = ["-m", "mmee", "extract", str(text_path), "--image", image_path, "--device", device]
        arguments += system.model_options
    with system.start_process(*arguments) as process:
        return measure_seconds(lambda: _read_line(process))


def _run_turn(process: subprocess.Popen[str], documents: list[Document]) -> dict[str, Any]:
    assert process.stdin
    rows = [document.model_dump(include={"text", "date", "images"}) for document in documents]
    print(json.dumps(rows), file=process.stdin, flush=True)
    reply: dict[str, Any] = json.loads(_read_line(process))
    return reply


def _measure_systems(systems: list[System], articles: list[Document], device: str, start_count: int) -> None:
    warm_up, *timed = articles
    [example] = read_results(EXAMPLE_PATH)  # with it, an article needs every backbone
    with tempfile.TemporaryDirectory() as directory:
        text_path = Path(directory) / "article.txt"
        text_path.write_text(f"{example.text}\n\n{warm_up.text}", encoding="utf-8")
        for _ in range(start_count):
            for system in systems:
                system.start_seconds.append(_measure_start(system, text_path, str(example.images[0].path), device))
    with ExitStack() as stack:
        workers = [
            stack.enter_context(system.start_process(str(_WORKER_PATH), "--device", device, *system.model_options))
            for system in systems
        ]
        for worker in workers:
            _run_turn(worker, [warm_up, example])
        for documents in batched(timed, _ARTICLES_PER_TURN, strict=False):
            for system, worker in zip(systems, workers, strict=True):
                reply = _run_turn(worker, list(documents))
                system.peak_gigabytes = reply.pop("peak_gigabytes")
                system.totals.update({name: value / len(timed) for name, value in reply.items()})


def _print_table(systems: list[System]) -> None:
    def print_row(label: str, cells: list[str]) -> None:
        print("|", " | ".join([label, *cells]), "|")

    def format_totals(name: str, template: str) -> list[str]:
        return [template.format(system.totals[name]) if name in system.totals else "" for system in systems]

    print_row("", [system.label for system in systems])
    print("|---" + "|--:" * len(systems) + "|")
    print_row("seconds an article, `pipe`", format_totals("pipe", "{:.3f}"))
    print_row("seconds an article, one call each", format_totals("call", "{:.3f}"))
    reference_seconds = systems[0].totals["pipe"]
    ratios = [f"{reference_seconds / system.totals['pipe']:.2f}" for system in systems]
    print_row(f"speed over {systems[0].label}, `pipe`", ratios)
    print_row("seconds to start", [f"{median(system.start_seconds):.1f}" for system in systems])
    print_row("peak memory, GB", [f"{system.peak_gigabytes:.2f}" for system in systems])
    for name in dict.fromkeys(name for system in systems for name in system.totals if name not in ("pipe", "call")):
        print_row(f"CPU ms an article: {name}", format_totals(name, "{:.0f}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with m2e2-dev and news-photos")
    parser.add_argument("--presets", nargs="+", default=["default", "fast"])
    parser.add_argument("--models", nargs="+", type=Path, default=[], metavar="DIR", help="model directories to add")
    parser.add_argument("--release", metavar="PYTHON", help="an interpreter that has another release of mmee")
    parser.add_argument("--no-stock", action="store_true", help="omit the stock backbones")
    parser.add_argument("--articles", type=int, default=40)
    parser.add_argument("--starts", type=int, default=5, help="the start time is the median of this many")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--avx2", action="store_true", help="cap every system's instruction set")
    args = parser.parse_args()
    os.environ.update(_AVX2_ENVIRONMENT if args.avx2 else {})
    systems = [] if args.no_stock else [System("stock", sys.executable, "stock")]
    for preset in args.presets:
        if args.release:
            systems.append(System(f"release `{preset}`", args.release, preset))
        systems.append(System(f"`{preset}`", sys.executable, preset))
    systems += [System(directory.name, sys.executable, "default", directory) for directory in args.models]
    articles = sample_articles(args.data.absolute(), args.articles + 1, args.seed)
    _measure_systems(systems, articles, args.device, args.starts)
    _print_table(systems)


if __name__ == "__main__":
    main()
