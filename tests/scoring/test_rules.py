"""Every score against a search over all matchings, written from the documented rules."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee import InputError, Ontology, Result
from mmee.scoring import Counts, Rules, evaluate
from mmee.scoring.error_listing import iter_error_documents

ACE = Ontology.load("ace")
TEXT = "ab cd ef\n\ngh ij"
roles = st.sampled_from(["Agent", "Instrument"])
spans = st.sampled_from([{"start": 0, "end": 2}, {"start": 3, "end": 5}, {"start": 0, "end": 5}])
boxes = st.tuples(st.integers(0, 3), st.just(0), st.integers(4, 7), st.just(1))
text_mentions = st.fixed_dictionaries(
    {
        "caption_of": st.sampled_from([None, None, "p"]),
        "trigger": spans,
        "arguments": st.lists(st.builds(lambda role, span: {"role": role, **span}, roles, spans), max_size=2),
    }
)
image_mentions = st.fixed_dictionaries(
    {
        "image": st.sampled_from("pq"),
        "arguments": st.lists(st.fixed_dictionaries({"role": roles, "box": boxes}), max_size=2),
    }
)


@st.composite
def generate_events(draw):
    texts = draw(st.lists(text_mentions, max_size=2))
    images = draw(st.lists(image_mentions, max_size=2))
    pairs = [{"text_mention": t, "image_mention": i} for t in range(len(texts)) for i in range(len(images))]
    type_name = draw(st.sampled_from(["Life.Die", "Life.Die", "Justice.Arrest-Jail"]))
    links = [pair for pair in pairs if draw(st.booleans())]
    return {"type": type_name, "text_mentions": texts, "image_mentions": images, "links": links}


def make_article(events, **fields):
    return Result(id="a", text=TEXT, images=[{"id": "p", "caption": TEXT}, {"id": "q"}], events=events, **fields)


articles = st.lists(generate_events(), min_size=1, max_size=2).map(make_article)


def flatten_items(document):
    def get_trigger_key(type_name, mention):
        return type_name, mention.caption_of, mention.trigger.start, mention.trigger.end

    texts = [(get_trigger_key(*item), item[1].arguments) for item in document.iter_text_mentions()]
    images = [((type_name, mention.image), mention.arguments) for type_name, mention in document.iter_image_mentions()]
    links = [
        (
            get_trigger_key(e.type, e.text_mentions[link.text_mention]),
            (e.type, e.image_mentions[link.image_mention].image),
        )
        for e in document.events
        for link in e.links
    ]
    return {
        "triggers": [key for key, _ in texts],
        "images": [key for key, _ in images],
        "spans": [(key, a.role, (a.start, a.end)) for key, arguments in texts for a in arguments],
        "boxes": [(key, a.role, a.box) for key, arguments in images for a in arguments],
        "links": links,
    }


def count_maximum_matching(predicted, gold, is_correct):
    @cache
    def search_matchings(index, used_columns):
        if index == len(predicted):
            return 0
        options = [
            column
            for column, item in enumerate(gold)
            if column not in used_columns and is_correct(predicted[index], item)
        ]
        return max(
            [
                search_matchings(index + 1, used_columns),
                *(1 + search_matchings(index + 1, used_columns | {column}) for column in options),
            ]
        )

    return search_matchings(0, frozenset())


def overlap_by_half(first, second):
    first, second = set(range(first[0], first[2])), set(range(second[0], second[2]))
    return 2 * len(first & second) >= len(first | second)


@pytest.mark.parametrize("protocol", ["strict", "lenient"])
@given(gold=articles, predicted=articles)
def test_every_score_matches_brute_force(protocol, gold, predicted):
    predicted_items = flatten_items(predicted)
    gold_items = flatten_items(gold)
    key_slice = slice(None if protocol == "strict" else 2)

    def match_spans(a, b):
        return a[0][key_slice] == b[0][key_slice] and a[1:] == b[1:]

    def match_boxes(a, b):
        return a[:2] == b[:2] and overlap_by_half(a[2], b[2])

    def match_links(a, b):
        return a == b if protocol == "strict" else a[0] == b[0] or a[1] == b[1]

    rules = {
        "text_event": ("triggers", lambda a, b: a == b),
        "text_argument": ("spans", match_spans),
        "image_event": ("images", lambda a, b: a == b),
        "image_argument": ("boxes", match_boxes),
        "multimedia_event": ("links", match_links),
        "text_event_identification": ("triggers", lambda a, b: a[1:] == b[1:]),
        "text_argument_identification": ("spans", lambda a, b: a[0][key_slice] == b[0][key_slice] and a[2] == b[2]),
        "image_event_identification": ("images", lambda a, b: a[1] == b[1]),
        "image_argument_identification": ("boxes", lambda a, b: a[0] == b[0] and overlap_by_half(a[2], b[2])),
    }
    expected = {
        name: Counts(
            count_maximum_matching(predicted_items[key], gold_items[key], is_correct),
            len(predicted_items[key]),
            len(gold_items[key]),
        )
        for name, (key, is_correct) in rules.items()
    }

    def select_linked(arguments, links):
        return [item for item in arguments if any(item[0] in pair for pair in links)]

    correct_links = [a for a in predicted_items["links"] if any(match_links(a, b) for b in gold_items["links"])]
    expected["multimedia_argument"] = Counts()
    for key, is_correct in (("spans", match_spans), ("boxes", match_boxes)):
        linked_gold = select_linked(gold_items[key], gold_items["links"])
        correct = count_maximum_matching(select_linked(predicted_items[key], correct_links), linked_gold, is_correct)
        expected["multimedia_argument"] += Counts(
            correct, len(select_linked(predicted_items[key], predicted_items["links"])), len(linked_gold)
        )
    report = evaluate([gold], [predicted], ACE, Rules(protocol))
    assert {name: report.scores[name] for name in expected} == expected
    assert sum(report.count_by("type", "multimedia_event").values(), Counts()) == expected["multimedia_event"]
    assert sum(report.count_by("role", "multimedia_argument").values(), Counts()) == expected["multimedia_argument"]


@given(articles, articles, st.sampled_from(["strict", "lenient"]))
def test_error_listing_verdicts_match_the_counts(gold, predicted, protocol):
    report = evaluate([gold], [predicted], ACE, Rules(protocol))
    for listed in iter_error_documents(report):
        for medium, mentions in (("text", listed.iter_text_mentions()), ("image", listed.iter_image_mentions())):
            predicted_records = [mention for _, mention in mentions]
            for score, items in (
                ("event", predicted_records),
                ("argument", [a for item in predicted_records for a in item.arguments]),
            ):
                verdicts = [item.verdict for item in items]
                correct, wrong, missed = map(verdicts.count, ("right", "wrong", "missed"))
                assert Counts(correct, correct + wrong, correct + missed) == report.scores[f"{medium}_{score}"]
    perfect = all(counts.correct == counts.gold == counts.predicted for counts in report.scores.values())
    assert perfect or protocol == "lenient" or list(iter_error_documents(report))


def make_event(start=0, image="p", linked=True, type_name="Life.Die"):
    sentence = {"start": 0, "end": 8} if start < 8 else {"start": 10, "end": 15}
    victim = {"role": "Victim", "start": 6, "end": 8}
    return {
        "type": type_name,
        "text_mentions": [{"trigger": {"start": start, "end": start + 2}, "sentence": sentence, "arguments": [victim]}],
        "image_mentions": [{"image": image, "arguments": [{"role": "Victim", "box": [0, 0, 1, 1]}]}],
        "links": [{"text_mention": 0, "image_mention": 0}] * linked,
    }


def test_error_listing_notes_give_gold_types_and_link_verdicts():
    [listed] = iter_error_documents(
        evaluate([make_article([make_event()])], [make_article([make_event(type_name="Justice.Arrest-Jail")])], ACE)
    )
    assert [(m.trigger.text, m.verdict, m.note) for _, m in listed.iter_text_mentions()] == [
        ("ab", "wrong", "gold type: Life.Die; wrong link to p"),
        ("ab", "missed", "missed link to p"),
    ]
    assert not list(iter_error_documents(evaluate([make_article([make_event()])], [make_article([make_event()])], ACE)))


@pytest.mark.parametrize(
    ("filters", "predicted"),
    [((False, False), [3, 3, 3]), ((True, False), [2, 3, 2]), ((False, True), [3, 2, 2]), ((True, True), [2, 2, 1])],
)
def test_each_filter_drops_predictions_where_gold_has_no_event(filters, predicted):
    predicted_records = make_article([make_event(), make_event(3, "q"), make_event(10)])
    scores = evaluate([make_article([make_event()])], [predicted_records], ACE, Rules("lenient", *filters)).scores
    assert [scores[name].predicted for name in ("text_event", "image_event", "multimedia_event")] == predicted


def test_coreference_needs_the_gold_mentions_before_any_filter():
    gold = [make_article([make_event()])]
    assert evaluate(gold, [make_article([make_event(linked=False)])], ACE).scores["coreference"] == Counts(0, 0, 1)
    filtered = evaluate(gold, [make_article([make_event(), make_event(10, "q")])], ACE, Rules("strict", True, True))
    assert filtered.scores["text_event"] == filtered.scores["image_event"] == Counts(1, 1, 1)
    assert "coreference" not in filtered.scores


def test_coreference_is_never_lenient():
    gold = make_article([make_event(), make_event(3, "q", linked=False)])
    crossed = make_article([make_event(0, "q"), make_event(3, "p", linked=False)], given="mentions")
    assert evaluate([gold], [crossed], ACE, Rules("lenient")).scores["coreference"] == Counts(0, 1, 1)


def test_a_claim_of_gold_mentions_is_checked():
    gold = [make_article([make_event()]), Result(id="b")]
    with pytest.raises(InputError, match=r"but have others in a$"):
        evaluate(gold, [make_article([make_event(3)], given="mentions"), Result(id="b", given="mentions")], ACE)
    with pytest.raises(InputError, match=r"mix two settings.* not b$"):
        evaluate(gold, [make_article([make_event()], given="mentions"), Result(id="b")], ACE)
    report = evaluate(gold, [make_article([], status="failed"), Result(id="b", given="mentions")], ACE)
    assert (report.scores["coreference"], report.incomplete) == (Counts(0, 0, 1), 1)


def test_a_document_is_scored_only_for_its_labelled_parts():
    report = evaluate([make_article([make_event()], labelled=["image_events"])], [make_article([make_event()])], ACE)
    assert [name for name, counts in report.scores.items() if counts.predicted or counts.gold] == [
        "image_event",
        "image_event_identification",
    ]
    assert report.predictions_left_out == 3
    with pytest.raises(InputError, match="labelled has 'trigger'"):
        evaluate([make_article([], labelled=["trigger"])], [make_article([])], ACE)
