"""Readers and writers. This package does not import torch."""

from mmee.imports import revert_import_side_effects

with revert_import_side_effects():
    from mmee.io.inputs import read_documents
    from mmee.io.jsonl import read_results
    from mmee.io.page import read_html

__all__ = ["read_documents", "read_html", "read_results"]
