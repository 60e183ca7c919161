"""Decodes the images, and runs the image encoder on them."""

from collections.abc import Sequence
from itertools import islice

from PIL.Image import Image

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState
from mmee.runtime import BatchExecutor
from mmee.vision.features import ImageFeatures


class ImageEncoder(Component):
    """The workers encode each batch while this thread decodes or downloads the next.

    If the ontology has no image type, the images are only decoded, which gives their sizes and their errors.
    """

    requires = frozenset({"document"})
    assigns = frozenset({"images", "image_features"})

    def __init__(self, context: PipelineContext) -> None:
        self._encoders = context.encoders
        self._has_image_types = any(context.build_reported_mask("image"))

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        batch_size = self._encoders.runtime.get_batch_size(sum(len(state.document.images) for state in states))
        executor = BatchExecutor[Image, ImageFeatures](
            lambda images: self._encoders.encode_images(images).split_rows(), batch_size
        )
        for state in states:
            for image in state.decode_images():
                if self._has_image_types:
                    executor.extend([image.pixels])
        features = iter(executor.collect_results())
        for state in states:
            if rows := list(islice(features, len(state.images))):
                state.image_features = ImageFeatures.concatenate(rows)
