"""mmee download"""

from argparse import Namespace
from pathlib import Path

from mmee.cli.options import Commands


def _run_download(args: Namespace) -> int:
    from mmee.pipeline.download import download_backbones

    paths = list(download_backbones(args.model))
    gigabytes = sum(path.stat().st_size for path in paths) / 1e9
    print(f"{len(paths)} files ({gigabytes:.1f} GB) are in the Hugging Face cache and verified. mmee now runs offline.")
    return 0


def add_commands(commands: Commands) -> None:
    command = commands.add_parser("download", help="fetch every backbone file, for offline use")
    command.set_defaults(run=_run_download)
    command.add_argument("--model", type=Path, metavar="DIR", help="fetch this model's files instead of the presets'")
