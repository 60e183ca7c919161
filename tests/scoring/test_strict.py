import pytest

from mmee import InputError, Ontology, Result
from mmee.scoring import Counts, evaluate

ACE = Ontology.load("ace")
END_TO_END = [f"{medium}_{unit}" for medium in ("text", "image", "multimedia") for unit in ("event", "argument")]


def make_event(
    type_name="Life.Die", start=0, role="Victim", image="p", box=(0, 0, 10, 10), linked=True, caption_of=None
):
    argument = {"role": role, "start": 5, "end": 8}
    return {
        "type": type_name,
        "text_mentions": [{"caption_of": caption_of, "trigger": {"start": start, "end": 4}, "arguments": [argument]}],
        "image_mentions": [{"image": image, "arguments": [{"role": role, "box": box}]}],
        "links": [{"text_mention": 0, "image_mention": 0}] * linked,
    }


def evaluate_events(gold, predicted, ontology=ACE):
    return evaluate([Result(id="a", events=gold)], [Result(id="a", events=predicted)], ontology)


@pytest.mark.parametrize(
    ("change", "correct"),
    [
        ({}, [1, 1, 1, 1, 1, 2]),
        ({"start": 1}, [0, 0, 1, 1, 0, 0]),
        ({"caption_of": "p"}, [0, 0, 1, 1, 0, 0]),
        ({"image": "q"}, [1, 1, 0, 0, 0, 0]),
        ({"role": "Agent"}, [1, 0, 1, 0, 1, 0]),
        ({"box": (0, 0, 10, 5)}, [1, 1, 1, 1, 1, 2]),
        ({"box": (0, 0, 10, 4.9)}, [1, 1, 1, 0, 1, 1]),
        ({"linked": False}, [1, 1, 1, 1, 0, 0]),
        ({"type_name": "Conflict.Attack", "role": "Target"}, [0, 0, 0, 0, 0, 0]),
    ],
)
def test_an_error_lowers_exactly_the_dependent_scores(change, correct):
    scores = evaluate_events([make_event()], [make_event(**change)]).scores
    assert [scores[name].correct for name in END_TO_END] == correct


def test_a_duplicate_prediction_is_correct_once():
    scores = evaluate_events([make_event()], [make_event(), make_event()]).scores
    assert scores["text_event"] == scores["image_argument"] == scores["multimedia_event"] == Counts(1, 2, 1)
    assert (scores["text_event"].precision, scores["text_event"].recall) == (50, 100)
    assert scores["text_event"].f1 == pytest.approx(200 / 3)


def test_the_ontology_and_not_the_gold_file_declares_the_scored_labels():
    predicted = [make_event(role="Time"), make_event("Life.Marry", role="Person", image="q")]
    assert evaluate_events([], predicted).scores["text_event"] == Counts(0, 2, 0)
    narrow = evaluate_events([], predicted, Ontology.load("m2e2"))
    assert (narrow.scores["text_event"], narrow.scores["text_argument"]) == (Counts(0, 1, 0), Counts())
    assert narrow.predictions_left_out == 6
    assert evaluate_events([], predicted, ACE.model_copy(update={"media": ["text"]})).scores["image_event"] == Counts()


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([], "predictions lack the documents a"),
        ([Result(id="a"), Result(id="b")], "gold file lacks the documents b"),
        ([Result(id="a"), Result(id="a")], "the id a twice"),
        ([Result(id="a", text="other")], "texts differ"),
    ],
)
def test_gold_and_predictions_must_have_the_same_documents(predicted, message):
    with pytest.raises(InputError, match=message):
        evaluate([Result(id="a", text="text")], predicted, ACE)
