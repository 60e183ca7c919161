"""Scores of `--ontology open` on QA-SRL (Roit et al. 2020): python -m benchmarks.open_events DATA"""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.options import parse_options
from mmee import Document, Extractor
from mmee.events import TextArgument
from mmee.io.corpora.files import Row
from mmee.scoring.counts import Counts
from mmee.scoring.matching import solve_assignment
from text.corpora import read_rows

_ADJUNCT_ROLES = ("when", "where")


def _count_matches(arguments: Sequence[TextArgument], answers: Sequence[Row], match_roles: bool) -> Counts:
    """Match one to one each of `arguments` that lies inside one of `answers`."""
    weights = {
        (row, column): 1
        for row, argument in enumerate(arguments)
        for column, answer in enumerate(answers)
        if answer["start"] <= argument.start < argument.end <= answer["end"]
        and (not match_roles or argument.role.lower() == answer["role"])
    }
    return Counts(len(solve_assignment(weights)), len(arguments), len(answers))


def print_scores(extractor: Extractor, path: Path) -> None:
    """Print the recall of the gold verbs in `path`, and the scores of their arguments."""
    rows = read_rows(path)
    verb_count = 0
    found_count = 0
    counts = Counts()
    adjunct_counts = Counts()
    for row, result in zip(rows, extractor.pipe(Document(text=row["text"]) for row in rows), strict=True):
        predicted = {mention.trigger.end: mention.arguments for _, mention in result.iter_text_mentions()}
        for verb in row["events"]:
            verb_count += 1
            found_count += verb["end"] in predicted
            arguments = predicted.get(verb["end"], [])
            counts += _count_matches(arguments, verb["arguments"], match_roles=False)
            adjunct_counts += _count_matches(
                [argument for argument in arguments if argument.role.lower() in _ADJUNCT_ROLES],
                [answer for answer in verb["arguments"] if answer["role"] in _ADJUNCT_ROLES],
                match_roles=True,
            )
    print(f"{path.name}: {found_count / verb_count:.1%} of {verb_count} verbs")
    for label, item in {"arguments": counts, "When and Where": adjunct_counts}.items():
        print(f"  {label:16} P {item.precision:.1f}  R {item.recall:.1f}  F1 {item.f1:.1f}", flush=True)


def main() -> None:
    args, extractor = parse_options(__doc__, ontology="open")
    for source in ("wikinews", "wikipedia"):
        print_scores(extractor, args.data / f"corpora/qasrl/dev-{source}.jsonl.gz")


if __name__ == "__main__":
    main()
