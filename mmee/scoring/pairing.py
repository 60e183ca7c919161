"""Selects the documents to score, and pairs each gold document with its prediction."""

from collections.abc import Collection, Iterable
from pathlib import Path

from mmee.errors import InputError
from mmee.events import Result
from mmee.io.jsonl import read_results
from mmee.io.name_list import format_name_list
from mmee.io.text_files import read_text

M2E2_DEV = Path(__file__).parent / "m2e2-dev.txt"  # the ids of the articles that the m2e2 preset was fitted on

_ANNOTATION_FIELDS = ("events", "entities", "times")


def read_ids(source: str | None) -> list[str]:
    """Return the ids in the file `source`, one to a line. `m2e2-dev` names the shipped list, and None no id."""
    if source is None:
        return []
    path = M2E2_DEV if source == M2E2_DEV.stem and not Path(source).is_file() else Path(source)
    ids = list(filter(None, map(str.strip, read_text(path).splitlines())))
    if not ids:
        raise InputError(f"{path}: lists no id")
    return ids


def read_annotated_documents(path: Path) -> list[Result]:
    """Read `path`, and refuse plain input documents, which would score as if they had no event."""
    documents = []
    for document in read_results(path):
        # No metric reads these token offsets, which are most of a converted document's memory.
        (document.model_extra or {}).pop("tokenized", None)
        documents.append(document)
    if not documents:
        raise InputError(f"{path}: contains no document")
    if all(document.model_fields_set.isdisjoint(_ANNOTATION_FIELDS) for document in documents):
        raise InputError(f"{path}: none of its documents has 'events', 'entities' or 'times'")
    return documents


def count_training_articles(predicted: Iterable[Result], leave_out: Collection[str]) -> int:
    """Count the `predicted` documents outside `leave_out` that the m2e2 preset made and was fitted on."""
    training_ids = set(M2E2_DEV.read_text().split()).difference(leave_out)
    return sum(result.id in training_ids and (result.model or "").startswith("m2e2-") for result in predicted)


def _index_by_id(documents: Iterable[Result], side: str) -> dict[str, Result]:
    documents_by_id = {}
    for document in documents:
        if str(document.id) in documents_by_id:
            raise InputError(f"the {side} documents have the id {document.id} twice")
        documents_by_id[str(document.id)] = document
    return documents_by_id


def exclude_documents(gold: Iterable[Result], leave_out: Collection[str]) -> dict[str, Result]:
    """Return the `gold` documents outside `leave_out`, by id. An unknown id, which may be misspelt, is an error."""
    gold_by_id = _index_by_id(gold, "gold")
    excluded_ids = set(leave_out)
    if unknown_ids := [document_id for document_id in leave_out if document_id not in gold_by_id]:
        raise InputError(
            f"the gold file lacks these documents that are to be left out: {format_name_list(unknown_ids)}"
        )
    if excluded_ids and len(excluded_ids) == len(gold_by_id):
        raise InputError(f"all {len(gold_by_id)} documents are left out, so there is nothing to score")
    return {document_id: document for document_id, document in gold_by_id.items() if document_id not in excluded_ids}


def _check_passages(gold: Result, prediction: Result) -> None:
    predicted_passages = prediction.get_passages()
    for key, text in gold.get_passages().items():
        if text and predicted_passages.get(key, "") not in ("", text) and (not key.in_title or gold.has_title_labels):
            passages = "titles" if key.in_title else f"captions of {key.caption_of}" if key.caption_of else "texts"
            raise InputError(
                f"document {gold.id}: its gold and predicted {passages} differ, so offsets cannot be compared"
            )


def pair_documents(
    gold: Iterable[Result], predicted: Iterable[Result], leave_out: Collection[str] = ()
) -> list[tuple[Result, Result]]:
    """Pair each `gold` document outside `leave_out` with its `predicted` one. A missing document is an error."""
    gold_by_id = exclude_documents(gold, leave_out)
    predicted_by_id = _index_by_id(predicted, "predicted")
    known_ids = {*gold_by_id, *leave_out}
    missing_ids = {
        "the predictions lack the documents": [name for name in gold_by_id if name not in predicted_by_id],
        "the gold file lacks the documents": [name for name in predicted_by_id if name not in known_ids],
    }
    if any(missing_ids.values()):
        raise InputError("; ".join(f"{cause} {format_name_list(ids)}" for cause, ids in missing_ids.items() if ids))
    pairs = [(document, predicted_by_id[document_id]) for document_id, document in gold_by_id.items()]
    for document, prediction in pairs:
        _check_passages(document, prediction)
    return pairs
