"""Text scores beside the strict ones: spans matched by overlap, and realis."""

from collections import Counter
from collections.abc import Iterable
from typing import get_args

from mmee.events import Realis, Result, TextArgument, TextMention
from mmee.ontology import Ontology
from mmee.scoring.counts import Counts
from mmee.scoring.matching import Matches, match_items
from mmee.spans import Span

type _TypedMention = tuple[str, TextMention]


def _spans_overlap(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end


def _match_triggers(gold: Result, prediction: Result, ontology: Ontology | None = None) -> Matches:
    includes_title = gold.has_title_labels

    def select_mentions(document: Result) -> list[_TypedMention]:
        return [
            (type_name, mention)
            for type_name, mention in document.iter_text_mentions()
            if (includes_title or not mention.in_title) and (not ontology or ontology.includes_type("text", type_name))
        ]

    return match_items(
        select_mentions(prediction),
        select_mentions(gold),
        lambda pair: (pair[0], pair[1].passage_key),
        lambda first, second: _spans_overlap(first[1].trigger, second[1].trigger),
    )


def by_overlap(pairs: Iterable[tuple[Result, Result]], ontology: Ontology) -> tuple[Counts, Counts]:
    """Return the trigger and the argument counts of (gold, predicted) `pairs` within `ontology`.

    Spans match one to one if they share a character.
    """

    def select_arguments(typed_mention: _TypedMention) -> list[TextArgument]:
        roles = ontology.get_roles("text", typed_mention[0])
        return [argument for argument in typed_mention[1].arguments if argument.role in roles]

    trigger_counts = Counts()
    argument_counts = Counts()
    for gold, prediction in pairs:
        triggers = _match_triggers(gold, prediction, ontology)
        trigger_counts += triggers.get_counts()
        arguments = (
            match_items(select_arguments(first), select_arguments(second), lambda item: item.role, _spans_overlap)
            for first, second in triggers.correct
        )
        argument_counts += Counts(
            sum(len(matches.correct) for matches in arguments),
            sum(len(select_arguments(mention)) for mention in triggers.predicted),
            sum(len(select_arguments(mention)) for mention in triggers.gold),
        )
    return trigger_counts, argument_counts


def by_realis(pairs: Iterable[tuple[Result, Result]]) -> dict[Realis, Counts]:
    """Return each realis's counts, over the triggers of (gold, predicted) `pairs` that are strictly correct."""
    labels = [
        (predicted.realis, gold.realis)
        for documents in pairs
        for (_, predicted), (_, gold) in _match_triggers(*documents).correct
        if gold.realis and (predicted.trigger.start, predicted.trigger.end) == (gold.trigger.start, gold.trigger.end)
    ]
    correct_counts = Counter(gold for predicted, gold in labels if predicted == gold)
    predicted_counts = Counter(predicted for predicted, _ in labels)
    gold_counts = Counter(gold for _, gold in labels)
    return {
        realis: Counts(correct_counts[realis], predicted_counts[realis], gold_counts[realis])
        for realis in get_args(Realis)
    }
