"""Applies the thresholds to the candidates, and turns those that remain into mentions with calibrated scores."""

from collections.abc import Iterator, Sequence

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState, TypedMention
from mmee.events import ImageArgument, ImageMention, TextArgument, TextMention, round_score
from mmee.spans import Span
from mmee.text.candidates import TriggerCandidate
from mmee.text.segment import Sentence
from mmee.vision.decoding import scale_box_to_pixels


class MentionCalibrator(Component):
    """An argument's score includes its event's. Nothing that scores under `min_score` is kept."""

    requires = frozenset(
        {"sentences", "passage_keys", "images", "trigger_candidates", "image_event_candidates", "role_fillers"}
    )
    assigns = frozenset({"text_mentions", "image_mentions"})

    def __init__(self, context: PipelineContext, min_score: float) -> None:
        self._ontology = context.ontology
        self._labels = context.labels
        self._decoding = context.decoding
        self._calibration = context.decoding.calibration
        self._is_rescored = context.model.corpus_rescorer is not None
        self._min_score = min_score

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            state.text_mentions = list(self._build_text_mentions(state))
            state.image_mentions = list(self._build_image_mentions(state))

    def _build_text_mentions(self, state: DocumentState) -> Iterator[TypedMention[TextMention]]:
        for candidate in state.trigger_candidates:
            gold = candidate.gold_mention
            score = 1 if gold else round_score(self._calibration.trigger(candidate.probability))
            if not gold and (candidate.probability < self._decoding.trigger_threshold or score < self._min_score):
                continue
            sentence = state.sentences[candidate.sentence_index]
            start, end, text = sentence.get_span(candidate.first_word, candidate.last_word)
            mention = TextMention(
                **state.passage_keys[candidate.sentence_index]._asdict(),
                trigger=gold.trigger if gold else Span(start=start, end=end, text=text),
                sentence=Span(start=sentence.offsets[0][0], end=sentence.offsets[-1][1]),
                realis=(gold and gold.realis) or candidate.realis,
                score=score,
                arguments=list(self._build_text_arguments(candidate, sentence, score)),
            )
            yield TypedMention(candidate.type_name, mention, candidate.sentence_index)

    def _build_text_arguments(
        self, candidate: TriggerCandidate, sentence: Sentence, trigger_score: float
    ) -> Iterator[TextArgument]:
        roles = self._ontology.get_roles("text", candidate.type_name)
        # After corpus rescoring, the threshold applies to the joint probability of the trigger and the argument.
        threshold = self._decoding.text_argument_threshold / (trigger_score if self._is_rescored else 1)
        for argument in candidate.arguments:
            score = round_score(self._calibration.text_argument(argument.probability * trigger_score))
            if argument.role in roles and argument.probability >= threshold and score >= self._min_score:
                start, end, text = sentence.get_span(argument.first_word, argument.last_word)
                yield TextArgument(
                    role=argument.role,
                    start=start,
                    end=end,
                    text=text,
                    phrase=sentence.get_span(*argument.phrase_words)[2],
                    entity_type=argument.entity_type,
                    score=score,
                )

    def _build_image_mentions(self, state: DocumentState) -> Iterator[TypedMention[ImageMention]]:
        images = list(state.images.items())
        for candidate, fillers in zip(state.image_event_candidates, state.role_fillers, strict=True):
            event_score = 1 if candidate.is_given else self._calibration.image_event(candidate.probability)
            if event_score < self._min_score:
                continue
            image_id, image = images[candidate.image_index]
            role_names = self._labels.role_names[self._labels.type_names.index(candidate.type_name)]
            roles = self._ontology.get_roles("image", candidate.type_name)
            role_thresholds = self._decoding.accusatory_role_thresholds.get(candidate.type_name, {})
            arguments = []
            for filler in fillers:
                role = role_names[filler.role_index]
                score = round_score(self._calibration.image_argument(filler.probability * event_score))
                is_supported = role not in role_thresholds or score > role_thresholds[role]
                if role in roles and is_supported and score >= self._min_score:
                    box = scale_box_to_pixels(filler.box, image.width, image.height)
                    arguments.append(ImageArgument(role=role, box=box, group=filler.is_group, score=score))
            mention = ImageMention(image=image_id, score=round_score(event_score), arguments=arguments)
            yield TypedMention(candidate.type_name, mention, candidate.image_index)
