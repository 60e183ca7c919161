"""Times one system for `benchmarks.speed`. Each input line is a list of documents, and each output line its timings.

It also runs under another release of mmee, so outside this checkout it uses only the documented API.
"""

import argparse
import json
import resource
import sys
import time
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any


def _time_stock_backbones(backbones: Any, documents: list[dict[str, Any]]) -> dict[str, float]:
    sentences = [line for document in documents for line in document["text"].split("\n\n")]
    paths = [image["path"] for document in documents for image in document["images"]]
    start = time.perf_counter()
    backbones(sentences, paths)
    return {"pipe": time.perf_counter() - start}


def _time_extractor(extractor: Any, documents: list[dict[str, Any]]) -> dict[str, float]:
    profile: AbstractContextManager[Counter[str]] = nullcontext(Counter())
    if find_spec("mmee.components"):
        from benchmarks.stages import profile_stages

        profile = profile_stages(extractor)
    with profile as stage_milliseconds:
        start = time.perf_counter()
        list(extractor.pipe(documents))
        pipe_seconds = time.perf_counter() - start
    start = time.perf_counter()
    for document in documents:
        extractor(document)
    return {"pipe": pipe_seconds, "call": time.perf_counter() - start, **stage_milliseconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--model")
    parser.add_argument("--device")
    args = parser.parse_args()
    system: Any
    if args.preset == "stock":
        from benchmarks.stock import StockBackbones

        system = StockBackbones(args.device)
    else:
        from mmee import Extractor

        system = Extractor.load(preset=args.preset, model=args.model, device=args.device)
    time_system = _time_stock_backbones if args.preset == "stock" else _time_extractor
    for line in sys.stdin:
        timings = time_system(system, json.loads(line))
        peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(json.dumps(timings | {"peak_gigabytes": peak_bytes / 1e9}), flush=True)


if __name__ == "__main__":
    main()
