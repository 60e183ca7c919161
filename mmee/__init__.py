"""Multimedia event extraction: who did what to whom, where and when, in a news article and its images."""

from typing import TYPE_CHECKING, Any

from mmee.imports import revert_import_side_effects

with revert_import_side_effects():
    from mmee.document import Document, Photo
    from mmee.errors import InputError, MmeeError, ModelError, OntologyError, UsageError
    from mmee.events import Result
    from mmee.explanation import Explanation
    from mmee.ontology import Ontology

if TYPE_CHECKING:
    from mmee.pipeline import Extractor
    from mmee.values.dates import parse_document_date

__all__ = [
    "Document",
    "Explanation",
    "Extractor",
    "InputError",
    "MmeeError",
    "ModelError",
    "Ontology",
    "OntologyError",
    "Photo",
    "Result",
    "UsageError",
    "parse_document_date",
]


def _render_result_html(result: Result) -> str:
    from mmee.render import Report

    return Report([result])._repr_html_()


# IPython's display hook. It is attached here because the record modules must not import `mmee.render`.
Result._repr_html_ = _render_result_html  # type: ignore[attr-defined]


def __getattr__(name: str) -> Any:
    # Reading and scoring results must not import torch.
    if name == "Extractor":
        with revert_import_side_effects():
            from mmee.pipeline import Extractor

        return Extractor
    if name == "parse_document_date":
        with revert_import_side_effects():
            from mmee.values.dates import parse_document_date

        return parse_document_date
    raise AttributeError(f"module 'mmee' has no attribute {name!r}")
