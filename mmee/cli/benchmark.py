"""mmee benchmark"""

import json
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from mmee.cli.convert import check_output_directory, print_messages, write_file
from mmee.cli.evaluate import add_scoring_options, write_error_page
from mmee.cli.options import Commands, add_model_options, add_overwrite_option, get_model_options
from mmee.errors import UsageError
from mmee.events import Result
from mmee.io.jsonl import serialize_result
from mmee.scoring.pairing import read_ids

_OUTPUT_NAMES = ("gold.jsonl", "predicted.jsonl", "given.jsonl", "results.json", "errors.html")


def _run_benchmark(args: Namespace) -> int:
    from mmee.scoring.m2e2_benchmark import BenchmarkRun, load_benchmark  # numpy is slow to import

    model_options = get_model_options(args)
    if model_options.pop("given", None):
        raise UsageError("the benchmark runs both with and without the gold mentions, so it takes no --given")
    if args.output:
        check_output_directory(args.output, _OUTPUT_NAMES, [], args.overwrite)
    data = load_benchmark(args.paths, read_ids(args.leave_out), exclude_dev_articles=args.preset == "m2e2")
    print_messages(f"skipped {message}" for message in data.skipped_annotations)

    def save_documents(name: str, documents: list[Result]) -> None:
        if args.output:
            write_file(args.output / f"{name}.jsonl", map(serialize_result, documents), args.overwrite)

    def extract_documents(documents: list[Result], keep_gold_mentions: bool) -> list[Result]:
        from mmee import Extractor

        name = "given" if keep_gold_mentions else "predicted"
        stream = Extractor.load(**model_options, given="mentions" if keep_gold_mentions else None).pipe(documents)
        results = list(tqdm(stream, name, len(documents), unit=" articles", leave=False, disable=None))
        for result in results:
            print_messages(f"{result.status}: document {result.id}: {problem}" for problem in result.problems)
        save_documents(name, results)
        return results

    run = BenchmarkRun(data, extract_documents, args.resamples)
    results_json = json.dumps(run.serialize_results(), indent=2)
    save_documents("gold", data.articles)
    if args.output:
        write_file(args.output / "results.json", [results_json.encode(), b"\n"], args.overwrite)
        write_error_page(run.reports["strict"], args.output / "errors.html")
    print(results_json if args.json else run.format_tables(args.by))
    return int(run.has_failures)


def add_commands(commands: Commands) -> None:
    """Add `mmee benchmark` to `commands`."""
    parser = commands.add_parser("benchmark", help="extract and score the M2E2 download")
    parser.set_defaults(run=_run_benchmark)
    parser.add_argument("name", choices=["m2e2"])
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="the directories of its labels and images")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="save the predictions, scores and errors")
    add_overwrite_option(parser)
    add_scoring_options(parser)
    add_model_options(parser)
