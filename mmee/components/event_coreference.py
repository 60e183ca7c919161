"""Groups the mentions of one happening into one event."""

import math
from collections.abc import Sequence
from itertools import batched

from mmee.components.caption_conflicts import conflicts_with_caption
from mmee.components.state import Component, DocumentState
from mmee.events import group_events
from mmee.text.article_index import ArticleIndex
from mmee.text.event_clustering import MentionClusters
from mmee.text.event_pairs import build_coreference_pair, iter_candidate_pairs
from mmee.text.heads.event_coreference import EventCoreferenceScorer
from mmee.text.pair_scorer import PairBatch
from mmee.values.gazetteer import Gazetteer

_BATCH_PAIR_COUNT = 2048


def index_article(state: DocumentState) -> ArticleIndex:
    """Return the index of `state`, whose triggers correspond to `state.text_mentions`."""
    return ArticleIndex(
        state.encoded_sentences,
        state.passage_keys,
        [(typed.type_name, typed.mention) for typed in state.text_mentions],
        state.entities or (),
        state.relations or (),
        state.times or (),
        state.places,
    )


class EventCoreferenceResolver(Component):
    """Replaces `EventGrouper`. It also uses `relations` and `times` if an earlier component assigns them."""

    requires = frozenset({"encoded_sentences", "passage_keys", "entities", "text_mentions", "image_mentions", "links"})
    assigns = frozenset({"links", "events"})

    def __init__(self, scorer: EventCoreferenceScorer, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer
        self._scorer = scorer
        self._threshold = float(scorer.threshold)

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            self._annotate_document(state)

    def _score_pairs(self, article: ArticleIndex) -> dict[tuple[int, int], float]:
        triggers = article.triggers
        probabilities: dict[tuple[int, int], float] = {}
        for indices in batched(iter_candidate_pairs(triggers), _BATCH_PAIR_COUNT, strict=False):
            pairs = [build_coreference_pair(article, triggers[first], triggers[second]) for first, second in indices]
            logits = self._scorer(PairBatch.from_pairs(article.sentences, pairs))
            probabilities.update(zip(indices, logits.sigmoid().tolist(), strict=True))
        return probabilities

    def _annotate_document(self, state: DocumentState) -> None:
        text_mentions = [(typed.type_name, typed.mention) for typed in state.text_mentions]
        image_mentions = [(typed.type_name, typed.mention) for typed in state.image_mentions]
        probabilities = self._score_pairs(index_article(state))
        for antecedent, anaphor in probabilities:  # captions follow the title and the body
            image_id = text_mentions[anaphor][1].caption_of
            if image_id and conflicts_with_caption(self._gazetteer, state, state.text_mentions[antecedent], image_id):
                probabilities[antecedent, anaphor] = -math.inf  # no average over their clusters reaches a threshold
        clusters = MentionClusters(len(text_mentions), probabilities)
        clusters.merge_probable_clusters(self._threshold)
        clusters.merge_linked_mentions(state.links, [typed.source_index for typed in state.text_mentions])
        caption_links = {
            (link.text_mention, link.image_mention)
            for link in state.links
            if text_mentions[link.text_mention][1].caption_of == image_mentions[link.image_mention][1].image
        }
        state.links = clusters.resolve_links(state.links, caption_links)
        state.events = group_events(text_mentions, image_mentions, state.links, clusters.list_clusters())
        for number, event in enumerate(state.events, 1):
            event.id = f"v{number}"
