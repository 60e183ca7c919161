"""Trains the attention graph and the alignment.

Unless text is trained jointly, the shared classifiers are frozen, so images are mapped into the text's space.
"""

import random
from functools import cache, partial
from itertools import accumulate, batched

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from mmee.joint.type_groups import split_logits
from mmee.nn.label_space import LabelSpace
from mmee.training.alignment_losses import AlignmentLosses, compute_soft_cross_entropy
from mmee.training.box_losses import BoxTargets, convert_to_zero_shot, sample_zero_shot_step
from mmee.training.config import AttentionGraphTraining
from mmee.training.feature_store import FeatureStore, collect_pooled_embeddings
from mmee.training.image_data import LabeledImage
from mmee.training.initialization import InitialModel
from mmee.training.labeled_documents import marginalize_unlabeled_types
from mmee.training.loop import Step, sample_batches
from mmee.vision.attention_graph import SituationGraphBatch
from mmee.vision.features import ImageFeatures

_ATTENTION_LOSS_WEIGHT = 0.3
_ALIGNMENT_LOSS_WEIGHT = 0.5


class AttentionGraphStage:
    def __init__(
        self,
        initial: InitialModel,
        settings: AttentionGraphTraining,
        images: list[LabeledImage],
        features: FeatureStore[ImageFeatures],
        alignment_losses: AlignmentLosses | None,
    ) -> None:
        model = initial.model
        self._model = model
        self._settings = settings
        self._images = images
        self._features = features
        self._alignment_losses = alignment_losses
        self._prompts = model.embed_prompts(model.ontology)
        self._types = torch.tensor([image.type_indices for image in images], device=model.device)
        # The label space is constant unless the classifier is trained too.
        self._get_labels = self._embed_ontology if settings.joint_text_training else cache(self._embed_ontology)
        labels = model.embed_ontology(model.ontology)
        self._type_groups = model.build_type_groups(labels)
        self._events = [event for image in images for event in image.boxed_events]
        self._event_offsets = list(accumulate((len(image.boxed_events) for image in images), initial=0))
        self._box_targets = BoxTargets(self._events, labels)
        self._is_unlabeled = initial.build_unlabeled_mask("image")
        # The event projection is regularised towards its inherited value, or towards zero if it is new.
        self._reference_weight = model.attention_graph.event_projection.weight.detach().clone()
        if initial.has_new_image_heads:
            self._reference_weight.zero_()
            model.attention_graph.mean_embedding.copy_(collect_pooled_embeddings(features).mean(0))
        # The groups share the "no event" logit, so one with no label would drift unless it is held to the start's.
        self._is_group_unlabeled = ~(self._type_groups & ~self._is_unlabeled)[:, 1:].any(1)
        self._start_probabilities = None
        if self._is_group_unlabeled.any() and not initial.has_new_image_heads:
            self._start_probabilities = self._predict_unlabeled_groups()

    @torch.no_grad()
    def _predict_unlabeled_groups(self) -> Tensor:
        """Return [images, unlabelled groups, types] probabilities."""
        roles = self._model.compute_situation_roles()
        batches = batched(range(len(self._images)), self._settings.batch_images, strict=False)
        graphs = (self._model.attention_graph(self._features[batch], roles, self._prompts) for batch in batches)
        return torch.cat([self._compute_logits(batch)[:, self._is_group_unlabeled] for batch in graphs]).softmax(-1)

    def _compute_logits(self, graphs: SituationGraphBatch) -> Tensor:
        """Return [images, groups, types] logits of the trained types."""
        model = self._model
        labels = self._get_labels(False)
        logits = model.classifier.compute_event_logits(graphs.event_nodes, labels, "image") + graphs.prompt_prior
        logits = logits.masked_fill(model.build_zero_shot_mask("image", labels), logits.min().item())
        return split_logits(logits, self._type_groups)

    def build_steps(self, seed: int) -> list[Step]:
        settings = self._settings
        batches = sample_batches(len(self._images), settings.batch_images, settings.steps, random.Random(seed))
        return [
            partial(self._compute_loss, batch, has_pairs=index % settings.pair_interval == 0)
            for index, batch in enumerate(batches)
        ]

    def _embed_ontology(self, is_zero_shot: bool) -> LabelSpace:
        ontology = self._model.ontology
        return self._model.embed_ontology(convert_to_zero_shot(ontology) if is_zero_shot else ontology)

    def _compute_loss(self, indices: list[int], has_pairs: bool) -> Tensor:
        model = self._model
        features = self._features[indices]
        roles = model.compute_situation_roles(self._get_labels(False))
        build_graphs = partial(model.attention_graph, roles=roles, prompts=self._prompts)
        graphs = build_graphs(features)
        loss = self._compute_event_loss(self._types[indices], features, graphs)
        if self._start_probabilities is not None:
            log_probabilities = self._compute_logits(graphs)[:, self._is_group_unlabeled].log_softmax(-1)
            loss -= (self._start_probabilities[indices] * log_probabilities).sum() / len(indices)
        offsets = self._event_offsets
        rows = {event: row for row, index in enumerate(indices) for event in range(offsets[index], offsets[index + 1])}
        if rows and model.config.vision.uses_graph("attention"):
            loss += self._compute_role_loss(list(rows), graphs[list(rows.values())])
        if self._alignment_losses and has_pairs:
            loss += _ALIGNMENT_LOSS_WEIGHT * self._alignment_losses.compute_loss(build_graphs)
        return loss

    def _compute_event_loss(self, types: Tensor, features: ImageFeatures, graphs: SituationGraphBatch) -> Tensor:
        """types: [images, groups]"""
        model = self._model
        labels = self._get_labels(False)
        logits = marginalize_unlabeled_types(self._compute_logits(graphs), self._is_unlabeled)
        loss = cross_entropy(logits.mT, types, reduction="sum") / len(types)
        targets = one_hot(types, len(labels.type_names)).amax(1).float()[:, 1:]
        is_labeled = ~self._is_unlabeled[1:]
        loss += binary_cross_entropy_with_logits(graphs.zero_shot_logits[:, 1:][:, is_labeled], targets[:, is_labeled])

        # A thousand images are soon memorised, so the projection's and the GCN's share of each logit is penalised.
        centered_types = (labels.types - labels.types[labels.type_masks["image"]].mean(0)).detach()
        weight_change = model.attention_graph.event_projection.weight - self._reference_weight
        gcn_update = graphs.event_nodes - model.attention_graph.project_images(features)
        loss += self._settings.event_penalty * (centered_types @ weight_change).square().sum()
        loss += self._settings.graph_penalty * (gcn_update @ centered_types.T).square().sum(1).mean()
        return loss

    def _compute_role_loss(self, indices: list[int], graphs: SituationGraphBatch) -> Tensor:
        """indices: of boxed events, with one row of `graphs` for each."""
        model = self._model
        types = torch.tensor([self._events[index].type_index for index in indices], device=model.device)
        labels = self._get_labels(sample_zero_shot_step())
        log_attention = model.attention_graph.compute_log_attention(graphs, labels.roles[types])
        targets = self._box_targets.build_attention_targets(indices, log_attention.shape[-1])
        candidates = model.attention_graph.predict_boxes(graphs, types, model.classifier, labels)
        attention_loss = compute_soft_cross_entropy(log_attention, targets)
        return _ATTENTION_LOSS_WEIGHT * attention_loss + self._box_targets.compute_loss(indices, candidates)
