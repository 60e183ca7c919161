"""Triggers, arguments and entity mentions by word index. Word ranges include both ends."""

from dataclasses import dataclass, field
from typing import get_args

from mmee.entities import EntityType, MentionKind
from mmee.events import Realis, TextMention

MENTION_TYPES: tuple[EntityType, ...] = get_args(EntityType)
MENTION_KINDS: tuple[MentionKind, ...] = get_args(MentionKind)
ALL_ENTITY_TYPES = frozenset(MENTION_TYPES)


@dataclass
class ArgumentCandidate:
    role: str
    first_word: int
    last_word: int
    phrase_words: tuple[int, int]
    entity_type: str | None
    probability: float


@dataclass
class TriggerCandidate:
    sentence_index: int
    word_index: int
    type_name: str
    probability: float
    gold_mention: TextMention | None = None  # set if the trigger is given
    # The argument decoder assigns the remaining fields.
    first_word: int = 0
    last_word: int = 0
    realis: Realis = "actual"
    arguments: list[ArgumentCandidate] = field(default_factory=list)


@dataclass(eq=False)
class EntityCandidate:
    """One entity mention. Instances compare by identity."""

    sentence_index: int
    first_word: int
    last_word: int
    head_word: int  # the word of the range that is closest to the root of the parse
    entity_type: EntityType
    kind: MentionKind
    allowed_types: frozenset[EntityType] = ALL_ENTITY_TYPES  # those that fit every role that it fills
    place_ids: frozenset[int] = frozenset()  # the GeoNames ids that its name may have, if that is known
    entity_id: str = ""  # assigned by entity coreference
