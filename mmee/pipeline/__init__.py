"""Builds a pipeline of components from a model directory, and runs documents through it."""

from mmee.pipeline.extractor import Extractor

__all__ = ["Extractor"]
