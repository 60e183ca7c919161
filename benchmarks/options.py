"""The command line that the accuracy benchmarks share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from mmee import Extractor


def parse_options(
    description: str | None, parts: Sequence[str] = (), ontology: str | None = None
) -> tuple[Namespace, Extractor]:
    """Return the options and the extractor that they name, for `ontology`.

    With `parts`, `--parts` selects among them.
    """
    parser = ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--model", type=Path, help="a model directory, instead of the preset")
    if parts:
        parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    return options, Extractor.load(preset=options.preset, model=options.model, ontology=ontology)
