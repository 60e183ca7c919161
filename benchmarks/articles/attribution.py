"""Measures wrongly asserted perpetrators and sources, with and without the head `attribution`.

python -m benchmarks.articles.attribution DATA [--preset P]
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from benchmarks.articles.entities import ResultRecorder
from benchmarks.options import parse_options
from mmee import Ontology, Result
from mmee.components.attribution import AttributionResolver
from mmee.document import PassageKey
from mmee.events import TextArgument, TextMention
from mmee.io import read_results
from mmee.scoring import evaluate
from mmee.spans import Span
from mmee.text.allegations import PERPETRATOR_ROLES, VIOLENT_TYPES
from mmee.training.attribution_labels import find_gold_mention
from text.articles import read_article_labels
from text.attribution import read_attribution_sentences

# The written sentences also accuse people of theft and bribery.
_SENTENCE_ROLES = PERPETRATOR_ROLES | {
    ("Transaction.Transfer-Ownership", "Buyer"),
    ("Transaction.Transfer-Money", "Giver"),
    ("Transaction.Transfer-Money", "Recipient"),
}

type Characters = set[tuple[PassageKey, int]]
type Roles = frozenset[tuple[str, str]]


def _get_characters(result: Result, mention: TextMention, entity_id: str | None, *spans: Span) -> Characters:
    """Return the characters of `spans` in the passage of `mention`, and those of all mentions of the entity."""
    located = [(mention.passage_key, span) for span in spans]
    for entity in result.entities or ():
        if entity.id == entity_id:
            located += [(item.passage_key, item) for item in entity.mentions]
    return {(key, index) for key, span in located for index in range(span.start, span.end)}


def _iter_asserted(result: Result, roles: Roles) -> Iterator[tuple[TextMention, TextArgument]]:
    """Yield the perpetrator arguments that are stated as facts."""
    for type_name, mention in result.iter_text_mentions():
        for argument in mention.arguments:
            if (
                (type_name, argument.role) in roles
                and argument.attribution != "alleged"
                and mention.realis != "negated"
            ):
                yield mention, argument


def count_sentence_outcomes(gold: Result, predicted: Result) -> Counter[str]:
    """A predicted perpetrator is right if any mention of its entity overlaps an asserted gold perpetrator."""
    expected = [_get_characters(gold, mention, None, item) for mention, item in _iter_asserted(gold, _SENTENCE_ROLES)]
    matches = [
        any(_get_characters(predicted, mention, argument.entity, argument) & characters for characters in expected)
        for mention, argument in _iter_asserted(predicted, _SENTENCE_ROLES)
    ]
    is_plain = getattr(gold, "kind", None) == "plain"
    return Counter(total=1, wrong=not all(matches), plain=is_plain, kept=is_plain and any(matches))


def count_article_outcomes(gold: Result, predicted: Result) -> Counter[str]:
    """Count predicted violent mentions, and gold perpetrator arguments of entities that the article does not accuse."""
    accused_ids = {
        participant.entity
        for event in gold.events
        for participant in event.participants or ()
        if participant.attribution == "alleged"
    }
    expected = [pair for pair in _iter_asserted(gold, PERPETRATOR_ROLES) if pair[1].entity not in accused_ids]
    right = set().union(*(_get_characters(gold, mention, item.entity, item) for mention, item in expected))
    asserted = list(_iter_asserted(predicted, PERPETRATOR_ROLES))
    wrong_ids = {
        id(mention) for mention, item in asserted if not _get_characters(predicted, mention, None, item) & right
    }
    kept_count = sum(
        any(
            mention.sentence
            and mention.sentence.start <= gold_argument.start < mention.sentence.end
            and mention.passage_key == gold_mention.passage_key
            and _get_characters(predicted, mention, None, argument)
            & _get_characters(gold, gold_mention, gold_argument.entity, gold_argument)
            for mention, argument in asserted
        )
        for gold_mention, gold_argument in expected
    )
    total = sum(type_name in VIOLENT_TYPES for type_name, _ in predicted.iter_text_mentions())
    return Counter(total=total, wrong=len(wrong_ids), plain=len(expected), kept=kept_count)


def count_sources(gold: Result, predicted: Result) -> Counter[str]:
    """Count over the predicted mentions whose trigger is right."""
    counts: Counter[str] = Counter()
    for type_name, mention in predicted.iter_text_mentions():
        if expected := find_gold_mention(gold, type_name, mention):
            overlap = _get_characters(gold, expected, expected.source) & _get_characters(
                predicted, mention, mention.source
            )
            counts.update(
                mentions=1,
                gold_sources=bool(expected.source),
                predicted_sources=bool(mention.source),
                right_sources=bool(overlap),
                right_mentions=bool(overlap) or not (expected.source or mention.source),
            )
    return counts


def format_figures(gold: Sequence[Result], predictions: Iterable[Result], are_articles: bool) -> str:
    """Return one line with the rates of `predictions`, which are in the order of `gold`."""
    count_outcomes = count_article_outcomes if are_articles else count_sentence_outcomes
    counts: Counter[str] = Counter()
    for pair in zip(gold, predictions, strict=True):
        counts += count_outcomes(*pair) + count_sources(*pair)
    rates = {
        "wrongly asserted": ("wrong", "total"),
        "plain kept": ("kept", "plain"),
        "source accuracy": ("right_mentions", "mentions"),
        "precision": ("right_sources", "predicted_sources"),
        "recall": ("right_sources", "gold_sources"),
    }
    return ", ".join(
        f"{name} {counts[part] / max(counts[whole], 1):.1%} ({counts[part]}/{counts[whole]})"
        for name, (part, whole) in rates.items()
    )


def main() -> None:
    options, extractor = parse_options(__doc__)

    def predict_results(gold: list[Result]) -> dict[str, list[Result]]:
        recorder = ResultRecorder()
        predicted = list(extractor.with_component(recorder, before=AttributionResolver).pipe(gold))
        # The head changes no entity.
        pairs = zip(recorder.results, predicted, strict=True)
        baseline = [result.model_copy(update={"entities": final.entities}) for result, final in pairs]
        return {"without the head": baseline, "with the head": predicted}

    gold = read_attribution_sentences("measure")
    for label, results in predict_results(gold).items():
        print(f"sentences, {label}: {format_figures(gold, results, are_articles=False)}", flush=True)
    gold = read_article_labels(options.data, "measure")
    for label, results in predict_results(gold).items():
        print(f"articles, {label}: {format_figures(gold, results, are_articles=True)}", flush=True)
    gold = list(read_results(options.data / "news-sentences/dev.jsonl.gz"))
    for label, results in predict_results(gold).items():
        scores = evaluate(gold, results, Ontology.load("ace")).scores
        figures = ", ".join(f"{name} F1 {scores[name].f1:.2f}" for name in ("text_event", "text_argument"))
        print(f"news-sentences dev, {label}: {figures}")


if __name__ == "__main__":
    main()
