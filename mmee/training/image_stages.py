"""The data of the attention graph's and the object graph's stages. It is read once for all folds."""

from collections.abc import Collection

from mmee.errors import InputError
from mmee.events import Result
from mmee.training.alignment_losses import AlignmentLosses, SentenceEncoding, iter_captioned_images
from mmee.training.attention_graph_stage import AttentionGraphStage
from mmee.training.config import TrainingConfig
from mmee.training.feature_store import FrozenTextEncoders, iter_decoded_images
from mmee.training.image_data import iter_labeled_images
from mmee.training.initialization import InitialModel
from mmee.training.loop import Step
from mmee.training.object_graph_stage import ObjectGraphStage


class ImageStages:
    """`documents` have labelled images, and `paired_documents` have captioned ones."""

    def __init__(
        self,
        initial: InitialModel,
        config: TrainingConfig,
        documents: list[Result],
        paired_documents: list[Result],
        encoders: FrozenTextEncoders,
    ) -> None:
        self._initial = initial
        self._config = config
        self.encoders = encoders
        model = initial.model
        labels = model.embed_ontology(model.ontology)
        groups = model.build_type_groups(labels)
        self.images = [image for document in documents for image in iter_labeled_images(document, labels, groups)]
        boxed_rows = [row for row, image in enumerate(self.images) if image.boxed_events]
        if not any(any(image.type_indices) for image in self.images):
            raise InputError("images: no image has an event")
        if initial.has_new_image_heads and not boxed_rows:
            raise InputError("images: a new model needs boxes; to train on event types alone, give start: default")

        self._pairs = list(iter_captioned_images(paired_documents)) if paired_documents else None
        paired_sources = [pair.image for pair in self._pairs or ()]
        self._pair_features = encoders.store_image_features(iter_decoded_images(paired_sources, "paired images"))
        sources = [image.image for image in self.images]
        self._features = encoders.store_image_features(iter_decoded_images(sources, "labelled images"))
        self._detected_rows = boxed_rows if model.config.vision.graph != "attention" else []
        detected_sources = [sources[row] for row in self._detected_rows]
        self._detections = encoders.store_detections(iter_decoded_images(detected_sources, "detection"))

    def build_attention_graph_steps(
        self, held_out_stories: Collection[str], encode_sentences: SentenceEncoding
    ) -> list[Step]:
        """The steps train the alignment too, and use no image of `held_out_stories`."""
        settings = self._config.attention_graph
        alignment_losses = None
        if self._pairs is not None:
            rows = [row for row, pair in enumerate(self._pairs) if pair.story not in held_out_stories]
            pairs = [self._pairs[row] for row in rows]
            features = self._pair_features.select_rows(rows)
            alignment = self._initial.model.alignment
            alignment_losses = AlignmentLosses(alignment, pairs, features, encode_sentences, settings.batch_pairs)
        rows = [row for row, image in enumerate(self.images) if image.story not in held_out_stories]
        images = [self.images[row] for row in rows]
        stage = AttentionGraphStage(self._initial, settings, images, self._features.select_rows(rows), alignment_losses)
        return stage.build_steps(self._config.seed)

    def build_object_graph_steps(self, held_out_stories: Collection[str]) -> list[Step]:
        """Return no steps if the model has no detector, or if no image outside `held_out_stories` has boxes."""
        examples = [
            (event, row, detection_row)
            for detection_row, row in enumerate(self._detected_rows)
            if self.images[row].story not in held_out_stories
            for event in self.images[row].boxed_events
        ]
        if not examples:
            return []
        events, rows, detection_rows = zip(*examples, strict=True)
        features = self._features.select_rows(rows)
        stage = ObjectGraphStage(self._initial.model, [*events], features, self._detections.select_rows(detection_rows))
        return stage.build_steps(self._config.object_graph, self._config.seed)
