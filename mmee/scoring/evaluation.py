"""Micro-averaged scores over a corpus."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add, attrgetter
from typing import Any

from mmee.errors import InputError, UsageError
from mmee.events import Result
from mmee.io.name_list import format_name_counts, format_name_list
from mmee.ontology import Ontology
from mmee.scoring.alignment import SpanItem
from mmee.scoring.counts import Counts
from mmee.scoring.document_metrics import DocumentMatcher, iter_entity_items, iter_time_items, iter_trigger_items
from mmee.scoring.event_metrics import EventMatcher
from mmee.scoring.items import EventItems
from mmee.scoring.labels import EVENT_PARTS, LabelScope, read_scopes
from mmee.scoring.matching import Matches
from mmee.scoring.metrics import METRICS, Breakdown, Metric
from mmee.scoring.pairing import pair_documents
from mmee.scoring.rules import Rules, apply_filters

_STRICT_RULES = Rules()
_GROUP_GETTERS = {"type": attrgetter("type"), "role": attrgetter("record.role")}


@dataclass
class DocumentScores:
    """One gold document's counts by metric name, and the items of each metric that matches items."""

    gold: Result
    counts: dict[str, Counts] = field(default_factory=dict)
    matches: dict[str, Matches] = field(default_factory=dict)


@dataclass
class EvaluationResult:
    """The `scores` of one system by metric name, and what was left out of them."""

    rules: Rules = _STRICT_RULES
    metrics: Sequence[Metric] = ()
    scores: dict[str, Counts] = field(default_factory=dict)
    given: bool = False  # whether the predictions declare that they were given the gold mentions
    document_scores: list[DocumentScores] = field(default_factory=list, repr=False)
    incomplete: int = 0  # predicted documents that are partial or failed; they are scored as they are
    documents_left_out: int = 0
    predictions_outside: Counter[str] = field(default_factory=Counter)  # of the ontology, by type or role
    gold_outside: Counter[str] = field(default_factory=Counter)
    title_predictions_left_out: int = 0  # mentions in a title that the gold does not label
    region_predictions_left_out: int = 0  # mentions outside the gold's `labelled_regions`
    filtered: int = 0  # predicted mentions that the filters of `rules` removed
    unknown_images: set[str] = field(default_factory=set)  # that a prediction names and its gold document lacks

    @property
    def documents(self) -> int:
        return len(self.document_scores)

    @property
    def predictions_left_out(self) -> int:
        return self.predictions_outside.total()

    @property
    def gold_left_out(self) -> int:
        return self.gold_outside.total()

    def get_reported_names(self) -> dict[str, str]:
        """Return the keys of `scores` that this setting may report, by their reported name."""
        names = ((metric.given_name if self.given else metric.name, metric.name) for metric in self.metrics)
        return {reported_name: name for reported_name, name in names if reported_name and name in self.scores}

    def count_by(self, breakdown: Breakdown, metric_name: str) -> dict[str, Counts]:
        """Return the counts of `metric_name` for each type or role, or nothing if it has no such `breakdown`."""
        if not any(metric.name == metric_name and breakdown in metric.breakdowns for metric in self.metrics):
            return {}
        get_group = _GROUP_GETTERS[breakdown]
        matches = [scores.matches[metric_name] for scores in self.document_scores if metric_name in scores.matches]
        correct = Counter(get_group(item) for match in matches for item, _ in match.correct)
        predicted = Counter(get_group(item) for match in matches for item in match.predicted)
        gold = Counter(get_group(item) for match in matches for item in match.gold)
        return {group: Counts(correct[group], predicted[group], gold[group]) for group in sorted(predicted | gold)}


def _were_given_mentions(predictions: Sequence[Result]) -> bool:
    """A failed result need not declare it, as it may have been made without its document."""
    undeclared = [result for result in predictions if (result.model_extra or {}).get("given") != "mentions"]
    is_given = len(undeclared) < len(predictions)
    undeclared_ids = [str(result.id) for result in undeclared if result.status != "failed"]
    if is_given and undeclared_ids:
        raise InputError(
            "the predictions mix two settings: "
            f"some were given the gold mentions, but not {format_name_list(undeclared_ids)}"
        )
    return is_given


def _select_metrics(scopes: Sequence[LabelScope]) -> list[Metric]:
    """The metrics of event mentions are omitted only for gold that labels other parts alone."""
    parts = set().union(*(scope.parts for scope in scopes))
    has_event_parts = not parts or not parts.isdisjoint(EVENT_PARTS)
    return [metric for metric in METRICS if (parts.intersection(metric.parts) if metric.parts else has_event_parts)]


def _count_unlabelled_predictions(report: EvaluationResult, prediction: Result, scope: LabelScope) -> None:
    if scope.regions is None and scope.includes_title:
        return
    items: list[SpanItem[Any]] = [*iter_trigger_items(prediction)]
    if scope.parts - EVENT_PARTS:
        items += [*iter_entity_items(prediction), *iter_time_items(prediction)]
    exclusions = Counter(scope.find_exclusion(item.passage_key, item.span) for item in items)
    report.title_predictions_left_out += exclusions["title"]
    report.region_predictions_left_out += exclusions["region"]


def _add_document(
    report: EvaluationResult, gold: Result, prediction: Result, ontology: Ontology, scope: LabelScope
) -> bool:
    """Score one document into `report`. Return whether the predicted mentions are the gold ones."""
    predicted_items = EventItems(prediction, ontology, scope)
    gold_items = EventItems(gold, ontology, scope)
    # Compared before the filters, which remove incorrect mentions.
    predicted_keys = {mention.key for mention in predicted_items.mentions}
    gold_keys = {mention.key for mention in gold_items.mentions}
    may_lack_mentions = report.given and prediction.status != "ok"
    if image_ids := {image.id for image in gold.images}:
        report.unknown_images |= set(filter(None, (item.image_id for item in predicted_items.mentions))) - image_ids
    report.filtered += apply_filters(predicted_items, gold_items, report.rules, str(gold.id))
    report.incomplete += prediction.status != "ok"
    report.predictions_outside.update(predicted_items.outside_ontology)
    report.gold_outside.update(gold_items.outside_ontology)
    _count_unlabelled_predictions(report, prediction, scope)

    matchers = {
        EventMatcher: EventMatcher(predicted_items, gold_items, report.rules.protocol),
        DocumentMatcher: DocumentMatcher(prediction, gold, scope),
    }
    scores = DocumentScores(gold)
    for metric in report.metrics:
        if not metric.parts or not scope.parts.isdisjoint(metric.parts):
            outcome = metric.score_document(matchers[metric.matcher])
            if isinstance(outcome, Matches):
                scores.matches[metric.name] = outcome
            scores.counts[metric.name] = outcome.get_counts() if isinstance(outcome, Matches) else outcome
    report.document_scores.append(scores)
    return predicted_keys <= gold_keys if may_lack_mentions else predicted_keys == gold_keys


def evaluate(
    gold: Iterable[Result],
    predicted: Iterable[Result],
    ontology: Ontology,
    rules: Rules = _STRICT_RULES,
    leave_out: Collection[str] = (),
) -> EvaluationResult:
    """Score the `predicted` documents against the `gold` ones with the same ids, under `rules`.

    `ontology` declares the event types and roles that the corpus labels. The ids in `leave_out` are not scored, and
    need no prediction. `coreference` is scored only if the predicted mentions are the gold ones.
    """
    pairs = pair_documents(gold, predicted, leave_out)
    scopes = read_scopes([document for document, _ in pairs])
    report = EvaluationResult(
        rules,
        _select_metrics(scopes),
        given=_were_given_mentions([prediction for _, prediction in pairs]),
        documents_left_out=len(set(leave_out)),
    )
    differing_ids = []
    for (document, prediction), scope in zip(pairs, scopes, strict=True):
        if not _add_document(report, document, prediction, ontology, scope):
            differing_ids.append(str(document.id))
    if report.given and differing_ids:
        ids = format_name_list(differing_ids)
        raise InputError(f"the predictions say they were given the gold mentions, but have others in {ids}")
    for metric in report.metrics:
        if metric.name != "coreference" or not differing_ids:
            counts = [scores.counts[metric.name] for scores in report.document_scores if metric.name in scores.counts]
            report.scores[metric.name] = reduce(add, counts) if counts else Counts()
    return report


def check_gold_is_scored(report: EvaluationResult, ontology: Ontology) -> None:
    """Raise `UsageError` if `ontology` excluded gold labels from `report`, and no metric has any other."""
    has_gold = any(ratios.recall_denominator for counts in report.scores.values() for ratios in counts.get_components())
    if report.gold_outside and not has_gold and "text_event" in report.scores:
        raise UsageError(
            f"the ontology {ontology.name} leaves out all the gold labels: {format_name_counts(report.gold_outside, 3)}"
            "; give the --ontology that the corpus is labelled for, which mmee convert writes beside its output"
        )
