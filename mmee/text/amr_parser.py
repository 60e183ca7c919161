"""Runs an amrlib sentence-to-graph model from its directory."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import torch

from mmee.errors import InputError, ModelError, UsageError
from mmee.imports import revert_import_side_effects
from mmee.io.amr import Graph, parse_penman
from mmee.io.log_filter import suppress_logs

AMR_INSTALLATION_HINT = (
    "install mmee with its amr extra, unpack a parse_xfm model from https://github.com/bjascob/amrlib-models, "
    "and give its directory as --amr-model (amr_model in Python)"
)
# amrlib logs every rejected beam on these. mmee reports a failed sentence in the document's problems.
_AMRLIB_LOGGERS = ("amrlib.models.parse_xfm.inference", "amrlib.models.parse_xfm.penman_serializer")


def find_installed_amr_model() -> Path | None:
    """Return amrlib's default parser directory, or None if it does not exist."""
    spec = find_spec("amrlib")
    if spec is None or spec.origin is None:
        return None
    directory = Path(spec.origin).parent / "data" / "model_stog"
    return directory if directory.is_dir() else None


class AmrParser:
    """The amrlib parser in `model_directory`, loaded on `device`."""

    def __init__(self, model_directory: Path, device: torch.device) -> None:
        if not model_directory.is_dir():
            raise UsageError(f"{model_directory} is not a directory. To get an AMR parser, {AMR_INSTALLATION_HINT}")
        if find_spec("amrlib") is None:
            raise UsageError(f"amrlib is not installed. To get an AMR parser, {AMR_INSTALLATION_HINT}")
        with revert_import_side_effects():
            from amrlib.models.model_factory import load_inference_model

        try:
            with suppress_logs(*_AMRLIB_LOGGERS):
                self._parser = load_inference_model(str(model_directory), device=str(device))
            # Graphs repeat n-grams. amrlib clears this on the model's config, which transformers 5 no longer reads.
            self._parser.model.generation_config.no_repeat_ngram_size = 0
        except Exception as error:  # amrlib propagates any exception that transformers raises on the files
            message = f"{model_directory}: not an amrlib parser: {error}. To get one, {AMR_INSTALLATION_HINT}"
            raise ModelError(message) from error

    def __call__(self, sentences: Sequence[str]) -> list[Graph | str]:
        """Return the graph of each of `sentences`, or the reason why it has none."""
        # amrlib would silently truncate a longer sentence.
        max_length = self._parser.max_sent_len
        accepted = [sentence for sentence in sentences if len(self._parser.tokenizer(sentence).input_ids) <= max_length]
        with suppress_logs(*_AMRLIB_LOGGERS):
            outputs = dict(zip(accepted, self._parser.parse_sents(accepted, add_metadata=False), strict=True))
        return [
            _decode_graph(outputs[sentence]) if sentence in outputs else "it is too long for the AMR parser"
            for sentence in sentences
        ]


def _decode_graph(output: str | None) -> Graph | str:
    """amrlib returns None for some failures, and a graph with no concept for others."""
    with suppress(InputError):
        for graph in parse_penman(output or "", ""):
            if any(concept for *_, concept in graph.instances()):
                return graph
    return "the AMR parser failed on it"
