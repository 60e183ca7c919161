"""The stages of the pipeline, one to a module, and the state that they share."""

from mmee.components.state import Component, DocumentState

__all__ = ["Component", "DocumentState"]
