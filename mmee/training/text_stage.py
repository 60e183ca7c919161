"""Trains the text adapters, the parser, the GCN and the shared classifiers, on interleaved events and treebanks."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import batched
from pathlib import Path

from torch import Tensor

from mmee.backbones import get_text_backbone
from mmee.backbones.embedding_cache import TextEmbeddingCache
from mmee.errors import InputError
from mmee.io.conllu import ParsedSentence, read_conllu
from mmee.nn.batching import bucket_by_length
from mmee.runtime import Runtime
from mmee.runtime.precision import select_precision
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.segment import Sentence
from mmee.text.word_encoding import WordEncoder
from mmee.training.config import TextRound
from mmee.training.episodes import AuxiliaryCorpus
from mmee.training.initialization import InitialModel
from mmee.training.labeled_documents import read_labeled_documents, select_documents_with_part
from mmee.training.loop import ParameterGroup, ScheduledStep, create_step_rng, schedule_evenly, unfreeze_parameters
from mmee.training.lower_layer_cache import LowerLayerCache
from mmee.training.text_data import LabeledSentence, iter_labeled_sentences, split_words_at_spaces
from mmee.training.text_losses import TextLosses

_EPISODE_TYPE_COUNT = 48
_NEGATIVE_TYPE_COUNT = 12
_BUCKETING_POOL_SIZE = 2000  # sentences that are sorted by length together


class TextStage:
    def __init__(self, initial: InitialModel, resolve_path: Callable[[Path], Path]) -> None:
        model = initial.model
        config = model.config.text
        backbone = get_text_backbone(config)
        self._model = model
        self._is_new = initial.is_new
        self._resolve_path = resolve_path
        text_model = backbone.load_model(config, Runtime.create_for_training(model.device))
        self._text_model = LowerLayerCache(text_model, config.parser_layer)
        model.text.adapters.attach_to(self._text_model.layers)
        self._encoder = WordEncoder(config, backbone.get_vocabulary(), self._text_model, model.device)
        # Separate from the model's cache, whose content is saved with it.
        embed_labels = partial(backbone.embed_labels, max_length=config.max_sequence_length)
        self._embeddings = TextEmbeddingCache(embed_labels, model.device)
        self._losses = TextLosses(model, self._encoder, self._embeddings, initial.build_unlabeled_mask("text"))

    def encode_sentences(self, sentences: Sequence[Sentence]) -> list[EncodedSentence]:
        """Encode one batch with gradients."""
        states = self._encoder([sentence.words for sentence in sentences])
        return list(self._model.text.graph_encoder.encode_sentences(sentences, states))

    def unfreeze_parameter_groups(self, settings: TextRound) -> list[ParameterGroup]:
        """In fine-tuning without a treebank, the parser and the layers under it stay frozen."""
        text = self._model.text
        classifier = self._model.classifier
        self._text_model.layers.train(not settings.zero_shot_only)
        if settings.zero_shot_only:
            self._freeze_lower_layers()
            return [ParameterGroup(unfreeze_parameters(text.zero_shot_head), settings.head_learning_rate)]
        text.train().requires_grad_()
        classifier.train().requires_grad_(self._is_new)
        if self._is_new or settings.treebanks:
            self._text_model.unfreeze_lower_layers()
        else:
            self._freeze_lower_layers()
        trainable = [(name, parameter) for name, parameter in text.named_parameters() if parameter.requires_grad]
        adapters = [parameter for name, parameter in trainable if name.startswith("adapters.")]
        heads = [parameter for name, parameter in trainable if not name.startswith("adapters.")]
        groups = [
            ParameterGroup(adapters, settings.adapter_learning_rate),
            ParameterGroup(heads, settings.head_learning_rate),
        ]
        if self._is_new:
            return [*groups, ParameterGroup([*classifier.parameters()], settings.head_learning_rate)]
        offsets = [classifier.get_parameter(table) for table in classifier.get_offset_rows()]
        for table in offsets:
            table.requires_grad_()
        return [*groups, ParameterGroup(offsets, 3 * settings.head_learning_rate, weight_decay=0)]

    def _freeze_lower_layers(self) -> None:
        model = self._model
        config = model.config.text
        lower_adapters = model.text.adapters.get_updates_below(config.parser_layer)
        for module in (model.text.graph_encoder.parser, model.text.graph_encoder.lexical_head, *lower_adapters):
            module.requires_grad_(False)
        if not self._text_model.is_frozen:
            runtime = Runtime(model.device, select_precision(model.device), use_cache=False)
            lower_config = config.model_copy(update={"layers": config.parser_layer})
            lower_model = get_text_backbone(config).load_model(lower_config, runtime, model.text.adapters)
            self._text_model.freeze_lower_layers(lower_model)

    def build_steps(self, settings: TextRound, seed: int) -> list[ScheduledStep]:
        rng = random.Random(seed)
        events = [(self._read_sentences(file), epochs) for file, epochs in settings.events.items()]
        treebanks = [
            ([split_words_at_spaces(tree) for tree in read_conllu(self._resolve_path(file))], epochs)
            for file, epochs in settings.treebanks.items()
        ]
        embed_ontology = partial(self._model.classifier.embed_ontology, embed_texts=self._embeddings)
        corpora = [AuxiliaryCorpus(config, self._resolve_path, embed_ontology) for config in settings.auxiliary_corpora]

        def schedule_batches[T: (LabeledSentence, ParsedSentence)](
            compute_loss: Callable[[list[T]], Tensor], datasets: Sequence[tuple[list[T], float]]
        ) -> list[ScheduledStep]:
            batches = self._build_batches(datasets, settings.batch_subwords, rng)
            if self._is_new or settings.treebanks:
                self._embeddings.add_texts(word.lower() for batch in batches for item in batch for word in item.words)
            return schedule_evenly([partial(compute_loss, batch) for batch in batches])

        steps = schedule_batches(partial(self._compute_event_loss, corpora[0] if corpora else None), events)
        # Treebank steps are skewed early, so that the GCN soon trains on accurate parses.
        treebank_steps = schedule_batches(self._losses.compute_treebank_loss, treebanks)
        steps += [(position**1.4, step) for position, step in treebank_steps]
        for corpus in corpora:
            self._embeddings.add_texts(corpus.iter_label_texts())
            compute_loss = partial(self._compute_episode_loss, corpus)
            steps += schedule_batches(compute_loss, [(corpus.sentences, corpus.config.epochs)])
        return steps

    def _read_sentences(self, file: Path) -> list[LabeledSentence]:
        path = self._resolve_path(file)
        documents = select_documents_with_part(read_labeled_documents(path), "triggers")
        if not documents:
            raise InputError(f"{path}: no document has labelled triggers")
        labels = self._model.embed_ontology(self._model.ontology)
        multiword_types = self._model.config.text.multiword_trigger_types
        score_word = get_text_backbone(self._model.config.text).get_vocabulary().score_word
        return [
            sentence
            for document in documents
            for sentence in iter_labeled_sentences(document, labels, multiword_types, score_word)
        ]

    def _build_batches[T: (LabeledSentence, ParsedSentence)](
        self, datasets: Iterable[tuple[list[T], float]], token_budget: int, rng: random.Random
    ) -> list[list[T]]:
        """Spread each item's epochs evenly over the round, and batch neighbouring items by length."""
        positioned = [
            ((epoch + rng.random()) / epochs, item)
            for items, epochs in datasets
            for epoch in range(int(epochs) + 1)
            for item in items
        ]
        stream = [item for position, item in sorted(positioned, key=lambda pair: pair[0]) if position < 1]
        batches: list[list[T]] = []
        for pool in batched(stream, _BUCKETING_POOL_SIZE, strict=False):
            lengths = [self._encoder.count_subwords(item.words) + rng.random() for item in pool]
            buckets = bucket_by_length(lengths, token_budget)
            batches += [[pool[index] for index in bucket] for bucket in rng.sample(buckets, len(buckets))]
        return batches

    def _compute_event_loss(self, negatives: AuxiliaryCorpus | None, sentences: list[LabeledSentence]) -> Tensor:
        without_events = [LabeledSentence(sentence.words, [], set()) for sentence in sentences]
        episode = (
            negatives.sample_episode(without_events, _NEGATIVE_TYPE_COUNT, create_step_rng()) if negatives else None
        )
        return self._losses.compute_event_loss(sentences, episode)

    def _compute_episode_loss(self, corpus: AuxiliaryCorpus, sentences: list[LabeledSentence]) -> Tensor:
        episode = corpus.sample_episode(sentences, _EPISODE_TYPE_COUNT, create_step_rng())
        return self._losses.compute_episode_loss(episode, corpus.config.phrases)
