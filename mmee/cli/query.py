"""mmee query"""

import sys
from argparse import Namespace
from pathlib import Path

from mmee.cli.options import Commands, add_overwrite_option
from mmee.io.output import check_output, write_atomically

_DEFAULT_TABLE_ROWS = 100


def _run_query(args: Namespace) -> int:
    from mmee.render.incident_table import print_incident_table
    from mmee.store import IncidentStore
    from mmee.store.exports import EXPORT_FORMATS, write_incidents
    from mmee.store.query_text import parse_query

    query = parse_query(vars(args), name_prefix="--")
    formats_by_suffix = {f".{export_format}": export_format for export_format in EXPORT_FORMATS}
    if args.output:
        check_output(args.output, [Path(args.db)], args.overwrite, list(formats_by_suffix))
    with IncidentStore.open(args.db) as store:
        incidents = store.query(query)
        if args.output:
            export_format = formats_by_suffix["." + args.output.name.rpartition(".")[2].lower()]
            with write_atomically(args.output) as temporary_path, temporary_path.open("wb") as sink:
                write_incidents(incidents, sink, export_format, store.get_result)
        elif sys.stdout.isatty():
            print_incident_table(incidents, sys.stdout, query.limit or _DEFAULT_TABLE_ROWS)
        else:
            write_incidents(incidents, sys.stdout.buffer, "jsonl")
            sys.stdout.flush()  # inside `main`, which handles a closed pipe
    return 0


def add_commands(commands: Commands) -> None:
    """Register `mmee query` in `commands`."""
    parser = commands.add_parser("query", help="list, export or map the incidents of a database")
    parser.set_defaults(run=_run_query)
    add_option = parser.add_argument
    add_option("--db", required=True, metavar="PATH|URL", help="a database made by mmee ingest")
    add_option("--type", help="of any event: Conflict.Attack, Conflict or Attack")
    add_option("--entity", metavar="NAME", help="words of a participant's or a location's name")
    add_option("--country", metavar="CODE", help="a two-letter code such as FR")
    add_option("--near", metavar="LAT,LON,KM", help="within KM kilometres of a point")
    add_option("--since", metavar="DATE", help="on or after a date such as 2026-03-04")
    add_option("--until", metavar="DATE", help="on or before a date")
    add_option("--search", metavar="WORDS", help="all of which one article uses about the incident")
    add_option("--multimedia", action="store_true", help="with an event that is in both text and an image")
    add_option("--limit", type=int, metavar="N", help="only the newest N incidents")
    output_help = "a .jsonl, .csv, .parquet, .geojson, .graphml or .html file"
    add_option("-o", "--output", type=Path, metavar="FILE", help=output_help)
    add_overwrite_option(parser)
