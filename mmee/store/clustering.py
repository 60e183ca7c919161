"""Finds the incidents that a new report belongs to."""

from collections import defaultdict
from collections.abc import Collection
from statistics import fmean

from sqlalchemy import Connection, bindparam, select

from mmee.store.indexes import find_candidates
from mmee.store.pair_score import score_pair
from mmee.store.profiles import Profile, build_index_keys
from mmee.store.schema import incidents, reports
from mmee.store.terms import hash_key
from mmee.store.weights import Weights

_CANDIDATE_COUNT = 10
# Of the mean pair score of two incidents that a third report connects. A pair with no evidence scores about -4.
_MIN_MERGE_SCORE = -5.5

# The list always has `_CANDIDATE_COUNT` items, so that the statement is compiled and prepared once.
_SELECT_CANDIDATES = select(*reports.c["article_id", "incident_id", "profile"]).where(
    reports.c.id.in_([bindparam(f"id_{index}") for index in range(_CANDIDATE_COUNT)])
)


def match_incidents(
    connection: Connection, profile: Profile, article_id: int, excluded_ids: Collection[int], weights: Weights
) -> list[int]:
    """Return the ids of the incidents that the report with `profile` shows to be one, the best match first.

    The report is of the article `article_id`, whose other reports are in the incidents `excluded_ids`.
    """
    keys = set(map(hash_key, build_index_keys(profile, for_lookup=True)))
    report_ids = find_candidates(connection, keys)[:_CANDIDATE_COUNT]
    if not report_ids:
        return []
    parameters = {f"id_{index}": report_ids[index % len(report_ids)] for index in range(_CANDIDATE_COUNT)}
    pair_scores = defaultdict[int, list[float]](list)
    for other_article_id, incident_id, other in connection.execute(_SELECT_CANDIDATES, parameters).all():
        if other_article_id != article_id and incident_id not in excluded_ids:
            pair_scores[incident_id].append(score_pair(profile, Profile.model_validate_json(other), weights))
    # Between single and average linkage: one good match suffices, unless the other members contradict it.
    scores = {incident_id: max(values) + fmean(values) for incident_id, values in pair_scores.items()}
    matches = sorted((key for key, score in scores.items() if score > 0), key=lambda key: (-scores[key], key))
    if not profile.is_main:
        return matches[:1]
    incident_ids = matches[:1]
    for incident_id in matches[1:]:
        if _can_merge(connection, incident_ids, incident_id, weights):
            incident_ids.append(incident_id)
    return incident_ids


def _can_merge(connection: Connection, incident_ids: list[int], other_id: int, weights: Weights) -> bool:
    """Whether no user, no article and no clear contradiction separates the incident `other_id` from `incident_ids`."""
    curated = select(incidents.c.id).where(incidents.c.id.in_([*incident_ids, other_id]), incidents.c.is_curated)
    if len(connection.execute(curated).all()) > 1:
        return False
    members = select(*reports.c["article_id", "profile"]).order_by(reports.c.id.desc()).limit(_CANDIDATE_COUNT)
    rows = connection.execute(members.where(reports.c.incident_id.in_(incident_ids))).all()
    other_rows = connection.execute(members.where(reports.c.incident_id == other_id)).all()
    if {row.article_id for row in rows} & {row.article_id for row in other_rows}:
        return False
    profiles, other_profiles = (
        [Profile.model_validate_json(row.profile) for row in items] for items in (rows, other_rows)
    )
    return (
        fmean(score_pair(profile, other, weights) for profile in profiles for other in other_profiles)
        > _MIN_MERGE_SCORE
    )
