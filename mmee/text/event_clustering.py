"""Clusters event mentions by their pairwise probabilities, and assigns each image mention to one cluster."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from mmee.events import Link

# Two clusters that are linked to one image stay apart only if the text makes coreference this improbable.
_SHARED_IMAGE_THRESHOLD = 0.1


class MentionClusters:
    """Average-linkage clustering of `mention_count` mentions. Only the pairs in `probabilities` count in an average."""

    def __init__(self, mention_count: int, probabilities: Mapping[tuple[int, int], float]) -> None:
        self._roots = list(range(mention_count))
        self._members = {index: [index] for index in range(mention_count)}
        # For two roots, the sum and the number of the probabilities between their clusters.
        self._edges: list[dict[int, tuple[float, int]]] = [{} for _ in range(mention_count)]
        for (first, second), probability in probabilities.items():
            self._edges[first][second] = self._edges[second][first] = probability, 1

    def list_clusters(self) -> list[list[int]]:
        return sorted(sorted(members) for members in self._members.values())

    def _compute_average(self, first_root: int, second_root: int) -> float | None:
        edge = self._edges[first_root].get(second_root)
        return edge[0] / edge[1] if edge else None

    def _merge_roots(self, first_root: int, second_root: int) -> list[tuple[int, int]]:
        """Merge the smaller cluster into the larger one. Return the pairs of roots whose average has changed."""
        source, target = sorted((first_root, second_root), key=lambda root: len(self._members[root]))
        for member in self._members.pop(source):
            self._roots[member] = target
            self._members[target].append(member)
        edges = self._edges[source]
        self._edges[source] = {}
        for neighbor, (total, count) in edges.items():
            del self._edges[neighbor][source]
            if neighbor != target:
                target_total, target_count = self._edges[target].get(neighbor, (0, 0))
                edge = total + target_total, count + target_count
                self._edges[target][neighbor] = self._edges[neighbor][target] = edge
        return [(target, neighbor) for neighbor in edges if neighbor != target]

    def merge_probable_clusters(self, threshold: float) -> None:
        """Merge the two clusters with the highest average probability, until that is under `threshold`."""
        heap: list[tuple[float, int, int]] = []
        pairs = [(first, second) for first, edges in enumerate(self._edges) for second in edges if first < second]
        while pairs or heap:
            for pair in pairs:
                if (average := self._compute_average(*pair) or 0) >= threshold:
                    heapq.heappush(heap, (-average, *pair))
            pairs = []
            if heap:
                negative_average, first, second = heapq.heappop(heap)
                if self._compute_average(first, second) == -negative_average:  # otherwise the entry is stale
                    pairs = self._merge_roots(first, second)

    def merge_linked_mentions(self, links: Sequence[Link], sentence_indices: Sequence[int]) -> None:
        """Merge the mentions of one sentence that are linked to one image. `sentence_indices` has each mention's."""
        first_mentions: dict[tuple[int, int], int] = {}
        for link in links:
            key = link.image_mention, sentence_indices[link.text_mention]
            roots = self._roots[first_mentions.setdefault(key, link.text_mention)], self._roots[link.text_mention]
            if roots[0] != roots[1]:
                self._merge_roots(*roots)

    def resolve_links(self, links: Sequence[Link], caption_links: Collection[tuple[int, int]]) -> list[Link]:
        """Return the `links` that remain once each image mention belongs to one cluster.

        That is the cluster of its best link, where those in `caption_links`, as (text mention, image mention) indices,
        rank first. Its other clusters are merged into that one, or lose their links if the text contradicts it.
        """
        links_by_image = defaultdict(list)
        for link in links:
            links_by_image[link.image_mention].append(link)
        best_mentions = {}
        for image_index, image_links in links_by_image.items():
            best = max(
                image_links, key=lambda link: ((link.text_mention, image_index) in caption_links, link.score or 0)
            )
            best_mentions[image_index] = best.text_mention
            for link in image_links:
                roots = self._roots[best.text_mention], self._roots[link.text_mention]
                average = self._compute_average(*roots)
                if roots[0] != roots[1] and (average is None or average >= _SHARED_IMAGE_THRESHOLD):
                    self._merge_roots(*roots)
        roots_by_image = {image_index: self._roots[index] for image_index, index in best_mentions.items()}
        return [link for link in links if self._roots[link.text_mention] == roots_by_image[link.image_mention]]
