import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmee import Document
from mmee.text.segment import split_sentences
from mmee.text.truecasing import truecase_sentences


def reject_call(word):
    pytest.fail(f"score_word was called with {word!r}")


@pytest.mark.parametrize(
    "text",
    [
        "Mayor Tom Berg quit.",
        "Ana Ruiz shot Tom Berg.",
        "LYON (AP) - Troops came.",
        "(Ana Ruiz/Reuters)",
        "NATO 逮捕了两人。",
    ],
)
def test_sentence_case_is_unchanged_and_needs_no_scores(text):
    sentences = split_sentences(text)
    assert truecase_sentences(sentences, reject_call) == sentences


def test_form_elsewhere_in_the_document_overrides_the_scores():
    sentences = split_sentences("POLICE HOLD McVEY IN READING\n\nOfficers held McVey near Reading on Monday.")
    headline, body = truecase_sentences(sentences, lambda word: float(word.islower()))
    assert headline.words == ["Police", "hold", "McVey", "in", "Reading"]
    assert body == sentences[1]


@pytest.mark.parametrize("convert_case", [str.upper, str.title])
def test_recased_text_gives_the_same_triggers(extractor, convert_case):
    text = "Mayor quits as police arrest two bankers in London"
    result = extractor(Document(text=convert_case(text)))
    triggers = [(event.type, event.text_mentions[0].trigger.text) for event in result.events]
    assert triggers == [
        ("Personnel.End-Position", convert_case("quits")),
        ("Justice.Arrest-Jail", convert_case("arrest")),
    ]


@settings(derandomize=True)
@given(st.text(st.characters() | st.sampled_from("AAB a.'-1\n\u24b6")))
def test_truecasing_changes_only_the_case_of_words(text):
    sentences = split_sentences(text)
    for original, truecased in zip(sentences, truecase_sentences(sentences, len), strict=True):
        assert truecased.offsets == original.offsets
        assert [word.lower().upper() for word in truecased.words] == [word.lower().upper() for word in original.words]
