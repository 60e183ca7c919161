"""The table of metrics. A metric that is added to `METRICS` appears in the table, the JSON and the intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from mmee.scoring.counts import Counts
from mmee.scoring.document_metrics import DocumentMatcher
from mmee.scoring.event_metrics import EventMatcher
from mmee.scoring.matching import Matches

Breakdown = Literal["type", "role"]


@dataclass(frozen=True)
class Metric:
    """One score. `score_document` takes an instance of `matcher` for one gold and one predicted document."""

    name: str
    matcher: type[EventMatcher | DocumentMatcher]
    score_document: Callable[[Any], Matches | Counts]
    parts: tuple[str, ...] = ()  # gold must label one of them; none for a metric of event mentions
    given_name: str | None = None  # its name when the gold mentions were given, or None if it is then not reported
    breakdowns: tuple[Breakdown, ...] = ()  # each needs `Matches`


_TYPE: tuple[Breakdown, ...] = ("type",)
_TYPE_AND_ROLE: tuple[Breakdown, ...] = ("type", "role")

# fmt: off
METRICS = (
    Metric("text_event", EventMatcher, EventMatcher.match_text_events, breakdowns=_TYPE),
    Metric("text_argument", EventMatcher, EventMatcher.match_text_arguments,
           given_name="text_argument_given_triggers", breakdowns=_TYPE_AND_ROLE),
    Metric("image_event", EventMatcher, EventMatcher.match_image_events, breakdowns=_TYPE),
    Metric("image_argument", EventMatcher, EventMatcher.match_image_arguments,
           given_name="image_argument_given_types", breakdowns=_TYPE_AND_ROLE),
    Metric("multimedia_event", EventMatcher, EventMatcher.match_links, breakdowns=_TYPE),
    Metric("coreference", EventMatcher, EventMatcher.match_links_strictly, given_name="coreference", breakdowns=_TYPE),
    Metric("multimedia_argument", EventMatcher, EventMatcher.match_multimedia_arguments, breakdowns=_TYPE_AND_ROLE),
    Metric("text_event_identification", EventMatcher, EventMatcher.identify_text_events),
    Metric("text_argument_identification", EventMatcher, EventMatcher.identify_text_arguments,
           given_name="text_argument_identification_given_triggers"),
    Metric("image_event_identification", EventMatcher, EventMatcher.identify_image_events),
    Metric("image_argument_identification", EventMatcher, EventMatcher.identify_image_arguments,
           given_name="image_argument_identification_given_types"),
    Metric("entity_mention", DocumentMatcher, DocumentMatcher.match_entity_mentions, ("entities", "entity_names"),
           "entity_mention"),
    Metric("entity_coreference", DocumentMatcher, DocumentMatcher.score_entity_coreference, ("entity_coreference",),
           "entity_coreference"),
    Metric("event_coreference", DocumentMatcher, DocumentMatcher.score_event_coreference, ("event_coreference",),
           "event_coreference_given_triggers"),
    Metric("relation", DocumentMatcher, DocumentMatcher.match_relations, ("relations",), "relation", _TYPE),
    Metric("time_value", DocumentMatcher, DocumentMatcher.score_time_values, ("times",), "time_value"),
    Metric("location", DocumentMatcher, DocumentMatcher.score_locations, ("locations",), "location"),
    Metric("event_date", DocumentMatcher, DocumentMatcher.score_event_dates, ("event_records",),
           "event_date_given_triggers"),
    Metric("event_location", DocumentMatcher, DocumentMatcher.score_event_locations, ("event_records",),
           "event_location_given_triggers"),
    Metric("attribution", EventMatcher, EventMatcher.score_attribution, ("attribution",), "attribution_given_triggers"),
    Metric("quantity", EventMatcher, EventMatcher.score_quantities, ("quantities",), "quantity_given_triggers"),
)
# fmt: on
