"""mmee evaluate"""

import gc
import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from mmee.cli.convert import split_words
from mmee.cli.options import Commands, add_overwrite_option
from mmee.errors import InputError, UsageError
from mmee.io.output import check_output, write_atomically
from mmee.ontology import Ontology
from mmee.render import write_report
from mmee.scoring import EvaluationResult, Rules, evaluate
from mmee.scoring.error_listing import iter_error_documents
from mmee.scoring.evaluation import check_gold_is_scored
from mmee.scoring.metrics import Breakdown
from mmee.scoring.pairing import count_training_articles, read_annotated_documents, read_ids
from mmee.scoring.rules import Protocol, assign_sentences
from mmee.scoring.tables import describe_setting, format_comparison, format_table, serialize_report

_GC_THRESHOLD = 500_000


def write_error_page(report: EvaluationResult, path: Path) -> None:
    """Write the HTML report of the documents of `report` that have an error to `path`."""
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        write_report(iter_error_documents(report), file, title=f"Errors. {describe_setting(report)}")


@contextmanager
def _collect_garbage_rarely() -> Iterator[None]:
    """At the default threshold, collections take half of the time, as loading allocates millions of containers."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_collect_garbage_rarely()
def _run_evaluate(args: Namespace) -> int:
    from mmee.scoring.resampling import compare, intervals  # numpy is slow to import

    if args.errors:
        inputs = filter(None, [args.gold, args.predicted, args.against])
        check_output(args.errors, inputs, args.overwrite, (".html", ".htm"))
    if args.against and not args.resamples:
        raise UsageError("--against needs --resamples above 0")
    ontology = Ontology.load(args.ontology)
    leave_out = read_ids(args.leave_out)
    rules = Rules(args.protocol, args.event_sentences_only, args.event_images_only)
    gold = read_annotated_documents(args.gold)
    if rules.event_sentences_only:
        for document in gold:
            assign_sentences(document, split_words)
    notes: list[str] = []

    def evaluate_file(path: Path) -> EvaluationResult:
        predicted = read_annotated_documents(path)
        if count := count_training_articles(predicted, leave_out):
            notes.append(f"The m2e2 preset was fitted on {count} of these articles: give --leave-out m2e2-dev.")
        try:
            return evaluate(gold, predicted, ontology, rules, leave_out)
        except InputError as error:
            raise InputError(f"{args.gold} and {path}: {error}") from error

    report = evaluate_file(args.predicted)
    check_gold_is_scored(report, ontology)
    differences = compare(report, evaluate_file(args.against), args.resamples) if args.against else {}
    if args.errors:
        write_error_page(report, args.errors)
    if args.json:
        fields = serialize_report(report, intervals(report, args.resamples))
        fields["notes"] += notes
        if args.against:
            fields["against"] = {name: difference._asdict() for name, difference in differences.items()}
        print(json.dumps(fields | {"resamples": args.resamples}, indent=2))
    else:
        print(format_table(report, intervals(report, args.resamples), args.by), *notes, sep="\n")
        if args.against:
            print(f"\n{format_comparison(report, differences)}")
    return 0


def _parse_count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a non-negative integer, got {text}")
    return int(text)


def add_scoring_options(parser: ArgumentParser) -> None:
    """Add the options that `mmee evaluate` and `mmee benchmark` share to `parser`."""
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument(
        "--by", action="append", default=[], choices=get_args(Breakdown), help="add a row for each; JSON has both"
    )
    parser.add_argument(
        "--leave-out", metavar="m2e2-dev|FILE", help="do not score these documents; a file has one id a line"
    )
    parser.add_argument(
        "--resamples",
        type=_parse_count,
        default=2000,
        metavar="N",
        help="for intervals and tests (default: 2000; 0: none)",
    )


def add_commands(commands: Commands) -> None:
    """Add `mmee evaluate` to `commands`."""
    parser = commands.add_parser("evaluate", help="score predictions against gold labels")
    parser.set_defaults(run=_run_evaluate)
    parser.add_argument("gold", type=Path, metavar="GOLD")
    parser.add_argument("predicted", type=Path, metavar="PREDICTED")
    parser.add_argument("--ontology", default="ace", metavar="NAME|FILE", help="what the corpus labels (default: ace)")
    parser.add_argument("--protocol", choices=get_args(Protocol), default="strict", help="(default: strict)")
    for unit in ("sentences", "images"):
        parser.add_argument(
            f"--event-{unit}-only", action="store_true", help=f"drop predictions in {unit} that have no gold event"
        )
    add_scoring_options(parser)
    parser.add_argument("--against", type=Path, metavar="OTHER", help="test the difference from other predictions")
    parser.add_argument("--errors", type=Path, metavar="FILE.html", help="write a page that shows each error")
    add_overwrite_option(parser)
