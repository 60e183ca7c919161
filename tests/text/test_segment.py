import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee.text.segment import MAX_SENTENCE_WORDS, split_sentences


def format_sentences(text, language=None):
    return [" ".join(sentence.words) for sentence in split_sentences(text, language)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Lee left the U.S. on Nov. 3. He didn't say.", ["Mr. Lee left the U.S. on Nov. 3 .", "He did n't say ."]),
        ("A headline\n\nThe body\nwraps here.", ["A headline", "The body wraps here ."]),
        ("A headline\r\n \r\nThe body\r\nwraps.", ["A headline", "The body wraps ."]),
        ('She said: "We won. They fled." Police came.', ['She said : " We won .', 'They fled . "', "Police came ."]),
        ("Lee's re-election at 7:30 cost $2.5 million.", ["Lee 's re-election at 7:30 cost $ 2.5 million ."]),
        ("The U. S. Navy came.", ["The U. S. Navy came ."]),
        (" \n\n ", []),
    ],
)
def test_text_is_split_into_sentences_and_words(text, expected):
    assert format_sentences(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Voters elected Cllr. Okafor on Monday.",
        "A bomb wounded Tpr. Ann Reyes.",
        "Rebels freed Amb. Li Wei.",
        "Police charged Atty. Jose Cruz.",
        "Coun. Ann Reyes resigned.",
    ],
)
def test_abbreviated_title_does_not_end_a_sentence(text):
    assert format_sentences(text) == [text.removesuffix(".") + " ."]


@pytest.mark.parametrize(
    "text",
    [
        "They met in Rome. Ann Reyes spoke.",
        "He signed the Clean Air Act. Ann Reyes objected.",
        "He told the BBC. Ann Reyes agreed.",
        "He met Ann. She left.",
    ],
)
def test_short_word_ends_a_sentence(text):
    assert len(split_sentences(text)) == 2


def test_chinese_is_split_without_spaces():
    assert format_sentences("警察逮捕了两人。他们抗议。", "zh-CN") == ["警察 逮捕 了 两 人 。", "他们 抗议 。"]


def test_thai_is_split_at_a_space_but_not_after_a_short_phrase_or_around_a_number():
    expected = ["เมื่อวานนี้ ตำรวจจับกุมชายในกรุงเทพมหานคร 2 คน", "ประธานาธิบดีพบกับนายกรัฐมนตรี"]
    sentences = split_sentences(" ".join(expected))
    assert [sentence.get_span(0, -1)[2] for sentence in sentences] == expected


def test_typographic_variants_give_the_same_words():
    plain = "José's \"men\" were arrested. They didn't flee."
    typographic = "José\u2019s \u201cmen\u201d were ar\u00adrested.\u00a0They didn\u2019t\r\nflee."
    assert format_sentences(unicodedata.normalize("NFD", typographic)) == format_sentences(plain)


def test_sentence_over_the_word_limit_is_split_without_loss():
    sentences = split_sentences("word " * (MAX_SENTENCE_WORDS + 5))
    assert [len(sentence) for sentence in sentences] == [MAX_SENTENCE_WORDS, 5]


def test_long_paragraph_is_split_like_its_parts():
    part = "Mr. Lee left the U.S. on Nov. 3. Police came. "
    assert format_sentences(part * 500) == format_sentences(part) * 500


@given(
    st.text(st.characters(exclude_characters="<&") | st.sampled_from("aA1 .\n'-:\"\ud83d\u200b\u00ad\u2022")),
    st.sampled_from([None, "th", "??", ""]),
)
def test_offsets_are_ordered_and_cover_every_alphanumeric_character(text, language):
    offsets = [pair for sentence in split_sentences(text, language) for pair in sentence.offsets]
    flattened = [offset for pair in offsets for offset in pair]
    assert flattened == sorted(flattened)
    assert all(start < end <= len(text) for start, end in offsets)
    covered = {index for start, end in offsets for index in range(start, end)}
    assert all(index in covered for index, character in enumerate(text) if character.isalnum())


@pytest.mark.parametrize(
    ("text", "sentence_count"),
    [
        ("He was shot at 10 p.m. Sunday in Ohio.", 1),
        ("They left at 3 a.m. Jan. 5.", 1),
        ("It began at 4p.m. EST on the pier.", 1),
        ("Police came at 2 a.m. They left.", 2),
        ("He died at 9 a.m. Monday's rally was cancelled.", 2),
        ("He died at 9 a.m. Monday was a holiday.", 2),
    ],
)
def test_a_day_or_time_zone_continues_a_clock_time(text, sentence_count):
    assert len(format_sentences(text)) == sentence_count


def test_an_elided_article_is_its_own_word():
    [sentence] = split_sentences("L'attaque qu\u2019O'Brien d\u2019Évreux a vue aujourd'hui")
    assert sentence.words == ["L'", "attaque", "qu'", "O'Brien", "d'", "Évreux", "a", "vue", "aujourd'hui"]
