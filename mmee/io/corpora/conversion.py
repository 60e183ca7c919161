"""The table of corpus formats, and the steps of `mmee convert`."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mmee.errors import InputError, UsageError
from mmee.events import Result
from mmee.io.corpora.brat import read_brat
from mmee.io.corpora.captions import read_captions
from mmee.io.corpora.files import SkipHandler, log_skipped
from mmee.io.corpora.gum import read_gum
from mmee.io.corpora.imsitu import find_verb_map, read_imsitu
from mmee.io.corpora.label_map import WIKIEVENTS_TO_ACE, LabelMap, read_label_map
from mmee.io.corpora.litbank import read_litbank
from mmee.io.corpora.m2e2 import read_m2e2
from mmee.io.corpora.meantime import read_meantime
from mmee.io.corpora.names import find_spelling, load_ace_ontology
from mmee.io.corpora.ontologies import LabelInventory, build_ontology, collect_labels, fit_labels
from mmee.io.corpora.schemas import SCHEMAS
from mmee.io.corpora.span_corpora import read_span_corpus
from mmee.io.corpora.textee import read_textee, read_wikievents
from mmee.io.name_list import format_name_counts, format_name_list
from mmee.ontology import Ontology

READERS: dict[str, Callable[..., list[Result]]] = {
    **{corpus: partial(read_span_corpus, corpus) for corpus in SCHEMAS},
    "m2e2": read_m2e2,
    "textee": read_textee,
    "oneie": read_textee,
    "wikievents": read_wikievents,
    "brat": read_brat,
    "imsitu": read_imsitu,
    "swig": read_imsitu,
    "captions": read_captions,
    "litbank": read_litbank,
    "meantime": read_meantime,
    "gum": read_gum,
}


@dataclass
class Conversion:
    documents: list[Result]
    ontology: Ontology | None  # what the documents are labelled for, or None if they have no typed event
    is_ontology_inferred: bool  # whether it lists only the labels that occur in the documents
    removed_labels: Counter[str]


def check_document_ids(documents: Sequence[Result], source: Path) -> None:
    """Raise `InputError` unless `documents`, which were read from `source`, exist and have unique ids."""
    if not documents:
        raise InputError(f"{source}: contains no document")
    id_counts = Counter(str(document.id) for document in documents)
    if duplicates := [document_id for document_id, count in id_counts.items() if count > 1]:
        raise InputError(
            f"more than one document has the id {format_name_list(duplicates, 3)}; convert each split separately"
        )


def read_corpus(format_name: str, paths: Sequence[str | Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read the files and directories in `paths` as `format_name`, a key of `READERS`, into gold documents.

    `on_skip` receives the location and cause of each inconsistent annotation, which is left out.
    """
    return READERS[format_name]([Path(path) for path in paths], on_skip=on_skip)


def _has_typed_events(document: Result) -> bool:
    parts = (document.model_extra or {}).get("labelled")
    return not isinstance(parts, list) or "triggers" in parts or "image_events" in parts


def _add_mapped_labels(inventory: LabelInventory, label_map: LabelMap, ontology: Ontology | None) -> None:
    """Add the targets of `label_map`: the corpus is labelled for them even where one split has no instance."""
    for medium, types in inventory.items():
        has_roles = any(types.values())
        for mapping in label_map.values():
            type_name = find_spelling(mapping.type, ontology.types) if ontology else mapping.type
            if type_name is None or (ontology and not ontology.includes_type(medium, type_name)):
                continue
            known_roles = ontology.get_roles(medium, type_name) if ontology else mapping.roles.values()
            roles = (find_spelling(role, known_roles) for role in mapping.roles.values() if has_roles)
            types[type_name].update(dict.fromkeys(filter(None, roles)))


def convert_corpus(
    format_name: str,
    paths: Sequence[Path],
    ontology: Ontology | None = None,
    map_path: Path | None = None,
    labelled: Sequence[str] | None = None,
    on_skip: SkipHandler = log_skipped,
) -> Conversion:
    """Read a corpus as `read_corpus` does, rename its labels by the file `map_path`, and fit them to `ontology`.

    `labelled` replaces the parts that the reader declares.
    """
    reads_verbs = READERS[format_name] is read_imsitu
    if reads_verbs:
        map_path = map_path or find_verb_map(paths)
    label_map = read_label_map(map_path) if map_path else LabelMap()
    documents = read_imsitu(paths, map_path, on_skip) if reads_verbs else read_corpus(format_name, paths, on_skip)
    check_document_ids(documents, paths[0])
    if labelled:
        documents = [document.model_copy(update={"labelled": list(labelled)}) for document in documents]
    if map_path and not reads_verbs and not label_map.rename_labels(documents):
        raise UsageError(f"{map_path}: none of the corpus's event types is in its first column")
    typed_documents = list(filter(_has_typed_events, documents))
    removed_labels: Counter[str] = Counter()
    fallback_map = None
    if ontology:
        if format_name == "wikievents" and not map_path:
            label_map = fallback_map = read_label_map(WIKIEVENTS_TO_ACE)
        removed_labels = fit_labels(typed_documents, ontology, fallback_map)
    if format_name == "m2e2" and not map_path and (ontology is None or ontology.name in ("ace", "m2e2")):
        return Conversion(documents, Ontology.load("m2e2"), False, removed_labels)
    inventory = collect_labels(typed_documents)
    _add_mapped_labels(inventory, label_map, ontology)
    corpus_ontology = build_ontology(format_name, inventory, ontology or load_ace_ontology()) if inventory else None
    return Conversion(documents, corpus_ontology, not label_map, removed_labels)


def describe_conversion(conversion: Conversion) -> Iterator[str]:
    """Yield lines that say what `conversion` holds, and what it lacks."""
    documents = conversion.documents
    images = [image for document in documents for image in document.images]
    events = [event for document in documents for event in document.events]
    if removed := conversion.removed_labels:
        yield f"{removed.total()} labels outside the ontology were left out: {format_name_counts(removed)}"
    totals = {
        "documents": len(documents),
        "images": len(images),
        "text mentions": sum(len(event.text_mentions) for event in events),
        "image mentions": sum(len(event.image_mentions) for event in events),
        "links": sum(len(event.links) for event in events),
    }
    for name in ("entities", "relations", "times"):
        if count := sum(len(getattr(document, name) or []) for document in documents):
            totals[name] = count
    yield ", ".join(f"{count} {name}" for name, count in totals.items())
    if missing := [image.path for image in images if image.path and not os.path.isfile(image.path)]:
        yield f"{len(missing)} images were not found, such as {missing[0]}; their labels are kept, and score as misses"
    if remote_count := sum(not image.path for image in images):
        yield f"{remote_count} images have a url and no file"
