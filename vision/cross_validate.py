"""Image and link scores, cross-validated by story: python -m vision.cross_validate DATA

It trains the folds of the config's `image_calibration`, or resumes those of `mmee train`. A training photo is scored by
the fold that did not train on its story, and a dev photo by the whole model. The text branch was trained on the
captions of captioned.train, and the decoding settings are fitted on the folds' predictions; the rows marked "dev" are
free of both.
"""

import argparse
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args, override

from benchmarks.calibration import format_reliability
from mmee import Extractor, Ontology, Result, UsageError
from mmee.config import VisionConfig
from mmee.pipeline.builder import Given
from mmee.pipeline.checkpoint import MANIFEST_FILENAME, read_manifest
from mmee.runtime.precision import select_device
from mmee.scoring import evaluate
from mmee.settings import read_settings
from mmee.training.config import ImageCalibration, TrainingConfig
from mmee.training.folds import Folds
from mmee.training.image_calibration_stage import fit_image_calibration
from mmee.training.image_transforms import detach_captions, iter_unrelated_documents
from mmee.training.trainer import Trainer
from vision import metrics
from vision.prepare import iter_class_images, read_news_photos
from vision.transforms import clear_image_field, remove_images_of_types, replace_captions

_ACE = Ontology.load("ace")
_NEWS = Ontology.load("news")
_IMAGE_METRICS = ("image_event", "image_argument")
_LINK_METRICS = ("multimedia_event",)
_ALL_METRICS = (*_IMAGE_METRICS, *_LINK_METRICS)
_FUSION_WEIGHTS = (
    "caption_into_image",
    "sentence_into_image",
    "image_into_text",
    "text_evidence_weight",
    "image_logit_discount",
)
_FLOOD_OR_STORM = {"Disaster.Flood", "Disaster.Storm"}
_DAMAGE_TYPES = {
    "wildfire_damage": {"Disaster.Fire"},
    "earthquake_damage": {"Disaster.Earthquake"},
    **dict.fromkeys(["harvey_damage", "hurricane_damage", "srilanka_damage"], _FLOOD_OR_STORM),
}
_HARD_NEGATIVES = {"Award_Ceremony", "Parade", "Press_Conference", "Soldier_Drilling", "Soldier_Patrol", "Sports_Fan"}


def _print_scores(
    label: str, gold: list[Result], predicted: list[Result], metric_names: Sequence[str], ontology: Ontology = _ACE
) -> None:
    scores = evaluate(gold, predicted, ontology).scores
    print(f"{label:34}", *(f"{name} {scores[name].f1:.1f}" for name in metric_names), sep="  ", flush=True)


def _select_types(type_names: Iterable[str]) -> Ontology:
    return Ontology(name="selected", types={name: _NEWS.types[name] for name in type_names})


class _Report:
    """Prints the scores of `folds` on the photos in `data_directory`."""

    def __init__(self, folds: Folds, data_directory: Path) -> None:
        self._folds = folds
        self._data_directory = data_directory
        dev = read_news_photos(data_directory, "dev")
        self._dev_captioned = [document for document in dev if document.images[0].caption]
        self._dev_ids = {document.id for document in (*dev, *map(detach_captions, self._dev_captioned))}
        self.gold = read_news_photos(data_directory, "train") + dev
        self._captioned = [document for document in self.gold if document.images[0].caption]
        self._detached = [detach_captions(document) for document in self._captioned if len(document.images) > 1]
        self.predicted = self._predict_results(self.gold)

    def _iter_extractors(self, documents: list[Result], given: Given = None) -> Iterator[tuple[Extractor, Any]]:
        """Yield each fold's extractor with its held-out `documents`. It is valid until the next is yielded."""
        for held_out in self._folds.iter_held_out(documents):
            yield Extractor(self._folds.model, self._folds.encoders, name="fold", given=given), held_out

    def _predict_results(self, documents: list[Result], given: Given = None, **decoding_overrides: Any) -> list[Result]:
        model = self._folds.model
        config = model.config
        model.config = config.model_copy(update={"decoding": config.decoding.model_copy(update=decoding_overrides)})
        folds = self._iter_extractors(documents, given)
        results = {result.id: result for extractor, held_out in folds for result in extractor.pipe(held_out)}
        model.config = config
        return [results[document.id] for document in documents]

    def _print_with_dev(
        self, label: str, gold: list[Result], predicted: list[Result], metric_names: Sequence[str]
    ) -> None:
        _print_scores(label, gold, predicted, metric_names)
        dev_gold = [document for document in gold if document.id in self._dev_ids]
        dev_predicted = [document for document in predicted if document.id in self._dev_ids]
        _print_scores(f"{label}, dev", dev_gold, dev_predicted, metric_names)

    def _replace_captioned(self, predicted: list[Result]) -> list[Result]:
        """Return the main predictions with `predicted` for the captioned documents, which alone an ablation affects."""
        replacements = {result.id: result for result in predicted}
        return [replacements.get(result.id, result) for result in self.predicted]

    def print_main_scores(self) -> None:
        self._print_with_dev("captions attached", self.gold, self.predicted, _ALL_METRICS)
        predicted_detached = self._predict_results(self._detached)
        self._print_with_dev("captions in the text", self._detached, predicted_detached, _ALL_METRICS)
        evaluation = evaluate(self.gold, self.predicted, _ACE)
        print("Attacker boxes:", evaluation.count_by("role", "image_argument")["Attacker"])
        for metric_name in _IMAGE_METRICS:
            print(format_reliability(evaluation, metric_name))
        evaluation = evaluate(self.gold + self._detached, self.predicted + predicted_detached, _ACE)
        print(format_reliability(evaluation, "multimedia_event"))
        type_counts = Counter(name for document in self.gold for name, _ in document.iter_image_mentions())
        for name, count in type_counts.most_common():
            metric_names = _IMAGE_METRICS if _ACE.includes_type("image", name) else ["image_event"]
            _print_scores(f"{name} ({count})", self.gold, self.predicted, metric_names, _select_types([name]))

    def print_error_rates(self) -> None:
        # Other seeds than those that the link threshold is fitted on.
        unrelated = [document for seed in (10, 11) for document in iter_unrelated_documents(self._detached, seed)]
        print("another story's images linked:", metrics.report_link_rate(self._predict_results(unrelated)))
        print("images with no event given one:", metrics.report_false_event_rate(self.gold, self.predicted))
        rows = iter_class_images(self._data_directory, "wider-events", "dev")
        negatives = [Result(id=image.id, images=[image]) for image, row in rows if row["label"] in _HARD_NEGATIVES]
        print(
            "the same, wider-events dev:", metrics.report_false_event_rate(negatives, self._predict_results(negatives))
        )
        rows = iter_class_images(self._data_directory, "crisismmd", "dev")
        damage = [(image, _DAMAGE_TYPES[row["group"]]) for image, row in rows if row["group"] in _DAMAGE_TYPES]
        predicted = self._predict_results([Result(id=image.id, images=[image]) for image, _ in damage])
        print("crisismmd dev damage typed:", metrics.report_type_recall([names for _, names in damage], predicted))

    def print_box_scores(self, documents: list[Result]) -> None:
        """Score the boxes of each type that `ace` lacks in images, on those of `documents` that have its boxes."""
        for name in _NEWS.types:
            gold = [
                document
                for document in documents
                if any(other == name and mention.arguments for other, mention in document.iter_image_mentions())
            ]
            if gold and not _ACE.includes_type("image", name):
                label = f"{name} ({len(gold)} with boxes)"
                _print_scores(label, gold, self._predict_results(gold), ["image_argument"], _select_types([name]))

    def print_translation_scores(self, translations: dict[str, dict[str, str]]) -> None:
        """`translations` maps a language code to the dev captions by image id."""
        gold = self._dev_captioned
        variants = {"en": gold}
        for language, captions in translations.items():
            translated = (replace_captions(document, captions) for document in gold)
            variants[language] = [document.model_copy(update={"language": language}) for document in translated]
        for language, documents in variants.items():
            predicted = self._predict_results([detach_captions(document) for document in documents])
            print(f"links by caption, dev, {language}:", metrics.report_caption_links(gold, documents, predicted))

    def print_ablations(self) -> None:
        decoding = self._folds.model.config.decoding
        predicted = self._predict_results([clear_image_field(document, "caption") for document in self._captioned])
        self._print_with_dev("image only", self.gold, self._replace_captioned(predicted), _IMAGE_METRICS)
        predicted = self._predict_results(self._detached, "mentions")
        self._print_with_dev("in the text, gold mentions", self._detached, predicted, _LINK_METRICS)
        fusion = decoding.fusion.model_copy(update=dict.fromkeys(_FUSION_WEIGHTS, 0))
        predicted = self._replace_captioned(self._predict_results(self._captioned, fusion=fusion))
        self._print_with_dev("no fusion", self.gold, predicted, _ALL_METRICS)
        variants: dict[str, dict[str, Any]] = {"no fusion": {"fusion": fusion}}
        variants["no text tower"] = {"pairing": decoding.pairing.model_copy(update={"text_tower_weight": 0})}
        for label, overrides in variants.items():
            predicted = self._predict_results(self._detached, None, **overrides)
            _print_scores(f"{label}, in the text", self._detached, predicted, _LINK_METRICS)

    def print_grounding(self) -> None:
        print("argument to box:", metrics.report_grounding(self.gold, self.predicted))
        reports = {"on gold arguments and boxes": metrics.report_oracle_grounding}
        reports["argument words that point into their box"] = metrics.report_pointing_accuracy
        for label, report in reports.items():
            folds = self._iter_extractors(self._captioned)
            print(f"{label}:", report((extractor, document) for extractor, held_out in folds for document in held_out))


class _AblationTrainer(Trainer):
    """Trains on no image of `excluded_types`."""

    def __init__(self, config: TrainingConfig, excluded_types: Collection[str]) -> None:
        self._excluded_types = excluded_types
        super().__init__(config, select_device(None))

    @override
    def read_documents(self, files: Iterable[Path]) -> list[Result]:
        return [remove_images_of_types(document, self._excluded_types) for document in super().read_documents(files)]


def _read_config(args: argparse.Namespace) -> TrainingConfig:
    """Return the config's image stages. If it trains a backbone, they start from its trained model or its preset."""
    config = read_settings(TrainingConfig, args.config, UsageError)
    calibration = config.image_calibration or ImageCalibration(documents=config.images)
    overrides = {"data": args.data, "image_calibration": calibration, "inherit_heads": False}
    overrides["inherit_image_heads"] = False
    if config.text or config.distillation:
        is_trained = (config.output / "model" / MANIFEST_FILENAME).exists()
        overrides |= {"start": str(config.output / "model") if is_trained else config.name}
        overrides |= {"text": [], "distillation": None}
    if args.graph:
        vision = config.model.vision.apply_overrides(VisionConfig(graph=args.graph))
        overrides["model"] = config.model.model_copy(update={"vision": vision})
    return config.model_copy(update=overrides)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--config", type=Path, default=Path("configs/default.yaml"))
    parser.add_argument("--graph", choices=get_args(VisionConfig.model_fields["graph"].annotation))
    parser.add_argument("--leave-out", nargs="+", default=[], metavar="TYPE", help="types to score zero-shot")
    parser.add_argument("--translations", type=Path, help="JSON: language code -> image id -> its dev caption")
    args = parser.parse_args()
    config = _read_config(args)
    settings = config.image_calibration
    assert settings is not None
    trainer = _AblationTrainer(config, args.leave_out)
    model = trainer.model
    folds = trainer.train_folds(trainer.prepare_image_stages(), settings.fold_count)
    if not (args.graph or args.leave_out) and (config.output / "model" / MANIFEST_FILENAME).exists():
        decoding = read_manifest(config.output / "model").config.decoding
        model.config = model.config.model_copy(update={"decoding": decoding})
    else:
        fit_image_calibration(folds, trainer.read_documents(settings.documents), settings)

    report = _Report(folds, args.data)
    if args.leave_out:
        _print_scores("left out", report.gold, report.predicted, _IMAGE_METRICS, _select_types(args.leave_out))
        return
    report.print_main_scores()
    if not args.graph:
        report.print_error_rates()
        if args.translations:
            report.print_translation_scores(json.loads(args.translations.read_bytes()))
        report.print_box_scores(trainer.read_documents(config.images))
        report.print_ablations()
        report.print_grounding()


if __name__ == "__main__":
    main()
