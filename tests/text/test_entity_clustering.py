import numpy as np
import pytest
import torch

from mmee.text.antecedents import FEATURE_COUNT, PairFeatureBuilder, select_antecedents
from mmee.text.candidates import ALL_ENTITY_TYPES, EntityCandidate
from mmee.text.edges import DependencyParse
from mmee.text.entity_clustering import (
    Attributes,
    ClusteringThresholds,
    ScoredPairs,
    choose_entity_type,
    cluster_mentions,
)
from mmee.text.entity_names import are_compatible_names, get_stated_gender, normalize_name
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.mention_table import build_mention_table
from mmee.text.segment import split_sentences

THRESHOLDS = ClusteringThresholds(0, 0.2, 0.5)


def create_mention(index, entity_type="PER", kind="name"):
    return EntityCandidate(index, 0, 0, 0, entity_type, kind)


def cluster_names(names, probabilities, attributes=None):
    """`probabilities` maps (anaphor, antecedent) to the probability that they corefer."""
    attributes = attributes or [Attributes(ALL_ENTITY_TYPES, normalize_name(name.split())) for name in names]
    values = np.array(list(probabilities.values()), np.float32)
    pairs = ScoredPairs(*np.array(list(probabilities)).T, np.log(values / (1 - values)), values)
    return cluster_mentions(attributes, pairs, THRESHOLDS)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Dana Holt", "HOLT", True),
        ("Dana Holt", "Dana M. Holt", True),
        ("D. Holt", "Dana Holt", True),
        ("Chris Holt", "Christopher Holt", True),
        ("Ирина Соколова", "Ирину Соколову", True),
        ("Dana Holt", "Mark Holt", False),
        ("Paul Holt", "Paula Holt", False),
        ("Mark Holt Jr.", "Mark Holt Sr.", False),
        ("Holt", "Diaz", False),
    ],
)
def test_name_compatibility_is_symmetric(first, second, expected):
    names = normalize_name(first.split()), normalize_name(second.split())
    assert are_compatible_names(*names) == are_compatible_names(*names[::-1]) == expected


def test_a_shared_surname_joins_only_its_best_antecedent():
    probabilities = {(1, 0): 0.7, (2, 0): 0.8, (2, 1): 0.9}
    assert cluster_names(["Dana Holt", "Mark Holt", "Holt"], probabilities) == [[0], [1, 2]]


def test_an_improbable_pair_of_clusters_is_not_joined_by_one_link():
    probabilities = {(1, 0): 0.99, (2, 0): 0.99, (2, 1): 0.99, (3, 0): 0.01, (3, 1): 0.01, (3, 2): 0.55}
    assert cluster_names([""] * 4, probabilities) == [[0, 1, 2], [3]]


def test_a_mention_may_join_two_earlier_clusters():
    assert cluster_names(["Dana Holt", "", "Holt"], {(1, 0): 0.4, (2, 0): 0.99, (2, 1): 0.9}) == [[0, 1, 2]]


def test_arguments_whose_roles_share_no_type_are_not_merged():
    attributes = [Attributes(frozenset({"PER"})), Attributes(frozenset({"FAC"}))]
    assert cluster_names([], {(1, 0): 0.99}, attributes) == [[0], [1]]


def test_a_cluster_has_one_gender():
    words = ["Mr", ".", "Holt", "saw", "Holt", "and", "her"]
    mentions = [
        EntityCandidate(0, *[index] * 3, "PER", kind) for index, kind in [(2, "name"), (4, "name"), (6, "pronoun")]
    ]
    attributes = [Attributes(ALL_ENTITY_TYPES, gender=get_stated_gender(mention, words)) for mention in mentions]
    assert cluster_names([], {(1, 0): 0.99, (2, 1): 0.9}, attributes) == [[0, 1], [2]]


def test_the_entity_type_is_the_majority_among_those_that_fit_all_roles():
    mentions = [create_mention(0, "ORG"), create_mention(1, "FAC", "pronoun")]
    assert choose_entity_type(mentions) == "ORG"
    mentions[1].allowed_types = frozenset({"FAC", "LOC"})
    assert choose_entity_type(mentions) == "FAC"


def test_antecedents_are_bounded_and_include_distant_matches():
    names = ["World Health Organization", "Dana Holt", *(f"N{index:03}" for index in range(500)), "WHO", "Holt"]
    sentences = split_sentences("\n\n".join(names))
    parses = [DependencyParse(*torch.zeros(2, len(sentence), dtype=torch.long)) for sentence in sentences]
    encoded = [EncodedSentence(*pair, None, None, None, None) for pair in zip(sentences, parses, strict=True)]
    mentions = [EntityCandidate(index, 0, len(item) - 1, 0, "ORG", "name") for index, item in enumerate(sentences)]
    table = build_mention_table(mentions, encoded)
    anaphors, antecedents = select_antecedents(table)
    assert {(502, 0), (503, 1)} <= set(zip(anaphors.tolist(), antecedents.tolist(), strict=True))
    assert (antecedents < anaphors).all()
    assert np.bincount(anaphors).max() < 60
    features, _ = PairFeatureBuilder(table).build_features(anaphors, antecedents)
    assert features.shape == (len(anaphors), FEATURE_COUNT)
