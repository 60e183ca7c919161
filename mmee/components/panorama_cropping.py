"""Replaces a very wide or tall image by the crop that most probably shows an event."""

from collections.abc import Sequence

from mmee.components.image_classification import ImageClassifier
from mmee.components.resources import Encoders
from mmee.components.state import Component, DocumentState
from mmee.runtime import map_parallel
from mmee.vision.crops import WHOLE_IMAGE, Crop, crop_image, list_panorama_crops
from mmee.vision.features import ImageFeatures


class PanoramaCropper(Component):
    assigns = frozenset({"image_crops", "image_features", "situation_graphs", "image_probabilities"})
    requires = assigns - {"image_crops"} | {"images"}

    def __init__(self, encoders: Encoders, classifier: ImageClassifier) -> None:
        self._encoders = encoders
        self._classifier = classifier

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            if state.image_features:
                state.image_crops = [self._select_crop(state, index) for index in range(len(state.images))]

    def _select_crop(self, state: DocumentState, index: int) -> Crop:
        """Return the best view of the image at `index`, and store that view's features and probabilities."""
        assert state.image_features is not None
        image = list(state.images.values())[index]
        crops = list_panorama_crops(image.width, image.height)
        if not crops:
            return WHOLE_IMAGE
        crop_features = map_parallel(lambda crop: self._encoders.encode_images([crop_image(image.pixels, crop)]), crops)
        features = ImageFeatures.concatenate([state.image_features[index : index + 1], *crop_features])
        graphs, probabilities = self._classifier.classify_features(features)
        best = int(probabilities[:, 1:].amax(1).argmax())

        assert state.situation_graphs is not None
        assert state.image_probabilities is not None
        for batch, views in ((state.image_features, features), (state.situation_graphs, graphs)):
            for name, tensor in vars(views).items():
                getattr(batch, name)[index] = tensor[best]
        state.image_probabilities[index] = probabilities[best]
        return [WHOLE_IMAGE, *crops][best]
