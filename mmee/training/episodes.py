"""Episodic training: each batch of an auxiliary corpus gets a small, randomly paraphrased ontology."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from mmee.errors import InputError
from mmee.io.jsonl import read_results
from mmee.nn.label_space import LabelSpace, list_label_texts
from mmee.ontology import EventType, Ontology
from mmee.text.zero_shot import list_keyword_groups
from mmee.training.config import AuxiliaryCorpusConfig
from mmee.training.text_data import LabeledSentence, iter_labeled_sentences

_EXAMPLE_COUNTS = (2, 1, 2, 1, 3, 0)  # example triggers in each paraphrase of a type


def _get_stem(word: str) -> str:
    return word.lower()[:4]


@dataclass
class Episode:
    types: dict[str, EventType]
    sentences: list[LabeledSentence]  # their type indices count from 1 in `types`
    ignore_mask: Tensor  # [sentences, words, types]: true where a word may be an unlabelled trigger


def _iter_paraphrases(name: str, observed_triggers: list[str], ontologies: Sequence[Ontology]) -> Iterator[EventType]:
    """Vary the number and the quality of the example triggers, as users' ontologies do."""
    rng = random.Random(name)
    for index, count in enumerate(_EXAMPLE_COUNTS):
        event_type = ontologies[index % len(ontologies)].types[name]
        candidates = observed_triggers if index in (2, 3) else event_type.triggers
        examples = dict.fromkeys(rng.sample(candidates, min(count, len(candidates))))
        yield event_type.model_copy(update={"triggers": list(examples)})


class AuxiliaryCorpus:
    def __init__(
        self,
        config: AuxiliaryCorpusConfig,
        resolve_path: Callable[[Path], Path],
        embed_ontology: Callable[[Ontology], LabelSpace],
    ) -> None:
        self.config = config
        ontologies = [Ontology.load(resolve_path(file)) for file in config.ontologies]
        shapes = [[(name, len(value.roles)) for name, value in ontology.types.items()] for ontology in ontologies]
        if any(shape != shapes[0] for shape in shapes):
            raise InputError(f"{config.documents}: its ontologies must have the same types and numbers of roles")
        labels = embed_ontology(ontologies[0])
        documents = read_results(resolve_path(config.documents))
        self.sentences = [sentence for document in documents for sentence in iter_labeled_sentences(document, labels)]

        self._type_names = list(ontologies[0].types)
        observed_triggers = [list(event_type.triggers) for event_type in ontologies[0].types.values()]
        for sentence in self.sentences:
            for event in sentence.events:
                observed_triggers[event.type_index - 1].append(sentence.words[event.word_index].lower())
        self._trigger_stems = [{_get_stem(word) for word in words} for words in observed_triggers]
        self._paraphrases = [
            list(_iter_paraphrases(name, triggers, ontologies))
            for name, triggers in zip(self._type_names, observed_triggers, strict=True)
        ]

    def iter_label_texts(self) -> Iterator[str]:
        """Yield every text that an episode may need embedded."""
        for paraphrases in zip(*self._paraphrases, strict=True):
            types = dict(zip(self._type_names, paraphrases, strict=True))
            yield from list_label_texts(Ontology(name="episode", types=types))
            yield from (word for item in types.items() for group in list_keyword_groups(*item) for word in group)

    def sample_episode(self, sentences: Sequence[LabeledSentence], type_count: int, rng: random.Random) -> Episode:
        """Return an episode with the types of `sentences`, and random others up to `type_count`."""
        required = sorted({index for sentence in sentences for index in sentence.exhaustive_types})
        others = [index for index in range(1, len(self._type_names) + 1) if index not in required]
        selected = required + rng.sample(others, min(len(others), max(type_count - len(required), 0)))
        max_length = max(len(sentence.words) for sentence in sentences)
        ignore_mask = torch.zeros(len(sentences), max_length, len(selected), dtype=torch.bool)
        for row, sentence in enumerate(sentences):
            stems = [_get_stem(word) for word in sentence.words]
            for column, type_index in enumerate(selected):
                if type_index not in sentence.exhaustive_types:
                    for stem in self._trigger_stems[type_index - 1].intersection(stems):
                        ignore_mask[row, [index for index, other in enumerate(stems) if other == stem], column] = True
        renumbered = [
            replace(
                sentence,
                events=[replace(event, type_index=1 + selected.index(event.type_index)) for event in sentence.events],
            )
            for sentence in sentences
        ]
        types = {self._type_names[index - 1]: rng.choice(self._paraphrases[index - 1]) for index in selected}
        return Episode(types, renumbered, ignore_mask)
