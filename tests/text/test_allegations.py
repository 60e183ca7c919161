import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmee.events import TextMention
from mmee.text.allegations import propagate_allegations
from mmee.text.mention_windows import build_path_mask, count_upward_arcs


def build_mention(type_name, role, attribution="asserted", entity="e1", entity_type="PER", realis="actual"):
    span = {"start": 0, "end": 1}
    argument = span | {"role": role, "attribution": attribution, "entity": entity, "entity_type": entity_type}
    return type_name, TextMention(trigger=span, realis=realis, arguments=[argument])


def build_accusation_and_statement(**fields):
    return [
        build_mention("Life.Die", "Agent", "alleged", **fields),
        build_mention("Conflict.Attack", "Attacker", **fields),
    ]


def get_propagated_attributions(mentions, accused_ids=("e1",), confirmed_ids=()):
    propagate_allegations(mentions, accused_ids, confirmed_ids)
    return [[argument.attribution for argument in mention.arguments] for _, mention in mentions]


def test_allegation_extends_only_to_the_same_persons_violent_acts():
    mentions = [
        *build_accusation_and_statement(),
        build_mention("Conflict.Attack", "Attacker", entity="e2"),
        build_mention("Justice.Arrest-Jail", "Person"),
    ]
    assert get_propagated_attributions(mentions) == [["alleged"], ["alleged"], ["asserted"], ["asserted"]]


def test_allegation_against_an_organization_is_not_propagated():
    assert get_propagated_attributions(build_accusation_and_statement(entity_type="ORG"))[1] == ["asserted"]


def test_confirmation_prevents_propagation():
    assert get_propagated_attributions(build_accusation_and_statement(), confirmed_ids={"e1"}) == [
        ["alleged"],
        ["asserted"],
    ]


@pytest.mark.parametrize(("realis", "expected"), [("actual", "asserted"), ("possible", "alleged")])
def test_only_an_actual_conviction_prevents_propagation(realis, expected):
    mentions = [*build_accusation_and_statement(), build_mention("Justice.Convict", "Defendant", realis=realis)]
    assert get_propagated_attributions(mentions)[1] == [expected]


def test_acquittal_removes_allegations_and_downgrades_assertions():
    mentions = [*build_accusation_and_statement(), build_mention("Justice.Acquit", "Defendant")]
    assert get_propagated_attributions(mentions, accused_ids=()) == [[], ["alleged"], ["asserted"]]


@given(st.lists(st.integers(0, 100), min_size=1, max_size=20), st.integers(0, 100))
def test_path_mask_equals_the_path_through_the_lowest_common_ancestor(choices, end_choice):
    heads = [choice % max(index, 1) for index, choice in enumerate(choices)]
    end = end_choice % len(heads)

    def find_ancestors(word):
        return {word} | (find_ancestors(heads[word]) if word else set())

    mask = build_path_mask(count_upward_arcs(torch.tensor([heads])), torch.tensor([end]))[0]
    for word, row in enumerate(mask):
        expected = find_ancestors(word) ^ find_ancestors(end) | {max(find_ancestors(word) & find_ancestors(end))}
        assert set(row.nonzero().flatten().tolist()) == expected
