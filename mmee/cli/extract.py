"""mmee extract"""

import codecs
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mmee.cli.options import Commands, add_model_options, get_model_options
from mmee.errors import UsageError

if TYPE_CHECKING:
    from mmee.batch.run import RunOptions


def _check_options(args: Namespace) -> None:
    from mmee.batch.ray_cluster import check_ray_installed
    from mmee.io.inputs import accepts_images

    if args.image and not (len(args.inputs) == 1 and accepts_images(args.inputs[0])):
        raise UsageError("--image goes with exactly one text file; a JSON Lines document lists its images itself")
    if args.workers is not None and (args.engine != "ray" or args.workers < 1):
        raise UsageError("--workers must be at least 1, and goes with --engine ray")
    if args.engine == "ray":
        check_ray_installed()


def _normalize_encoding(name: str) -> str:
    """Return the canonical `name`, so that aliases give equal run settings."""
    try:
        "a".encode(name)  # also rejects codecs that are not text encodings, such as hex
    except (LookupError, ValueError) as error:
        raise UsageError(f"--encoding must name a text encoding such as cp1252 or shift_jis, got {name!r}") from error
    return codecs.lookup(name).name


def build_run_options(args: Namespace) -> RunOptions:
    """Validate the arguments of `add_run_options` in `args`, and return them."""
    from mmee.batch.run import RunOptions

    _check_options(args)
    return RunOptions(
        sources=args.inputs,
        images=args.image,
        fetch_images=args.fetch_images,
        encoding=None if args.encoding is None else _normalize_encoding(args.encoding),
        model_options=get_model_options(args),
        ontology_path=Path(args.ontology) if args.ontology else None,
        engine=args.engine,
        worker_count=args.workers,
    )


def _run_extract(args: Namespace) -> int:
    from mmee.batch.run import run_extraction

    if args.mode == "resume" and not args.output:
        raise UsageError("--resume needs -o, with the output of the run that stopped")
    options = replace(build_run_options(args), output_path=args.output, output_mode=args.mode)
    return 1 if run_extraction(options)["failed"] else 0


def add_run_options(parser: ArgumentParser) -> None:
    """Add the inputs, the model options and the engine options to `parser`."""
    add_option = parser.add_argument
    add_option("inputs", nargs="+", metavar="INPUT", help="a file, a directory, a URL, or - for standard input")
    add_option("--image", action="append", default=[], type=Path, metavar="FILE", help="an image of the text")
    add_option("--fetch-images", action="store_true", help="download the images that local files refer to")
    add_option("--encoding", metavar="NAME", help="of inputs that are not UTF-8, such as cp1252 or shift_jis")
    add_model_options(parser)
    add_option("--engine", choices=["local", "ray"], default="local", help="this process, or Ray Data (default: local)")
    add_option("--workers", type=int, metavar="N", help="Ray workers, each with a model (default: as many as fit)")


def add_commands(commands: Commands) -> None:
    """Add `extract` to the subparsers `commands`."""
    parser = commands.add_parser("extract", help="find the events of articles and images")
    parser.set_defaults(run=_run_extract, mode="new")
    add_option = parser.add_argument
    add_option("-o", "--output", type=Path, metavar="FILE", help="a .jsonl, .jsonl.gz, .csv, .parquet or .html file")
    mode_group = parser.add_mutually_exclusive_group()
    for mode, description in ("resume", "continue a run that stopped"), ("overwrite", "replace an existing output"):
        mode_group.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=description)
    add_run_options(parser)
