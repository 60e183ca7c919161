"""Trains the location ranker on the names of gold entities that have a `location`."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mmee.entities import PLACE_TYPES, Location
from mmee.errors import InputError
from mmee.events import Result
from mmee.geodesy import compute_distance_km
from mmee.nn.batching import pad_with_mask
from mmee.scoring.document_metrics import MAX_LOCATION_DISTANCE_KM
from mmee.scoring.labels import read_scopes
from mmee.text.heads.locations import LocationRanker, compute_ranking_loss
from mmee.training.head_stage import HeadTrainingContext
from mmee.training.loop import ParameterGroup, optimize, sample_batches, unfreeze_parameters
from mmee.values.gazetteer import Gazetteer
from mmee.values.language import identify_language
from mmee.values.places import Place, PlaceKind
from mmee.values.toponym_features import compute_candidate_features
from mmee.values.toponyms import Toponym, collect_toponyms

_EPOCHS = 40
_BATCH_SIZE = 128
_MIN_STEP_COUNT = 30
_LEARNING_RATE = 0.05
_FINE_TUNING_LEARNING_RATE = 0.005
_L2_PENALTY = 3e-4  # towards the initial weights
# The corpora name few places that the gazetteer lacks, so each toponym is also learned without its correct candidates.
_ABSENT_PLACE_WEIGHT = 0.2
# Each is also learned alone, as in a caption. A name with no context is that of a well-known place, or of none.
_ISOLATED_NAME_WEIGHT = 0.5
_MIN_WELL_KNOWN_POPULATION = 50_000
_MAX_REGION_DISTANCE_KM = 1000  # sources disagree on the centre of a large region


class _Example(NamedTuple):
    features: np.ndarray  # [candidates, FEATURE_COUNT]
    is_correct: list[bool]  # [1 + candidates]
    weight: float


def _label_candidates(toponym: Toponym, gold: Location) -> list[bool]:
    """Return which candidates are `gold`, by the strictest criterion that any of them meets."""

    def is_near(place: Place, max_distance_km: float) -> bool:
        return compute_distance_km(place, gold) <= max_distance_km

    places = [place for place, _ in toponym.candidates]
    criteria = [
        [place.geonames_id == gold.geonames_id for place in places],
        [is_near(place, MAX_LOCATION_DISTANCE_KM) for place in places],
        [place.kind <= PlaceKind.STATE and is_near(place, _MAX_REGION_DISTANCE_KM) for place in places],
    ]
    return next(filter(any, criteria), criteria[0])


def _iter_examples(document: Result, gazetteer: Gazetteer) -> Iterator[_Example]:
    entities = [entity for entity in document.entities or () if entity.location or entity.type in PLACE_TYPES]
    toponyms = collect_toponyms(entities, document.get_passages(), gazetteer)
    language = identify_language(document.language, document.text.split())
    for toponym, features in zip(toponyms, compute_candidate_features(toponyms, language), strict=True):
        if not (gold := toponym.entity.location):
            continue
        labels = _label_candidates(toponym, gold)
        yield _Example(features, [not any(labels), *labels], 1)
        is_well_known = toponym.candidates[0].place.population >= _MIN_WELL_KNOWN_POPULATION
        if not toponym.qualifier_codes and (labels[0] or not is_well_known):
            [isolated] = compute_candidate_features([replace(toponym, qualified_codes=set())], language)
            isolated_labels = [not is_well_known, *(label and is_well_known for label in labels)]
            yield _Example(isolated, isolated_labels, _ISOLATED_NAME_WEIGHT)
        is_distractor = [
            not label and compute_distance_km(place, gold) > MAX_LOCATION_DISTANCE_KM
            for label, (place, _) in zip(labels, toponym.candidates, strict=True)
        ]
        if any(labels) and any(is_distractor):
            yield _Example(features[is_distractor], [True] + [False] * sum(is_distractor), _ABSENT_PLACE_WEIGHT)


def train_head(context: HeadTrainingContext) -> None:
    """Train the head `locations` on the locations of `context.documents`."""
    ranker = context.model.heads[context.name]
    assert isinstance(ranker, LocationRanker)
    gazetteer = Gazetteer()
    scoped = zip(context.documents, read_scopes(context.documents), strict=True)
    documents = [document for document, scope in scoped if "locations" in scope.parts]
    examples = [example for document in documents for example in _iter_examples(document, gazetteer)]
    if not examples:
        raise InputError(f"heads: {context.name} needs entities that have a location and a name in the gazetteer")
    initial_weights = ranker.weights.detach().clone()

    def compute_loss(indices: Sequence[int]) -> Tensor:
        batch = [examples[index] for index in indices]
        log_probabilities = ranker([example.features for example in batch])
        is_correct, _ = pad_with_mask([torch.tensor(example.is_correct) for example in batch])
        losses = compute_ranking_loss(log_probabilities, is_correct.to(log_probabilities.device))
        penalty = _L2_PENALTY * (ranker.weights - initial_weights).square().sum()
        return (losses * losses.new_tensor([example.weight for example in batch])).mean() + penalty

    epochs = context.settings.epochs or _EPOCHS
    step_count = max(math.ceil(epochs * len(examples) / _BATCH_SIZE), _MIN_STEP_COUNT)
    batches = sample_batches(len(examples), _BATCH_SIZE, step_count, random.Random(context.seed))
    default_rate = _LEARNING_RATE if context.is_new else _FINE_TUNING_LEARNING_RATE
    group = ParameterGroup(unfreeze_parameters(ranker), context.settings.learning_rate or default_rate, weight_decay=0)
    optimize([partial(compute_loss, batch) for batch in batches], [group], context.seed, context.state_path)
