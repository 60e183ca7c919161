"""Finds the events of the `open` ontology, and joins their arguments to the entities."""

from collections.abc import Iterator, Sequence
from itertools import islice

from mmee.components.state import Component, DocumentState, TypedMention
from mmee.config import MIN_CANDIDATE_PROBABILITY
from mmee.events import TextArgument, TextMention, round_score
from mmee.ontology import OPEN_TYPE
from mmee.runtime.threads import map_parallel
from mmee.scoring.matching import group_by
from mmee.spans import Span
from mmee.text.argument_head import REALIS_VALUES
from mmee.text.heads.open_events import OPEN_ROLES, OpenEventTagger, PredicatePairs
from mmee.text.open_arguments import OpenArgument, Predictions, add_implicit_adjuncts, iter_open_arguments
from mmee.text.phrases import expand_to_whole_words
from mmee.text.segment import Sentence
from mmee.text.word_context import split_into_chunks


def _build_argument(argument: OpenArgument, sentence: Sentence, trigger_score: float) -> TextArgument:
    start, end, text = sentence.get_span(*argument.words)
    mention = argument.entity_mention
    return TextArgument(
        role=argument.role,
        start=start,
        end=end,
        text=text,
        phrase=sentence.get_span(*argument.phrase_words)[2],
        entity_type=mention.entity_type if mention else None,
        entity=mention.entity_id if mention else None,
        score=round_score(argument.probability * trigger_score),
    )


class OpenEventDecoder(Component):
    """Appends its mentions to those of any other type. An argument's score includes its event's."""

    assigns = frozenset({"text_mentions"})
    requires = assigns | {"encoded_sentences", "passage_keys", "entity_mentions", "entities"}

    def __init__(self, tagger: OpenEventTagger, roles: Sequence[str], min_score: float) -> None:
        self._tagger = tagger
        self._roles = roles
        self._min_score = min_score
        limit = max(min_score, MIN_CANDIDATE_PROBABILITY) if min_score else 1
        self._trigger_threshold, self._argument_threshold = tagger.thresholds.clamp_max(limit).tolist()

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        map_parallel(self._annotate_document, states)

    def _annotate_document(self, state: DocumentState) -> None:
        for chunk in split_into_chunks([len(sentence.heads) for sentence in state.encoded_sentences]):
            state.text_mentions += self._iter_mentions(state, chunk)

    def _iter_mentions(self, state: DocumentState, chunk: slice) -> Iterator[TypedMention[TextMention]]:
        sentences = state.encoded_sentences[chunk]
        states, logits = self._tagger.tag_words(sentences)
        outputs = zip(logits[:, 0].sigmoid().tolist(), logits[:, 1:].argmax(-1).tolist(), strict=True)
        threshold = max(self._trigger_threshold, self._min_score)
        predicates = [
            {
                word: output
                for word, output in enumerate(islice(outputs, len(sentence.heads)))
                if output[0] >= threshold and sentence.relations[word] != "goeswith"
            }
            for sentence in sentences
        ]
        pairs = PredicatePairs.from_predicates(sentences, [[*words] for words in predicates])
        probabilities = self._tagger.pair_output(self._tagger.encode_pairs(states, pairs)).softmax(-1)
        predictions: list[dict[int, Predictions]] = [{word: {} for word in words} for words in predicates]
        rows = zip(pairs.keys, probabilities[:, 0].tolist(), probabilities[:, 1:].argmax(-1).tolist(), strict=True)
        for (row, predicate, word), no_role_probability, role_offset in rows:
            if 1 - no_role_probability >= self._argument_threshold:
                predictions[row][predicate][word] = OPEN_ROLES[1 + role_offset], 1 - no_role_probability

        entity_mentions = group_by(state.entity_mentions, lambda mention: mention.sentence_index)
        for row, encoded in enumerate(sentences):
            index = chunk.start + row
            sentence = encoded.sentence
            mentions = entity_mentions.get(index, ())
            add_implicit_adjuncts(predictions[row], encoded, mentions)
            for word, (score, realis_index) in predicates[row].items():
                candidates = iter_open_arguments(word, predictions[row][word], encoded, mentions)
                arguments = [_build_argument(item, sentence, score) for item in candidates if item.role in self._roles]
                start, end, text = sentence.get_span(*expand_to_whole_words(word, word, encoded.relations))
                mention = TextMention(
                    **state.passage_keys[index]._asdict(),
                    trigger=Span(start=start, end=end, text=text),
                    sentence=Span(start=sentence.offsets[0][0], end=sentence.offsets[-1][1]),
                    realis=REALIS_VALUES[realis_index],
                    score=round_score(score),
                    arguments=sorted(
                        (item for item in arguments if (item.score or 0) >= self._min_score),
                        key=lambda item: item.start,
                    ),
                )
                yield TypedMention(OPEN_TYPE, mention, index)
