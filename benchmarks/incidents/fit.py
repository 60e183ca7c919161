"""Fits the weights of the incident database on the training splits of GVC and ECB+, and writes them into the package.

python -m benchmarks.incidents.fit DATA --cache DIRECTORY [--model DIRECTORY]
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.incidents.accuracy import build_parser
from benchmarks.incidents.corpora import Row, convert_ecb, extract_gvc, iter_ecb_entities, read_rows
from benchmarks.incidents.pairs import Pair, iter_incident_pairs
from mmee.store.entity_linking import NamedEntity, compute_entity_features
from mmee.store.pair_score import compute_features
from mmee.store.profiles import Profile, build_index_keys, build_reports
from mmee.store.terms import split_terms
from mmee.store.weights import WEIGHTS_PATH, LinearModel, Weights

type Example = tuple[Mapping[str, float], bool, float]  # features, label and weight

_VOCABULARY_FILES = ("gvc/train-documents", "ecbplus/train", "tempeval3/train-timebank")
_MIN_DOCUMENT_FREQUENCY = 8
_L2_PENALTY = 0.05
_OPEN_PAIR_COUNT = 6000
_OPEN_PAIR_WEIGHT = 0.2
# Bounds keep a rare feature from taking the sign that noise suggests.
_NEGATIVE_SUFFIXES = ("conflict", "gap", "before_event", "secondary")
_UNBOUNDED_FEATURES = {"open", "single_word", "respelled", "partial_person", "partial_other"}


def fit_term_weights(data_directory: Path) -> dict[str, float]:
    """Return the inverse document frequency of each common stem, relative to that of a stem in one document."""
    texts = [row["text"] for name in _VOCABULARY_FILES for row in read_rows(data_directory, name)]
    frequencies = Counter(term for text in texts for term in set(split_terms(text)))
    return {
        term: round(max(math.log(len(texts) / count) / math.log(len(texts)), 0.01), 2)
        for term, count in sorted(frequencies.items())
        if count >= _MIN_DOCUMENT_FREQUENCY
    }


def fit_logistic_regression(examples: Sequence[Example]) -> LinearModel:
    """Return the L2-regularised maximum likelihood model of `examples`."""
    names = sorted({name for features, _, _ in examples for name in features})
    inputs = np.array([[*(features.get(name, 0) for name in names), 1] for features, _, _ in examples], dtype=float)
    signs = np.array([1.0 if label else -1.0 for _, label, _ in examples])
    weights = np.array([weight for _, _, weight in examples])
    penalties = np.array([*[_L2_PENALTY] * len(names), 0])

    def compute_loss(parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins = signs * (inputs @ parameters)
        loss = weights @ np.logaddexp(0, -margins) + penalties @ parameters**2
        return loss, 2 * penalties * parameters - inputs.T @ (weights * signs * expit(-margins))

    bounds = [
        (None, None) if name in _UNBOUNDED_FEATURES else (None, 0) if name.endswith(_NEGATIVE_SUFFIXES) else (0, None)
        for name in names
    ]
    solution = minimize(compute_loss, np.zeros(len(names) + 1), jac=True, bounds=[*bounds, (None, None)])
    *coefficients, bias = solution.x.round(2).tolist()
    return LinearModel(bias=bias, coefficients=dict(zip(names, coefficients, strict=True)))


def sample_open_pairs(rows: list[Row], term_weights: Mapping[str, float]) -> Iterator[Pair]:
    """Yield a sample of the pairs of reports of ECB+ `rows` that share a key in the candidate index."""
    results, clusters = convert_ecb(rows)
    members: list[tuple[str, Profile, str]] = []
    postings = defaultdict[str, list[int]](list)
    for result in results:
        key = str(result.id)
        for report, profile, _ in build_reports(result, key, {}, term_weights):
            for index_key in sorted(build_index_keys(profile)):
                postings[index_key].append(len(members))
            members.append((key, profile, clusters[key, report.events[0].id]))
    pairs = {pair for indices in postings.values() for pair in combinations(indices[:16], 2)}
    for index, other_index in random.Random(0).sample(sorted(pairs), _OPEN_PAIR_COUNT):
        key, profile, cluster = members[index]
        other_key, other, other_cluster = members[other_index]
        if key != other_key:
            yield Pair(profile, other, cluster == other_cluster, _OPEN_PAIR_WEIGHT)


def iter_entity_examples(rows: Iterable[Row]) -> Iterator[Example]:
    """Yield the pairs of compatible names within each topic of ECB+ `rows`. A subtopic stands for an incident."""
    mentions_by_topic = defaultdict[int, list[tuple[NamedEntity, str, str]]](list)
    for row in rows:
        mentions_by_topic[row["topic"]] += [(*item, row["subtopic"]) for item in dict.fromkeys(iter_ecb_entities(row))]
    for mentions in mentions_by_topic.values():
        counts = Counter(mentions)
        distinct_pairs = [*combinations(counts, 2), *((item, item) for item in counts if counts[item] > 1)]
        for (entity, cluster, subtopic), (other, other_cluster, other_subtopic) in distinct_pairs:
            if (features := compute_entity_features(entity, other, subtopic == other_subtopic)) is not None:
                yield features, cluster == other_cluster, 1.0


def fit_weights(data_directory: Path, cache_directory: Path, model: Path | None) -> Weights:
    """Fit all weights. The parameters are those of `extract_gvc`."""
    term_weights = fit_term_weights(data_directory)
    results, incidents = extract_gvc(data_directory, "train", cache_directory, model)
    items = [item for result in results for item in build_reports(result, str(result.id), {}, term_weights)[:1]]
    labels = [incidents[item.report.article.document] for item in items]
    ecb_rows = read_rows(data_directory, "ecbplus/train")
    pairs = [*iter_incident_pairs(items, labels, term_weights), *sample_open_pairs(ecb_rows, term_weights)]
    pairs = [pair for pair in pairs if pair.profile.family == pair.other.family]
    lexical_pair, cross_lingual_pair = (
        fit_logistic_regression([(compute_features(*pair[:2], is_lexical), *pair[2:]) for pair in pairs])
        for is_lexical in (True, False)
    )
    return Weights(
        lexical_pair=lexical_pair,
        cross_lingual_pair=cross_lingual_pair,
        entity_pair=fit_logistic_regression(list(iter_entity_examples(ecb_rows))),
        term_weights=term_weights,
    )


def main() -> None:
    args = build_parser(__doc__).parse_args()
    weights = fit_weights(args.data, args.cache, args.model)
    WEIGHTS_PATH.write_text(weights.model_dump_json() + "\n", encoding="utf-8")
    print(weights.model_dump_json(exclude={"term_weights"}))


if __name__ == "__main__":
    main()
