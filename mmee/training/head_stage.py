"""Trains one article-level head, on the frozen outputs of the rest of the model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import torch

from mmee.components import DocumentState
from mmee.components.resources import Encoders
from mmee.components.segmentation import Segmenter
from mmee.components.sentence_encoding import SentenceEncoder
from mmee.events import Result
from mmee.joint.model import Model
from mmee.pipeline.runner import PipelineRunner
from mmee.training.config import HeadTraining
from mmee.training.labeled_documents import remove_image_data


@dataclass
class HeadTrainingContext:
    """The input of a `train_head` function, which updates `model.heads[name]` in place."""

    name: str
    model: Model
    encoders: Encoders
    documents: list[Result]
    settings: HeadTraining
    is_new: bool  # false when fine-tuning an inherited head
    seed: int
    state_path: Path  # for `optimize`

    def iter_encoded_states(self, documents: Iterable[Result]) -> Iterator[DocumentState]:
        """Yield each document's state with `sentences`, `passage_keys` and `encoded_sentences`, in order."""
        runner = PipelineRunner(
            [Segmenter(self.encoders.score_word), SentenceEncoder(self.encoders)], self.encoders.runtime
        )
        return runner.iter_states(map(remove_image_data, documents))


def run_head_stage(context: HeadTrainingContext) -> None:
    head = context.model.heads[context.name]
    torch.manual_seed(context.seed)
    import_module(f"mmee.training.heads.{context.name}").train_head(context)
    head.eval().requires_grad_(False).half().float()  # as stored, since later heads train on this one's output
