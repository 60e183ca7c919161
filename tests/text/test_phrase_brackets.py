import pytest

from mmee.text.phrases import trim_at_separators
from mmee.text.segment import split_sentences


@pytest.mark.parametrize(
    ("text", "phrase", "head_index", "expected"),
    [
        ("Blast kills two (updated)", (2, 4), 2, "two"),
        ("(File) Two men were held", (1, 4), 4, "Two men"),
        ("The (unnamed) man fled", (0, 4), 4, "The (unnamed) man"),
    ],
)
def test_a_phrase_has_no_unmatched_bracket(text, phrase, head_index, expected):
    [sentence] = split_sentences(text)
    assert sentence.get_span(*trim_at_separators(phrase, head_index, head_index, sentence))[2] == expected
