"""Entities, coreference and relations from raw text: python -m benchmarks.articles.entities DATA [--preset P]"""

from collections.abc import Sequence

from benchmarks.options import parse_options
from mmee import Ontology, Result
from mmee.components import Component, DocumentState
from mmee.components.entity_decoding import EntityDecoder
from mmee.events import group_events
from mmee.io import read_results
from mmee.io.corpora.conversion import read_corpus
from mmee.scoring import evaluate
from text.articles import read_article_labels


class ResultRecorder(Component):
    """A component that records the results that the pipeline would give if it ended there."""

    requires = frozenset({"text_mentions"})
    assigns = frozenset()

    def __init__(self) -> None:
        self.results: list[Result] = []

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            mentions = [(typed.type_name, typed.mention.model_copy(deep=True)) for typed in state.text_mentions]
            self.results.append(Result.from_document(state.document, events=group_events(mentions, [], [])))


def main() -> None:
    options, extractor = parse_options(__doc__)

    def print_scores(label: str, gold: list[Result], predicted: list[Result], *metrics: str) -> None:
        scores = evaluate(gold, predicted, Ontology.load("ace")).scores
        for metric in metrics:
            counts = scores[metric]
            print(f"{label}, {metric}: P {counts.precision:.1f}, R {counts.recall:.1f}, F1 {counts.f1:.1f}", flush=True)

    corpora = options.data / "corpora"
    gold = read_corpus("wikievents", [corpora / "wikievents/dev-entities.jsonl.gz"])
    print_scores("WikiEvents dev", gold, list(extractor.pipe(gold)), "entity_mention", "entity_coreference")
    gold = read_corpus("conll04", [corpora / "conll04/dev.jsonl.gz"])
    print_scores("CoNLL04 dev", gold, list(extractor.pipe(gold)), "entity_mention", "relation")
    gold = read_article_labels(options.data, "measure")
    predicted = list(extractor.pipe(gold))
    print_scores("model-labelled articles", gold, predicted, "entity_mention", "entity_coreference", "relation")

    gold = list(read_results(options.data / "news-sentences/dev.jsonl.gz"))
    recorder = ResultRecorder()
    predicted = list(extractor.with_component(recorder, before=EntityDecoder).pipe(gold))
    print_scores("news-sentences dev before joint decoding", gold, recorder.results, "text_argument")
    print_scores("news-sentences dev", gold, predicted, "text_argument")


if __name__ == "__main__":
    main()
