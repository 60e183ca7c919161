"""Scores in other languages, with no language given: python -m benchmarks.languages DATA"""

import argparse
import tarfile
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

from mmee import Document, Extractor, Ontology, Result
from mmee.io.corpora.brat import read_brat
from mmee.scoring.counts import Counts
from mmee.scoring.spans import by_overlap
from text.corpora import build_token_document, read_rows
from text.indic import NEWS_TYPES
from text.labels import LABELED_LANGUAGES, read_label_file, read_parallel_texts

_ACE = Ontology.load("ace")
_BKEE_TYPES = {name.partition(".")[2].lower(): name for name in _ACE.types} | {"arquit": "Justice.Acquit"}
_UNTYPED_EVENT = "Event"
_TRANSFER_LANGUAGES = ("tr", "id")  # no training file has them
_HINDI_TYPES = ("FIRE", "FOREST_FIRE", "EARTHQUAKE", "FLOODS", "LAND_SLIDE", "VEHICULAR_COLLISION", "TRAIN_COLLISION")


def read_bkee(corpora_directory: Path) -> list[Result]:
    """Read BKEE from `corpora_directory`. The underscores between syllables become spaces, as in real text."""
    documents = read_brat([corpora_directory / "bkee/dev.tar.gz"])
    for document in documents:
        document.text = document.text.replace("_", " ")
        for event in document.events:
            event.type = _BKEE_TYPES[event.type.lower()]
    return documents


def read_bangla(corpora_directory: Path) -> list[Result]:
    """Read the BIO-tagged Bangla triggers from `corpora_directory`."""
    documents = []
    for row_index, row in enumerate(read_rows(corpora_directory / "bangla/dev.jsonl.gz")):
        events = []
        start = 0
        for label, tags in groupby(row["labels"], key=lambda tag: tag[2:]):
            end = start + len(list(tags))
            if label:
                trigger = {"start": start, "end": end}
                events.append({"event_type": label.replace("_", "."), "trigger": trigger, "arguments": []})
            start = end
        documents.append(build_token_document(str(row_index), row["tokens"], events, "bn"))
    return documents


def read_hindi(corpora_directory: Path) -> list[Result]:
    """Read the Hindi dev set's fire, earthquake, flood, landslide and collision triggers from `corpora_directory`."""
    documents = []
    for row in read_rows(corpora_directory / "indic-disasters/dev-hi.jsonl.gz"):
        events = [
            {
                "type": NEWS_TYPES[event["type"]],
                "text_mentions": [{"trigger": {"start": event["start"], "end": event["end"]}}],
            }
            for event in row["events"]
            if event["type"] in _HINDI_TYPES
        ]
        if events:
            documents.append(Result.model_validate({"text": row["text"], "events": events}))
    return documents


def _iter_tagged_text(element: ElementTree.Element) -> Iterator[tuple[str, str]]:
    yield element.tag, (element.text or "").strip()
    for child in element:
        yield from _iter_tagged_text(child)
        yield "", (child.tail or "").strip()


def _parse_cec_document(name: str, content: bytes) -> Result:
    text = ""
    events = []
    for paragraph in ElementTree.fromstring(content).iter("Paragraph"):
        for tag, fragment in _iter_tagged_text(paragraph):
            if tag == "Denoter":
                trigger = {"start": len(text), "end": len(text) + len(fragment)}
                events.append({"type": _UNTYPED_EVENT, "text_mentions": [{"trigger": trigger}]})
            text += fragment
        text += "\n\n"
    return Result.model_validate({"id": name, "text": text, "events": events})


def read_cec(corpora_directory: Path) -> list[Result]:
    """Read CEC from `corpora_directory`, untyped: its classes, such as "stateChange", are not event types."""
    with tarfile.open(corpora_directory / "cec/cec.tar.gz") as archive:
        contents = {member.name: file.read() for member in archive if (file := archive.extractfile(member))}
    return [_parse_cec_document(name, content) for name, content in sorted(contents.items())]


def _pair_with_predictions(extractor: Extractor, gold: list[Result]) -> list[tuple[Result, Result]]:
    return list(zip(gold, extractor.pipe(Document(text=document.text) for document in gold), strict=True))


def _print_counts(label: str, counts: Counts) -> None:
    print(f"{label:24} P {counts.precision:5.1f}  R {counts.recall:5.1f}  F1 {counts.f1:5.1f}  {counts}", flush=True)


def _count_labels(results: list[Result], ontology: Ontology) -> list[Counter[tuple[object, ...]]]:
    """Return the counts of (sentence, type), and of (sentence, type, role), within `ontology`."""
    mentions = [
        (index, name, mention)
        for index, result in enumerate(results)
        for name, mention in result.iter_text_mentions()
        if name in ontology.types
    ]
    return [
        Counter((index, name) for index, name, _ in mentions),
        Counter((index, name, argument.role) for index, name, mention in mentions for argument in mention.arguments),
    ]


def _print_agreement(extractor: Extractor, data_directory: Path) -> None:
    """Print the F1 between each translation's output and the English one, on every fifth document of NTREX."""
    sentence_ids = read_label_file("ntrex-dev")
    ontologies = (extractor.ontology, _ACE)

    def count_output(language: str) -> list[Counter[tuple[object, ...]]]:
        texts = read_parallel_texts(data_directory, "ntrex", language)
        results = list(extractor.pipe(Document(text=texts[sentence_id]) for sentence_id in sentence_ids))
        return [counts for ontology in ontologies for counts in _count_labels(results, ontology)]

    print("agreement with English: types, roles; types, roles of ACE alone")
    english = count_output("en")
    rows = {}
    for language in (*LABELED_LANGUAGES, *_TRANSFER_LANGUAGES):
        pairs = zip(count_output(language), english, strict=True)
        rows[language] = [Counts((first & second).total(), first.total(), second.total()).f1 for first, second in pairs]
    rows["mean of the labelled"] = [
        fmean(column) for column in zip(*map(rows.__getitem__, LABELED_LANGUAGES), strict=True)
    ]
    for label, scores in rows.items():
        print(f"{label:24}", *(f"{score:5.1f}" for score in scores), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--graph", choices=("ud", "none"), default="ud")
    args = parser.parse_args()
    extractor = Extractor.load(preset=args.preset, model=args.model, graph=args.graph)
    corpora_directory = args.data / "corpora"
    _print_agreement(extractor, args.data)

    counts, _ = by_overlap(_pair_with_predictions(extractor, read_hindi(corpora_directory)), Ontology.load("news"))
    print(f"{'Hindi, disasters':24} R {counts.recall:5.1f} of {counts.gold}")

    trigger_counts, argument_counts = by_overlap(_pair_with_predictions(extractor, read_bkee(corpora_directory)), _ACE)
    _print_counts("Vietnamese, triggers", trigger_counts)
    _print_counts("Vietnamese, arguments", argument_counts)

    pairs = _pair_with_predictions(extractor, read_bangla(corpora_directory))
    shared_types = {event.type for gold, _ in pairs for event in gold.events} & _ACE.types.keys()
    ontology = Ontology(name="bangla", types={name: _ACE.types[name] for name in shared_types})
    _print_counts(f"Bangla, {len(shared_types)} ACE types", by_overlap(pairs, ontology)[0])

    pairs = _pair_with_predictions(extractor, read_cec(corpora_directory))
    for event in (event for _, predicted in pairs for event in predicted.events):
        event.type = _UNTYPED_EVENT
    ontology = Ontology.model_validate({"name": "cec", "types": {_UNTYPED_EVENT: {"description": "Any event."}}})
    _print_counts("Chinese, any trigger", by_overlap(pairs, ontology)[0])


if __name__ == "__main__":
    main()
