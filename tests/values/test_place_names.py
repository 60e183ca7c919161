import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee.values.gazetteer import Gazetteer
from mmee.values.place_names import find_jurisdiction, iter_place_names, list_local_place_ids


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Man hurt\nOWENSBORO (WXYZ) - A man was hurt.", {"OWENSBORO"}),
        ("(PAOLI) - A barn burned.", {"PAOLI"}),
        ("UPDATE - A man was hurt.", set()),
        ("POLICE: A man was hurt.", set()),
        ("The Yancey County fair opened.", {"Yancey County"}),
        ("She lives in Roy, Utah.", {"Roy", "Utah"}),
        ("Ada Roy, 34, of Clinton, was hurt.", {"Clinton"}),
        ("He thanked Roy, Dana and Paul.", set()),
    ],
)
def test_place_names_are_found_by_form(text, expected):
    assert {text[start:end] for start, end in iter_place_names(text, Gazetteer())} == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Akron Police Department", "Akron"),
        ("Kansas City Police", "Kansas City"),
        ("Louisville Metro Police", "Louisville"),
        ("Greater Manchester Police", "Manchester"),
        ("Yancey County Sheriff's Office", "Yancey County"),
        ("Boston Consulting Group", None),
        ("Chicago Tribune", None),
        ("Capitol Guard Police", None),
    ],
)
def test_only_a_local_authority_has_a_jurisdiction(name, expected):
    offsets = find_jurisdiction(name, Gazetteer())
    assert (offsets and name[slice(*offsets)]) == expected


def test_only_local_names_have_ids():
    dayton, toledo, france = (list_local_place_ids([name], Gazetteer()) for name in ("Dayton", "Toledo", "France"))
    assert dayton
    assert dayton.isdisjoint(toledo)
    assert not france


@given(st.lists(st.sampled_from(["Roy", "Utah", ",", " ", "\n", "County", "AKRON", " - ", "The", "("])).map("".join))
def test_offsets_are_nonempty_and_inside_the_text(text):
    assert all(0 <= start < end <= len(text) for start, end in iter_place_names(text, Gazetteer()))
