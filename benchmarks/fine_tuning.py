"""configs/fine-tune.yaml on 100 CASIE documents, scored on the rest: python -m benchmarks.fine_tuning DATA"""

import argparse
import random
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import mmee.cli
from benchmarks.new_types import CASIE_ONTOLOGY_PATH, compute_f1_scores
from mmee import Extractor, Ontology, Result
from mmee.io.corpora.textee import read_textee
from text.corpora import Corpus
from text.prepare import write_documents

_CONFIG_PATH = Path(__file__).absolute().parent.parent / "configs" / "fine-tune.yaml"
_LABELED_COUNT = 100  # documents, including the dev ones
_DEV_COUNT = 10


def _read_casie(data_directory: Path) -> Corpus:
    """Return CASIE's windows, with dotted type names and only the roles of its ontology."""
    ontology = Ontology.load(CASIE_ONTOLOGY_PATH)
    types = {name.replace(":", "."): event_type for name, event_type in ontology.types.items()}
    ontology = ontology.model_copy(update={"types": types})
    windows = read_textee([data_directory / "corpora/casie/dev.jsonl.gz"])
    for event in (event for window in windows for event in window.events):
        event.type = event.type.replace(":", ".")
        roles = ontology.get_roles("text", event.type)
        for mention in event.text_mentions:
            mention.arguments = [argument for argument in mention.arguments if argument.role in roles]
    return Corpus(ontology, windows)


def _get_document_id(window: Result) -> str:
    return str(getattr(window, "doc_id", window.id))


def _split_by_document(windows: list[Result]) -> dict[str, list[Result]]:
    ids = sorted(set(map(_get_document_id, windows)))
    random.Random(1).shuffle(ids)
    ids_by_split = {"dev": ids[:_DEV_COUNT], "train": ids[_DEV_COUNT:_LABELED_COUNT], "test": ids[_LABELED_COUNT:]}
    return {
        split: [window for window in windows if _get_document_id(window) in split_ids]
        for split, split_ids in ids_by_split.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    casie = _read_casie(parser.parse_args().data)
    splits = _split_by_document(casie.documents)
    test_corpus = Corpus(casie.ontology, splits["test"])
    with TemporaryDirectory() as directory, chdir(directory):
        Path("ontology.yaml").write_text(casie.ontology.model_dump_json(), encoding="utf-8")
        for split in ("train", "dev"):
            write_documents(Path(), split, splits[split])
        start_time = time.perf_counter()
        if exit_status := mmee.cli.main(["train", str(_CONFIG_PATH)]):
            return exit_status
        minutes = (time.perf_counter() - start_time) / 60
        test_count = len(set(map(_get_document_id, test_corpus.documents)))
        print(f"{minutes:.1f} minutes of training; {test_count} documents are scored")
        for label, model in (("zero-shot", None), ("fine-tuned", "runs/mine/model")):
            predicted = list(Extractor.load(model=model, ontology=casie.ontology).pipe(test_corpus.documents))
            scores = compute_f1_scores(test_corpus, predicted)
            print("{:12}strict F1 {:.1f} and {:.1f}, by overlap {:.1f} and {:.1f}".format(label, *scores))
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
