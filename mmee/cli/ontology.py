"""mmee ontology"""

import sys
from argparse import Namespace

from mmee.cli.options import Commands
from mmee.ontology import Ontology
from mmee.render.ontology import format_ontology
from mmee.render.summary import escape_control_characters

_TRAINING_ONTOLOGY = "news"  # of the default preset


def _run_ontology(args: Namespace) -> int:
    ontology = Ontology.load(args.ontology)
    encoding = sys.stdout.encoding
    print(format_ontology(ontology).encode(encoding, "replace").decode(encoding), end="")
    for message in ontology.describe_unused_wording(Ontology.load(_TRAINING_ONTOLOGY)):
        print(f"mmee: {escape_control_characters(message)}", file=sys.stderr)
    return 0


def add_commands(commands: Commands) -> None:
    """Register `mmee ontology` in `commands`."""
    parser = commands.add_parser("ontology", help="list an ontology's types and roles, and check its file")
    parser.set_defaults(run=_run_ontology)
    parser.add_argument("ontology", nargs="?", default="news", metavar="NAME|FILE", help="default: news")
