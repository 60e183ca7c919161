"""Options that several subcommands share."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any, get_args

from mmee.config import GraphKind
from mmee.ontology import Ontology

type Commands = "_SubParsersAction[ArgumentParser]"


def add_overwrite_option(command: ArgumentParser) -> None:
    command.add_argument("--overwrite", action="store_true", help="replace an existing output")


def add_device_option(command: ArgumentParser) -> None:
    command.add_argument("--device", help="cpu, cuda, cuda:1, ... (default: cuda if there is one)")


def add_model_options(command: ArgumentParser) -> None:
    weights = command.add_mutually_exclusive_group()
    weights.add_argument("--preset", default="default", help="shipped weights: default, fast or m2e2")
    weights.add_argument("--model", type=Path, metavar="DIR", help="a model directory made by mmee train")
    command.add_argument("--ontology", metavar="NAME|FILE", help="the types to report (default: the model's)")
    command.add_argument("--graph", choices=get_args(GraphKind), default="ud", help="sentence graph (default: ud)")
    command.add_argument("--amr-model", type=Path, metavar="DIR", help="an amrlib parser, for --graph amr")
    command.add_argument("--min-score", type=float, metavar="X", help="the minimum score to report, from 0 to 1")
    command.add_argument("--given", choices=["mentions"], help="keep the input's triggers and image events")
    command.add_argument("--gazetteer", type=Path, metavar="FILE", help="a GeoNames dump with further places")
    add_device_option(command)


def get_model_options(args: Namespace) -> dict[str, Any]:
    """Return the keywords of `Extractor.load`. An invalid ontology is refused here, before torch is imported."""
    names = ("preset", "model", "device", "graph", "amr_model", "min_score", "given", "gazetteer")
    keywords = {name: getattr(args, name) for name in names}
    return keywords | {"ontology": Ontology.load(args.ontology) if args.ontology else None}
