"""Extending and running a pipeline."""

import pickle

import pytest

from mmee import Document, InputError, UsageError
from mmee.components import Component
from mmee.components.calibration import MentionCalibrator
from mmee.components.segmentation import Segmenter
from mmee.pipeline.runner import group_independent_components
from tests.helpers import summarize_mentions

TEXT = "Police arrested two men. The mayor will not resign."


class SentenceCounter(Component):
    requires = frozenset({"sentences"})
    assigns = frozenset({"extra_fields"})

    def annotate_batch(self, states):
        for state in states:
            state.extra_fields["sentence_count"] = len(state.sentences)


class ActualEventFilter(Component):
    requires = frozenset({"trigger_candidates"})
    assigns = frozenset({"trigger_candidates"})

    def annotate_batch(self, states):
        for state in states:
            state.trigger_candidates = [item for item in state.trigger_candidates if item.realis == "actual"]


class FailingComponent(SentenceCounter):
    def annotate_batch(self, states):
        if any(state.document.id == "fatal" for state in states):
            raise IndexError("out of range")


def test_a_users_components_extend_a_pipeline(extractor):
    extended = extractor.with_component(SentenceCounter()).with_component(ActualEventFilter(), before=MentionCalibrator)
    result = extended.with_ontology("ace")(Document(text=TEXT))
    assert result.sentence_count == 2
    assert [trigger for _, trigger, _ in summarize_mentions(result)] == ["arrested"]
    assert len(summarize_mentions(extractor(Document(text=TEXT)))) == 2
    assert pickle.loads(pickle.dumps(extended))(Document(text=TEXT)) == result


def test_dependencies_are_checked_when_the_pipeline_is_built(extractor):
    with pytest.raises(UsageError, match="SentenceCounter requires sentences, which no earlier component assigns"):
        extractor.with_component(SentenceCounter(), before=Segmenter)
    misspelled = type("Misspelled", (SentenceCounter,), {"assigns": frozenset({"sentence"})})
    with pytest.raises(UsageError, match="DocumentState has no field sentence"):
        extractor.with_component(misspelled())


def test_the_text_and_image_stages_overlap(extractor):
    stages = [{type(item).__name__ for item in stage} for stage in group_independent_components(extractor.components)]
    assert {"SentenceEncoder", "ImageEncoder"} in stages
    assert {"ArgumentDecoder", "BoxDecoder"} in stages


def test_an_exception_fails_only_the_document_that_causes_it(extractor):
    failing = extractor.with_component(FailingComponent())
    results = list(failing.pipe(Document(id=name, text=TEXT) for name in ("a", "fatal", "b")))
    assert [result.status for result in results] == ["ok", "failed", "ok"]
    assert results[1].problems == ["the model failed on it with IndexError: out of range"]
    assert results[2].events == extractor(Document(text=TEXT)).events
    with pytest.raises(InputError) as raised:
        failing(Document(id="fatal", text=TEXT))
    assert isinstance(raised.value.__cause__, IndexError)


def test_results_precede_an_exception_of_the_source(extractor):
    def generate_documents():
        yield Document(id="a", text=TEXT)
        yield Document(id="b", text=TEXT)
        raise ConnectionError("the database is gone")

    results = extractor.pipe(generate_documents())
    assert [next(results).id, next(results).id] == ["a", "b"]
    with pytest.raises(ConnectionError):
        next(results)
