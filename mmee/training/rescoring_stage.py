"""Fits the corpus rescorer, which learns which candidates one corpus labels. No other weight changes."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy

from mmee.components.resources import Encoders, PipelineContext
from mmee.components.segmentation import Segmenter
from mmee.config import PlattScaling
from mmee.errors import InputError
from mmee.events import Result
from mmee.joint.model import Model
from mmee.nn.batching import TensorBatch
from mmee.pipeline.builder import build_candidate_components
from mmee.pipeline.runner import PipelineRunner
from mmee.scoring.labels import get_labelled_parts
from mmee.text.corpus_rescorer import CorpusRescorer
from mmee.training.labeled_documents import remove_image_data
from mmee.training.regression import fit_logistic_regression

_FOLD_COUNT = 5
_MIN_POSITIVE_COUNT = 2 * _FOLD_COUNT
_PENALTIES = (0.3, 1.0, 3.0)
_THRESHOLDS = [percent / 100 for percent in range(15, 61, 5)]


@dataclass
class _Examples(TensorBatch):
    features: Tensor  # [candidates, features]
    targets: Tensor  # [candidates], 1 if the corpus labels it
    document_indices: Tensor  # [candidates]


def _build_examples(features: Tensor, targets: list[bool], document_index: int) -> _Examples:
    return _Examples(features, features.new_tensor(targets), torch.full((len(targets),), document_index))


def _iter_examples(
    model: Model, rescorer: CorpusRescorer, documents: list[Result], encoders: Encoders
) -> Iterator[tuple[_Examples, _Examples]]:
    """Yield the example of each candidate trigger, with those of its arguments if the trigger is correct."""
    ontology = model.output_ontology.model_copy(update={"media": ["text"]})
    context = PipelineContext(model, encoders, ontology, model.config.decoding)
    runner = PipelineRunner(
        build_candidate_components(context, Segmenter(encoders.score_word), for_rescoring=True), encoders.runtime
    )
    states = runner.iter_states(map(remove_image_data, documents))
    for document_index, (gold, state) in enumerate(zip(documents, states, strict=True)):
        gold_mentions = {
            (name, mention.passage_key, mention.trigger.start, mention.trigger.end): mention
            for name, mention in gold.iter_text_mentions()
        }
        has_arguments = "text_arguments" in get_labelled_parts(gold)
        for candidate in state.trigger_candidates:
            passage_key = state.passage_keys[candidate.sentence_index]
            if passage_key.in_title and not gold.has_title_labels:
                continue
            encoded = state.encoded_sentences[candidate.sentence_index]
            offsets = encoded.sentence.get_span(candidate.first_word, candidate.last_word)[:2]
            mention = gold_mentions.get((candidate.type_name, passage_key, *offsets))
            gold_arguments = {(value.role, value.start, value.end) for value in mention.arguments} if mention else set()
            roles = ontology.get_roles("text", candidate.type_name) if mention and has_arguments else []
            argument_targets = {
                row: (argument.role, *encoded.sentence.get_span(argument.first_word, argument.last_word)[:2])
                in gold_arguments
                for row, argument in enumerate(candidate.arguments)
                if argument.role in roles
            }
            trigger_features, argument_features = rescorer.build_features(candidate, encoded)
            yield (
                _build_examples(trigger_features[None], [mention is not None], document_index),
                _build_examples(argument_features[[*argument_targets]], [*argument_targets.values()], document_index),
            )


def _fit_with_cross_validation(examples: _Examples, gold_count: int) -> tuple[nn.Linear, float]:
    """Return the regression and its threshold. Cross-validation selects the penalty and the threshold."""
    has_enough_documents = len(examples.document_indices.unique()) >= _FOLD_COUNT
    groups = examples.document_indices if has_enough_documents else torch.arange(len(examples.targets))
    trials = []
    for penalty in _PENALTIES:
        scores = torch.zeros_like(examples.targets)
        for fold in range(_FOLD_COUNT):
            is_held_out = groups % _FOLD_COUNT == fold
            training = examples[~is_held_out]
            layer = fit_logistic_regression(training.features, training.targets, penalty)
            scores[is_held_out] = layer(examples.features[is_held_out])[:, 0].sigmoid()
        trials.append((float(binary_cross_entropy(scores, examples.targets)), penalty, scores))
    _, penalty, scores = min(trials, key=lambda trial: trial[0])

    def compute_expected_f1(threshold: float) -> float:
        """The scores are probabilities, so this has a lower variance than the observed F1."""
        is_predicted = scores >= threshold
        return float(2 * scores[is_predicted].sum() / (is_predicted.sum() + gold_count))

    layer = fit_logistic_regression(examples.features, examples.targets, penalty)
    return layer, max(_THRESHOLDS, key=compute_expected_f1)


@torch.no_grad()
def fit_corpus_rescorer(model: Model, documents: list[Result], encoders: Encoders) -> None:
    """Add a corpus rescorer and its thresholds to `model`."""
    rescorer = CorpusRescorer(model.ontology, model.backbone_sizes.text_encoder.width)
    rescorer.to(model.device).requires_grad_(False)
    examples = list(_iter_examples(model, rescorer, documents, encoders))
    if sum(int(trigger.targets.sum()) for trigger, _ in examples) < _MIN_POSITIVE_COUNT:
        raise InputError(
            f"corpus_rescoring: the model finds fewer than {_MIN_POSITIVE_COUNT} labelled triggers; train on them"
        )
    triggers, arguments = (_Examples.concatenate(batches) for batches in zip(*examples, strict=True))
    mentions = [
        mention
        for document in documents
        for name, mention in document.iter_text_mentions()
        if model.output_ontology.includes_type("text", name)
    ]
    decoding = model.config.decoding
    rescorer.trigger, trigger_threshold = _fit_with_cross_validation(triggers, len(mentions))
    if arguments.targets.sum() >= _MIN_POSITIVE_COUNT:
        argument_count = sum(len(mention.arguments) for mention in mentions)
        rescorer.argument, argument_threshold = _fit_with_cross_validation(arguments, argument_count)
    else:
        rescorer.set_identity_argument_scores()
        argument_threshold = decoding.text_argument_threshold
    identity_calibration = {"trigger": PlattScaling(), "text_argument": PlattScaling()}
    overrides = {
        "trigger_threshold": trigger_threshold,
        # An F1-optimal threshold is half its F1, and the trigger's and the argument's F1 multiply.
        "text_argument_threshold": round(2 * trigger_threshold * argument_threshold, 3),
        "calibration": decoding.calibration.model_copy(update=identity_calibration),
    }
    text = model.config.text.model_copy(update={"corpus_rescoring": True})
    model.config = model.config.model_copy(update={"text": text, "decoding": decoding.model_copy(update=overrides)})
    model.corpus_rescorer = rescorer
