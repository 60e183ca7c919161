"""Trains the head `attribution` on the model's predicted mentions, matched to the gold labels."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from mmee.components import DocumentState
from mmee.components.calibration import MentionCalibrator
from mmee.components.resources import PipelineContext
from mmee.components.segmentation import Segmenter
from mmee.errors import InputError
from mmee.events import Result
from mmee.nn.layers import MASKED_LOGIT
from mmee.pipeline.builder import build_candidate_components
from mmee.pipeline.runner import PipelineRunner
from mmee.scoring.labels import LabelScope, read_scopes
from mmee.text.heads.attribution import UNKNOWN_ROLE, AttributionHead, AttributionScores, MentionFeatures, Vocabulary
from mmee.text.mention_windows import MentionWindow
from mmee.text.word_context import split_into_chunks
from mmee.training.attribution_labels import UNLABELED, AttributionLabels, LabelBuilder
from mmee.training.entity_data import ConventionOffsets, Schedule, fit_modules
from mmee.training.head_stage import HeadTrainingContext
from mmee.training.labeled_documents import remove_image_data

_SCHEDULE = Schedule(epochs=5, learning_rate=2e-3, batch_size=1)  # one bucket
_BUCKET_WORD_COUNT = 600
_MIN_ROLE_EXAMPLE_COUNT = 20
_LABEL_DROPOUT = 0.05  # teaches the embeddings of an unknown type and role


@dataclass
class _Example:
    """The mentions of one sentence."""

    windows: list[MentionWindow]
    labels: list[AttributionLabels]
    convention: str | None


def iter_predicted_states(context: HeadTrainingContext, documents: Iterable[Result]) -> Iterator[DocumentState]:
    """Yield the state of each of `documents`, with the `text_mentions` that the model predicts."""
    model = context.model
    ontology = model.output_ontology.model_copy(update={"media": ["text"]})
    pipeline = PipelineContext(model, context.encoders, ontology, model.config.decoding)
    components = build_candidate_components(pipeline, Segmenter(context.encoders.score_word))
    runner = PipelineRunner([*components, MentionCalibrator(pipeline, 0)], context.encoders.runtime)
    return runner.iter_states(map(remove_image_data, documents))


def _list_roles(documents: Iterable[Result]) -> list[tuple[str, str]]:
    """Return the (type, role) pairs of `documents` that are frequent enough to be corrected."""
    mentions = (pair for document in documents for pair in document.iter_text_mentions())
    counts = Counter((type_name, argument.role) for type_name, mention in mentions for argument in mention.arguments)
    return [pair for pair, count in counts.items() if count >= _MIN_ROLE_EXAMPLE_COUNT]


def _iter_examples(gold: Result, scope: LabelScope, state: DocumentState, vocabulary: Vocabulary) -> Iterator[_Example]:
    builder = LabelBuilder(gold, scope.parts, vocabulary)
    examples: dict[int, _Example] = {}
    for typed in state.text_mentions:
        if not scope.find_exclusion(typed.mention.passage_key, typed.mention.trigger):
            encoded = state.encoded_sentences[typed.source_index]
            window = MentionWindow.from_mention(typed.type_name, typed.mention, encoded)
            example = examples.setdefault(typed.source_index, _Example([], [], getattr(gold, "convention", None)))
            example.windows.append(window)
            example.labels.append(builder.build_labels(window))
    yield from examples.values()


def _bucket_examples(examples: list[_Example], rng: random.Random) -> list[list[_Example]]:
    """Group `examples` of similar length, which halves the padding. The noise mixes the corpora."""
    ordered = sorted(examples, key=lambda example: len(example.windows[0]) * rng.uniform(0.8, 1.2))
    word_counts = [sum(map(len, example.windows)) for example in ordered]
    return [ordered[chunk] for chunk in split_into_chunks(word_counts, _BUCKET_WORD_COUNT)]


def _compute_marginal_losses(logits: Tensor, is_accepted: Tensor) -> Tensor:
    """Return the negative log probability of the accepted classes of the last dimension, or 0 if there are none."""
    losses = logits.logsumexp(-1) - logits.masked_fill(~is_accepted, MASKED_LOGIT).logsumexp(-1)
    return losses * is_accepted.any(-1)


def _compute_binary_losses(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, targets.float(), reduction="none") * (targets != UNLABELED)


def compute_attribution_loss(logits: AttributionScores, labels: AttributionLabels) -> Tensor:
    """Return the sum of the negative log likelihoods of `labels`, averaged over the mentions."""
    word_losses = (
        _compute_marginal_losses(logits.roles, labels.accepted_roles)
        + 2 * _compute_binary_losses(logits.is_alleged, labels.is_alleged)
        + 0.5 * _compute_binary_losses(logits.is_confirmed, labels.is_confirmed)
    )
    losses = (
        (word_losses * labels.word_weights).sum(1)
        + _compute_binary_losses(logits.is_mention, labels.is_mention[:, 0])
        + cross_entropy(logits.realis, labels.realis[:, 0], ignore_index=UNLABELED, reduction="none")
        + _compute_marginal_losses(logits.sources, labels.accepted_sources)
    )
    return losses.mean()


def _mask_label_names(features: MentionFeatures) -> MentionFeatures:
    is_masked = torch.rand(len(features.types), device=features.types.device) < _LABEL_DROPOUT
    roles = features.roles.masked_fill(is_masked[:, None] & (features.roles > 0), UNKNOWN_ROLE)
    return replace(features, types=features.types.masked_fill(is_masked, 0), roles=roles)


def _select_documents(documents: Sequence[Result]) -> list[tuple[Result, LabelScope]]:
    """Sources count as labelled together with attribution, if any document has one."""
    pairs = [pair for pair in zip(documents, read_scopes(documents), strict=True) if "text_arguments" in pair[1].parts]
    if not any("attribution" in scope.parts for _, scope in pairs):
        raise InputError("heads: no document has arguments that are labelled for attribution")
    if not any(mention.source for document, _ in pairs for _, mention in document.iter_text_mentions()):
        return pairs
    return [
        (document, replace(scope, parts=scope.parts | {"sources"}))
        if "attribution" in scope.parts and document.entities is not None
        else (document, scope)
        for document, scope in pairs
    ]


def train_head(context: HeadTrainingContext) -> None:
    """Train the head `attribution` on the triggers, arguments, attribution and sources of `context.documents`."""
    head = context.model.heads[context.name]
    assert isinstance(head, AttributionHead)
    documents = _select_documents(context.documents)
    head.add_roles(_list_roles(document for document, _ in documents))
    vocabulary = head.get_vocabulary()
    states = iter_predicted_states(context, [document for document, _ in documents])
    examples = [
        example
        for (document, scope), state in zip(documents, states, strict=True)
        for example in _iter_examples(document, scope, state, vocabulary)
    ]
    offsets = ConventionOffsets([example.convention for example in examples], head.output)

    def compute_loss(buckets: list[list[_Example]]) -> Tensor:
        [batch] = buckets
        windows = [window for example in batch for window in example.windows]
        features = MentionFeatures.from_windows(windows, vocabulary)
        words, mask = head.encode_windows(windows, _mask_label_names(features))
        row_counts = [len(example.windows) * mask.shape[1] for example in batch]
        offset = offsets(words.flatten(0, 1), [example.convention for example in batch], row_counts)
        logits = AttributionScores.from_outputs(head.output(words) + offset.unflatten(0, mask.shape), features, mask)
        labels = AttributionLabels.stack([labels for example in batch for labels in example.labels], mask.device)
        return compute_attribution_loss(logits, labels)

    buckets = _bucket_examples(examples, random.Random(context.seed))
    fit_modules(context, [head, offsets], buckets, lambda _: 1, compute_loss, _SCHEDULE)
