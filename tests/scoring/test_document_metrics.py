"""Metrics of entities, coreference, relations, times, locations and the event record."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee import InputError, Ontology, Result
from mmee.cli import main
from mmee.document import BODY, TITLE
from mmee.scoring import Counts, evaluate
from mmee.scoring.alignment import SpanItem, align_spans
from mmee.scoring.error_listing import iter_error_documents
from mmee.scoring.resampling import compare, intervals
from mmee.scoring.spans import by_overlap
from mmee.spans import Span

ACE = Ontology.load("ace")
TEXT = "Ana Ruiz of Acme shot Bo in Lyon on Monday. She fled Paris. The attack killed him."
LYON = {"geonames_id": 1, "latitude": 45.75, "longitude": 4.85}
PARIS = {"geonames_id": 2, "latitude": 48.85, "longitude": 2.35}


def find_span(words, **fields):
    return {"start": TEXT.index(words), "end": TEXT.index(words) + len(words), **fields}


def make_entity(entity_id, entity_type, *mentions, **fields):
    spans = [find_span(mention) if isinstance(mention, str) else mention for mention in mentions]
    return {"id": entity_id, "type": entity_type, "mentions": spans, **fields}


def make_event(*triggers, type_name="Conflict.Attack", arguments=(), **fields):
    mentions = [{"trigger": find_span(trigger), "arguments": list(arguments)} for trigger in triggers]
    return {"type": type_name, "text_mentions": mentions, **fields}


def evaluate_fields(gold, predicted):
    return evaluate([Result(id="a", text=TEXT, **gold)], [Result(id="a", format=2, **predicted)], ACE)


span_items = st.lists(
    st.builds(
        lambda key, start, length: SpanItem(key, Span(start=start, end=start + length), None),
        st.sampled_from([BODY, TITLE]),
        st.integers(0, 8),
        st.integers(0, 4),
    ),
    max_size=6,
)


@given(span_items, span_items)
def test_alignment_is_one_to_one_and_no_pair_of_spans_is_closer(predicted, gold):
    def compute_overlap(first, second):
        shared = min(first.span.end, second.span.end) - max(first.span.start, second.span.start)
        return first.passage_key == second.passage_key and shared > 0

    def compute_distance(first, second):
        return abs(first.span.start - second.span.start) + abs(first.span.end - second.span.end)

    alignment = align_spans(predicted, gold)
    assert len(set(alignment.values())) == len(alignment)
    assert all(compute_overlap(*pair) for pair in alignment.items())
    distances = {item: compute_distance(*pair) for pair in alignment.items() for item in pair}
    for pair in ((first, second) for first in predicted for second in gold if compute_overlap(first, second)):
        assert min(distances.get(item, 99) for item in pair) <= compute_distance(*pair)


def test_entity_mentions_need_an_overlap_and_an_accepted_type():
    gold = [make_entity("1", "PER", "Ana Ruiz"), make_entity("2", "ORG", "Acme")]
    gold.append(make_entity("3", "GPE", "Lyon", accepted_types=["GPE", "LOC"]))
    predicted = [make_entity("a", "PER", "Ruiz", "Acme", "She"), make_entity("b", "LOC", "Lyon")]
    assert evaluate_fields({"entities": gold}, {"entities": predicted}).scores == {"entity_mention": Counts(2, 4, 3)}


def test_a_corpus_of_names_leaves_out_other_kinds_and_types():
    gold = {"entities": [make_entity("1", "PER", "Bo")], "labelled": ["entity_names"]}
    gold["labelled_types"] = {"entities": ["PER"]}
    mentions = [find_span("Bo", kind="name"), find_span("him", kind="pronoun"), find_span("Ana", kind="name")]
    predicted = [make_entity("a", "PER", *mentions), make_entity("b", "ORG", "Acme")]
    assert evaluate_fields(gold, {"entities": predicted}).scores["entity_mention"] == Counts(1, 2, 1)


def test_entity_coreference_is_over_gold_mentions_and_a_missed_one_is_a_singleton():
    gold = [make_entity("1", "PER", "Ana Ruiz", "She"), make_entity("2", "PER", "Bo", "him")]
    gold.append(make_entity("3", "FAC", "Lyon", "Paris"))
    predicted = [make_entity("a", "ORG", "Ana", "She", "Monday"), make_entity("b", "PER", "Bo")]
    counts = evaluate_fields({"entities": gold}, {"entities": predicted}).scores["entity_coreference"]
    assert (counts.muc, counts.b_cubed) == ((1, 1, 1, 2), (4, 4, 3, 4))


def test_event_coreference_is_over_overlapped_gold_triggers_of_any_type():
    events = [make_event("shot", "The attack", "fled", type_name="X"), make_event("killed", type_name="Y")]
    gold = {"events": events, "labelled": ["event_coreference"]}
    scores = evaluate_fields(gold, {"events": [make_event("shot", "attack", "killed", "Monday")]}).scores
    assert list(scores) == ["event_coreference"]
    assert scores["event_coreference"].muc == (1, 2, 1, 1)
    assert scores["event_coreference"].b_cubed == pytest.approx((5 / 3, 3, 3, 3))


def test_format_1_gold_gets_no_document_level_score():
    predicted = {"events": [make_event("shot", "attack")], "entities": [make_entity("a", "PER", "Ana", "She")]}
    scores = evaluate_fields({"events": [make_event("shot", "attack")]}, predicted).scores
    assert len(scores) == 11
    assert scores["text_event"] == Counts(2, 2, 2)


@pytest.mark.parametrize(
    ("relations", "expected"),
    [
        (["Works-For ana acme"], Counts(1, 1, 2)),
        (["Works-For acme ana", "Owns ana acme"], Counts(0, 1, 2)),
        (["Works-For ana acme", "Works-For ana acme"], Counts(1, 2, 2)),
        (["Works-For ana paris", "Works-For ana unknown"], Counts(0, 0, 2)),
        (["Family-Of bo ana"], Counts(1, 1, 2)),
    ],
)
def test_relations_are_scored_among_gold_entities_and_labelled_types(relations, expected):
    def parse_relations(lines):
        return [dict(zip(("type", "head", "tail"), line.split(), strict=True)) for line in lines]

    gold = {
        "entities": [make_entity(name, "PER", name) for name in ("Ana", "Acme", "Bo")],
        "relations": parse_relations(["Works-For Ana Acme", "Family-Of Ana Bo"]),
        "labelled_types": {"relations": ["Works-For", "Family-Of"]},
    }
    entities = [make_entity(name.lower(), "PER", name) for name in ("Ana", "Acme", "Bo", "Paris")]
    predicted = {"entities": entities, "relations": parse_relations(relations)}
    assert evaluate_fields(gold, predicted).scores["relation"] == expected


@pytest.mark.parametrize(
    ("words", "value", "correct"), [("on Monday", "2026-03-02", 1), ("Monday", None, 0), ("Lyon", "2026-03-02", 0)]
)
def test_a_time_needs_an_overlap_and_the_same_value(words, value, correct):
    gold = {"times": [find_span("Monday", value="2026-03-02")]}
    scores = evaluate_fields(gold, {"times": [find_span(words, value=value)]}).scores
    assert scores == {"time_value": Counts(correct, 1, 1)}


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ({"latitude": 45.75 + 1.44, "longitude": 4.85}, Counts(1, 1, 2)),  # 160.1 km
        ({"latitude": 45.75 + 1.46, "longitude": 4.85}, Counts(0, 1, 2)),  # 162.3 km
        (PARIS | {"geonames_id": 1}, Counts(1, 1, 2)),
        (None, Counts(0, 0, 2)),
    ],
)
def test_a_location_needs_the_same_id_or_a_distance_within_161_km(location, expected):
    gold = [make_entity("1", "GPE", "Lyon", location=LYON), make_entity("2", "GPE", "Paris", location=PARIS)]
    predicted = [make_entity("a", "GPE", "Lyon", location=location), make_entity("b", "GPE", "Bo", location=LYON)]
    assert evaluate_fields({"entities": gold}, {"entities": predicted}).scores["location"] == expected


@pytest.mark.parametrize(
    ("day", "location", "expected"),
    [("2026-03-02", "lyon", Counts(1, 1, 1)), ("2026-03-03", "paris", Counts(0, 1, 1)), (None, None, Counts(0, 0, 1))],
)
def test_the_event_record_is_that_of_the_event_with_most_gold_triggers(day, location, expected):
    record = {"time": {"earliest": "2026-03-02", "latest": "2026-03-02"}, "location": "1"}
    events = [make_event("shot", "attack", "killed", **record), make_event("fled"), make_event("Monday", **record)]
    gold = {"entities": [make_entity("1", "GPE", "Lyon")], "events": events}
    predicted = {
        "entities": [make_entity("lyon", "GPE", "Lyon"), make_entity("paris", "GPE", "Paris")],
        "events": [
            make_event("shot", "fled", time={"earliest": "1999-01-01"}, location="paris"),
            make_event("attack", "killed", time={"earliest": day, "latest": day}, location=location),
        ],
    }
    scores = evaluate_fields(gold, predicted).scores
    assert scores["event_date"] == scores["event_location"] == expected


def test_attribution_and_quantity_are_accuracies_over_correct_arguments():
    def make_fields(attacker, target, location):
        roles = {
            "Attacker": ("Ana", attacker),
            "Target": ("Bo", target),
            "Place": (location, {"attribution": "asserted"}),
        }
        arguments = [find_span(words, role=role, **fields) for role, (words, fields) in roles.items()]
        return {"events": [make_event("shot", arguments=arguments)]}

    gold = make_fields({"attribution": "alleged"}, {"attribution": "asserted", "quantity": {"value": 2}}, "Lyon")
    predicted = make_fields({"quantity": {"value": 1}}, {"quantity": {"value": 2, "qualifier": "at_least"}}, "Paris")
    scores = evaluate_fields(gold, predicted).scores
    assert (scores["attribution"], scores["quantity"]) == (Counts(1, 2, 2), Counts(0, 1, 1))
    assert evaluate_fields(gold, gold).scores["quantity"] == Counts(1, 1, 1)


def test_title_mentions_match_only_in_the_title():
    in_title = make_event("shot")
    in_title["text_mentions"][0]["in_title"] = True
    gold = {"title": TEXT.upper(), "events": [in_title]}
    assert evaluate_fields(gold, {"events": [in_title]}).scores["text_event"] == Counts(1, 1, 1)
    report = evaluate_fields(gold, {"events": [make_event("shot")]})
    assert report.scores["text_event"] == Counts(0, 1, 1)
    [listing] = iter_error_documents(report)
    assert [mention.trigger.text for _, mention in listing.iter_text_mentions()] == ["shot", "SHOT"]
    with pytest.raises(InputError, match="titles differ"):
        evaluate_fields(gold, {"title": "Another"})


@pytest.mark.parametrize(("gold_format", "left_out"), [({}, 1), ({"format": 1}, 1), ({"format": 2}, 0)])
def test_title_predictions_are_left_out_unless_gold_labels_titles(gold_format, left_out):
    event = make_event("shot", "shot")
    event["text_mentions"][0]["in_title"] = True
    gold = Result(id="a", title=TEXT, text=TEXT, events=[make_event("shot")], **gold_format)
    prediction = Result(id="a", format=2, events=[event])
    report = evaluate([gold], [prediction], ACE)
    assert report.title_predictions_left_out == left_out
    assert report.scores["text_event"] == by_overlap([(gold, prediction)], ACE)[0] == Counts(1, 2 - left_out, 1)


def test_predictions_outside_labelled_regions_are_left_out():
    gold = {"events": [make_event("shot")], "labelled_regions": [{"start": 0, "end": TEXT.index("She")}]}
    report = evaluate_fields(gold, {"events": [make_event("shot", "Monday", "killed")]})
    assert (report.scores["text_event"], report.region_predictions_left_out) == (Counts(1, 2, 1), 1)
    with pytest.raises(InputError, match="document a: labelled_regions"):
        evaluate_fields(gold | {"labelled_regions": [[0, 5]]}, {})


def make_entity_corpus(*clusterings):
    return [
        Result(id=index, entities=[make_entity(cluster, "PER", *cluster.split()) for cluster in clusters])
        for index, clusters in enumerate(clusterings)
    ]


def test_cluster_scores_have_intervals_and_a_paired_test():
    gold = make_entity_corpus(*[["Ana She", "Bo him"]] * 3)
    split = evaluate(gold, make_entity_corpus(*[["Ana She", "Bo", "him"]] * 3), ACE)
    expected_f1 = (200 / 3 + 600 / 7) / 2
    assert intervals(split, 50)["entity_coreference"] == pytest.approx((expected_f1, expected_f1))
    difference = compare(evaluate(gold, gold, ACE), split, 50)["entity_coreference"]
    assert difference.difference == pytest.approx(100 - expected_f1)


def test_the_command_reports_cluster_metrics_for_gold_without_events(tmp_path, capsys):
    path = tmp_path / "gold.jsonl"
    path.write_text(make_entity_corpus(["Ana She"])[0].model_dump_json(exclude_unset=True))
    assert main(["evaluate", str(path), str(path), "--json", "--errors", str(tmp_path / "errors.html")]) == 0
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert list(scores) == ["entity_mention", "entity_coreference"]
    assert scores["entity_coreference"]["ceaf_e"]["f1"] == scores["entity_coreference"]["conll_f1"] == 100
    assert main(["evaluate", str(path), str(path)]) == 0
    assert re.search(r"entity coreference( +100.0){3}( +1){3}\n +MUC", capsys.readouterr().out)
