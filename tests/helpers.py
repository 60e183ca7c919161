"""Functions that the tests of the pipeline share."""

import json
import os
import subprocess
import sys

import pytest

from mmee.components import DocumentState
from mmee.components.segmentation import Segmenter


def summarize_mentions(result):
    """Return (type, trigger, {(role, argument)}) for each text mention, in order of position."""
    mentions = sorted(result.iter_text_mentions(), key=lambda item: (item[1].caption_of or "", item[1].trigger.start))
    return [
        (name, mention.trigger.text, {(argument.role, argument.text) for argument in mention.arguments})
        for name, mention in mentions
    ]


def list_boxes(result, role):
    mentions = [mention for _, mention in result.iter_image_mentions()]
    return sorted(argument.box for mention in mentions for argument in mention.arguments if argument.role == role)


def assert_same_events(results, expected_results):
    """The events must be equal, and their scores equal up to rounding."""

    def split_scores(result):
        scores = []
        fields = json.loads(result.model_dump_json(), parse_float=lambda score: scores.append(float(score)))
        return [fields.get(name) for name in ("events", "entities", "relations", "times")], scores

    for result, expected in zip(results, expected_results, strict=True):
        events, scores = split_scores(result)
        expected_events, expected_scores = split_scores(expected)
        assert events == expected_events
        assert scores == pytest.approx(expected_scores, abs=1e-4)


def segment_document(document, graph="ud", amr_model=None):
    state = DocumentState(document)
    Segmenter(lambda word: 0.0, graph, amr_model).annotate_batch([state])
    return state.sentences


def run_python(*arguments, **environment):
    """Run a new interpreter that must succeed, and return the completed process."""
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=600)
    assert process.returncode == 0, process.stderr
    return process
