"""The corpora and the scores of the zero-shot benchmark."""

from pathlib import Path

from mmee import Ontology, Result
from mmee.scoring import evaluate
from mmee.scoring.spans import by_overlap
from text.corpora import Corpus, read_geneva_held_out, read_textee
from text.markup import read_written

_DIRECTORY = Path(__file__).parent
CASIE_ONTOLOGY_PATH = _DIRECTORY / "casie.yaml"


def _read_written_corpus(split: str) -> Corpus:
    written = read_written(_DIRECTORY / f"{split}.txt")
    return Corpus(written.build_ontology(split), written.documents)


def read_held_out_corpora(data_directory: Path) -> dict[str, Corpus]:
    """Return, by name, the corpora of untrained types. The public ones are read from `data_directory`."""
    return {
        "plain news, dev": _read_written_corpus("dev"),
        "plain news, test": _read_written_corpus("test"),
        "GENEVA": read_geneva_held_out(data_directory / "corpora"),
        "CASIE": read_textee(data_directory / "corpora/casie/dev.jsonl.gz", Ontology.load(CASIE_ONTOLOGY_PATH)),
    }


def compute_f1_scores(corpus: Corpus, predicted: list[Result]) -> list[float]:
    """Return the trigger and argument F1 of `predicted` on `corpus` by the strict protocol, then by overlap."""
    strict = evaluate(corpus.documents, predicted, corpus.ontology).scores
    overlap = by_overlap(zip(corpus.documents, predicted, strict=True), corpus.ontology)
    return [counts.f1 for counts in (strict["text_event"], strict["text_argument"], *overlap)]
