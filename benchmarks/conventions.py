"""The m2e2 preset's recipe, cross-validated by article, beside the default: python -m benchmarks.conventions DATA"""

import argparse
from pathlib import Path

from mmee import Extractor, Ontology, Result, UsageError
from mmee.components.resources import Encoders
from mmee.io.corpora.m2e2 import read_m2e2
from mmee.runtime import Runtime
from mmee.scoring import evaluate
from mmee.settings import read_settings
from mmee.training.config import TrainingConfig
from mmee.training.initialization import initialize_model
from mmee.training.rescoring_stage import fit_corpus_rescorer

_CONFIG_PATH = Path(__file__).parent.parent / "configs" / "m2e2.yaml"
_FOLD_COUNT = 4


def _print_scores(label: str, gold: list[Result], predicted: list[Result]) -> None:
    scores = evaluate(gold, predicted, Ontology.load("m2e2")).scores
    for name in ("text_event", "text_argument"):
        counts = scores[name]
        print(f"{label:8}{name:14} P {counts.precision:.1f}  R {counts.recall:.1f}  F1 {counts.f1:.1f}", flush=True)


def _fit_extractor(config: TrainingConfig, documents: list[Result]) -> Extractor:
    runtime = Runtime.create(None, None)
    model = initialize_model(config, [], [], runtime.device).model.eval().requires_grad_(False)
    encoders = Encoders(model, runtime)
    fit_corpus_rescorer(model, documents, encoders)
    return Extractor(model, encoders, name=config.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    config = read_settings(TrainingConfig, _CONFIG_PATH, UsageError)
    gold = read_m2e2([args.data / "m2e2-dev"])
    texts = [Result.from_document(document, images=[]) for document in gold]
    _print_scores("default", gold, list(Extractor.load(ontology="m2e2").pipe(texts)))
    predicted: list[Result] = []
    for fold in range(_FOLD_COUNT):
        training_documents = [document for index, document in enumerate(gold) if index % _FOLD_COUNT != fold]
        predicted += _fit_extractor(config, training_documents).pipe(texts[fold::_FOLD_COUNT])
    _print_scores("m2e2", gold, predicted)


if __name__ == "__main__":
    main()
