"""Reclassifies images and words with the evidence of their matches in the other medium."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState
from mmee.joint.fusion import (
    TextEvidence,
    apply_text_evidence,
    extract_text_evidence,
    fuse_words_into_event_node,
    keep_confirmed_triggers,
)
from mmee.joint.pairing import SentenceImageScores
from mmee.joint.type_groups import mask_most_probable_types
from mmee.vision.attention_graph import SituationGraphBatch


class CrossModalFusion(Component):
    assigns = frozenset({"word_probabilities", "image_probabilities"})
    requires = assigns | {
        *("passage_keys", "encoded_sentences", "zero_shot_logits"),
        *("images", "situation_graphs", "type_compatibility", "pair_scores"),
    }

    def __init__(self, context: PipelineContext) -> None:
        self._classifier = context.type_classifier
        self._config = context.decoding.fusion

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            unimodal = state.image_probabilities
            if state.pair_scores and state.situation_graphs and unimodal is not None:
                # Both directions read the unimodal probabilities.
                fused, evidence = self.fuse_event_nodes(state)
                state.word_probabilities = self._fuse_into_words(
                    state, state.situation_graphs, state.pair_scores, unimodal
                )
                groups = self._classifier.type_groups
                state.image_probabilities = apply_text_evidence(fused, unimodal, evidence, groups, self._config)

    def fuse_event_nodes(self, state: DocumentState) -> tuple[Tensor, TextEvidence]:
        """Fuse each image's event node with its caption, or else with the sentence that maximises
        `similarity * type_compatibility`. Return [images, types] probabilities, and those words' evidence."""
        graphs = state.situation_graphs
        scores = state.pair_scores
        unimodal = state.image_probabilities
        assert graphs is not None
        assert scores is not None
        assert unimodal is not None
        assert state.type_compatibility is not None
        config = self._config
        event_nodes = graphs.event_nodes.clone()
        evidence = []
        best_sentences = (scores.similarity * state.type_compatibility).argmax(0).tolist()
        similarities = scores.similarity.tolist()
        for image_index, image_id in enumerate(state.images):
            caption = state.get_caption_indices(image_id)
            indices = caption or [best_sentences[image_index]]
            similarity = similarities[indices[0]][image_index]
            word_probabilities = torch.cat([state.word_probabilities[index] for index in indices])
            evidence.append(extract_text_evidence(word_probabilities, similarity, bool(caption), config))
            if not similarity:
                continue
            caption_weight = config.caption_into_image * evidence[-1].caption_strength[0]
            word_embeddings = torch.cat([scores.word_embeddings[index] for index in indices])
            event_nodes[image_index] = fuse_words_into_event_node(
                event_node=event_nodes[image_index],
                word_nodes=torch.cat([state.encoded_sentences[index].nodes for index in indices]),
                word_similarity=word_embeddings @ scores.image_embeddings.vectors[image_index, 0],
                type_agreement=word_probabilities[:, 1:] @ unimodal[image_index, 1:],
                weight=caption_weight if caption else similarity * config.sentence_into_image,
                config=config,
            )
        return self._classifier.classify_images(event_nodes, graphs), TextEvidence.concatenate(evidence)

    def _fuse_into_words(
        self, state: DocumentState, graphs: SituationGraphBatch, scores: SentenceImageScores, images: Tensor
    ) -> list[Tensor]:
        """Add each sentence's best image to its word nodes. images: [images, types] unimodal probabilities."""
        probabilities = list(state.word_probabilities)
        is_shown = mask_most_probable_types(images, self._classifier.type_groups)
        similarities, image_indices = scores.similarity.max(1)
        for index, (similarity, image_index) in enumerate(
            zip(similarities.tolist(), image_indices.tolist(), strict=True)
        ):
            if similarity > 0:
                weight = self._config.image_into_text * similarity
                # A sum, since a mean with the less confident image node would weaken even the words that agree.
                nodes = state.encoded_sentences[index].nodes + weight * graphs.event_nodes[image_index]
                prior = weight * graphs.prompt_prior[image_index] * self._classifier.labels.type_masks["image"]
                fused = self._classifier.classify_words(nodes, state.zero_shot_logits[index], prior)
                probabilities[index] = keep_confirmed_triggers(fused, probabilities[index], is_shown[image_index])
        return probabilities
