"""The schema of a training config. A `validation_alias` is the key's spelling in release 0.1."""

from pathlib import Path
from typing import Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from mmee.config import ModelConfig, Probability
from mmee.settings import Settings

_IMAGE_STAGE_KEYS = {"distillation", "attention_graph", "object_graph", "sentence_projection", "image_calibration"}


class AuxiliaryCorpusConfig(Settings):
    """A corpus whose types are not the model's. It trains zero-shot extraction."""

    documents: Path
    ontologies: list[Path] = Field(min_length=1)  # paraphrases of one ontology; labels use the first one's role names
    epochs: PositiveFloat = 1
    phrases: bool = False  # whether arguments are labelled as whole phrases, of which only the head is then learned


class TextRound(Settings):
    """One cycle of the learning rate schedule. `events` and `treebanks` map each file to its number of epochs."""

    events: dict[Path, PositiveFloat] = {}
    treebanks: dict[Path, PositiveFloat] = {}
    auxiliary_corpora: list[AuxiliaryCorpusConfig] = Field(default=[], validation_alias="other_types")
    batch_subwords: PositiveInt = Field(default=700, validation_alias="batch_pieces")
    adapter_learning_rate: PositiveFloat = Field(default=1.5e-3, validation_alias="adapter_rate")
    head_learning_rate: PositiveFloat = Field(default=1e-3, validation_alias="head_rate")
    zero_shot_only: bool = False  # trains the zero-shot trigger head alone, which changes no trained type's output

    @model_validator(mode="after")
    def _check_has_data(self) -> Self:
        if not self.list_files():
            raise ValueError("a round needs events, treebanks or auxiliary_corpora")
        if self.zero_shot_only and (self.treebanks or not self.auxiliary_corpora):
            raise ValueError("a zero_shot_only round needs auxiliary_corpora, and takes no treebanks")
        return self

    def list_files(self) -> list[Path]:
        auxiliary = [file for corpus in self.auxiliary_corpora for file in (corpus.documents, *corpus.ontologies)]
        return [*self.events, *self.treebanks, *auxiliary]


class DistillationTraining(Settings):
    images: list[Path] = Field(min_length=1, validation_alias="photos")  # documents, which need no labels
    steps: PositiveInt = 1400
    batch_images: PositiveInt = Field(default=8, validation_alias="batch_photos")
    learning_rate: PositiveFloat = Field(default=1.5e-4, validation_alias="rate")  # higher degrades the encoder


class AttentionGraphTraining(Settings):
    pairs: list[Path] = []
    plurals: Path | None = None  # a treebank, for the probe that decides whether a word may refer to several boxes
    joint_text_training: TextRound | None = Field(default=None, validation_alias="together")
    steps: PositiveInt = 320
    batch_images: PositiveInt = Field(default=96, validation_alias="batch_photos")
    batch_pairs: int = Field(default=32, ge=2)
    pair_interval: PositiveInt = 1  # every this many steps have a batch of pairs
    learning_rate: PositiveFloat = Field(default=2e-3, validation_alias="rate")
    event_penalty: NonNegativeFloat = 0.007
    graph_penalty: NonNegativeFloat = 0.2

    def list_files(self) -> list[Path]:
        text_files = self.joint_text_training.list_files() if self.joint_text_training else []
        return [*self.pairs, *filter(None, [self.plurals]), *text_files]


class ObjectGraphTraining(Settings):
    steps: PositiveInt = 600
    batch_images: PositiveInt = Field(default=16, validation_alias="batch_photos")
    learning_rate: PositiveFloat = Field(default=2e-3, validation_alias="rate")
    weight_decay: NonNegativeFloat = 0.1


class ImageCalibration(Settings):
    """Fits pairing, fusion, and the thresholds and calibration of images and links, on out-of-fold predictions."""

    documents: list[Path] = Field(min_length=1)  # typical of the model's input; they may be in `images` too
    fold_count: int = Field(default=3, ge=2)
    text_error_rate: Probability = 0.15  # simulated, if the text branch was trained on the captions of `documents`
    max_false_event_rate: Probability = 0.09  # of the images with no event
    max_unrelated_link_rate: Probability = 0.06  # of another story's images whose type the text has
    accusatory_roles: dict[str, list[str]] = {}  # by type
    min_accusatory_precision: Probability = 0.85


class HeadTraining(Settings):
    """An article-level head's data. The head's own defaults apply where a value is None."""

    documents: list[Path] = Field(min_length=1)
    epochs: PositiveFloat | None = None
    learning_rate: PositiveFloat | None = None


class TrainingConfig(Settings):
    name: str
    seed: NonNegativeInt = 1
    data: Path = Path()
    output: Path
    start: str | None = None  # a preset's name or a model directory
    ontology: str | None = None
    model: ModelConfig = ModelConfig()
    text: list[TextRound] = []
    distillation: DistillationTraining | None = None
    images: list[Path] = Field(default=[], validation_alias="photos")
    attention_graph: AttentionGraphTraining = Field(default=AttentionGraphTraining(), validation_alias="scenes")
    object_graph: ObjectGraphTraining = Field(default=ObjectGraphTraining(), validation_alias="objects")
    sentence_projection: list[Path] = []  # documents, which need no labels
    image_calibration: ImageCalibration | None = None
    inherit_image_heads: bool = True  # whether the situation graphs and the alignment start from those of `start`
    heads: dict[str, HeadTraining] = {}  # trained in this order
    inherit_heads: bool = True  # whether the model keeps the article-level heads of `start`
    corpus_rescoring: list[Path] = Field(default=[], validation_alias="conventions")
    text_calibration: list[Path] = []  # held-out documents; by default `dev`, if the run trains the text branch
    dev: list[Path] = []
    evaluation_count: PositiveInt = Field(default=8, validation_alias="dev_checks")  # in each stage
    patience: PositiveInt = 3  # evaluations without improvement

    @model_validator(mode="after")
    def _check_stages(self) -> Self:
        if not (self.text or self.images or self.heads or self.text_calibration or self.corpus_rescoring):
            raise ValueError("there is nothing to train on: give text, images, heads or corpus_rescoring")
        if not self.start and not (self.list_text_rounds() and self.images):
            raise ValueError("a new model needs both text and images; to train one branch alone, give start: default")
        if not self.images and self.model_fields_set & _IMAGE_STAGE_KEYS:
            raise ValueError(f"these keys need images: {', '.join(sorted(_IMAGE_STAGE_KEYS))}")
        if self.image_calibration and self.attention_graph.joint_text_training:
            raise ValueError("image_calibration needs a frozen text branch, so it excludes joint_text_training")
        return self

    def list_text_rounds(self) -> list[TextRound]:
        return [*self.text, *filter(None, [self.attention_graph.joint_text_training])]

    def resolve_path(self, file: Path) -> Path:
        """A file is relative to `data`, or to `output` if it is under prepared/."""
        return (self.output if file.parts[:1] == ("prepared",) else self.data) / file
