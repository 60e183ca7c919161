from itertools import combinations, product
from statistics import fmean

from hypothesis import given
from hypothesis import strategies as st

from mmee.events import Event, ImageMention, Link, TextMention, group_events
from mmee.spans import Span
from mmee.text.article_index import Trigger, WordPosition
from mmee.text.event_clustering import MentionClusters
from mmee.text.event_pairs import iter_candidate_pairs


def cluster_mentions(mention_count, probabilities):
    clusters = MentionClusters(mention_count, probabilities)
    clusters.merge_probable_clusters(0.5)
    return clusters


def cluster_by_brute_force(mention_count, probabilities):
    def compute_average(pair):
        keys = [tuple(sorted(key)) for key in product(*pair)]
        return fmean([probabilities[key] for key in keys if key in probabilities] or [0])

    clusters = [[index] for index in range(mention_count)]
    while len(clusters) > 1 and compute_average(best := max(combinations(clusters, 2), key=compute_average)) >= 0.5:
        clusters = [cluster for cluster in clusters if cluster not in best] + [sorted(best[0] + best[1])]
    return sorted(clusters)


def build_trigger(index, type_name="Conflict.Attack", realis="actual"):
    mention = TextMention(trigger=Span(start=index, end=index + 1), realis=realis)
    return Trigger(type_name, mention, WordPosition(index, 0), {}, set())


@given(st.integers(0, 9), st.randoms(use_true_random=True))
def test_clustering_equals_brute_force_average_linkage(mention_count, rng):
    probabilities = {pair: rng.random() for pair in combinations(range(mention_count), 2) if rng.random() < 0.7}
    expected = cluster_by_brute_force(mention_count, probabilities)
    assert cluster_mentions(mention_count, probabilities).list_clusters() == expected


def test_an_ambiguous_mention_does_not_join_two_conflicting_events():
    assert cluster_mentions(3, {(0, 1): 0.01, (0, 2): 0.9, (1, 2): 0.8}).list_clusters() == [[0, 2], [1]]


def test_only_mentions_of_one_type_and_realis_are_candidate_pairs():
    triggers = [build_trigger(0), build_trigger(1, realis="negated"), build_trigger(2, "Life.Die"), build_trigger(3)]
    assert list(iter_candidate_pairs([*triggers, build_trigger(4, realis="possible")])) == [(0, 3)]


def test_the_antecedent_count_is_bounded_and_includes_the_first_mention():
    pairs = list(iter_candidate_pairs([build_trigger(index) for index in range(500)]))
    assert len(set(pairs)) == len(pairs) <= 20 * 500
    assert (0, 499) in pairs


def test_a_shared_image_merges_clusters_that_the_text_does_not_contradict():
    clusters = cluster_mentions(2, {(0, 1): 0.3})
    links = [Link(text_mention=index, image_mention=0, score=0.5) for index in range(2)]
    assert clusters.resolve_links(links, set()) == links
    assert clusters.list_clusters() == [[0, 1]]


def test_an_image_between_conflicting_clusters_stays_with_its_caption():
    clusters = cluster_mentions(3, {(0, 1): 0.02, (0, 2): 0.02, (1, 2): 0.9})
    links = [Link(text_mention=0, image_mention=0, score=0.9), Link(text_mention=2, image_mention=0, score=0.4)]
    texts = [("Conflict.Attack", build_trigger(index).mention) for index in range(3)]
    links = clusters.resolve_links(links, {(2, 0)})
    first, second = group_events(texts, [("Conflict.Attack", ImageMention(image="a"))], links, clusters.list_clusters())
    assert (len(first.text_mentions), first.image_mentions, first.links) == (1, [], [])
    assert second.links == [Link(text_mention=1, image_mention=0, score=0.4)]


def test_time_and_location_are_serialized_as_null_only_if_set():
    assert Event(type="Life.Die").model_dump().keys().isdisjoint({"time", "location"})
    text = Event(type="Life.Die", time=None, location=None).model_dump_json()
    assert text.endswith('"time":null,"location":null}')
    assert Event.model_validate_json(text).model_dump_json() == text


def test_mentions_of_one_sentence_keep_their_links_to_one_image():
    clusters = MentionClusters(3, {(0, 1): 0.01, (0, 2): 0.01, (1, 2): 0.01})
    links = [Link(text_mention=index, image_mention=0, score=0.9 - index / 10) for index in range(3)]
    clusters.merge_linked_mentions(links, sentence_indices=[0, 0, 1])
    assert clusters.resolve_links(links, set()) == links[:2]
    assert clusters.list_clusters() == [[0, 1], [2]]
