"""Chooses and orders the components of a pipeline."""

from typing import Any, Literal

from mmee.components import Component
from mmee.components.argument_decoding import ArgumentDecoder
from mmee.components.attribution import AttributionResolver
from mmee.components.box_decoding import BoxDecoder
from mmee.components.calibration import MentionCalibrator
from mmee.components.corpus_rescoring import CorpusRescoring
from mmee.components.entity_coreference import EntityResolver
from mmee.components.entity_decoding import EntityDecoder
from mmee.components.event_coreference import EventCoreferenceResolver
from mmee.components.event_decoding import EventDecoder
from mmee.components.event_grouping import EventGrouper
from mmee.components.event_record import EventRecordResolver
from mmee.components.fusion import CrossModalFusion
from mmee.components.geocoding import Geocoder
from mmee.components.given_mentions import GivenMentions
from mmee.components.image_classification import ImageClassifier
from mmee.components.image_encoding import ImageEncoder
from mmee.components.language_identification import LanguageIdentifier
from mmee.components.linking import ConflictAwareLinker, CrossModalLinker
from mmee.components.matching import SentenceImageMatcher
from mmee.components.open_decoding import OpenEventDecoder
from mmee.components.pair_selection import PairSelector
from mmee.components.panorama_cropping import PanoramaCropper
from mmee.components.place_names import JurisdictionLinker, PlaceNameCorrector
from mmee.components.quantity_reading import QuantityAnnotator
from mmee.components.relation_decoding import RelationDecoder
from mmee.components.resources import PipelineContext
from mmee.components.segmentation import Segmenter
from mmee.components.sentence_encoding import SentenceEncoder
from mmee.components.time_tagging import TimeAnnotator
from mmee.components.trigger_classification import TriggerClassifier
from mmee.config import MIN_CANDIDATE_PROBABILITY
from mmee.errors import UsageError
from mmee.ontology import OPEN_TYPE
from mmee.text.heads.locations import LocationRanker

type Given = Literal["mentions"] | None


def build_candidate_components(
    context: PipelineContext, segmenter: Segmenter, given: Given = None, for_rescoring: bool = False
) -> list[Component]:
    """Return the components up to the candidates. With `for_rescoring`, improbable text candidates are included."""
    decoding = context.decoding
    trigger_threshold = MIN_CANDIDATE_PROBABILITY if for_rescoring else decoding.trigger_threshold
    argument_threshold = MIN_CANDIDATE_PROBABILITY if for_rescoring else decoding.text_argument_threshold
    image_classifier = ImageClassifier(context)
    components: list[Component] = [
        segmenter,
        SentenceEncoder(context.encoders),
        ImageEncoder(context),
        TriggerClassifier(context),
        image_classifier,
        PanoramaCropper(context.encoders, image_classifier),
        GivenMentions(context.ontology) if given else PairSelector(decoding.pairing),
        SentenceImageMatcher(context),
    ]
    if not given:
        components += [CrossModalFusion(context), EventDecoder(context, trigger_threshold)]
    return [*components, ArgumentDecoder(context, argument_threshold), BoxDecoder(context)]


def build_components(context: PipelineContext, segmenter: Segmenter, min_score: float, given: Given) -> list[Component]:
    """Return the whole pipeline. An optional module that the model lacks gives no component."""
    rescorer = context.model.corpus_rescorer
    components = build_candidate_components(context, segmenter, given, for_rescoring=rescorer is not None)
    if rescorer:
        components.append(CorpusRescoring(rescorer))
    components.append(MentionCalibrator(context, min_score))
    components += _build_entity_components(context)
    components += _build_open_components(context, min_score, given)
    components += _build_attribution_components(context, min_score, given)
    components += _build_value_components(context)
    linker_type = ConflictAwareLinker if "entities" in context.model.heads else CrossModalLinker
    components.append(linker_type(context, min_score))
    return components + _build_event_components(context)


def _build_entity_components(context: PipelineContext) -> list[Component]:
    """Entities, their coreference and their relations."""
    heads: dict[str, Any] = dict(context.model.heads.items())
    if "entities" not in heads:
        return []
    components: list[Component] = [
        EntityDecoder(heads["entities"]),
        PlaceNameCorrector(context.gazetteer),
        EntityResolver(heads.get("entity_coreference")),
    ]
    if "relations" in heads:
        components += [RelationDecoder(heads["relations"]), JurisdictionLinker(context.gazetteer)]
    return components


def _build_open_components(context: PipelineContext, min_score: float, given: Given) -> list[Component]:
    """The events of the `open` ontology."""
    if not context.ontology.includes_open_events():
        return []
    heads: dict[str, Any] = dict(context.model.heads.items())
    if given:
        raise UsageError("given='mentions' does not support the ontology open")
    if not heads.keys() >= {"entities", "open_events"}:
        raise UsageError("the ontology open needs a model with the heads entities and open_events, such as the default")
    return [OpenEventDecoder(heads["open_events"], context.ontology.get_roles("text", OPEN_TYPE), min_score)]


def _build_attribution_components(context: PipelineContext, min_score: float, given: Given) -> list[Component]:
    """Attribution and sources."""
    if "entities" not in context.model.heads or "attribution" not in context.model.heads:
        return []
    return [AttributionResolver(context, min_score, has_given_mentions=given is not None)]


def _build_value_components(context: PipelineContext) -> list[Component]:
    """Times, quantities and locations."""
    if "entities" not in context.model.heads:
        return []
    components: list[Component] = [LanguageIdentifier(), TimeAnnotator(), QuantityAnnotator()]
    if isinstance(ranker := dict(context.model.heads.items()).get("locations"), LocationRanker):
        components.append(Geocoder(ranker, context.gazetteer))
    return components


def _build_event_components(context: PipelineContext) -> list[Component]:
    """Event coreference and each event's record."""
    heads: dict[str, Any] = dict(context.model.heads.items())
    if not heads.keys() >= {"entities", "event_coreference"}:
        return [EventGrouper()]
    components: list[Component] = [EventCoreferenceResolver(heads["event_coreference"], context.gazetteer)]
    if "event_record" in heads:
        components.append(EventRecordResolver(heads["event_record"]))
    return components
