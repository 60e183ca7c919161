"""Groups linked mentions into events."""

from collections.abc import Sequence

from mmee.components.state import Component, DocumentState
from mmee.events import group_events


class EventGrouper(Component):
    requires = frozenset({"text_mentions", "image_mentions", "links"})
    assigns = frozenset({"events"})

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            text_mentions = [(typed.type_name, typed.mention) for typed in state.text_mentions]
            image_mentions = [(typed.type_name, typed.mention) for typed in state.image_mentions]
            state.events = group_events(text_mentions, image_mentions, state.links)
