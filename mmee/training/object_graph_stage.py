"""Trains the object graph, on the events that have box labels."""

import random
from functools import partial

import torch
from torch import Tensor

from mmee.joint.model import Model
from mmee.training.box_losses import BoxTargets, convert_to_zero_shot, sample_zero_shot_step
from mmee.training.config import ObjectGraphTraining
from mmee.training.feature_store import FeatureStore
from mmee.training.image_data import BoxedEvent
from mmee.training.loop import Step, sample_batches
from mmee.vision.features import Detections, ImageFeatures


class ObjectGraphStage:
    @torch.no_grad()
    def __init__(
        self,
        model: Model,
        events: list[BoxedEvent],
        features: FeatureStore[ImageFeatures],
        detections: FeatureStore[Detections],
    ) -> None:
        self._model = model
        self._features = features
        self._detections = detections
        self._roles = model.compute_situation_roles()
        self._prompts = model.embed_prompts(model.ontology)
        self._embedded_ontologies = {}
        for is_zero_shot, ontology in ((True, convert_to_zero_shot(model.ontology)), (False, model.ontology)):
            labels = model.embed_ontology(ontology)
            self._embedded_ontologies[is_zero_shot] = labels, model.embed_role_queries(ontology, labels)
        self._types = torch.tensor([event.type_index for event in events], device=model.device)
        self._box_targets = BoxTargets(events, model.embed_ontology(model.ontology))

    def build_steps(self, settings: ObjectGraphTraining, seed: int) -> list[Step]:
        batches = sample_batches(len(self._types), settings.batch_images, settings.steps, random.Random(seed))
        return [partial(self._compute_loss, batch) for batch in batches]

    def _compute_loss(self, indices: list[int]) -> Tensor:
        model = self._model
        features = self._features[indices]
        graphs = model.attention_graph(features, self._roles, self._prompts)
        labels, role_queries = self._embedded_ontologies[sample_zero_shot_step()]
        candidates = model.classify_detections(
            self._detections[indices], features, graphs, self._types[indices], labels, role_queries
        )
        return self._box_targets.compute_loss(indices, candidates)
