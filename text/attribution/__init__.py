"""Model-labelled sentences on accusations, bystanders and sources. README.md gives the markup and the rules."""

from pathlib import Path
from typing import Literal

from mmee import Ontology, Result
from text.attribution.parser import parse_sentence

SENTENCE_KINDS = ("alleged", "cleared", "bystander", "plain", "other")
_FILE_PATTERNS = {"train": "train-*.txt", "measure": "measure.txt"}
_MULTILINGUAL_FILENAME = "train-languages.txt"


def read_attribution_sentences(split: Literal["train", "measure"]) -> list[Result]:
    """Return one gold document for each sentence of `split`, with its block's name in the extra field `kind`.

    Raises:
        ValueError: with one line for each sentence whose markup is invalid.
    """
    ontology = Ontology.load("ace")
    documents = []
    errors = []
    for path in sorted(Path(__file__).parent.glob(_FILE_PATTERNS[split])):
        kind = None
        language = None if path.name == _MULTILINGUAL_FILENAME else "en"
        for line_number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            document_id = f"attribution/{path.stem}:{line_number}"
            if line.startswith("# "):
                kind = line.removeprefix("# ")
            elif kind not in SENTENCE_KINDS:
                errors.append(f"{document_id}: kind must be one of {SENTENCE_KINDS}, got {kind!r}")
            else:
                try:
                    documents.append(parse_sentence(line, ontology, id=document_id, kind=kind, language=language))
                except ValueError as error:
                    errors.append(f"{document_id}: {error}: {line}")
    if errors:
        raise ValueError("\n".join(errors))
    return documents
