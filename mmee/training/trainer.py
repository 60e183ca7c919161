"""Runs the stages of a training config, and writes the model directory."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from mmee.errors import UsageError
from mmee.events import Result
from mmee.io.text_files import read_lines
from mmee.ontology import Medium
from mmee.pipeline import Extractor
from mmee.pipeline.checkpoint import save_model
from mmee.scoring import evaluate
from mmee.settings import Settings
from mmee.text.heads import list_head_names
from mmee.training.alignment_losses import fit_plural_probe
from mmee.training.config import TrainingConfig
from mmee.training.distillation_stage import DistillationStage
from mmee.training.feature_store import CachingEncoders, FrozenTextEncoders
from mmee.training.folds import Folds, split_by_story
from mmee.training.head_stage import HeadTrainingContext, run_head_stage
from mmee.training.image_calibration_stage import fit_image_calibration
from mmee.training.image_stages import ImageStages
from mmee.training.initialization import initialize_model
from mmee.training.labeled_documents import read_labeled_documents, select_documents_with_part
from mmee.training.loop import (
    EarlyStopping,
    ParameterGroup,
    Step,
    interleave_steps,
    optimize,
    schedule_evenly,
    unfreeze_parameters,
)
from mmee.training.projection_stage import fit_sentence_projection
from mmee.training.pruning_stage import prune_detector, prune_text_tower
from mmee.training.rescoring_stage import fit_corpus_rescorer
from mmee.training.text_calibration_stage import fit_text_calibration
from mmee.training.text_stage import TextStage


def train_model(config: TrainingConfig, device: torch.device) -> Path:
    """Run every stage of `config`, resuming where the same run stopped. Return the model directory."""
    if config.start and Path(config.start).resolve() == (config.output / "model").resolve():
        raise UsageError("start is the run's own model, which it would overwrite; give another output")
    trainer = Trainer(config, device)
    trainer.train_text()
    trainer.calibrate_text()  # the later stages train on the text branch's predictions
    trainer.distill_image_encoder()
    trainer.prune_backbones()
    if config.images:
        trainer.train_situation_graphs()
    trainer.train_heads()
    if config.corpus_rescoring:
        documents = select_documents_with_part(trainer.read_documents(config.corpus_rescoring), "triggers")
        fit_corpus_rescorer(trainer.model, documents, trainer.create_encoders())
    trainer.save_model(config.output / "model")
    return config.output / "model"


class Trainer:
    def __init__(self, config: TrainingConfig, device: torch.device) -> None:
        if unknown := sorted(config.heads.keys() - list_head_names()):
            raise UsageError(f"heads: there is no head {unknown[0]!r}; the heads are: {', '.join(list_head_names())}")
        self.config = config
        event_files = dict.fromkeys(file for settings in config.list_text_rounds() for file in settings.events)
        self.initial = initialize_model(
            config, self.read_documents(event_files), self.read_documents(config.images), device
        )
        self.model = self.initial.model.eval().requires_grad_(False)
        self._dev_documents = self.read_documents(config.dev)
        self._feature_directory = config.output / "features"

        # A stage's state file is named by a digest of everything before it, so a changed config resumes no stale state.
        model = self.model
        stopping = config.dev and (config.evaluation_count, config.patience)
        identity = f"{config.seed} {self.initial.base_name} {model.trained_types['text']} {stopping}"
        self._digest = hashlib.sha256(identity.encode())
        self._name_state_file("", [model.ontology, model.config.text], config.dev)
        self._text_states = [self._name_state_file("text", [item], item.list_files()) for item in config.text]
        distillation = [config.distillation] if config.distillation else []
        distillation_files = [file for settings in distillation for file in settings.images]
        self._distillation_state = self._name_state_file(
            "distillation", [model.config.vision, *distillation], distillation_files
        )
        self._attention_graph_state = self._name_state_file(
            "attention_graph", [config.attention_graph], [*config.images, *config.attention_graph.list_files()]
        )
        self._object_graph_state = self._name_state_file("object_graph", [config.object_graph], [])
        self._head_states = {
            name: self._name_state_file(name, [settings], settings.documents) for name, settings in config.heads.items()
        }

    def _name_state_file(self, stage: str, settings: Iterable[Settings], files: Iterable[Path]) -> str:
        for block in settings:
            self._digest.update(block.model_dump_json().encode())
        for file in files:
            for _, line in read_lines(self.config.resolve_path(file)):
                self._digest.update(line)
        return f"{stage}-{self._digest.hexdigest()[:12]}.safetensors"

    def read_documents(self, files: Iterable[Path]) -> list[Result]:
        return [document for file in files for document in read_labeled_documents(self.config.resolve_path(file))]

    def create_encoders(self) -> CachingEncoders:
        """Return encoders for the model's current weights."""
        return CachingEncoders(self.model, self._feature_directory)

    @cached_property
    def text_stage(self) -> TextStage:
        return TextStage(self.initial, self.config.resolve_path)

    def save_model(self, directory: Path) -> None:
        """Save the model with the embeddings of its ontology, so that using it loads no text tower."""
        model = self.model
        ontology = model.output_ontology.merge_with_training_ontology(model.ontology)
        model.embed_prompts(ontology)
        model.embed_role_queries(ontology, model.embed_ontology(ontology))
        model.embedding_caches["queries"].add_texts(model.config.vision.object_queries)
        save_model(model, self.config.name, directory)

    def _create_early_stopping(self, medium: Medium, *metric_names: str) -> EarlyStopping | None:
        """Return None if no dev document is labelled for `medium`. A later metric counts only if it has gold labels."""
        model = self.model
        documents = select_documents_with_part(self._dev_documents, "triggers" if medium == "text" else "image_events")
        ontology = model.output_ontology.model_copy(update={"media": [medium]})

        def compute_scores() -> dict[str, float]:
            training_modules = [module for module in model.modules() if module.training]
            extractor = Extractor(model.eval(), self.create_encoders(), ontology=ontology)
            scores = evaluate(documents, extractor.pipe(documents), ontology).scores
            for module in training_modules:
                module.training = True
            return {name: scores[name].f1 for name in metric_names if scores[name].gold or name == metric_names[0]}

        return EarlyStopping(compute_scores, self.config.evaluation_count, self.config.patience) if documents else None

    def _optimize(
        self,
        steps: Sequence[Step],
        groups: list[ParameterGroup],
        seed: int,
        state_path: Path,
        early_stopping: EarlyStopping | None = None,
    ) -> None:
        with sdpa_kernel(SDPBackend.MATH):  # on short sentences, the fused kernel's bf16 gradient is much slower
            optimize(steps, groups, seed, state_path, early_stopping)
        self.model.eval().requires_grad_(False)

    def train_text(self) -> None:
        config = self.config
        early_stopping = self._create_early_stopping("text", "text_event", "text_argument")
        for seed, (settings, state) in enumerate(zip(config.text, self._text_states, strict=True), config.seed):
            steps = interleave_steps(self.text_stage.build_steps(settings, seed))
            groups = self.text_stage.unfreeze_parameter_groups(settings)
            self._optimize(steps, groups, seed, config.output / state, early_stopping)

    def calibrate_text(self) -> None:
        config = self.config
        documents = self.read_documents(config.text_calibration) or (self._dev_documents if config.text else [])
        if documents := select_documents_with_part(documents, "triggers"):
            fit_text_calibration(self.model, documents, self.create_encoders())

    def distill_image_encoder(self) -> None:
        config = self.config
        if not config.distillation:
            return
        if not self.model.config.vision.adapter_rank:
            raise UsageError("distillation trains the image encoder's adapters, so it needs model.vision.adapter_rank")
        images = [image for document in self.read_documents(config.distillation.images) for image in document.images]
        steps = DistillationStage(self.model, images, self._feature_directory).build_steps(
            config.distillation, config.seed
        )
        adapters = self.model.backbone_adapters.image_encoder
        group = ParameterGroup(unfreeze_parameters(adapters), config.distillation.learning_rate)
        self._optimize(steps, [group], config.seed, config.output / self._distillation_state)
        adapters.half().float()  # rounded as they will be stored, since the later stages train on their output

    def prune_backbones(self) -> None:
        if not self.initial.has_new_image_heads:
            return
        adapters = self.model.backbone_adapters
        images = [image for document in self.read_documents(self.config.images) for image in document.images]
        if images and adapters.text_tower.fraction:
            prune_text_tower(self.model, images, self.create_encoders(), self.config.seed)
        if images and adapters.detector.fraction:
            prune_detector(self.model, images, self.config.seed)

    def train_situation_graphs(self) -> None:
        """Train the attention graph with the alignment, then the object graph. Then fit `image_calibration`."""
        config = self.config
        stages = self.prepare_image_stages()
        if not config.image_calibration:
            self._train_image_heads(stages)
            return
        folds = self.train_folds(stages, config.image_calibration.fold_count)
        documents = self.read_documents(config.image_calibration.documents)
        fit_image_calibration(folds, select_documents_with_part(documents, "image_events"), config.image_calibration)

    def prepare_image_stages(self) -> ImageStages:
        """Fit the sentence projection, which needs no labels and so serves every fold, and read the images."""
        config = self.config
        if config.sentence_projection and (projection := self.model.sentence_projection):
            encoders = FrozenTextEncoders(self.model, self._feature_directory)
            fit_sentence_projection(projection, self.read_documents(config.sentence_projection), encoders)
        return ImageStages(
            self.initial,
            config,
            select_documents_with_part(self.read_documents(config.images), "image_events"),
            self.read_documents(config.attention_graph.pairs),
            FrozenTextEncoders(self.model, self._feature_directory),
        )

    def train_folds(self, stages: ImageStages, fold_count: int) -> Folds:
        """Train the image heads without each of `fold_count` sets of stories, and last on all of them."""
        folds = Folds(self.model, stages.encoders)
        initial_weights = folds.copy_weights()
        for index, stories in enumerate(split_by_story([image.story for image in stages.images], fold_count), 1):
            self._train_image_heads(stages, stories, f"fold_{index}_of_{fold_count}_")
            folds.add_fold(stories)
            self.model.load_state_dict(initial_weights, strict=False)
        self._train_image_heads(stages)
        return folds

    def _train_image_heads(self, stages: ImageStages, held_out_stories: Collection[str] = (), prefix: str = "") -> None:
        """`prefix` starts the names of the state files."""
        config = self.config
        model = self.model
        settings = config.attention_graph
        text_round = settings.joint_text_training
        encode_sentences = self.text_stage.encode_sentences if text_round else stages.encoders.encode_sentences
        steps = schedule_evenly(stages.build_attention_graph_steps(held_out_stories, encode_sentences))
        groups = [ParameterGroup(unfreeze_parameters(model.attention_graph, model.alignment), settings.learning_rate)]
        if text_round:
            steps += self.text_stage.build_steps(text_round, config.seed)
            groups += self.text_stage.unfreeze_parameter_groups(text_round)
        early_stopping = self._create_early_stopping("image", "image_event")
        state_path = config.output / f"{prefix}{self._attention_graph_state}"
        self._optimize(interleave_steps(steps), groups, config.seed, state_path, early_stopping)
        if settings.plurals:
            fit_plural_probe(model.alignment, config.resolve_path(settings.plurals), stages.encoders.encode_sentences)

        if object_steps := stages.build_object_graph_steps(held_out_stories):
            parameters = unfreeze_parameters(model.object_graph)
            group = ParameterGroup(parameters, config.object_graph.learning_rate, config.object_graph.weight_decay)
            early_stopping = self._create_early_stopping("image", "image_argument")
            state_path = config.output / f"{prefix}{self._object_graph_state}"
            self._optimize(object_steps, [group], config.seed, state_path, early_stopping)

    def train_heads(self) -> None:
        config = self.config
        encoders = self.create_encoders()
        for name, settings in config.heads.items():
            is_new = name not in self.model.heads
            if is_new:
                torch.manual_seed(config.seed)
                self.model.add_head(name)
            documents = self.read_documents(settings.documents)
            state_path = config.output / self._head_states[name]
            run_head_stage(
                HeadTrainingContext(name, self.model, encoders, documents, settings, is_new, config.seed, state_path)
            )
