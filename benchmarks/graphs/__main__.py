"""UD against AMR and no graph, and the dependency parser's scores: python -m benchmarks.graphs DATA"""

import argparse
from pathlib import Path
from statistics import fmean
from typing import get_args

import penman

from mmee import Extractor, Ontology, Result
from mmee.components.resources import Encoders
from mmee.config import GraphKind
from mmee.io import read_results
from mmee.io.conllu import read_conllu
from mmee.scoring import evaluate
from mmee.text.normalization import normalize_word
from mmee.text.segment import Sentence

_AMR_PATH = Path(__file__).with_name("dev.amr")
_ACE = Ontology.load("ace")
_MIN_DISTANCE = 50  # characters from a trigger to a distant argument
_TREEBANKS = ("en_ewt", "es_pud", "ru_pud", "ar_pud", "zh_pud", "th_tud")


def compute_attachment_score(encoders: Encoders, treebank_path: Path) -> float:
    """Return the LAS on the gold words of `treebank_path`, as in CoNLL 2018: with punctuation, without subtypes."""
    trees = list(read_conllu(treebank_path))
    sentences = encoders.encode_sentences([Sentence("", [], [*map(normalize_word, tree.words)]) for tree in trees])
    return 100 * fmean(
        head == gold_head and relation.partition(":")[0] == gold_relation.partition(":")[0]
        for tree, sentence in zip(trees, sentences, strict=True)
        for head, relation, gold_head, gold_relation in zip(
            sentence.heads, sentence.relations, tree.heads, tree.relations, strict=True
        )
    )


def _keep_distant_arguments(result: Result) -> Result:
    result = result.model_copy(deep=True)
    for _, mention in result.iter_text_mentions():
        start = mention.trigger.start
        mention.arguments = [item for item in mention.arguments if abs(item.start - start) > _MIN_DISTANCE]
    return result


def _print_scores(label: str, gold: list[Result], extractor: Extractor) -> None:
    predicted = list(extractor.pipe(gold))
    evaluation = evaluate(gold, predicted, _ACE)
    trigger_f1 = evaluation.scores["text_event"].f1
    argument_f1 = evaluation.scores["text_argument"].f1
    distant = evaluate([*map(_keep_distant_arguments, gold)], map(_keep_distant_arguments, predicted), _ACE)
    distant_f1 = distant.scores["text_argument"].f1
    print(
        f"{label:6}{len(gold):5} sentences, {evaluation.incomplete} partial: "
        f"F1 {trigger_f1:.1f} and {argument_f1:.1f}; distant arguments {distant_f1:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()
    documents = list(read_results(args.data / "news-sentences/dev.jsonl.gz"))
    graphs = {graph.metadata["id"]: penman.encode(graph) for graph in penman.load(_AMR_PATH)}
    amr_documents = [
        document.model_copy(update={"amr": graphs[document.id]}) for document in documents if document.id in graphs
    ]
    for kind in get_args(GraphKind):
        extractor = Extractor.load(model=args.model, graph=kind)
        _print_scores(kind, amr_documents, extractor)
        if kind != "amr":
            _print_scores(kind, documents, extractor)
    for name in _TREEBANKS:
        score = compute_attachment_score(extractor.encoders, args.data / f"corpora/ud/{name}-ud-test.conllu.gz")
        print(f"{name} test: LAS {score:.1f}")


if __name__ == "__main__":
    main()
