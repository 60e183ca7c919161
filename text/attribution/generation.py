"""Generates labelled sentences by expanding the frames under grammar/. README.md gives their syntax."""

import random
import re
from pathlib import Path

from mmee import Ontology, Result
from text.attribution.parser import parse_sentence

_GRAMMAR_DIRECTORY = Path(__file__).parent / "grammar"
_SLOT = re.compile(r"<(\w+) ?([^<>]*)>")
_TRIGGER_TYPE = re.compile(r"\|([A-Za-z-]+)[?!]?}")
_ACT_ROLE = re.compile(r"([A-Za-z]+)#(~?)")
_UNLABELLED_SPAN = re.compile(r"\[([^\[\]|]*)\| *]")
_ACT_TYPES = {
    "Attack": "Conflict.Attack",
    "Die": "Life.Die",
    "Injure": "Life.Injure",
    "Ownership": "Transaction.Transfer-Ownership",
}
_PERPETRATOR_ROLES = ("Attacker", "Agent", "Buyer")


def _read_blocks(filename: str) -> dict[str, list[str]]:
    blocks = re.split(r"^# ", (_GRAMMAR_DIRECTORY / filename).read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {name: lines for name, *lines in map(str.splitlines, blocks[1:])}


def _expand_slots(template: str, phrases: dict[str, list[str]], rng: random.Random) -> str:
    def expand_slot(match: re.Match[str]) -> str:
        return _expand_slots(rng.choice(phrases[match[1]]).replace("$", match[2]), phrases, rng)

    return _SLOT.sub(expand_slot, template)


def _number_act_roles(line: str, ontology: Ontology) -> str:
    """Replace each `#` in `line` by the numbers of the acts that accept its role, or remove the role if none does."""
    types = [ontology.types.get(_ACT_TYPES.get(name, "")) for name in _TRIGGER_TYPE.findall(line)]

    def number_role(match: re.Match[str]) -> str:
        numbers = "".join(str(number) for number, item in enumerate(types, 1) if item and match[1] in item.roles)
        return numbers and f"{match[1]}{numbers}{match[2]}"

    return _UNLABELLED_SPAN.sub(r"\1", _ACT_ROLE.sub(number_role, line))


def _expand_frame(frame: str, kind: str, phrases: dict[str, list[str]], ontology: Ontology, rng: random.Random) -> str:
    labels = " ".join(f"{role}#{'~' * (kind == 'alleged')}" for role in _PERPETRATOR_ROLES)
    line = _number_act_roles(_expand_slots(frame.replace("*", labels), phrases, rng), ontology)
    line = re.sub(",([,.])", r"\1", line)
    return re.sub(r"\w", lambda letter: letter[0].upper(), line, count=1)


def generate_attribution_sentences(sentences_per_frame: int, seed: int = 0) -> list[Result]:
    """Return gold documents like those of `read_attribution_sentences`, with the kind `confirmed` in addition."""
    ontology = Ontology.load("ace")
    phrases = {name: line.split(" / ") for name, [line] in _read_blocks("phrases.txt").items()}
    documents: list[Result] = []
    for kind, frames in _read_blocks("frames.txt").items():
        for frame in frames:
            rng = random.Random(f"{seed} {frame}")
            for _ in range(sentences_per_frame):
                line = _expand_frame(frame, kind, phrases, ontology, rng)
                documents.append(parse_sentence(line, ontology, id=f"attribution/frame:{len(documents)}", kind=kind))
    return list({document.text: document for document in documents}.values())
