"""Measures clustering: incidents on GVC from raw articles and dates, and events on ECB+ given gold mentions.

python -m benchmarks.incidents.accuracy DATA --cache DIRECTORY [--model DIRECTORY] [--split train]
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from benchmarks.incidents.corpora import convert_ecb, extract_gvc, read_rows
from mmee import Result
from mmee.scoring.clusters import score_clusters
from mmee.store import Incident, IncidentStore
from mmee.store.ingestion import PreparedArticle
from mmee.store.terms import split_words

_SHUFFLE_COUNT = 3
_BASELINE_THRESHOLDS = np.arange(0.05, 0.6, 0.025).tolist()


def build_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser for the arguments of `extract_gvc`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="a directory for the extracted results")
    parser.add_argument("--model", type=Path, help="a model directory (default: the default preset)")
    return parser


def cluster_results(results: Sequence[Result]) -> list[Incident]:
    """Return the incidents of a new database after it has ingested `results` in order."""
    with tempfile.TemporaryDirectory() as directory, IncidentStore.open(Path(directory, "db"), create=True) as store:
        store.ingest_batch(map(PreparedArticle.from_result, results))
        return list(store.query())


def assign_documents(incidents: Sequence[Incident]) -> dict[str, int]:
    """Map each document key to the one of `incidents` that has most of its mentions."""
    mention_counts = defaultdict[str, Counter[int]](Counter)
    for incident in sorted(incidents, key=lambda incident: incident.id):
        for source in (source for event in incident.events for source in event.sources + event.copies):
            mention_counts[source.document][incident.id] += source.mention_count
    return {key: counts.most_common(1)[0][0] for key, counts in mention_counts.items()}


def score_documents(gold: Mapping[str, str], predicted: Mapping[str, Hashable]) -> float:
    """Return the B-cubed F1 of `predicted`, in which an absent document is a singleton."""
    return score_clusters(gold, {key: predicted.get(key, key) for key in gold}).b_cubed.f1


def score_text_baseline(results: Sequence[Result], gold: Mapping[str, str]) -> list[float]:
    """Return the B-cubed F1 of average-link clustering by TF-IDF cosine, for each of `_BASELINE_THRESHOLDS`."""
    term_counts = [Counter(split_words(result.text.lower())) for result in results]
    columns = {term: index for index, term in enumerate(set().union(*term_counts))}
    vectors = np.zeros((len(results), len(columns)))
    for vector, counts in zip(vectors, term_counts, strict=True):
        vector[[columns[term] for term in counts]] = 1 + np.log(list(counts.values()))
    vectors *= np.log(len(results) / np.count_nonzero(vectors, axis=0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    tree = linkage(squareform((1 - vectors @ vectors.T).clip(0), checks=False), "average")
    keys = [str(result.id) for result in results]
    assignments = (fcluster(tree, 1 - threshold, "distance") for threshold in _BASELINE_THRESHOLDS)
    return [score_documents(gold, dict(zip(keys, clusters, strict=True))) for clusters in assignments]


def main() -> None:
    parser = build_parser(__doc__)
    parser.add_argument("--split", choices=["dev", "train"], default="dev")
    args = parser.parse_args()
    results, gold = extract_gvc(args.data, args.split, args.cache, args.model)
    orders = {"date order": sorted(results, key=lambda result: result.date or "")}
    for seed in range(_SHUFFLE_COUNT):
        orders[f"shuffle {seed}"] = random.Random(seed).sample(results, len(results))
    for name, ordered_results in orders.items():
        score = score_documents(gold, assign_documents(cluster_results(ordered_results)))
        print(f"GVC {args.split}, {name}: incident B-cubed {score:.1f}")
    index = int(np.argmax(score_text_baseline(*extract_gvc(args.data, "train", args.cache, args.model))))
    score = score_text_baseline(results, gold)[index]
    print(
        f"GVC {args.split}, text similarity alone: {score:.1f} (cosine {_BASELINE_THRESHOLDS[index]:.3f}, set on train)"
    )

    ecb_results, gold_clusters = convert_ecb(read_rows(args.data, f"ecbplus/{args.split}"))
    events = (event for incident in cluster_results(ecb_results) for event in incident.events)
    predicted = {
        (source.document, source.event): index
        for index, event in enumerate(events)
        for source in event.sources + event.copies
    }
    print(f"ECB+ {args.split}, gold mentions: CoNLL F1 {score_clusters(gold_clusters, predicted).conll_f1:.1f}")


if __name__ == "__main__":
    main()
