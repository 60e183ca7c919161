import html
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmee.text.segment import split_sentences

PROSE = (
    "Officers arrested Ana Ruiz and Mayor Tom Berg outside the Grand Hotel in Lyon on 4 March - a Monday - after "
    'a fire killed 12 guests. "We & our staff are safe," Mr. Berg told Radio France on Nov. 3. Prosecutors charged '
    "Ruiz, 41, with arson."
)


def get_words(text):
    return [sentence.words for sentence in split_sentences(text)]


@pytest.mark.parametrize(
    ("text", "clean_text"),
    [
        ("Troops at-\ntacked the town.", "Troops attacked the town."),
        ("Troops at- \r\n  tacked the town.", "Troops attacked the town."),
        ("Troops at\u00ad\ntacked the town.", "Troops attacked the town."),
        ("TROOPS AT-\nTACKED THE TOWN.", "TROOPS ATTACKED THE TOWN."),
        ("A 32-year-\nold met his mother-\nin-law.", "A 32-year-old met his mother-in-law."),
        ("The pro-\nRussian side won 3-\n1.", "The pro-Russian side won 3-1."),
        ("An anti-\nwar group held an anti-war rally.", "An anti-war group held an anti-war rally."),
        ("Troops at\u200bta\u200dck\u2060ed the to\u200cwn.", "Troops attacked the town."),
        ("A fire killed 12\u202fguests on 4\u2009March.", "A fire killed 12 guests on 4 March."),
        ("Ruiz &amp; Berg&#39;s firm sued Jos&eacute;&nbsp;Paz.", "Ruiz & Berg's firm sued José Paz."),
        ("Ruiz &amp;amp; Berg sued.", "Ruiz & Berg sued."),
        ("<h1>Fire kills 12</h1><p>Police <b>came</b>.</p>", "Fire kills 12\n\nPolice came."),
        ("&lt;p&gt;Fire kills 12&lt;/p&gt;Police came.", "Fire kills 12\n\nPolice came."),
        ("<p>\n Police held\n <a href='/a>b'>\n Ana\n </a> in Lyon.</p>", "Police held Ana in Lyon."),
        ("Fire kills 12<br/>Police came<BR>at noon.", "Fire kills 12\n\nPolice came at noon."),
        ("Police <!-- attack --><script>kill(a<b)</script>came.", "Police came."),
        ("He died in Lyon.Police came.", "He died in Lyon. Police came."),
        ("He died in 2019.The trial began.A jury met.", "He died in 2019. The trial began. A jury met."),
        ('"He died."Police came."We won," he said.', '"He died." Police came. "We won," he said.'),
        ("Who fired?Nobody knows.", "Who fired? Nobody knows."),
        ("Briefly:\n- Troops raid Lyon\n- Mayor quits", "Briefly:\n\nTroops raid Lyon\n\nMayor quits"),
        ("\u2022 troops raid the\n  town\n\u2022 mayor quits", "troops raid the town\n\nmayor quits"),
        ("1) Troops raid Lyon\n2) Mayor quits", "1) Troops raid Lyon\n\n2) Mayor quits"),
        ("Troops raid Lyon\nMayor quits\nCourt jails banker", "Troops raid Lyon\n\nMayor quits\n\nCourt jails banker"),
        (f"Fire kills 12\n{PROSE}", f"Fire kills 12\n\n{PROSE}"),
        (f"Fire kills 12\n{textwrap.fill(PROSE)}", f"Fire kills 12\n\n{PROSE}"),
        ("警察逮\n捕了两人。", "警察逮捕了两人。"),
    ],
)
def test_text_with_artefacts_gives_the_words_of_the_clean_text(text, clean_text):
    assert get_words(text) == get_words(clean_text)


@pytest.mark.parametrize(
    "text",
    [
        "If a < b and c > d, or a<b and c>d, write to <ana@example.org> at AT&T.",
        "See https://example.org/a.Html?x=1&copy=2 or Example.Com or Report.Final.pdf now.",
        "The U.S. paid a Ph.D 2.5 million.",
        "او می\u200cرود",
    ],
)
def test_text_that_resembles_an_artefact_is_unchanged(text):
    [sentence] = split_sentences(text)
    assert "".join(sentence.words) == text.replace(" ", "")
    assert sentence.words == [text[start:end] for start, end in sentence.offsets]


def test_vocabulary_scores_distinguish_compounds_from_hyphenated_words(extractor):
    text = "A well-\nknown anti-\nwar cam-\npaigner was de-\ntained."
    [sentence] = split_sentences(text, score_word=extractor.encoders.score_word)
    assert " ".join(sentence.words) == "A well - known anti-war campaigner was detained ."


def test_offsets_index_the_unchanged_source():
    [sentence] = split_sentences("<p>Jos&eacute; <i>at-\ntacked</i> pro\u200btesters</p>")
    assert sentence.words == ["José", "attacked", "protesters"]
    source_words = [sentence.source[start:end] for start, end in sentence.offsets]
    assert source_words == ["Jos&eacute;", "at-\ntacked", "pro\u200btesters"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_hard_wrapping_at_any_width_changes_no_word_or_sentence(newline):
    for width in range(20, 130):
        assert get_words(newline.join(textwrap.wrap(PROSE, width))) == get_words(PROSE), width


@settings(derandomize=True)
@given(st.integers(0, len(PROSE)), st.sampled_from(["\u200b", "\u00ad", "\u2060", "\ufeff", "<b></b>", "<!-- x -->"]))
def test_invisible_insertion_changes_no_word(index, insertion):
    assert get_words(html.escape(PROSE[:index]) + insertion + html.escape(PROSE[index:])) == get_words(PROSE)
