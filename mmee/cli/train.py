"""mmee train"""

from argparse import Namespace
from pathlib import Path

from mmee.cli.options import Commands, add_device_option
from mmee.errors import UsageError
from mmee.settings import read_settings
from mmee.training.config import TrainingConfig


def _run_training(args: Namespace) -> int:
    config = read_settings(TrainingConfig, args.config, UsageError)
    config = config.model_copy(update={"data": args.data or config.data, "output": args.output or config.output})

    from mmee.runtime.precision import select_device
    from mmee.training.trainer import train_model

    print(f"The model is in {train_model(config, select_device(args.device))}")
    return 0


def add_commands(commands: Commands) -> None:
    train = commands.add_parser("train", help="train a model, or resume its training")
    train.set_defaults(run=_run_training)
    train.add_argument("config", type=Path, metavar="CONFIG")
    train.add_argument("--data", type=Path, metavar="DIR", help="the data directory; overrides the config's")
    train.add_argument("--output", type=Path, metavar="DIR", help="the run's output directory; overrides the config's")
    add_device_option(train)
