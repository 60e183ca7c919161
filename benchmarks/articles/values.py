"""Times, quantities and locations from raw text: python -m benchmarks.articles.values DATA [--preset P]"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.options import parse_options
from mmee import Extractor, Result
from mmee.components.geocoding import Geocoder
from mmee.io.corpora.conversion import read_corpus
from mmee.scoring import evaluate
from mmee.text.heads.locations import LocationRanker
from mmee.training.config import HeadTraining
from mmee.training.head_stage import HeadTrainingContext, run_head_stage
from mmee.values.gazetteer import Gazetteer
from text.articles import read_article_labels
from text.head_data.locations import read_toponym_corpora

PARTS = ("times", "quantities", "locations")


def print_score(label: str, metric: str, gold: list[Result], predicted: list[Result], extractor: Extractor) -> None:
    counts = evaluate(gold, predicted, extractor.ontology).scores[metric]
    print(f"{label}, {metric}: P {counts.precision:.1f}, R {counts.recall:.1f}, F1 {counts.f1:.1f}", flush=True)


def measure_times(extractor: Extractor, corpora: Path) -> None:
    """The grammar was developed on the other four fifths of TempEval-3."""
    tempeval = read_corpus("tempeval3", sorted(corpora.glob("tempeval3/train-*")))
    gold_sets = {
        "TempEval-3, every fifth document": sorted(tempeval, key=lambda document: str(document.id))[4::5],
        "KRAUTS": read_corpus("krauts", [corpora / "krauts/dev.jsonl.gz"]),
    }
    for label, gold in gold_sets.items():
        print_score(label, "time_value", gold, list(extractor.pipe(gold)), extractor)


def fit_ranker(extractor: Extractor, documents: Sequence[Result]) -> LocationRanker:
    """Train a new ranker on `documents`. It replaces the head of the extractor's model."""
    ranker = extractor.model.add_head("locations")
    assert isinstance(ranker, LocationRanker)
    with TemporaryDirectory() as directory:
        context = HeadTrainingContext(
            name="locations",
            model=extractor.model,
            encoders=extractor.encoders,
            documents=list(documents),
            settings=HeadTraining(documents=[Path(directory)]),
            is_new=True,
            seed=1,
            state_path=Path(directory) / "locations.safetensors",
        )
        run_head_stage(context)
    return ranker


def measure_locations(extractor: Extractor, data_directory: Path) -> None:
    """The shipped ranker has seen both corpora, so each is scored with one that is fitted on the other."""
    corpora = read_toponym_corpora(data_directory)
    all_gold: list[Result] = []
    all_predicted: list[Result] = []
    for (label, gold), training_documents in zip(corpora.items(), reversed(corpora.values()), strict=True):
        gold = [document.model_copy(update={"id": f"{label}/{document.id}"}) for document in gold]
        geocoder = Geocoder(fit_ranker(extractor, training_documents), Gazetteer())
        predicted = list(extractor.with_component(geocoder).pipe(gold))
        print_score(label, "location", gold, predicted, extractor)
        all_gold += gold
        all_predicted += predicted
    print_score("both corpora", "location", all_gold, all_predicted, extractor)


def main() -> None:
    options, extractor = parse_options(__doc__, PARTS)
    if "times" in options.parts:
        measure_times(extractor, options.data / "corpora")
    if "quantities" in options.parts:
        gold = read_article_labels(options.data, "measure")
        print_score("model-labelled articles", "quantity", gold, list(extractor.pipe(gold)), extractor)
    if "locations" in options.parts:
        measure_locations(extractor, options.data)


if __name__ == "__main__":
    main()
