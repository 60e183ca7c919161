"""Distils the image encoder's text tower into the sentence projection, by ridge regression."""

from collections.abc import Sequence
from itertools import batched

import torch
from tqdm import tqdm

from mmee.components.resources import Encoders
from mmee.errors import InputError
from mmee.events import Result
from mmee.joint.sentence_projection import VIEW_COUNT, SentenceProjection, pool_word_states
from mmee.text.segment import split_sentences

_RIDGE_PENALTY = 3000  # on features of unit variance
_BATCH_SENTENCE_COUNT = 256


def fit_sentence_projection(projection: SentenceProjection, documents: Sequence[Result], encoders: Encoders) -> None:
    """Fit `projection` on the sentences of `documents` that the text tower supports. They need no labels."""
    sentences = [
        sentence
        for document in documents
        for passage in document.get_passages().values()
        for sentence in split_sentences(passage, document.language)
    ]
    feature_batches = []
    targets = []
    for batch in batched(tqdm(sentences, "sentence_projection", mininterval=2), _BATCH_SENTENCE_COUNT, strict=False):
        texts = [sentence.get_span(0, -1)[2] for sentence in batch]
        embeddings = encoders.embed_in_image_space(texts)
        if supported := [sentence for sentence, text in zip(batch, texts, strict=True) if text in embeddings]:
            feature_batches.append(pool_word_states(encoders.encode_sentences(supported)))
            targets += [embeddings[text] for text in texts if text in embeddings]
    if len(targets) < 2:
        raise InputError(f"sentence_projection: needs at least two sentences, got {len(targets)}")
    features = torch.cat(feature_batches)
    mean = features.mean(0)
    views = (features - mean).unflatten(1, (VIEW_COUNT, -1))
    scales = views.square().mean((0, 2), keepdim=True).sqrt().expand_as(views[:1]).flatten().clamp_min(1e-6)
    standardized = (features - mean) / scales
    target_matrix = torch.stack(targets)
    target_mean = target_matrix.mean(0)
    gram = standardized.T @ standardized + _RIDGE_PENALTY * torch.eye(len(mean), device=mean.device)
    weight = torch.linalg.solve(gram, standardized.T @ (target_matrix - target_mean)).T / scales
    projection.linear.load_state_dict({"weight": weight, "bias": target_mean - weight @ mean})
