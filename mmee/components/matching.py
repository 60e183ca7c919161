"""Scores how well each sentence describes each image."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mmee.components.resources import PipelineContext
from mmee.components.state import Component, DocumentState
from mmee.joint.alignment import AlignmentEmbeddings
from mmee.joint.pairing import (
    PairLogits,
    SentenceImageScores,
    combine_pair_logits,
    compute_retrieval_logits,
    select_top_k_sentences,
)
from mmee.nn.batching import bucket_by_length
from mmee.runtime import map_parallel

_MAX_WORD_IMAGE_PAIRS = 20_000  # in one batch


class SentenceImageMatcher(Component):
    """Retrieves each image's top sentences by the alignment and the projection, and reranks them by the text tower.

    A caption matches its own image only. A sentence whose types are compatible with no image is not compared.
    """

    requires = frozenset(
        {"passage_keys", "encoded_sentences", "images", "image_features", "situation_graphs", "type_compatibility"}
    )
    assigns = frozenset({"pair_scores"})

    def __init__(self, context: PipelineContext) -> None:
        self._alignment = context.model.alignment
        self._projection = context.model.sentence_projection
        self._mean_embedding = context.model.attention_graph.mean_embedding
        self._encoders = context.encoders
        self._config = context.decoding.pairing
        self._sizes = context.model.backbone_sizes.image_encoder

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        map_parallel(self._match_document, [state for state in states if state.type_compatibility is not None])

    def _match_document(self, state: DocumentState) -> None:
        assert state.type_compatibility is not None
        assert state.situation_graphs is not None
        device = state.type_compatibility.device
        captions = [key.caption_of for key in state.passage_keys]
        in_article = torch.tensor([image_id is None for image_id in captions], device=device)[:, None]
        is_caption = torch.tensor([[name == image_id for image_id in state.images] for name in captions], device=device)
        candidate_mask = (state.type_compatibility >= self._config.min_type_compatibility) & in_article

        images = self._alignment.embed_images(state.situation_graphs)
        sentence_indices = (candidate_mask | is_caption).any(1).nonzero()[:, 0].tolist()
        alignment_logits, word_embeddings = self._align_sentences(state, sentence_indices, images)
        projected = {}
        if self._projection and sentence_indices:
            sentences = [state.encoded_sentences[index] for index in sentence_indices]
            projected = dict(zip(sentence_indices, self._projection(sentences), strict=True))
        projection_logits = self._compare_with_images(state, projected)
        has_text_tower = torch.zeros_like(in_article)
        logits = PairLogits(alignment_logits, projection_logits, torch.zeros_like(projection_logits), has_text_tower)
        retrieval_logits = compute_retrieval_logits(logits, self._config.retrieval)
        candidate_mask &= retrieval_logits.sigmoid() >= self._config.retrieval.min_probability
        is_scored = select_top_k_sentences(retrieval_logits, candidate_mask, self._config.rerank_top_k)

        tower_embeddings = self._run_text_tower(state, is_scored.nonzero()[:, 0].tolist())
        logits.text_tower = self._compare_with_images(state, tower_embeddings)
        logits.has_text_tower[list(tower_embeddings)] = True
        probabilities = combine_pair_logits(logits, self._config).sigmoid()
        similarity = torch.where(in_article, probabilities * is_scored[:, None], is_caption)
        state.pair_scores = SentenceImageScores(similarity, is_scored, logits, word_embeddings, images)

    def _align_sentences(
        self, state: DocumentState, sentence_indices: list[int], images: AlignmentEmbeddings
    ) -> tuple[Tensor, dict[int, Tensor]]:
        """Return [sentences, images] logits, 0 outside `sentence_indices`, and those sentences' word embeddings."""
        logits = images.vectors.new_zeros(len(state.encoded_sentences), len(state.images))
        word_embeddings = {}
        lengths = [len(state.encoded_sentences[index].nodes) for index in sentence_indices]
        for batch in bucket_by_length(lengths, _MAX_WORD_IMAGE_PAIRS // len(state.images)):
            indices = [sentence_indices[position] for position in batch]
            words = self._alignment.embed_words([state.encoded_sentences[index] for index in indices])
            logits[indices] = self._alignment(words, images)
            for row, position in enumerate(batch):
                word_embeddings[sentence_indices[position]] = words.vectors[row, : lengths[position]]
        return logits, word_embeddings

    def _run_text_tower(self, state: DocumentState, sentence_indices: list[int]) -> dict[int, Tensor]:
        """Return the [encoder width] embedding of each of `sentence_indices` that the text tower supports."""
        if not self._config.text_tower_weight:
            return {}
        texts = {index: state.encoded_sentences[index].sentence.get_span(0, -1)[2] for index in sentence_indices}
        embeddings = self._encoders.embed_in_image_space(list(texts.values()))
        return {index: embeddings[text] for index, text in texts.items() if text in embeddings}

    def _compare_with_images(self, state: DocumentState, embeddings: dict[int, Tensor]) -> Tensor:
        """Return [sentences, images + 1] logits, the mean image's last. A sentence not in `embeddings` has zeros."""
        assert state.image_features is not None
        images = torch.cat([state.image_features.pooled_embeddings, self._mean_embedding[None]])
        logits = images.new_zeros(len(state.encoded_sentences), len(images))
        if embeddings:
            cosines = torch.stack(list(embeddings.values())) @ images.T
            logits[list(embeddings)] = self._sizes.logit_scale * cosines + self._sizes.logit_bias
        return logits
