"""What components share: the loaded backbones, and the model bound to one ontology."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import torch
from PIL.Image import Image
from torch import Tensor

from mmee.backbones import get_detector_backbone, get_image_backbone, get_text_backbone
from mmee.config import DecodingConfig
from mmee.joint.classification import EventTypeClassifier
from mmee.joint.model import Model
from mmee.nn.batching import bucket_by_length
from mmee.nn.label_space import LabelSpace
from mmee.nn.patch_embedding import stack_images
from mmee.ontology import OPEN_TYPE, Medium, Ontology
from mmee.runtime import BatchExecutor, Lazy, Runtime, map_batches
from mmee.text.graph_encoder import EncodedSentence, SentenceGraphEncoder
from mmee.text.segment import Sentence
from mmee.text.word_encoding import WordEncoder
from mmee.values.gazetteer import Gazetteer
from mmee.vision.decoding import select_proposals
from mmee.vision.features import Detections, ImageFeatures


class Encoders:
    """Runs the backbones of `model`. Each is loaded on first use, with the adapters as they are at that time."""

    def __init__(self, model: Model, runtime: Runtime) -> None:
        self.runtime = runtime
        self._model = model
        vision = model.config.vision
        adapters = model.backbone_adapters
        image_backbone = get_image_backbone(vision)
        self._word_encoder = Lazy(self._load_word_encoder)
        self._graph_encoder = Lazy(self._quantize_graph_encoder)
        self._image_model = Lazy(lambda: image_backbone.load_image_model(vision, runtime, adapters.image_encoder))
        self._text_tower = Lazy(lambda: image_backbone.load_text_tower(vision, runtime, adapters.text_tower))
        self._detector = Lazy(lambda: get_detector_backbone(vision).load_model(vision, runtime, adapters.detector))

    def _load_word_encoder(self) -> WordEncoder:
        config = self._model.config.text
        backbone = get_text_backbone(config)
        text_model = backbone.load_model(config, self.runtime, self._model.text.adapters)
        return WordEncoder(config, backbone.get_vocabulary(), text_model, self.runtime.device)

    def _quantize_graph_encoder(self) -> SentenceGraphEncoder:
        """In fp32, the layers that run on every word would cost half as much as the int8 encoder."""
        encoder = self._model.text.graph_encoder
        return self.runtime.quantize_module(encoder, exclude=[encoder.parser_layer_projection])

    def score_word(self, word: str) -> float:
        """Return the unigram log probability of `word` in the text encoder's vocabulary."""
        return get_text_backbone(self._model.config.text).get_vocabulary().score_word(word)

    def encode_sentences(self, sentences: Sequence[Sentence]) -> list[EncodedSentence]:
        """Encode, parse and run the GCN, in parallel batches of similar length."""
        if not sentences:
            return []
        word_encoder = self._word_encoder.get()
        graph_encoder = self._graph_encoder.get()

        def encode_batch(batch: list[Sentence]) -> list[EncodedSentence]:
            return list(graph_encoder.encode_sentences(batch, word_encoder([sentence.words for sentence in batch])))

        lengths = [word_encoder.count_subwords(sentence.words) for sentence in sentences]
        batches = bucket_by_length(lengths, self.runtime.get_token_budget(sum(lengths)))
        return map_batches(encode_batch, sentences, batches)

    def encode_images(self, images: Sequence[Image]) -> ImageFeatures:
        """Encode one batch."""
        pixels = stack_images(images, self._model.config.vision.encoder_size).to(self.runtime.device)
        return ImageFeatures(*self._image_model.get()(pixels))

    def detect_objects(self, images: Sequence[Image], extra_queries: Sequence[Sequence[str]] = ()) -> Detections:
        """Return the best proposals of one batch, for the config's queries and each image's `extra_queries`.

        Only the logits of the config's queries are returned.
        """
        config = self._model.config.vision
        device = self.runtime.device
        max_extra_count = max(map(len, extra_queries), default=0)
        query_lists = [
            [*config.object_queries, *extra, *config.object_queries[:1] * (max_extra_count - len(extra))]
            for extra in extra_queries or [()] * len(images)
        ]
        queries = torch.stack([self._model.embedding_caches["queries"](texts) for texts in query_lists])
        boxes, embeddings, logits = self._detector.get()(stack_images(images, config.detector_size).to(device), queries)
        selected = [
            select_proposals(image_boxes, image_logits, config.proposal_count)
            for image_boxes, image_logits in zip(boxes.cpu(), logits.amax(-1).cpu(), strict=True)
        ]
        detections = Detections(boxes, embeddings, logits[..., : len(config.object_queries)])
        return detections[torch.arange(len(images), device=device)[:, None], torch.stack(selected).to(device)]

    def embed_in_image_space(self, texts: Sequence[str]) -> dict[str, Tensor]:
        """Map each of `texts` that the image encoder's text tower supports to its [encoder width] embedding."""
        backbone = get_image_backbone(self._model.config.vision)
        supported = [text for text in dict.fromkeys(texts) if backbone.supports_text(text)]
        if not supported:
            return {}
        batch_size = self.runtime.get_batch_size(len(supported), cpu_limit=4)
        executor = BatchExecutor[str, Tensor](self._text_tower.get(), batch_size)
        executor.extend(supported)
        return dict(zip(supported, executor.collect_results(), strict=True))


@dataclass
class PipelineContext:
    """A model and its encoders, with the ontology to report and the settings to decode by."""

    model: Model
    encoders: Encoders
    ontology: Ontology
    decoding: DecodingConfig
    gazetteer: Gazetteer = field(default_factory=Gazetteer)

    @cached_property
    def scored_ontology(self) -> Ontology:
        """The types that compete, which include trained ones that are not reported."""
        ontology = self.ontology
        if ontology.includes_open_events() and len(ontology.types) > 1:  # it would take the other types' triggers
            types = {name: event_type for name, event_type in ontology.types.items() if name != OPEN_TYPE}
            ontology = ontology.model_copy(update={"types": types})
        return ontology.merge_with_training_ontology(self.model.ontology)

    @cached_property
    def labels(self) -> LabelSpace:
        return self.model.embed_ontology(self.scored_ontology)

    @cached_property
    def type_classifier(self) -> EventTypeClassifier:
        media: tuple[Medium, ...] = ("text", "image")
        masks = {medium: self.model.build_zero_shot_mask(medium, self.labels) for medium in media}
        groups = self.model.build_type_groups(self.labels)
        return EventTypeClassifier(self.model.classifier, self.labels, masks, self.decoding.trigger_temperature, groups)

    def build_reported_mask(self, medium: Medium) -> list[bool]:
        """Return, for each type of the label space, whether the ontology reports it in `medium`."""
        open_type = OPEN_TYPE if self.ontology.includes_open_events() else None  # which has its own decoder
        return [name != open_type and self.ontology.includes_type(medium, name) for name in self.labels.type_names]
