"""Decides which text mentions are an image's event, and which arguments are its boxes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from mmee.document import BODY, TITLE, PassageKey
from mmee.events import ImageArgument, TextArgument

_UNGROUNDABLE_ENTITY_TYPES = {"GPE", "LOC"}  # a country may attack, but is not the soldier in the image


def select_linked_sentences(
    similarities: Mapping[int, float], passage_keys: Sequence[PassageKey], image_id: str, threshold: float
) -> set[int]:
    """Return the indices of the sentences to link to an image, among those with an event of its type.

    `similarities` maps each such sentence's index to its similarity to the image. Every sentence of the image's
    caption is selected, and the most similar sentence of the body and of the title if it reaches `threshold`.
    """
    selected = {index for index in similarities if passage_keys[index].caption_of == image_id}
    for passage_key in (BODY, TITLE):
        indices = [index for index in similarities if passage_keys[index] == passage_key]
        best_index = max(indices, key=similarities.__getitem__, default=None)
        if best_index is not None and similarities[best_index] >= threshold:
            selected.add(best_index)
    return selected


def ground_arguments(
    arguments: Sequence[TextArgument], is_plural: Sequence[bool], boxes: Sequence[ImageArgument], min_box_score: float
) -> Iterator[tuple[int, int]]:
    """Yield the (argument index, box index) pairs that are unambiguously one participant.

    A role's only argument is paired with its only box or, if the argument is plural, with each of its boxes. A box
    under `min_box_score` is not paired, but still makes its role ambiguous.
    """
    role_counts = Counter(argument.role for argument in arguments)
    for argument_index, argument in enumerate(arguments):
        role_boxes = {index: box for index, box in enumerate(boxes) if box.role == argument.role}
        is_unambiguous = role_counts[argument.role] == 1 and (is_plural[argument_index] or len(role_boxes) == 1)
        if is_unambiguous and argument.entity_type not in _UNGROUNDABLE_ENTITY_TYPES:
            for box_index, box in role_boxes.items():
                if box.score is None or box.score >= min_box_score:
                    yield argument_index, box_index
