"""Fits the weights of pairing and of fusion by maximum likelihood, on out-of-fold predictions."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits, pad

from mmee.components import Component, DocumentState
from mmee.components.fusion import CrossModalFusion
from mmee.components.matching import SentenceImageMatcher
from mmee.components.resources import PipelineContext
from mmee.components.segmentation import Segmenter
from mmee.config import FusionConfig, PairingConfig, RetrievalConfig
from mmee.events import Result
from mmee.joint.fusion import TextEvidence, apply_text_evidence
from mmee.joint.pairing import PairLogits, combine_pair_logits, compute_retrieval_logits
from mmee.pipeline.builder import Given, build_candidate_components
from mmee.settings import Settings
from mmee.training.folds import ComponentBuilder, Folds

type Bounds = dict[str, tuple[float | None, float | None]]  # of each fitted field

_SHARED_BOUNDS: Bounds = {"alignment_weight": (0, None), "mean_image_weight": (0, None), "bias": (-100, None)}
_PAIRING_BOUNDS: Bounds = _SHARED_BOUNDS | {"text_tower_weight": (0, None), "competition_weight": (0, None)}
_RETRIEVAL_BOUNDS: Bounds = _SHARED_BOUNDS | {"projection_weight": (0, None)}
_FUSION_BOUNDS: Bounds = {
    "trigger_evidence_weight": (0, None),
    "log_evidence_weight": (0, None),
    "text_evidence_offset": (0, 1),
    "similarity_exponent": (0, None),
    "image_logit_discount": (0, 1),
}
_STEP_COUNT = 500
_RETRIEVAL_MISS_RATE = 0.02  # of true pairs


@torch.enable_grad()
def fit_settings[S: Settings](settings: S, bounds: Bounds, compute_loss: Callable[[S], Tensor]) -> S:
    """Minimise `compute_loss`, a sum over examples, in the fields of `bounds`, by projected gradient descent.

    A unit Gaussian prior keeps each value near that of `settings` if there are few examples.
    """
    values = {name: torch.tensor(float(getattr(settings, name)), requires_grad=True) for name in bounds}
    optimizer = torch.optim.Adam(values.values(), lr=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, _STEP_COUNT)
    for _ in range(_STEP_COUNT):
        optimizer.zero_grad()
        penalty = sum((value - getattr(settings, name)) ** 2 / 2 for name, value in values.items())
        (compute_loss(settings.model_copy(update=values)) + penalty).backward()
        optimizer.step()
        schedule.step()
        for name, value in values.items():
            value.data.clamp_(*bounds[name])
    return settings.model_copy(update={name: round(value.item(), 3) for name, value in values.items()})


def _stop_after_matching(given: Given) -> ComponentBuilder:
    def build_components(context: PipelineContext, segmenter: Segmenter) -> list[Component]:
        components = build_candidate_components(context, segmenter, given)
        return components[: 1 + [type(component) for component in components].index(SentenceImageMatcher)]

    return build_components


def _label_pairs(document: Result, state: DocumentState) -> Tensor:
    """Return [sentences, images]: 1 where `document` links one of the sentence's triggers to the image."""
    sentence_indices = {
        (trigger.gold_mention.passage_key, trigger.gold_mention.trigger.start): trigger.sentence_index
        for trigger in state.trigger_candidates
        if trigger.gold_mention
    }
    targets = torch.zeros(len(state.sentences), len(state.images))
    for event in document.events:
        for link in event.links:
            mention = event.text_mentions[link.text_mention]
            index = sentence_indices.get((mention.passage_key, mention.trigger.start))
            image_id = event.image_mentions[link.image_mention].image
            if index is not None and image_id in state.images:
                targets[index, list(state.images).index(image_id)] = 1
    return targets


def fit_pairing(folds: Folds, documents: Sequence[Result]) -> PairingConfig:
    """Fit a logistic model of the gold links of `documents`, among the pairs that share a gold type."""
    decoding = folds.model.config.decoding
    unlimited = decoding.pairing.model_copy(update={"rerank_top_k": sys.maxsize, "retrieval": RetrievalConfig()})
    context = folds.create_context(decoding.model_copy(update={"pairing": unlimited}))
    rows = []  # one for each pair, with its image in column 0
    targets = []
    width = 1 + max((len(document.images) for document in documents), default=0)
    for document, state in folds.iter_states(documents, context, _stop_after_matching("mentions")):
        if not state.pair_scores or state.type_compatibility is None:
            continue
        labels = _label_pairs(document, state)
        is_candidate = state.type_compatibility.bool() & state.pair_scores.is_scored[:, None]
        for sentence, image in is_candidate.nonzero().tolist():
            # Repeating an image leaves the sentence's best logit unchanged.
            columns = [image, *(index % len(state.images) for index in range(width - 1))]
            row = state.pair_scores.logits[sentence : sentence + 1]
            projection, text_tower = (tensor[:, [*columns, -1]] for tensor in (row.projection, row.text_tower))
            rows.append(PairLogits(row.alignment[:, columns], projection, text_tower, row.has_text_tower))
            targets.append(labels[sentence, image])
    if not rows:
        return decoding.pairing
    logits = PairLogits.concatenate(rows).map_tensors(Tensor.cpu)
    target_tensor = torch.stack(targets)

    def compute_loss(config: PairingConfig, inputs: PairLogits) -> Tensor:
        pair_logits = combine_pair_logits(inputs, config)[:, 0]
        return binary_cross_entropy_with_logits(pair_logits, target_tensor, reduction="sum")

    pairing = fit_settings(decoding.pairing, _PAIRING_BOUNDS, lambda config: compute_loss(config, logits))
    without_tower = replace(logits, has_text_tower=torch.zeros_like(logits.has_text_tower))
    retrieval = fit_settings(
        pairing.retrieval,
        _RETRIEVAL_BOUNDS,
        lambda config: compute_loss(pairing.model_copy(update={"retrieval": config}), without_tower),
    )
    if target_tensor.any():
        true_pairs = compute_retrieval_logits(logits, retrieval)[target_tensor > 0, 0].sigmoid()
        min_probability = true_pairs.quantile(_RETRIEVAL_MISS_RATE, interpolation="lower").item()
        retrieval = retrieval.model_copy(update={"min_probability": math.floor(1000 * min_probability) / 1000})
    return pairing.model_copy(update={"retrieval": retrieval})


@dataclass
class FusionExamples:
    """The inputs of `apply_text_evidence` for labelled images, on the CPU."""

    fused: Tensor  # [images, types]
    unimodal: Tensor  # [images, types]
    evidence: TextEvidence
    type_groups: Tensor  # [groups, types]
    targets: Tensor  # [images, types], 1 for each gold type; column 0 is unused

    def compute_probabilities(self, config: FusionConfig) -> Tensor:
        return apply_text_evidence(self.fused, self.unimodal, self.evidence, self.type_groups, config)

    def compute_loss(self, config: FusionConfig) -> Tensor:
        """Return the summed loss of the types that `config` does not exclude."""
        is_plausible = pad(self.unimodal[:, 1:] >= config.min_image_probability, (1, 0))
        probabilities = self.compute_probabilities(config)[is_plausible].clamp(1e-6, 1 - 1e-6)
        return binary_cross_entropy(probabilities, self.targets[is_plausible], reduction="sum")


def collect_fusion_examples(folds: Folds, documents: Sequence[Result], text_error_rate: float) -> FusionExamples:
    """A fraction `text_error_rate` of the captions exchange their evidence, as if the text branch had erred."""
    context = folds.create_context(folds.model.config.decoding)
    fusion = CrossModalFusion(context)
    type_names = context.labels.type_names
    fused, unimodal, evidence, targets = [], [], [], []
    for document, state in folds.iter_states(documents, context, _stop_after_matching(None)):
        probabilities = state.image_probabilities
        if probabilities is None:
            continue
        if state.pair_scores:
            fused_probabilities, text_evidence = fusion.fuse_event_nodes(state)
        else:
            fused_probabilities = probabilities
            zeros = torch.zeros_like(probabilities)
            text_evidence = TextEvidence(zeros, zeros, zeros[:, :1], zeros[:, :1], zeros[:, :1].bool())
        gold = {(mention.image, name) for name, mention in document.iter_image_mentions()}
        targets += [[(image_id, name) in gold for name in type_names] for image_id in state.images]
        fused.append(fused_probabilities.cpu())
        unimodal.append(probabilities.cpu())
        evidence.append(text_evidence.map_tensors(Tensor.cpu))
    all_evidence = TextEvidence.concatenate(evidence)
    captioned = all_evidence.has_caption[:, 0].nonzero()[:, 0]
    shuffled = captioned[torch.randperm(len(captioned), generator=torch.Generator().manual_seed(0))]
    noisy = shuffled[: round(text_error_rate * len(shuffled))]
    order = torch.arange(len(targets)).index_put((noisy,), noisy.roll(1))
    type_groups = context.type_classifier.type_groups.cpu()
    return FusionExamples(
        torch.cat(fused), torch.cat(unimodal), all_evidence[order], type_groups, torch.tensor(targets).float()
    )


def fit_fusion(example_sets: Sequence[FusionExamples], config: FusionConfig) -> FusionConfig:
    """Return `config` with the weights of the text's evidence that make the gold types most likely."""

    def compute_loss(candidate: FusionConfig) -> Tensor:
        return torch.stack([examples.compute_loss(candidate) for examples in example_sets]).sum()

    return fit_settings(config, _FUSION_BOUNDS, compute_loss)
