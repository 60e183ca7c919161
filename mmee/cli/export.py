"""mmee export"""

from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from mmee.cli.options import Commands, add_overwrite_option
from mmee.io.jsonl import read_extracted_results
from mmee.io.output import check_output, write_atomically
from mmee.io.tables import write_csv, write_parquet


def _run_export(args: Namespace) -> int:
    check_output(args.output, [args.results], args.overwrite, (".csv", ".parquet"))
    write_table = write_csv if args.output.name.lower().endswith(".csv") else write_parquet
    results = tqdm(read_extracted_results(args.results), unit=" articles", leave=False, disable=None)
    with write_atomically(args.output) as temporary_path, temporary_path.open("wb") as sink:
        write_table(results, sink)
    return 0


def add_commands(commands: Commands) -> None:
    """Add `mmee export` to `commands`."""
    export = commands.add_parser("export", help="save results as a CSV or Parquet table")
    export.set_defaults(run=_run_export)
    export.add_argument("results", type=Path, metavar="RESULTS", help="JSON Lines from mmee extract, or gold labels")
    export.add_argument("-o", "--output", type=Path, metavar="FILE.csv|FILE.parquet", required=True)
    add_overwrite_option(export)
