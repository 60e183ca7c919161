"""An evaluation result as a text table and as JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, get_args

from mmee.io.name_list import format_name_list
from mmee.scoring.clusters import ClusterCounts
from mmee.scoring.counts import Counts, Ratios
from mmee.scoring.evaluation import EvaluationResult
from mmee.scoring.metrics import Breakdown

if TYPE_CHECKING:  # numpy is slow to import
    from mmee.scoring.resampling import Difference, Interval

_HEADINGS = ["precision", "recall", "F1", "correct", "predicted", "gold"]
_CLUSTER_METRIC_TITLES = {"muc": "MUC", "b_cubed": "B-cubed", "ceaf_e": "CEAF-e"}
_TOTAL_NAMES = (
    "documents",
    "documents_left_out",
    "incomplete",
    "predictions_left_out",
    "gold_left_out",
    "title_predictions_left_out",
    "region_predictions_left_out",
    "filtered",
)


def _get_percentages(score: Counts | Ratios) -> dict[str, float]:
    return {"precision": score.precision, "recall": score.recall, "f1": score.f1}


def _serialize_counts(counts: Counts) -> dict[str, Any]:
    fields: dict[str, Any] = _get_percentages(counts)
    fields |= {"correct": counts.correct, "predicted": counts.predicted, "gold": counts.gold}
    if isinstance(counts, ClusterCounts):
        fields |= {name: _get_percentages(getattr(counts, name)) for name in _CLUSTER_METRIC_TITLES}
        fields["conll_f1"] = counts.conll_f1
    return fields


def serialize_report(report: EvaluationResult, intervals: Mapping[str, Interval]) -> dict[str, Any]:
    """Return the JSON fields of `report`, with the F1 `intervals` by metric name."""
    names = report.get_reported_names()
    scores = {name: _serialize_counts(report.scores[key]) for name, key in names.items()}
    for name, interval in intervals.items():
        scores[name]["f1_interval"] = interval
    fields = {"format": 1, **asdict(report.rules), "given": "mentions" if report.given else None}
    fields |= {name: getattr(report, name) for name in _TOTAL_NAMES} | {"scores": scores}
    for breakdown in get_args(Breakdown):
        groups_by_name = {name: report.count_by(breakdown, key) for name, key in names.items()}
        fields[f"by_{breakdown}"] = {
            name: {group: _serialize_counts(counts) for group, counts in groups.items()}
            for name, groups in groups_by_name.items()
            if groups
        }
    return fields | {"notes": list(_iter_notes(report))}


def _align_columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(len(row[column]) for row in rows if column < len(row)) for column in range(max(map(len, rows)))]
    lines = (
        [row[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=False))]
        for row in rows
    )
    return "\n".join("  ".join(line).rstrip() for line in lines)


def _format_percentages(score: Counts | Ratios) -> list[str]:
    return [f"{percentage:.1f}" for percentage in _get_percentages(score).values()]


def _format_counts(counts: Counts) -> list[str]:
    percentages = ["-"] * 3 if counts.is_empty else _format_percentages(counts)
    return [*percentages, str(counts.correct), str(counts.predicted), str(counts.gold)]


def _format_name(name: str) -> str:
    return name.replace("_", " ")


def _format_interval(interval: Interval | None) -> str:
    return f"{interval[0]:.1f} to {interval[1]:.1f}" if interval else ""


def _format_left_out(counts: Counter[str], side: str) -> str:
    names = [name if name.isprintable() else ascii(name)[1:-1] for name, _ in counts.most_common()]
    return f"{counts.total()} {side}" + (f" ({format_name_list(names, 3)})" if counts else "")


def describe_setting(report: EvaluationResult) -> str:
    """Return the protocol and the options under which `report` was scored."""
    options = {
        "given the gold mentions": report.given,
        "event sentences only": report.rules.event_sentences_only,
        "event images only": report.rules.event_images_only,
    }
    return ", ".join([f"{report.rules.protocol.capitalize()} protocol", *filter(options.get, options)])


def _iter_notes(report: EvaluationResult) -> Iterator[str]:
    left_out = f" Left out by id: {report.documents_left_out}." if report.documents_left_out else ""
    yield (
        f"{describe_setting(report)}. "
        f"Documents: {report.documents}, of which partial or failed: {report.incomplete}.{left_out}"
    )
    if "text_event" in report.scores:
        yield from _iter_event_notes(report)
    if report.title_predictions_left_out:
        yield f"Predicted mentions in unlabelled titles, left out: {report.title_predictions_left_out}."
    if report.region_predictions_left_out:
        yield f"Predicted mentions outside the labelled regions, left out: {report.region_predictions_left_out}."
    if any(isinstance(counts, ClusterCounts) for counts in report.scores.values()):
        yield "An entity or event coreference row is the mean of MUC and B-cubed, and its counts are MUC's links."


def _iter_event_notes(report: EvaluationResult) -> Iterator[str]:
    yield (
        "Mentions and arguments outside the ontology, left out: "
        f"{_format_left_out(report.predictions_outside, 'predicted')}, {_format_left_out(report.gold_outside, 'gold')}."
    )
    if report.rules.protocol == "lenient" and not report.given:
        yield "The lenient link rule is from memory of the WASE paper, whose released code has no multimedia scorer."
    if report.rules.event_sentences_only or report.rules.event_images_only:
        yield f"The filters read the gold labels. They removed {report.filtered} predicted mentions."
    if report.unknown_images:
        names = format_name_list(sorted(map(ascii, report.unknown_images)), 3)
        yield f"Predictions name images that their gold documents lack, and count as wrong: {names}."
    if "coreference" not in report.scores:
        yield "Coreference is not scored: it needs predictions that were given the gold mentions."
    elif not report.given and (report.scores["text_event"].gold or report.scores["image_event"].gold):
        yield (
            "The predicted mentions are exactly the gold ones. If the system was given them, "
            'these are not end-to-end scores: mark its results with "given": "mentions".'
        )


def format_table(report: EvaluationResult, intervals: Mapping[str, Interval], breakdowns: Sequence[Breakdown]) -> str:
    """Return the scores of `report` with their F1 `intervals`, then their `breakdowns`, then the notes."""
    names = report.get_reported_names()
    rows = [["", *_HEADINGS, *(["F1, 95%"] if intervals else [])]]
    for name, key in names.items():
        counts = report.scores[key]
        rows.append([_format_name(name), *_format_counts(counts), _format_interval(intervals.get(name))])
        if name == "multimedia_event" and "coreference" not in report.scores:
            rows.append(["coreference", *["-"] * len(_HEADINGS)])
        if isinstance(counts, ClusterCounts) and not counts.is_empty:
            for attribute, title in _CLUSTER_METRIC_TITLES.items():
                rows.append([f"  {title}", *_format_percentages(getattr(counts, attribute))])
            rows.append(["  CoNLL mean", "", "", f"{counts.conll_f1:.1f}"])
    for breakdown in dict.fromkeys(breakdowns):
        for name, key in names.items():
            if groups := report.count_by(breakdown, key):
                rows += [[""], [f"{_format_name(name)}, by {breakdown}"]]
                rows += [[f"  {group}", *_format_counts(counts)] for group, counts in groups.items()]
    return "\n".join([_align_columns(rows), "", *_iter_notes(report)])


def format_comparison(report: EvaluationResult, differences: Mapping[str, Difference]) -> str:
    """Return a table of the `differences` between `report` and another system."""
    names = report.get_reported_names()
    rows = [["paired test", "F1", "other F1", "difference", "95%", "p"]]
    for name, result in differences.items():
        figures = f"{report.scores[names[name]].f1:.1f}", f"{result.other_f1:.1f}", f"{result.difference:+.1f}"
        rows.append([_format_name(name), *figures, _format_interval(result.interval), f"{result.p:.4f}"])
    return _align_columns(rows)
