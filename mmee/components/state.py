"""The state of one document in the pipeline, and the interface of the components that fill it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, ClassVar, Protocol

from torch import Tensor

from mmee.document import PassageKey
from mmee.entities import Entity, Relation, TimeExpression
from mmee.events import Event, ImageMention, Link, TextMention
from mmee.io.validation import ValidatedDocument
from mmee.joint.pairing import SentenceImageScores
from mmee.text.candidates import EntityCandidate, TriggerCandidate
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.segment import Sentence
from mmee.values.places import Place
from mmee.vision.attention_graph import SituationGraphBatch
from mmee.vision.crops import Crop
from mmee.vision.decoding import RoleFiller
from mmee.vision.features import ImageFeatures


@dataclass
class ImageEventCandidate:
    image_index: int  # in DocumentState.images
    type_name: str
    probability: float
    is_given: bool = False


@dataclass
class TypedMention[M: (TextMention, ImageMention)]:
    type_name: str
    mention: M
    source_index: int  # the index of its sentence or image


@dataclass
class DocumentState(ValidatedDocument):
    """`document` and `problems` are set from the start. Components assign the other fields.

    Per-sentence lists cover the title, the body and the captions, in that order. Per-image tensors follow `images`,
    which holds only the images that could be decoded. The types of a probability tensor are those of the label space.
    """

    sentences: list[Sentence] = field(default_factory=list)
    passage_keys: list[PassageKey] = field(default_factory=list)  # for each sentence
    encoded_sentences: list[EncodedSentence] = field(default_factory=list)
    image_features: ImageFeatures | None = None
    image_crops: list[Crop] = field(default_factory=list)  # the part of each image that its features describe
    situation_graphs: SituationGraphBatch | None = None
    zero_shot_logits: list[Tensor] = field(default_factory=list)  # [words, zero-shot types] for each sentence
    word_probabilities: list[Tensor] = field(default_factory=list)  # [words, types] for each sentence
    image_probabilities: Tensor | None = None  # [images, types]
    type_compatibility: Tensor | None = None  # [sentences, images]
    pair_scores: SentenceImageScores | None = None
    trigger_candidates: list[TriggerCandidate] = field(default_factory=list)
    image_event_candidates: list[ImageEventCandidate] = field(default_factory=list)
    role_fillers: list[list[RoleFiller]] = field(default_factory=list)  # for each image event candidate
    text_mentions: list[TypedMention[TextMention]] = field(default_factory=list)
    image_mentions: list[TypedMention[ImageMention]] = field(default_factory=list)
    # In document order, with no overlap. Those of one `entity_id` correspond to that entity's `mentions`, in order.
    entity_mentions: list[EntityCandidate] = field(default_factory=list)
    entities: list[Entity] | None = None  # None if the model has no component for them, as for the next two
    relations: list[Relation] | None = None
    times: list[TimeExpression] | None = None
    places: dict[str, Place] = field(default_factory=dict)  # the best gazetteer record of an entity id, even if unsure
    language: str = "en"  # the document's, or else identified from its words
    document_date: date | None = None  # `document.date`, if it is an unambiguous day
    links: list[Link] = field(default_factory=list)  # with indices into the two lists of mentions
    events: list[Event] = field(default_factory=list)
    extra_fields: dict[str, Any] = field(default_factory=dict)  # added to the result
    exception: Exception | None = None  # set by the runner if a component raised on this document

    def refuse(self, problem: str) -> None:
        """Fail the document with `problem` as the only cause. No later component receives it."""
        self.refused = True
        self.problems = [problem]

    def get_caption_indices(self, image_id: str) -> list[int]:
        """Return the indices of the sentences in an image's caption."""
        return [index for index, key in enumerate(self.passage_keys) if key.caption_of == image_id]


class Component(Protocol):
    """A pipeline stage. A field that it updates in place belongs in both `requires` and `assigns`.

    Neighbouring components that share no assigned field run concurrently, and one component may serve several threads.
    """

    requires: ClassVar[frozenset[str]]  # DocumentState fields, checked when the pipeline is built
    assigns: ClassVar[frozenset[str]]

    def annotate_batch(self, states: Sequence[DocumentState]) -> None: ...
