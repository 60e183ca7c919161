"""Links each image mention to the text mentions of the same event."""

from collections.abc import Iterator, Sequence
from typing import override

from mmee.components.caption_conflicts import conflicts_with_caption
from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState, TypedMention
from mmee.events import ImageMention, Link, TextMention, round_score
from mmee.joint.linking import ground_arguments, select_linked_sentences


class CrossModalLinker(Component):
    """Only actual events are linked, since an image cannot show what did not happen."""

    requires = frozenset({"passage_keys", "encoded_sentences", "pair_scores", "text_mentions", "image_mentions"})
    assigns = frozenset({"links"})

    def __init__(self, context: PipelineContext, min_score: float) -> None:
        self._alignment = context.model.alignment
        self._decoding = context.decoding
        self._gazetteer = context.gazetteer
        self._min_score = min_score

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            if state.pair_scores:
                state.links = list(self._link_mentions(state, state.pair_scores.similarity.tolist()))

    def _link_mentions(self, state: DocumentState, similarity: list[list[float]]) -> Iterator[Link]:
        for image_mention_index, image in enumerate(state.image_mentions):
            texts = {
                index: text
                for index, text in enumerate(state.text_mentions)
                if text.type_name == image.type_name
                and text.mention.realis == "actual"
                and similarity[text.source_index][image.source_index] > 0
                and not self._conflicts_with_caption(state, text, image.mention.image)
            }
            similarities = {
                text.source_index: similarity[text.source_index][image.source_index] for text in texts.values()
            }
            linked_sentences = select_linked_sentences(
                similarities, state.passage_keys, image.mention.image, self._decoding.link_threshold
            )
            for text_mention_index, text in texts.items():
                probability = similarities[text.source_index] * (text.mention.score or 1) * (image.mention.score or 1)
                score = round_score(self._decoding.calibration.link(probability))
                if text.source_index in linked_sentences and score >= self._min_score:
                    yield Link(
                        text_mention=text_mention_index,
                        image_mention=image_mention_index,
                        score=score,
                        arguments=self._ground_arguments(state, text, image.mention),
                    )

    def _conflicts_with_caption(self, state: DocumentState, text: TypedMention[TextMention], image_id: str) -> bool:
        return False

    def _ground_arguments(
        self, state: DocumentState, text: TypedMention[TextMention], image: ImageMention
    ) -> list[tuple[int, int]]:
        encoded = state.encoded_sentences[text.source_index]
        arguments = text.mention.arguments
        last_words = [max(encoded.sentence.find_word_indices(argument), default=0) for argument in arguments]
        is_plural = self._alignment.predict_plural(encoded, last_words)
        pairs = ground_arguments(arguments, is_plural, image.arguments, self._decoding.grounding_threshold)
        if text.mention.caption_of:
            return list(pairs)
        # Only the image's caption can say that a person in it is the one who is accused.
        accusatory_roles = self._decoding.accusatory_role_thresholds.get(text.type_name, {})
        return [pair for pair in pairs if arguments[pair[0]].role not in accusatory_roles]


class ConflictAwareLinker(CrossModalLinker):
    """Does not link an event of the article to an image whose caption gives another date or place."""

    requires = CrossModalLinker.requires | {"entities", "times", "document_date"}

    @override
    def _conflicts_with_caption(self, state: DocumentState, text: TypedMention[TextMention], image_id: str) -> bool:
        return conflicts_with_caption(self._gazetteer, state, text, image_id)
