"""Scores of the types that `news` adds, and of ACE's types in other letter cases: python -m benchmarks.coverage DATA"""

import json
from pathlib import Path

from benchmarks.options import parse_options
from mmee import Document, Extractor, Ontology, Result
from mmee.io import read_documents, read_results
from mmee.io.validation import DocumentInput
from mmee.scoring import evaluate
from text.corpora import read_rows
from text.labels import add_labels, join_labels, read_parallel_texts, recase_sentence

_MAIN_EVENTS_PATH = Path(__file__).parent.parent / "text/labels/main-events.jsonl"
_LEAD_LENGTH = 600  # characters


def _print_scores(label: str, extractor: Extractor, gold: list[Result], *ontologies: Ontology) -> None:
    predicted = list(extractor.pipe(gold))
    for ontology in ontologies:
        scores = evaluate(gold, predicted, ontology).scores
        triggers = scores["text_event"]
        print(
            f"{label}, {ontology.name} types: trigger F1 {triggers.f1:.1f} of {triggers.gold}, "
            f"argument F1 {scores['text_argument'].f1:.1f}",
            flush=True,
        )


def _read_article(data_directory: Path, corpus: str, key: str) -> DocumentInput:
    if corpus == "pages":
        return next(iter(read_documents(data_directory / f"pages/{key}.html.gz")))
    if corpus == "ntrex":
        rows = read_rows(data_directory / "corpora/parallel/ntrex.jsonl.gz")
        title, *sentences = (row["en"] for row in rows if row["document_id"] == key)
        return Document(title=title, text=" ".join(sentences))
    row = read_rows(data_directory / "corpora/giveme5w1h/gold.jsonl.gz")[int(key)]
    return Document(title=row["title"], text=row["text"])


def _print_main_event_coverage(extractor: Extractor, data_directory: Path) -> None:
    """An article is covered if its title or its lead has a mention of a type that is labelled as its main happening.

    A label is null for an article that reports no happening, and empty if the ontology has no type for it.
    """
    rows = [json.loads(line) for line in _MAIN_EVENTS_PATH.read_bytes().splitlines()]
    reports = [(corpus, key, set(names)) for corpus, key, names in rows if names is not None]
    results = extractor.pipe(_read_article(data_directory, corpus, key) for corpus, key, _ in reports)
    covered_count = sum(
        any(
            name in names and mention.caption_of is None and mention.trigger.start < _LEAD_LENGTH
            for name, mention in result.iter_text_mentions()
        )
        for result, (_, _, names) in zip(results, reports, strict=True)
    )
    print(
        f"of {len(rows)} articles, {len(reports)} report a happening; the ontology has a type for "
        f"{sum(bool(names) for *_, names in reports)}, and {covered_count} get that type"
    )


def main() -> None:
    args, extractor = parse_options(__doc__, ontology="news")
    ace = Ontology.load("ace")
    added_types = {name: value for name, value in extractor.ontology.types.items() if name not in ace.types}
    added = Ontology(name="added", types=added_types)

    sentences = list(read_results(args.data / "news-sentences/dev.jsonl.gz"))
    _print_scores("news-sentences", extractor, list(add_labels("dev-added-types", sentences)), ace, added)
    ntrex = list(join_labels("ntrex-dev", read_parallel_texts(args.data, "ntrex", "en")))
    _print_scores("NTREX", extractor, ntrex, ace, added)
    for recase in (str.upper, str.title, str.lower):
        recased = [copy for sentence in sentences if (copy := recase_sentence(sentence, recase))]
        _print_scores(f"news-sentences, {recase.__name__} case", extractor, recased, ace)
    _print_main_event_coverage(extractor, args.data)


if __name__ == "__main__":
    main()
