"""Scores for any system's predictions. Nothing here imports torch."""

from mmee.scoring.counts import Counts
from mmee.scoring.evaluation import EvaluationResult, evaluate
from mmee.scoring.rules import Rules

__all__ = ["Counts", "EvaluationResult", "Rules", "evaluate"]
