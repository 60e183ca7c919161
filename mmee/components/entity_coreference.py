"""Groups entity mentions into entities, across the title, the text and the captions."""

from collections.abc import Sequence
from itertools import pairwise

import torch

from mmee.components.state import Component, DocumentState
from mmee.entities import Entity, EntityMention
from mmee.runtime.threads import map_parallel
from mmee.text.antecedents import PairFeatureBuilder, select_antecedents
from mmee.text.candidates import EntityCandidate
from mmee.text.entity_clustering import (
    Attributes,
    ClusteringThresholds,
    ScoredPairs,
    choose_entity_type,
    cluster_mentions,
)
from mmee.text.entity_names import choose_entity_name, get_stated_gender, normalize_name
from mmee.text.heads.entity_coreference import CoreferenceScorer, MentionPairs
from mmee.text.mention_table import build_mention_table

_BATCH_PAIR_COUNT = 4096


def _get_attributes(mention: EntityCandidate, state: DocumentState) -> Attributes:
    if mention.entity_type != "PER":
        return Attributes(mention.allowed_types, place_ids=mention.place_ids)
    words = state.sentences[mention.sentence_index].words
    name = normalize_name(words[mention.first_word : mention.last_word + 1]) if mention.kind == "name" else ()
    return Attributes(mention.allowed_types, name, get_stated_gender(mention, words))


def _build_entity(entity_id: str, cluster: list[EntityCandidate], state: DocumentState) -> Entity:
    """Also give each mention of `cluster` the entity's id and type."""
    entity_type = choose_entity_type(cluster)
    mentions = []
    for mention in cluster:
        mention.entity_id = entity_id
        mention.entity_type = entity_type
        start, end, text = state.sentences[mention.sentence_index].get_span(mention.first_word, mention.last_word)
        passage_fields = state.passage_keys[mention.sentence_index]._asdict()
        mentions.append(EntityMention(**passage_fields, start=start, end=end, text=text, kind=mention.kind))
    name = choose_entity_name(cluster, state.encoded_sentences)
    return Entity(id=entity_id, type=entity_type, name=name, mentions=mentions)


def _assign_argument_entities(state: DocumentState) -> None:
    mentions = {
        (mention.sentence_index, state.sentences[mention.sentence_index].offsets[mention.first_word][0]): mention
        for mention in state.entity_mentions
    }
    for typed in state.text_mentions:
        for argument in typed.mention.arguments:
            if argument.entity_type:
                mention = mentions[typed.source_index, argument.start]
                argument.entity = mention.entity_id
                argument.entity_type = mention.entity_type


class EntityResolver(Component):
    """With no `scorer`, each mention is an entity."""

    requires = frozenset({"sentences", "passage_keys", "encoded_sentences", "entity_mentions", "text_mentions"})
    assigns = frozenset({"entities", "entity_mentions", "text_mentions"})

    def __init__(self, scorer: CoreferenceScorer | None) -> None:
        self._scorer = scorer

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        map_parallel(self._annotate_document, states)

    def _annotate_document(self, state: DocumentState) -> None:
        mentions = state.entity_mentions
        clusters = [[mention] for mention in mentions]
        if self._scorer and len(mentions) > 1:
            attributes = [_get_attributes(mention, state) for mention in mentions]
            thresholds = ClusteringThresholds(*self._scorer.thresholds.tolist())
            index_clusters = cluster_mentions(attributes, _score_pairs(self._scorer, state), thresholds)
            clusters = [[mentions[index] for index in indices] for indices in index_clusters]
        state.entities = [_build_entity(f"e{number}", cluster, state) for number, cluster in enumerate(clusters, 1)]
        _assign_argument_entities(state)


def _score_pairs(scorer: CoreferenceScorer, state: DocumentState) -> ScoredPairs:
    table = build_mention_table(state.entity_mentions, state.encoded_sentences)
    vectors = scorer.encode_mentions(state.encoded_sentences, table)
    anaphors, antecedents = select_antecedents(table)
    builder = PairFeatureBuilder(table)
    device = vectors.embeddings.device
    batches = (
        MentionPairs.from_indices(builder, anaphors[start:stop], antecedents[start:stop], device)
        for start, stop in pairwise([*range(0, len(anaphors), _BATCH_PAIR_COUNT), len(anaphors)])
    )
    logits = torch.cat([scorer(vectors, pairs) for pairs in batches]).cpu()
    return ScoredPairs(anaphors, antecedents, logits[:, 0].numpy(), logits[:, 1].sigmoid().numpy())
