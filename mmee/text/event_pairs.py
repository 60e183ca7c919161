"""The pairs of event mentions that may corefer, and their features."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mmee.events import TextArgument
from mmee.ontology import OPEN_TYPE
from mmee.spans import Span
from mmee.text.article_index import ArticleIndex, DateRange, Trigger, bucket_count
from mmee.text.pair_scorer import WordPair

_LEADING_ANTECEDENT_COUNT = 4  # the title and the lead report the main events
_RECENT_ANTECEDENT_COUNT = 16
_STEM_LENGTH = 4


def iter_candidate_pairs(triggers: Sequence[Trigger]) -> Iterator[tuple[int, int]]:
    """Yield the indices of each trigger's antecedent and its own.

    Both have the same type and realis and, since all open events have one type, those have the same stem too.
    """
    groups = defaultdict(list)
    for index in sorted(range(len(triggers)), key=lambda index: triggers[index].position):
        trigger = triggers[index]
        stem = str(trigger.mention.trigger.text).lower()[:_STEM_LENGTH] if trigger.type_name == OPEN_TYPE else None
        groups[trigger.type_name, trigger.mention.realis, stem].append(index)
    for indices in groups.values():
        for rank, index in enumerate(indices):
            recent_start = max(rank - _RECENT_ANTECEDENT_COUNT, 0)
            for antecedent in (*indices[: min(_LEADING_ANTECEDENT_COUNT, recent_start)], *indices[recent_start:rank]):
                yield antecedent, index


def _describe_count(arguments: Sequence[TextArgument]) -> str:
    quantity = arguments[0].quantity
    if len(arguments) > 1 or (quantity and quantity.value != 1):
        return "several"
    return "one" if quantity else "unknown"


def _compare_entities(article: ArticleIndex, first: set[str], second: set[str]) -> str:
    if first & second:
        return "same" if first == second else "overlapping"
    if any(not first.isdisjoint(article.list_containers(entity_id)) for entity_id in second):
        return "nested"
    if any(not second.isdisjoint(article.list_containers(entity_id)) for entity_id in first):
        return "nested"
    return f"different,{bool(first & article.named_ids) + bool(second & article.named_ids)}"


def _iter_role_features(
    article: ArticleIndex, first: Sequence[TextArgument], second: Sequence[TextArgument]
) -> Iterator[str]:
    """Compare the arguments of one role in two mentions."""
    first_texts = {str(argument.text).lower() for argument in first}
    has_same_text = any(str(argument.text).lower() in first_texts for argument in second)
    first_ids = {argument.entity for argument in first if argument.entity}
    second_ids = {argument.entity for argument in second if argument.entity}
    if not (first_ids and second_ids):
        yield f"value={has_same_text}"
        return
    comparison = _compare_entities(article, first_ids, second_ids)
    yield f"entity={comparison}"
    if comparison != "same":
        yield f"text={has_same_text}"
        yield f"entity_type={first[0].entity_type == second[0].entity_type}"
    counts = sorted((_describe_count(first), _describe_count(second)))
    yield f"count={counts}"
    if counts == ["several", "several"]:
        totals = {sum(item.quantity.value or 0 for item in side if item.quantity) for side in (first, second)}
        yield f"total={'unknown' if 0 in totals else len(totals)}"


def compare_dates(first: Sequence[DateRange], second: Sequence[DateRange]) -> str:
    """Return whether any range of `first` overlaps one of `second`, or which of the two are empty."""
    if not (first and second):
        return f"{bool(first)},{bool(second)}"
    overlaps = (start <= other_end and other_start <= end for start, end in first for other_start, other_end in second)
    return "overlapping" if any(overlaps) else "disjoint"


def iter_comparison_features(article: ArticleIndex, first: Trigger, second: Trigger) -> Iterator[str]:
    """Yield features of the distance, the arguments and the dates of two triggers of any types."""
    distance = abs(second.position.sentence_index - first.position.sentence_index)
    yield f"distance={bucket_count(distance)}"
    if not distance:
        yield f"path={article.describe_path(first.position, second.position)}"
    yield f"shared_entities={min(len(first.entity_ids & second.entity_ids), 2)}"
    for role in first.arguments.keys() & second.arguments.keys():
        for feature in _iter_role_features(article, first.arguments[role], second.arguments[role]):
            yield feature
            yield f"{role}:{feature}"
    sentence_dates = [article.sentence_dates[trigger.position.sentence_index] for trigger in (first, second)]
    if distance:
        yield f"sentence_dates={compare_dates(*([item.dates for item in items] for items in sentence_dates))}"
    argument_dates = [
        [item.dates for item in items if find_overlapping_argument(trigger, item.expression)]
        for trigger, items in zip((first, second), sentence_dates, strict=True)
    ]
    yield f"argument_dates={compare_dates(*argument_dates)}"


def find_overlapping_argument(trigger: Trigger, span: Span) -> TextArgument | None:
    """Return the first argument of `trigger` that overlaps `span`, which is in the same passage."""
    arguments = trigger.mention.arguments
    return next((argument for argument in arguments if argument.start < span.end and span.start < argument.end), None)


def _collect_sentence_entities(article: ArticleIndex, trigger: Trigger) -> set[str]:
    neighbors = article.sentence_triggers[trigger.position.sentence_index]
    return set().union(*(neighbor.entity_ids for neighbor in neighbors))


def build_coreference_pair(article: ArticleIndex, antecedent: Trigger, trigger: Trigger) -> WordPair:
    """Return the input of the coreference head for two triggers of one type and realis."""
    features = [
        *iter_comparison_features(article, antecedent, trigger),
        f"type={trigger.type_name}",
        f"realis={trigger.mention.realis}",
        f"passages={article.get_passage_kind(antecedent.position)},{article.get_passage_kind(trigger.position)}",
        f"antecedent_sentence={bucket_count(antecedent.position.sentence_index)}",
        f"antecedent_relation={article.get_relation(antecedent.position)}",
        f"relation={article.get_relation(trigger.position)}",
        f"argument_counts={min(len(antecedent.arguments), 3)},{min(len(trigger.arguments), 3)}",
        *(f"antecedent_only={role}" for role in antecedent.arguments.keys() - trigger.arguments.keys()),
        *(f"anaphor_only={role}" for role in trigger.arguments.keys() - antecedent.arguments.keys()),
    ]
    is_same_word = str(antecedent.mention.trigger.text).lower() == str(trigger.mention.trigger.text).lower()
    is_same_sentence = antecedent.position.sentence_index == trigger.position.sentence_index
    features.append(f"same_word={is_same_word},{is_same_sentence}")
    if not is_same_sentence:
        shared = _collect_sentence_entities(article, antecedent) & _collect_sentence_entities(article, trigger)
        features.append(f"sentence_entities={min(len(shared), 3)}")
    return WordPair(antecedent.position, trigger.position, features)
