"""Variants of the labelled image documents, for ablations."""

from collections.abc import Collection, Mapping

from mmee import Result


def remove_images_of_types(document: Result, type_names: Collection[str]) -> Result:
    """Return `document` without the images that show one of `type_names`, and without their events."""
    removed_ids = {mention.image for name, mention in document.iter_image_mentions() if name in type_names}
    images = [image for image in document.images if image.id not in removed_ids]
    events = [
        event
        for event in document.events
        if removed_ids.isdisjoint(mention.image for mention in event.image_mentions)
        and removed_ids.isdisjoint(mention.caption_of for mention in event.text_mentions)
    ]
    return document.model_copy(update={"images": images, "events": events})


def clear_image_field(document: Result, field_name: str) -> Result:
    """Return `document` with the field `field_name` of each image set to None."""
    images = [image.model_copy(update={field_name: None}) for image in document.images]
    return document.model_copy(update={"images": images})


def replace_captions(document: Result, captions: Mapping[str, str]) -> Result:
    """Return `document` with the `captions` of its image ids, and with no events, whose offsets would be wrong."""
    images = [image.model_copy(update={"caption": captions[str(image.id)]}) for image in document.images]
    return document.model_copy(update={"images": images, "events": []})
