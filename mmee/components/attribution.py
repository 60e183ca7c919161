"""Corrects the predicted text mentions, and sets their arguments' attribution and their source."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState
from mmee.entities import Attribution
from mmee.events import TextArgument, round_score
from mmee.nn.batching import bucket_by_length
from mmee.runtime.threads import map_parallel
from mmee.text.allegations import PERPETRATOR_ROLES, VIOLENT_TYPES, is_self_inflicted, propagate_allegations
from mmee.text.argument_head import REALIS_VALUES
from mmee.text.candidates import EntityCandidate
from mmee.text.entity_decoding import find_head_word
from mmee.text.entity_names import get_noun_phrase
from mmee.text.heads.attribution import AttributionHead, Thresholds
from mmee.text.heads.entities import EntityTagger, compute_role_key
from mmee.text.mention_windows import MentionWindow

_BATCH_WORD_COUNT = 512
_MIN_EVIDENCE_PROBABILITY = 0.7  # for one sentence to affect the others
_SOURCE_TYPES = ("PER", "ORG", "GPE")


@dataclass
class _ScoredWindow:
    """One mention's row of `AttributionScores`, as probabilities."""

    window: MentionWindow
    is_mention: np.ndarray
    realis: np.ndarray
    roles: np.ndarray
    is_alleged: np.ndarray
    is_confirmed: np.ndarray
    sources: np.ndarray

    def get_words(self, entity_mention: EntityCandidate) -> list[int]:
        """Return the indices of the words of `entity_mention` in the window."""
        words = range(entity_mention.first_word - self.window.offset, entity_mention.last_word + 1 - self.window.offset)
        return [word for word in words if 0 <= word < len(self.window)]


class AttributionResolver(Component):
    """Labels are corrected only for the types and roles that the head was trained on."""

    requires = frozenset({"encoded_sentences", "entity_mentions", "text_mentions"})
    assigns = frozenset({"text_mentions"})

    def __init__(self, context: PipelineContext, min_score: float, has_given_mentions: bool) -> None:
        head = context.model.heads["attribution"]
        tagger = context.model.heads["entities"]
        assert isinstance(head, AttributionHead)
        assert isinstance(tagger, EntityTagger)
        self._head = head
        self._vocabulary = head.get_vocabulary()
        self._role_types = tagger.get_role_types()
        self._ontology = context.ontology
        self._calibrate = context.decoding.calibration.text_argument
        self._min_score = min_score
        self._has_given_mentions = has_given_mentions
        self._thresholds = Thresholds(*head.thresholds.tolist())
        # A low `min_score` lowers the detection thresholds, and with them these.
        self._mention_threshold = min(self._thresholds.keep_mention, context.decoding.trigger_threshold)
        self._max_argument_threshold = context.decoding.text_argument_threshold

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        map_parallel(self._annotate_document, [state for state in states if state.text_mentions])

    def _annotate_document(self, state: DocumentState) -> None:
        entity_mentions = defaultdict(list)
        for entity_mention in state.entity_mentions:
            entity_mentions[entity_mention.sentence_index].append(entity_mention)
        named_ids = {mention.entity_id for mention in state.entity_mentions if mention.kind == "name"}
        rejected_indices = set()
        accused_ids: set[str] = set()
        confirmed_ids: set[str] = set()
        for index, scored in self._iter_scored_windows(state):
            typed = state.text_mentions[index]
            is_correctable = self._vocabulary.get_type_index(typed.type_name) and not self._has_given_mentions
            # The training labels are dense enough to overrule the trigger classifier only on violence.
            if is_correctable and typed.type_name in VIOLENT_TYPES and scored.is_mention < self._mention_threshold:
                rejected_indices.add(index)
                continue
            candidates = entity_mentions[typed.source_index]
            arguments = list(self._iter_verified_arguments(scored))
            arguments += self._iter_missed_arguments(scored, arguments, candidates, state)
            typed.mention.arguments = sorted((argument for argument, _ in arguments), key=lambda item: item.start)
            typed.mention.source = self._decode_source(scored, candidates)
            window = scored.window
            sentence_words = state.encoded_sentences[typed.source_index].sentence.words
            is_accusation = False
            for argument, words in arguments:
                if argument.entity:
                    argument.attribution = self._decode_attribution(scored, argument.role, words)
                if not (argument.entity and words and (typed.type_name, argument.role) in PERPETRATOR_ROLES):
                    continue
                if typed.mention.source and is_self_inflicted(sentence_words, window.offset + window.trigger_word):
                    argument.attribution = "asserted"  # a report of it accuses nobody
                # An argument that is alleged only because its role is uncertain accuses nobody elsewhere.
                elif scored.is_alleged[words].mean() > _MIN_EVIDENCE_PROBABILITY:
                    is_accusation = True
                    if argument.entity in named_ids or not typed.mention.source:
                        accused_ids.add(argument.entity)
                elif scored.is_confirmed[words].mean() > _MIN_EVIDENCE_PROBABILITY:
                    confirmed_ids.add(argument.entity)
            # The argument head is the more accurate on realis, except where it takes a denial for a negation.
            is_denial = is_correctable and is_accusation and typed.mention.realis == "negated"
            if is_denial and scored.realis.max() >= self._thresholds.change_realis:
                typed.mention.realis = REALIS_VALUES[scored.realis.argmax()]
        state.text_mentions = [item for index, item in enumerate(state.text_mentions) if index not in rejected_indices]
        mentions = [(typed.type_name, typed.mention) for typed in state.text_mentions]
        propagate_allegations(mentions, accused_ids, confirmed_ids)

    def _iter_scored_windows(self, state: DocumentState) -> Iterator[tuple[int, _ScoredWindow]]:
        """Yield each mention's index and scores, in order of length."""
        windows = [
            MentionWindow.from_mention(typed.type_name, typed.mention, state.encoded_sentences[typed.source_index])
            for typed in state.text_mentions
        ]
        for indices in bucket_by_length([*map(len, windows)], _BATCH_WORD_COUNT):
            scores = self._head([windows[index] for index in indices], self._vocabulary)
            arrays = {name: tensor.cpu().numpy() for name, tensor in vars(scores).items()}
            for row, index in enumerate(indices):
                yield index, _ScoredWindow(windows[index], **{name: array[row] for name, array in arrays.items()})

    def _get_role_probability(self, scored: _ScoredWindow, role: str, words: list[int]) -> float | None:
        """Return None if the head was not trained on `role`, or if there are no `words`."""
        if not words or not self._vocabulary.has_role(scored.window.type_name, role):
            return None
        return float(scored.roles[words, self._vocabulary.get_role_index(role)].mean())

    def _iter_verified_arguments(self, scored: _ScoredWindow) -> Iterator[tuple[TextArgument, list[int]]]:
        """Yield the predicted arguments that remain, with their words."""
        window = scored.window
        for argument, words in zip(window.mention.arguments, window.argument_words, strict=True):
            probability = self._get_role_probability(scored, argument.role, words)
            if probability is not None:
                is_perpetrator = (window.type_name, argument.role) in PERPETRATOR_ROLES
                threshold = self._thresholds.keep_perpetrator if is_perpetrator else self._thresholds.keep_argument
                head_roles = scored.roles[find_head_word(words[0], words[-1], window.sentence.heads)]
                other_role_probability = (
                    head_roles[1:].sum() - head_roles[self._vocabulary.get_role_index(argument.role)]
                )
                has_other_role = other_role_probability >= self._thresholds.assign_role
                if has_other_role or probability < min(threshold, self._max_argument_threshold):
                    continue
            yield argument, words

    def _iter_missed_arguments(
        self,
        scored: _ScoredWindow,
        arguments: list[tuple[TextArgument, list[int]]],
        candidates: list[EntityCandidate],
        state: DocumentState,
    ) -> Iterator[tuple[TextArgument, list[int]]]:
        """Yield each of `candidates` that fills a role which none of `arguments` has, with its words."""
        window = scored.window
        used_words = {word for _, words in arguments for word in words}
        used_roles = {argument.role for argument, _ in arguments}
        for candidate in candidates:
            words = scored.get_words(candidate)
            if not words or used_words.intersection(words) or scored.roles[words, 0].mean() > 0.5:
                continue
            for role in set(self._ontology.get_roles("text", window.type_name)) - used_roles:
                probability = self._get_role_probability(scored, role, words) or 0
                score = round_score(self._calibrate(probability * (window.mention.score or 0)))
                fits_role = candidate.entity_type in self._role_types.get(compute_role_key(window.type_name, role), ())
                if fits_role and probability >= self._thresholds.assign_role and score >= self._min_score:
                    used_roles.add(role)
                    yield _build_argument(role, candidate, score, state), words

    def _decode_attribution(self, scored: _ScoredWindow, role: str, words: list[int]) -> Attribution | None:
        if not words:
            return None
        probability = 1 - scored.is_alleged[words].mean()
        threshold = 0.5
        if (scored.window.type_name, role) in PERPETRATOR_ROLES:
            probability *= self._get_role_probability(scored, role, words) or 1
            threshold = self._thresholds.assert_perpetrator
        return "asserted" if probability >= threshold else "alleged"

    def _decode_source(self, scored: _ScoredWindow, candidates: list[EntityCandidate]) -> str | None:
        probabilities: dict[str, float] = defaultdict(float)
        for candidate in candidates:
            if candidate.entity_type in _SOURCE_TYPES:
                probabilities[candidate.entity_id] += scored.sources[1:][scored.get_words(candidate)].sum()
        return next((key for key, value in probabilities.items() if value >= self._thresholds.source), None)


def _build_argument(role: str, mention: EntityCandidate, score: float, state: DocumentState) -> TextArgument:
    encoded = state.encoded_sentences[mention.sentence_index]
    start, end, text = encoded.sentence.get_span(mention.first_word, mention.last_word)
    return TextArgument(
        role=role,
        start=start,
        end=end,
        text=text,
        phrase=get_noun_phrase(mention, encoded),
        entity_type=mention.entity_type,
        entity=mention.entity_id,
        score=score,
    )
