"""Classifies each word's event type from the text alone."""

from collections.abc import Sequence

from torch import Tensor

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState
from mmee.nn.batching import bucket_by_length, pad_with_mask
from mmee.runtime import map_parallel
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.zero_shot import LabelEmbeddings

_MAX_WORD_KEYWORD_PAIRS = 1_000_000  # in one batch


class TriggerClassifier(Component):
    requires = frozenset({"encoded_sentences"})
    assigns = frozenset({"zero_shot_logits", "word_probabilities"})

    def __init__(self, context: PipelineContext) -> None:
        model = context.model
        self._classifier = context.type_classifier
        self._zero_shot_head = model.text.zero_shot_head
        self._zero_shot_bias = context.decoding.zero_shot_bias
        types = context.scored_ontology.types
        untrained = {name: event_type for name, event_type in types.items() if name not in model.trained_types["text"]}
        self._labels = LabelEmbeddings.from_types(untrained, model.embedding_caches["labels"]) if untrained else None

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        map_parallel(self._classify_document, states)

    def _classify_document(self, state: DocumentState) -> None:
        state.zero_shot_logits = self._compute_zero_shot_logits(state.encoded_sentences)
        state.word_probabilities = [
            self._classifier.classify_words(sentence.nodes, logits)
            for sentence, logits in zip(state.encoded_sentences, state.zero_shot_logits, strict=True)
        ]

    def _compute_zero_shot_logits(self, sentences: Sequence[EncodedSentence]) -> list[Tensor]:
        """Return [words, zero-shot types] for each sentence."""
        if self._labels is None:
            return [sentence.nodes[:, :0] for sentence in sentences]
        logits: dict[int, Tensor] = {}
        lengths = [len(sentence.nodes) for sentence in sentences]
        for indices in bucket_by_length(lengths, _MAX_WORD_KEYWORD_PAIRS // self._labels.keyword_groups.numel()):
            batch = [sentences[index] for index in indices]
            nodes, mask = pad_with_mask([sentence.nodes for sentence in batch])
            lexical_embeddings, _ = pad_with_mask([sentence.lexical_embeddings for sentence in batch])
            words = [sentence.sentence.words for sentence in batch]
            outputs = self._zero_shot_head(words, nodes, lexical_embeddings, mask, self._labels) + self._zero_shot_bias
            logits |= {index: outputs[row, : lengths[index]] for row, index in enumerate(indices)}
        return [logits[index] for index in range(len(sentences))]
