"""Predicts which candidate triggers and arguments one corpus's annotators would label."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from mmee.ontology import Ontology
from mmee.text.argument_head import ENTITY_TYPES, REALIS_VALUES
from mmee.text.candidates import TriggerCandidate
from mmee.text.edges import RELATIONS
from mmee.text.graph_encoder import EncodedSentence

_PROBABILITY_SCALE = 3.0  # relative to a unit vector; a larger feature is regularised less


def _compute_logit(probability: float) -> float:
    return float(torch.logit(torch.tensor(probability), 1e-4))


def _build_word_features(sentence: EncodedSentence, index: int) -> Tensor:
    relation = torch.eye(len(RELATIONS), device=sentence.nodes.device)[sentence.parse.relations[index]]
    return torch.cat([normalize(sentence.nodes[index], dim=-1), *sentence.lexical_embeddings[index], relation / 2])


class CorpusRescorer(nn.Module):
    """Two logistic regressions, which have few enough weights to fit on a few hundred labelled events."""

    def __init__(self, ontology: Ontology, width: int) -> None:
        super().__init__()
        self._type_names = list(ontology.types)
        self._roles = [(name, role) for name, event_type in ontology.types.items() for role in event_type.roles]
        self._word_feature_count = 3 * width + len(RELATIONS)
        common_count = self._word_feature_count + len(self._roles)
        self.trigger = nn.Linear(common_count + 4 + len(REALIS_VALUES) + len(self._type_names), 1)
        self.argument = nn.Linear(common_count + 5 + len(ENTITY_TYPES), 1)

    def build_features(self, candidate: TriggerCandidate, sentence: EncodedSentence) -> tuple[Tensor, Tensor]:
        """Return the trigger's features [features], and its arguments' [arguments, features]."""
        filled_roles = {argument.role for argument in candidate.arguments if argument.probability > 0.5}
        trigger_scalars = [
            _PROBABILITY_SCALE * candidate.probability,
            _compute_logit(candidate.probability) / 2,
            len(filled_roles) / 2,
            len(sentence.sentence) / 30,
            *(candidate.realis == realis for realis in REALIS_VALUES),
            *(candidate.type_name == name for name in self._type_names),
            *(0.5 * (name == candidate.type_name and role in filled_roles) for name, role in self._roles),
        ]
        nodes = sentence.nodes
        rows = []
        for argument in candidate.arguments:
            scalars = [
                _PROBABILITY_SCALE * argument.probability,
                _compute_logit(argument.probability) / 2,
                min(argument.last_word - argument.first_word + 1, 4) / 2,
                min(abs(argument.last_word - candidate.word_index), 20) / 10,
                argument.last_word > candidate.word_index,
                *(argument.entity_type == entity_type for entity_type in ENTITY_TYPES),
                *((candidate.type_name, argument.role) == role for role in self._roles),
            ]
            rows.append(torch.cat([_build_word_features(sentence, argument.last_word) / 2, nodes.new_tensor(scalars)]))
        trigger = torch.cat([_build_word_features(sentence, candidate.word_index), nodes.new_tensor(trigger_scalars)])
        return trigger, torch.stack(rows) if rows else nodes.new_zeros(0, self.argument.in_features)

    def set_identity_argument_scores(self) -> None:
        """Make the argument regression return its input probability, for a corpus that labels no arguments."""
        nn.init.zeros_(self.argument.weight)[0, self._word_feature_count + 1] = 2
        nn.init.zeros_(self.argument.bias)

    def rescore_candidate(self, candidate: TriggerCandidate, sentence: EncodedSentence) -> None:
        """Replace the probabilities of `candidate` and its arguments, if its type is in the training ontology."""
        if candidate.type_name not in self._type_names:
            return
        trigger_features, argument_features = self.build_features(candidate, sentence)
        candidate.probability = float(self.trigger(trigger_features).sigmoid())
        probabilities = self.argument(argument_features)[:, 0].sigmoid().tolist()
        for argument, probability in zip(candidate.arguments, probabilities, strict=True):
            argument.probability = probability
