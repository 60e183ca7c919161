"""Saves the default model with a corpus rescorer as a preset: python -m text.ship_conventions MODEL PRESET"""

import argparse
from pathlib import Path

import torch

from mmee.pipeline.checkpoint import get_preset_directory, load_model, read_manifest, save_model

_BASE_PRESET = "default"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model directory that mmee train wrote")
    parser.add_argument("preset", type=Path, help="a directory in mmee/presets")
    args = parser.parse_args()
    device = torch.device("cpu")
    model, _ = load_model(args.model, device)
    base_model, _ = load_model(get_preset_directory(_BASE_PRESET), device)
    base_weights = base_model.state_dict()
    for name, tensor in model.state_dict().items():
        if not name.startswith("corpus_rescorer.") and not (name in base_weights and tensor.equal(base_weights[name])):
            parser.error(f"{args.model} did not start from the current {_BASE_PRESET} preset: {name} differs")
    save_model(model, read_manifest(args.model).name, args.preset, base_preset=_BASE_PRESET)


if __name__ == "__main__":
    main()
