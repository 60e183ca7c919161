"""The alignment's losses: contrastive ranking of sentence-image pairs, and grounding of words in regions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from mmee.document import Photo
from mmee.errors import InputError
from mmee.events import Result
from mmee.io.conllu import read_conllu
from mmee.joint.alignment import Alignment, compute_word_attention_maps
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.segment import Sentence, normalize_word, split_sentences
from mmee.training.feature_store import FeatureStore, collect_pooled_embeddings
from mmee.training.image_data import get_story, normalize_boxes
from mmee.training.loop import create_step_rng
from mmee.training.regression import fit_logistic_regression
from mmee.vision.attention_graph import SituationGraphBatch
from mmee.vision.features import ImageFeatures
from mmee.vision.geometry import compute_region_coverage

type SentenceEncoding = Callable[[Sequence[Sentence]], list[EncodedSentence]]
type GraphBuilder = Callable[[ImageFeatures], SituationGraphBatch]

_MAX_SENTENCE_WORDS = 60
_NEIGHBOR_FACTOR = 10  # a batch is sampled from this many times as many nearest images
_GROUNDING_BATCH_SIZE = 8
_PLURAL_SENTENCE_COUNT = 600


def compute_soft_cross_entropy(log_probabilities: Tensor, targets: Tensor) -> Tensor:
    """Both [..., regions]. Return the mean over the rows whose target is not all zeros."""
    return -(targets * log_probabilities).sum() / targets.sum().clamp_min(1)


class GroundedWord(NamedTuple):
    sentence: Sentence
    word_index: int  # of a linked argument's last word
    boxes: Tensor  # [boxes, 4], of the argument's role


@dataclass
class CaptionedImage:
    image: Photo
    story: str
    sentences: list[Sentence]
    grounded_words: list[GroundedWord]


def _iter_grounded_words(document: Result, image: Photo) -> Iterator[GroundedWord]:
    for event in document.events:
        for link in event.links:
            text_mention = event.text_mentions[link.text_mention]
            image_mention = event.image_mentions[link.image_mention]
            if image_mention.image != image.id:
                continue
            for sentence in split_sentences(document.get_passages()[text_mention.passage_key], document.language):
                for argument in text_mention.arguments:
                    boxes = [box for box in image_mention.arguments if box.role == argument.role]
                    if boxes and (word_indices := sentence.find_word_indices(argument)):
                        yield GroundedWord(sentence, word_indices[-1], normalize_boxes(boxes, image))


def iter_captioned_images(documents: Iterable[Result]) -> Iterator[CaptionedImage]:
    """Yield each image with the sentences of its caption and, if it is its document's only image, of the text."""
    for document in documents:
        for image in document.images:
            text = f"{image.caption or ''}\n\n{document.text if len(document.images) == 1 else ''}"
            sentences = split_sentences(text, document.language)
            sentences = [sentence for sentence in sentences if 3 <= len(sentence) <= _MAX_SENTENCE_WORDS]
            if sentences:
                yield CaptionedImage(image, get_story(document), sentences, list(_iter_grounded_words(document, image)))


class AlignmentLosses:
    def __init__(
        self,
        alignment: Alignment,
        pairs: list[CaptionedImage],
        features: FeatureStore[ImageFeatures],
        encode_sentences: SentenceEncoding,
        batch_size: int,
    ) -> None:
        if len(pairs) < 2:
            raise InputError("attention_graph.pairs: the alignment needs at least two images with captions")
        self._alignment = alignment
        self._pairs = pairs
        self._features = features
        self._encode_sentences = encode_sentences
        self._batch_size = batch_size
        self._embeddings = collect_pooled_embeddings(features)
        self._grounded_indices = [index for index, pair in enumerate(pairs) if pair.grounded_words]

    def compute_loss(self, build_graphs: GraphBuilder) -> Tensor:
        ranking_loss = self._compute_ranking_loss(build_graphs)
        return ranking_loss + (self._compute_grounding_loss(build_graphs) if self._grounded_indices else 0)

    def _compute_ranking_loss(self, build_graphs: GraphBuilder) -> Tensor:
        """Symmetric InfoNCE, plus a sigmoid loss that puts even odds at logit 0.

        A batch's images are near neighbours, as those of one article are. Random negatives would be too easy.
        """
        rng = create_step_rng()
        similarity = self._embeddings @ self._embeddings[rng.randrange(len(self._embeddings))]
        neighbors = similarity.topk(min(_NEIGHBOR_FACTOR * self._batch_size, len(similarity))).indices.tolist()
        indices = rng.sample(neighbors, min(self._batch_size, len(neighbors)))
        sentences = [rng.choice(self._pairs[index].sentences) for index in indices]
        words = self._alignment.embed_words(self._encode_sentences(sentences))
        logits: Tensor = self._alignment(words, self._alignment.embed_images(build_graphs(self._features[indices])))
        targets = torch.arange(len(indices), device=logits.device)
        contrastive_loss = (cross_entropy(logits, targets) + cross_entropy(logits.T, targets)) / 2
        negatives = logits[targets != targets[:, None]]
        return contrastive_loss + (softplus(-logits.diagonal()).mean() + softplus(negatives).mean()) / 2

    def _compute_grounding_loss(self, build_graphs: GraphBuilder) -> Tensor | float:
        rng = create_step_rng()
        indices = rng.choices(self._grounded_indices, k=_GROUNDING_BATCH_SIZE)
        examples = [rng.choice(self._pairs[index].grounded_words) for index in indices]
        sentences = self._alignment.embed_words(self._encode_sentences([example.sentence for example in examples]))
        words = sentences.vectors[range(len(examples)), [example.word_index for example in examples]]
        graphs = build_graphs(self._features[indices])
        region_count = graphs.regions.shape[1]
        maps = compute_word_attention_maps(words[:, None], self._alignment.embed_images(graphs).vectors, region_count)
        if maps is None:
            return 0
        targets = torch.stack([compute_region_coverage(example.boxes, region_count).mean(0) for example in examples])
        return compute_soft_cross_entropy(maps[:, 0].log(), targets.to(maps.device))


def fit_plural_probe(alignment: Alignment, treebank: Path, encode_sentences: SentenceEncoding) -> None:
    trees = list(read_conllu(treebank))
    trees = trees[:: 1 + len(trees) // _PLURAL_SENTENCE_COUNT]
    encoded = encode_sentences([Sentence("", [], [normalize_word(word) for word in tree.words]) for tree in trees])
    is_plural = [plural for tree in trees for plural in tree.plural]
    indices = [index for index, plural in enumerate(is_plural) if plural is not None]
    labels = [is_plural[index] for index in indices]
    if len(set(labels)) < 2:
        raise InputError(f"{treebank}: needs words with Number=Sing and with Number=Plur")
    states = torch.cat([sentence.parser_layer_states for sentence in encoded])[indices]
    alignment.plural_probe.load_state_dict(fit_logistic_regression(states, states.new_tensor(labels), 1).state_dict())
