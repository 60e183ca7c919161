"""The `mmee` command. Each subcommand imports what it needs, so that only extraction and training wait for torch."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from mmee.cli import (
    benchmark,
    convert,
    demo,
    download,
    evaluate,
    export,
    extract,
    ingest,
    ontology,
    query,
    report,
    serve,
    train,
)
from mmee.errors import MmeeError, UsageError
from mmee.render.summary import escape_control_characters


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mmee", description="Events from news articles and their images.")
    parser.add_argument("--version", action="version", version=f"mmee {version('mmee')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (
        extract,
        export,
        report,
        ingest,
        query,
        serve,
        demo,
        ontology,
        evaluate,
        convert,
        benchmark,
        train,
        download,
    ):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _build_parser().parse_args(argv)
    logging.basicConfig(format="mmee: %(message)s")
    try:
        return int(args.run(args))
    except MmeeError as error:
        print(f"mmee: {escape_control_characters(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else the flush at exit raises again
        return 141
    except KeyboardInterrupt:
        return 130
