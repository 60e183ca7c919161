"""mmee report"""

from argparse import Namespace
from pathlib import Path

from mmee.cli.options import Commands, add_overwrite_option
from mmee.render.report_file import create_report_file


def _run_report(args: Namespace) -> int:
    create_report_file(args.results, args.output, args.title, args.overwrite)
    return 0


def add_commands(commands: Commands) -> None:
    """Register `mmee report` in `commands`."""
    parser = commands.add_parser("report", help="show results as one web page")
    parser.set_defaults(run=_run_report)
    parser.add_argument("results", type=Path, metavar="RESULTS", help="JSON Lines from mmee extract, or gold labels")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.html", required=True)
    parser.add_argument("--title", help="the page's heading")
    add_overwrite_option(parser)
