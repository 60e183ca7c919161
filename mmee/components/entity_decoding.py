"""Finds entity mentions, and makes each entity-valued argument one of them, as OneIE does (Lin et al. 2020)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mmee.components.state import Component, DocumentState, TypedMention
from mmee.events import TextArgument, TextMention
from mmee.runtime.threads import map_parallel
from mmee.text.candidates import ALL_ENTITY_TYPES, EntityCandidate
from mmee.text.entity_decoding import ArgumentConstraint, MentionDecoder, TagScores, find_head_word, merge_constraints
from mmee.text.entity_names import get_noun_phrase
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.heads.entities import EntityTagger, compute_role_key, split_tag_logits


class _EntityArgument(NamedTuple):
    argument: TextArgument
    constraint: ArgumentConstraint


def _assign_mention(argument: TextArgument, mention: EntityCandidate, encoded: EncodedSentence) -> None:
    span = encoded.sentence.get_span(mention.first_word, mention.last_word)
    if span[:2] != (argument.start, argument.end):
        argument.start, argument.end, argument.text = span
        argument.phrase = get_noun_phrase(mention, encoded)
    argument.entity_type = mention.entity_type


class EntityDecoder(Component):
    """Afterwards an argument has an `entity_type` exactly if its span is an entity mention's."""

    requires = frozenset({"encoded_sentences", "text_mentions"})
    assigns = frozenset({"entity_mentions", "text_mentions"})

    def __init__(self, tagger: EntityTagger) -> None:
        self._tagger = tagger
        self._role_types = tagger.get_role_types()
        self._decoder = MentionDecoder(float(tagger.span_weight), float(tagger.type_weight))

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        map_parallel(self._annotate_document, [state for state in states if state.encoded_sentences])

    def _annotate_document(self, state: DocumentState) -> None:
        text_mentions = defaultdict(list)
        for typed in state.text_mentions:
            text_mentions[typed.source_index].append(typed)
        scores = [tensor.numpy() for tensor in split_tag_logits(self._tagger(state.encoded_sentences).cpu())]
        state.entity_mentions = []
        start = 0
        for index, encoded in enumerate(state.encoded_sentences):
            stop = start + len(encoded.heads)
            sentence_scores = TagScores(*(array[start:stop] for array in scores))
            state.entity_mentions += self._decode_sentence(index, encoded, sentence_scores, text_mentions[index])
            start = stop

    def _iter_entity_arguments(
        self, typed: TypedMention[TextMention], encoded: EncodedSentence
    ) -> Iterator[_EntityArgument]:
        """Yield the entity-valued arguments of `typed`, and clear the `entity_type` of the others."""
        for argument in typed.mention.arguments:
            untrained_types = ALL_ENTITY_TYPES if argument.entity_type else frozenset()
            allowed_types = self._role_types.get(compute_role_key(typed.type_name, argument.role), untrained_types)
            words = encoded.sentence.find_word_indices(argument)
            if allowed_types and words:
                head = find_head_word(words[0], words[-1], encoded.heads)
                constraint = ArgumentConstraint(words[0], words[-1], head, argument.entity_type, allowed_types)
                yield _EntityArgument(argument, constraint)
            else:
                argument.entity_type = None

    def _decode_sentence(
        self, index: int, encoded: EncodedSentence, scores: TagScores, text_mentions: list[TypedMention[TextMention]]
    ) -> list[EntityCandidate]:
        items = [item for typed in text_mentions for item in self._iter_entity_arguments(typed, encoded)]
        items.sort(key=lambda item: -(item.argument.score or 0))
        constraints = merge_constraints(item.constraint for item in items)
        distinct_constraints = list({item.head_word: item for item in constraints if item}.values())
        mentions = self._decoder.decode_mentions(index, scores, encoded.heads, distinct_constraints)
        by_word = {word: mention for mention in mentions for word in range(mention.first_word, mention.last_word + 1)}
        rejected_ids = set()
        for (argument, _), constraint in zip(items, constraints, strict=True):
            if constraint:
                _assign_mention(argument, by_word[constraint.head_word], encoded)
            else:
                rejected_ids.add(id(argument))
        for typed in text_mentions:
            # Two arguments may have become one mention. The one with the higher score is kept.
            arguments = sorted(typed.mention.arguments, key=lambda argument: argument.score or 0)
            by_start = {argument.start: argument for argument in arguments if id(argument) not in rejected_ids}
            typed.mention.arguments = [by_start[start] for start in sorted(by_start)]
        return mentions
