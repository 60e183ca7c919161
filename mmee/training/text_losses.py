"""The text branch's losses on one batch."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from mmee.io.conllu import ParsedSentence
from mmee.joint.model import Model
from mmee.nn.label_space import LabelEmbedder, LabelSpace
from mmee.ontology import Ontology
from mmee.text.argument_head import TriggerBatch
from mmee.text.edges import DependencyParse, get_relation_index
from mmee.text.graph_encoder import SentenceGraphBatch
from mmee.text.word_encoding import WordEncoder
from mmee.text.zero_shot import LabelEmbeddings
from mmee.training.episodes import Episode
from mmee.training.labeled_documents import marginalize_unlabeled_types
from mmee.training.text_data import IGNORE_INDEX, LabeledSentence

# Word losses are summed and divided by a constant, so that a batch's weight is proportional to its labels.
_TRIGGER_LOSS_DIVISOR = 40
_ROLE_LOSS_DIVISOR = 60
_LEXICAL_LOSS_WEIGHT = 2
# The fractions of sentences that get an AMR-like graph, and no graph.
_AMR_LIKE_FRACTION = 0.12
_NO_GRAPH_FRACTION = 0.05


def _sum_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, -2), targets.flatten(), reduction="sum")


class TextLosses:
    def __init__(self, model: Model, encoder: WordEncoder, embed_texts: LabelEmbedder, is_unlabeled: Tensor) -> None:
        self._model = model
        self._graph_encoder = model.text.graph_encoder
        self._encoder = encoder
        self._embed_texts = embed_texts
        self._is_unlabeled = is_unlabeled

    def _pad_targets(self, rows: Sequence[Sequence[int]], length: int, padding: int = IGNORE_INDEX) -> Tensor:
        return torch.tensor([[*row, *[padding] * (length - len(row))] for row in rows], device=self._model.device)

    def compute_treebank_loss(self, trees: list[ParsedSentence]) -> Tensor:
        words = [tree.words for tree in trees]
        states = self._encoder(words, parser_only=True)
        length = states.mask.shape[1]
        heads = self._pad_targets([tree.heads for tree in trees], length, 0)
        relations = self._pad_targets([[get_relation_index(name) for name in tree.relations] for tree in trees], length)
        gold = DependencyParse(heads, relations)
        parser_loss = self._graph_encoder.parser.compute_loss(states.parser_layer_states, states.mask, gold)
        lexical_embeddings = self._graph_encoder.lexical_head(states.static_embeddings, states.parser_layer_states)
        return parser_loss + self._compute_lexical_loss(lexical_embeddings[states.mask], words)

    def compute_event_loss(self, sentences: list[LabeledSentence], negative_episode: Episode | None) -> Tensor:
        """`negative_episode` has types that do not occur, which trains the zero-shot head's precision on real news."""
        graphs, parse, loss = self._encode_sentences(sentences)
        labels = self._model.embed_ontology(self._model.ontology)
        triggers = self._collect_triggers(sentences)
        targets = torch.where(graphs.mask, 0, IGNORE_INDEX)
        targets[triggers.sentence_indices, triggers.word_indices] = triggers.type_indices
        logits = self._model.classifier.compute_event_logits(graphs.nodes, labels, "text")
        logits = marginalize_unlabeled_types(logits, self._build_unlabeled_mask(sentences)[:, None])
        loss += _sum_cross_entropy(logits, targets) / _TRIGGER_LOSS_DIVISOR
        if negative_episode:
            loss += self._compute_zero_shot_loss(graphs, negative_episode)
        return loss + self._compute_argument_loss(graphs, parse, sentences, labels, heads_only=False)

    def _build_unlabeled_mask(self, sentences: list[LabeledSentence]) -> Tensor:
        """Return [sentences, types]: true where a missing label is no evidence of absence."""
        type_indices = range(len(self._is_unlabeled))
        rows = [
            [sentence.is_partial and index > 0 and index not in sentence.exhaustive_types for index in type_indices]
            for sentence in sentences
        ]
        return self._is_unlabeled | torch.tensor(rows, device=self._model.device)

    def compute_episode_loss(self, episode: Episode, heads_only: bool) -> Tensor:
        """If `heads_only` is true, arguments are labelled as phrases, and only their head words are learned."""
        graphs, parse, loss = self._encode_sentences(episode.sentences)
        loss += self._compute_zero_shot_loss(graphs, episode)
        if not any(event_type.roles for event_type in episode.types.values()):
            return loss
        labels = self._model.classifier.embed_ontology(Ontology(name="episode", types=episode.types), self._embed_texts)
        return loss + self._compute_argument_loss(graphs, parse, episode.sentences, labels, heads_only)

    def _encode_sentences(self, sentences: list[LabeledSentence]) -> tuple[SentenceGraphBatch, DependencyParse, Tensor]:
        """Return the graphs, the predicted parse and the lexical loss."""
        words = [sentence.words for sentence in sentences]
        states = self._encoder(words)
        parser = self._graph_encoder.parser
        parse = parser.eval()(states.parser_layer_states, states.mask)
        parser.train()
        samples = torch.rand(len(sentences), 1, 1, device=self._model.device)
        edges = torch.where(samples < _AMR_LIKE_FRACTION, parse.build_amr_like_edges(), parse.build_edges())
        graphs = self._graph_encoder(states, edges * (samples < 1 - _NO_GRAPH_FRACTION))
        return graphs, parse, self._compute_lexical_loss(graphs.lexical_embeddings[states.mask], words)

    def _compute_lexical_loss(self, lexical_embeddings: Tensor, sentences: list[list[str]]) -> Tensor:
        if not lexical_embeddings.requires_grad:
            return lexical_embeddings.new_zeros(())
        targets = self._embed_texts([word.lower() for words in sentences for word in words])[:, 0]
        return _LEXICAL_LOSS_WEIGHT * (1 - (lexical_embeddings[:, 0] * targets).sum(-1)).mean()

    def _collect_triggers(self, sentences: list[LabeledSentence]) -> TriggerBatch:
        rows = [
            (index, event.word_index, event.type_index)
            for index, sentence in enumerate(sentences)
            for event in sentence.events
        ]
        return TriggerBatch(*torch.tensor(rows, dtype=torch.long, device=self._model.device).view(-1, 3).T)

    def _compute_zero_shot_loss(self, graphs: SentenceGraphBatch, episode: Episode) -> Tensor:
        words = [sentence.words for sentence in episode.sentences]
        labels = LabelEmbeddings.from_types(episode.types, self._embed_texts)
        logits = self._model.text.zero_shot_head(words, graphs.nodes, graphs.lexical_embeddings, graphs.mask, labels)
        triggers = self._collect_triggers(episode.sentences)
        targets = torch.zeros_like(logits)
        targets[triggers.sentence_indices, triggers.word_indices, triggers.type_indices - 1] = 1
        weights = (graphs.mask[..., None] & ~episode.ignore_mask.to(logits.device)).float()
        return binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum") / _TRIGGER_LOSS_DIVISOR

    def _compute_argument_loss(
        self,
        graphs: SentenceGraphBatch,
        parse: DependencyParse,
        sentences: list[LabeledSentence],
        labels: LabelSpace,
        heads_only: bool,
    ) -> Tensor | float:
        events = [event for sentence in sentences for event in sentence.events]
        if not events:
            return 0
        triggers = self._collect_triggers(sentences)
        length = graphs.mask.shape[1]
        logits = self._model.text.argument_head(graphs, triggers, self._model.classifier, labels)
        roles = self._pad_targets([event.roles for event in events], length)
        starts = self._pad_targets([event.starts for event in events], length)
        ends = self._pad_targets([event.ends for event in events], length)
        if heads_only:
            heads = parse.heads[triggers.sentence_indices]
            is_dependent = (starts <= heads) & (heads <= ends)
            loss = 0.5 * _sum_cross_entropy(logits.roles, roles.masked_fill(is_dependent, IGNORE_INDEX))
            return loss / _ROLE_LOSS_DIVISOR
        entity_types = self._pad_targets([event.entity_types for event in events], length)
        loss = (
            _sum_cross_entropy(logits.roles, roles)
            + 0.5 * (_sum_cross_entropy(logits.starts, starts) + _sum_cross_entropy(logits.ends, ends))
            + 0.3 * _sum_cross_entropy(logits.entity_types, entity_types)
            + _sum_cross_entropy(logits.realis, torch.tensor([event.realis for event in events], device=roles.device))
        )
        return loss / _ROLE_LOSS_DIVISOR
