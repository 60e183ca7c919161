"""The training file of the head `open_events`, from PropBank and from model-labelled news sentences."""

import gzip
from collections.abc import Iterator
from pathlib import Path

from mmee.events import Result
from mmee.io.corpora.files import Row
from mmee.io.jsonl import serialize_result
from mmee.ontology import OPEN_TYPE
from text.corpora import read_rows
from text.labels import join_labels, read_parallel_texts

_ROLES = {
    "ARG0": "Who",
    **dict.fromkeys(("ARG1", "ARG2", "ARG3", "ARG4", "ARGM-GOL", "ARGM-COM"), "What"),
    "ARGM-TMP": "When",
    **dict.fromkeys(("ARGM-LOC", "ARGM-DIR"), "Where"),
    **dict.fromkeys(("ARGM-CAU", "ARGM-PRP"), "Why"),
    **dict.fromkeys(("ARGM-MNR", "ARGM-EXT", "ARGM-PRD"), "How"),
}
_AUXILIARY_ROLESETS = ("be.", "have.01", "have.02", "do.01")


def _read_word_classes(treebank: Path) -> tuple[dict[str, dict[str, str]], set[str]]:
    """Return each sentence's parts of speech by word form, and the lemmas of all verbs."""
    tags: dict[str, dict[str, str]] = {}
    verbs = set()
    for line in gzip.decompress(treebank.read_bytes()).decode().splitlines():
        if line.startswith("# sent_id = "):
            sentence_tags = tags[line.removeprefix("# sent_id = ")] = {}
        elif line[:1].isdigit():
            _, form, lemma, tag, *_ = line.split("\t")
            sentence_tags[form] = tag
            if tag == "VERB":
                verbs.add(lemma)
    return tags, verbs


def _build_event(predicate: Row, text: str, tags: dict[str, str]) -> Row:
    """A bare adverb, such as "often" or "back", does not say when or where."""

    def is_answer(argument: Row) -> bool:
        is_adverb = tags.get(text[argument["start"] : argument["end"]]) in ("ADV", "ADP")
        return argument["role"] in _ROLES and not (is_adverb and _ROLES[argument["role"]] in ("When", "Where"))

    labels = {argument["role"] for argument in predicate["arguments"]}
    mention = {
        "trigger": {"start": predicate["start"], "end": predicate["end"]},
        "realis": "negated" if "ARGM-NEG" in labels else "possible" if "ARGM-MOD" in labels else "actual",
        "arguments": [
            {"role": _ROLES[argument["role"]], "start": argument["start"], "end": argument["end"]}
            for argument in predicate["arguments"]
            if is_answer(argument)
        ],
    }
    return {"type": OPEN_TYPE, "text_mentions": [mention]}


def iter_propbank_documents(corpora_directory: Path) -> Iterator[Result]:
    """Yield sentences whose events are the verbs but for auxiliaries, and the nouns that have a verb's roleset."""
    tags, verbs = _read_word_classes(corpora_directory / "ud/en_ewt-ud-train.conllu.gz")
    for row in read_rows(corpora_directory / "propbank-ewt/train.jsonl.gz"):
        events = []
        for predicate in row["events"]:
            roleset = predicate["type"]
            tag = tags.get(row["id"], {}).get(row["text"][predicate["start"] : predicate["end"]], "VERB")
            is_event = tag == "VERB" or (tag == "NOUN" and roleset.partition(".")[0].partition("_")[0] in verbs)
            if is_event and not roleset.startswith(_AUXILIARY_ROLESETS):
                events.append(_build_event(predicate, row["text"], tags.get(row["id"], {})))
        yield Result.model_validate(
            {"id": row["id"], "language": "en", "text": row["text"], "events": events, "convention": "propbank"}
        )


def write_files(data_directory: Path, output_directory: Path) -> None:
    """Write prepared/open-events.jsonl under `output_directory`."""
    texts = {
        f"{corpus}/{index}": text
        for corpus in ("wmt21", "ntrex")
        for index, text in read_parallel_texts(data_directory, corpus, "en").items()
    }
    documents = [*iter_propbank_documents(data_directory / "corpora"), *join_labels("open", texts)]
    content = b"".join(map(serialize_result, documents))
    (output_directory / "prepared").mkdir(parents=True, exist_ok=True)
    (output_directory / "prepared/open-events.jsonl").write_bytes(content)
