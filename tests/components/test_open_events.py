import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmee import Extractor, Ontology, UsageError
from mmee.render.summary import format_summary
from mmee.text.predicate_pairs import PATH_FEATURE_COUNT, iter_argument_candidates
from tests.helpers import assert_same_events, summarize_mentions

ARTICLE = {
    "date": "2026-03-04",
    "text": "Ana Ruiz painted a mural in Lyon on Monday to honour the dockers. She did not thank the mayor.",
}


@pytest.fixture(scope="module")
def open_extractor(extractor):
    return extractor.with_ontology("open")


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_every_verb_is_an_event_with_its_answers(open_extractor, preset):
    extractor = open_extractor if preset == "default" else Extractor.load(preset=preset, ontology="open")
    arguments = {trigger: roles for _, trigger, roles in summarize_mentions(extractor(ARTICLE))}
    assert arguments.keys() == {"painted", "honour", "thank"}
    assert arguments["painted"] >= {("Who", "Ana Ruiz"), ("What", "mural"), ("Where", "Lyon"), ("When", "Monday")}
    assert arguments["thank"] == {("Who", "She"), ("Whom", "mayor")}


def test_entities_times_and_locations_are_resolved(open_extractor):
    result = open_extractor(ARTICLE)
    names = {entity.id: entity.name for entity in result.entities}
    events = {event.text_mentions[0].trigger.text: event for event in result.events}
    assert (names[events["painted"].location], events["painted"].time.earliest) == ("Lyon", "2026-03-02")
    assert ("Who", "Ana Ruiz") in [(item.role, names[item.entity]) for item in events["thank"].participants]
    assert events["thank"].text_mentions[0].realis == "negated"


def test_the_summary_starts_with_the_main_event(open_extractor):
    line = format_summary(open_extractor(ARTICLE)).splitlines()[1]
    assert line.startswith("  Main event: [painted] | Who: Ana Ruiz | Where: Lyon | When: 2026-03-02 | What: a mural")


def test_an_accused_agent_is_alleged(open_extractor):
    result = open_extractor({"text": "Tom Hale is accused of stabbing a guard."})
    [mention] = [mention for _, mention in result.iter_text_mentions() if mention.trigger.text == "stabbing"]
    assert [item.attribution for item in mention.arguments if item.role == "Who"] == ["alleged"]


def test_results_do_not_depend_on_the_batch(open_extractor):
    documents = [ARTICLE, {"text": "Rain."}, {"text": ""}, {"text": "They ran and hid. " * 700}]
    assert_same_events(open_extractor.pipe(documents), [next(open_extractor.pipe([item])) for item in documents])


def test_an_ontology_may_combine_open_events_with_types(extractor):
    types = Ontology.load("open").types | Ontology.load("ace").types
    result = extractor.with_ontology(Ontology(name="both", types=types))({"text": "Police arrested two men."})
    assert {event.type for event in result.events} == {"Open", "Justice.Arrest-Jail"}


def test_a_custom_type_named_open_is_not_the_open_ontology(extractor):
    ontology = Ontology.parse_yaml("name: shops\ntypes:\n  Open:\n    description: A shop opens.\n    triggers: [open]")
    result = extractor.with_ontology(ontology)({"text": "The bakery opened on Friday, and the baker sang."})
    assert [trigger for _, trigger, _ in summarize_mentions(result)] == ["opened"]


def test_a_model_without_the_head_is_refused():
    with pytest.raises(UsageError, match="needs a model with the heads entities and open_events"):
        Extractor.load(preset="base", ontology="open")


@given(st.data())
def test_the_neighbours_of_a_predicate_are_candidates_with_valid_features(data):
    heads = [0, *(data.draw(st.integers(0, word - 1)) for word in range(1, data.draw(st.integers(1, 30))))]
    predicate = data.draw(st.integers(0, len(heads) - 1))
    candidates = dict(iter_argument_candidates(predicate, heads, ["obj"] * len(heads)))
    neighbours = {heads[predicate], *(word for word, head in enumerate(heads) if head == predicate)} - {predicate}
    assert neighbours <= candidates.keys() <= set(range(len(heads))) - {predicate}
    assert all(0 <= index < PATH_FEATURE_COUNT for features in candidates.values() for index in features)
