"""Predicts the relations between a document's entities."""

from collections.abc import Sequence

from mmee.components.state import Component, DocumentState
from mmee.entities import Relation
from mmee.events import round_score
from mmee.runtime.threads import map_parallel
from mmee.text.heads.relations import RelationClassifier
from mmee.text.relation_pairs import (
    RELATION_LABELS,
    RelationKey,
    build_relation_key,
    iter_sentence_pairs,
    list_allowed_labels,
)
from mmee.text.word_context import split_into_chunks


class RelationDecoder(Component):
    """A relation's score is the highest over the pairs of its entities' mentions that share a sentence."""

    requires = frozenset({"encoded_sentences", "entity_mentions", "entities"})
    assigns = frozenset({"relations"})

    def __init__(self, classifier: RelationClassifier) -> None:
        self._classifier = classifier
        self._threshold = float(classifier.threshold)

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        map_parallel(self._annotate_document, states)

    def _annotate_document(self, state: DocumentState) -> None:
        sentences = list(iter_sentence_pairs(state.encoded_sentences, state.entity_mentions))
        scores: dict[RelationKey, float] = {}
        for chunk in split_into_chunks([len(sentence.word_classes) for sentence in sentences]):
            logits = self._classifier.output(self._classifier.encode_pairs(sentences[chunk]))
            pairs = (pair for sentence in sentences[chunk] for pair in sentence.pairs)
            for (first, second), probabilities in zip(pairs, logits.sigmoid().tolist(), strict=True):
                index = max(list_allowed_labels(first.entity_type, second.entity_type), key=probabilities.__getitem__)
                if probabilities[index] >= self._threshold:
                    key = build_relation_key(RELATION_LABELS[index], first.entity_id, second.entity_id)
                    scores[key] = max(scores.get(key, 0), probabilities[index])
        state.relations = [Relation(**key._asdict(), score=round_score(score)) for key, score in scores.items()]
