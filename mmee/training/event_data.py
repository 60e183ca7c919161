"""What the training of the event heads shares. They learn from the model's own mentions, aligned with gold events."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from mmee.errors import UsageError
from mmee.events import Event
from mmee.pipeline import Extractor
from mmee.pipeline.runner import PipelineRunner
from mmee.scoring.alignment import SpanItem, align_spans
from mmee.scoring.document_metrics import iter_trigger_items
from mmee.scoring.labels import read_scopes
from mmee.training.entity_data import LabeledState
from mmee.training.head_stage import HeadTrainingContext
from mmee.training.labeled_documents import remove_image_data


def iter_predicted_states(
    context: HeadTrainingContext, part: str, required_head: str, component_type: type
) -> Iterator[LabeledState]:
    """Run the components before `component_type` on the documents that are labelled for `part`.

    Raise UsageError if the model lacks `required_head`.
    """
    if required_head not in context.model.heads:
        raise UsageError(f"heads: {context.name} needs the head {required_head}; list that before it")
    documents = context.documents
    selected = [pair for pair in zip(documents, read_scopes(documents), strict=True) if part in pair[1].parts]
    components = Extractor(context.model, context.encoders).components
    preceding = list(takewhile(lambda component: not isinstance(component, component_type), components))
    runner = PipelineRunner(preceding, context.encoders.runtime)
    states = runner.iter_states(remove_image_data(document) for document, _ in selected)
    for (document, scope), state in zip(selected, states, strict=True):
        if not state.refused:
            yield LabeledState(document, scope, state)


def align_gold_events(labeled: LabeledState) -> dict[int, Event]:
    """Map the index of each predicted text mention that overlaps a gold trigger to that trigger's event."""
    predicted: list[SpanItem[Any]] = [
        SpanItem(typed.mention.passage_key, typed.mention.trigger, index, typed.type_name)
        for index, typed in enumerate(labeled.state.text_mentions)
    ]
    gold_items: list[SpanItem[Any]] = list(iter_trigger_items(labeled.gold))
    alignment = align_spans(predicted, gold_items)
    return {item.referent: gold.referent for gold, item in alignment.items()}
