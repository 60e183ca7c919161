from mmee import Ontology, Result
from mmee.scoring.counts import Counts
from mmee.scoring.spans import by_overlap, by_realis


def make_document(*mentions):
    events = [
        {
            "type": "Life.Die",
            "text_mentions": [
                {
                    "trigger": {"start": start, "end": end},
                    "realis": realis,
                    "arguments": [{"role": role, "start": first, "end": last} for role, first, last in arguments],
                }
            ],
        }
        for start, end, realis, *arguments in mentions
    ]
    return Result(events=events)


def test_spans_that_share_a_character_match_one_to_one():
    gold = make_document((0, 8, None, ("Victim", 10, 20), ("Place", 30, 35)), (40, 45, None))
    predicted = make_document((0, 4, None, ("Victim", 19, 22), ("Victim", 10, 12), ("Place", 35, 38)), (45, 48, None))
    assert by_overlap([(gold, predicted)], Ontology.load("ace")) == (Counts(1, 2, 2), Counts(1, 3, 2))
    assert by_overlap([(gold, make_document((0, 4, None), (5, 8, None)))], Ontology.load("ace"))[0] == Counts(1, 2, 2)


def test_realis_is_counted_only_on_correct_triggers():
    gold = make_document((0, 4, "actual"), (5, 9, "negated"), (10, 14, "possible"))
    predicted = make_document((0, 4, "actual"), (5, 9, "actual"), (10, 13, "possible"))
    assert by_realis([(gold, predicted)]) == {
        "actual": Counts(1, 2, 1),
        "possible": Counts(),
        "negated": Counts(0, 0, 1),
    }
