"""Turns captioned images into articles in which the pairing has to be found."""

import random
from collections.abc import Iterator, Sequence

from mmee.events import Event, Result
from mmee.training.image_data import get_story


def detach_captions(document: Result) -> Result:
    """Return `document` with its captions appended to its text as paragraphs, as in M2E2."""
    detached = document.model_copy(deep=True)
    caption_starts: dict[str | None, int] = {None: 0}
    for image in detached.images:
        if image.caption:
            detached.text += "\n\n" if detached.text else ""
            caption_starts[image.id] = len(detached.text)
            detached.text += image.caption
            image.caption = None
    for _, mention in detached.iter_text_mentions():
        for span in filter(None, (mention.trigger, mention.sentence, *mention.arguments)):
            span.start += caption_starts[mention.caption_of]
            span.end += caption_starts[mention.caption_of]
        mention.caption_of = None
    detached.id = f"{document.id} detached"
    return detached.model_copy(update={"story": get_story(document)})


def iter_unrelated_documents(documents: Sequence[Result], seed: int) -> Iterator[Result]:
    """Yield the images of each of `documents` with another story's text that has one of their types.

    `documents` have no captions. The results keep the gold mentions of both, and have no links.
    """
    rng = random.Random(seed)
    text_types = [{name for name, _ in document.iter_text_mentions()} for document in documents]
    for document in documents:
        image_types = {name for name, _ in document.iter_image_mentions()}
        others = [
            other
            for other, types in zip(documents, text_types, strict=True)
            if types & image_types and get_story(other) != get_story(document)
        ]
        if others:
            other = rng.choice(others)
            events = [Event(type=name, image_mentions=[mention]) for name, mention in document.iter_image_mentions()]
            events += [Event(type=name, text_mentions=[mention]) for name, mention in other.iter_text_mentions()]
            update = {"id": f"{document.id} unrelated {seed}", "text": other.text, "title": other.title}
            yield document.model_copy(update=update | {"events": events})


def iter_link_scores(result: Result) -> Iterator[float]:
    """For each image mention whose type is also an actual event of the text, yield its best link's score, or 0."""
    text_types = {name for name, mention in result.iter_text_mentions() if mention.realis == "actual"}
    for event in result.events:
        for index in range(len(event.image_mentions) if event.type in text_types else 0):
            yield max((link.score or 0 for link in event.links if link.image_mention == index), default=0)
