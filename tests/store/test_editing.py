"""Replacing and removing articles, and a user's merges and splits."""

import pytest
from sqlalchemy import func, select

from mmee import Result, UsageError
from mmee.store import IncidentQuery
from mmee.store.database import Database
from mmee.store.schema import counters, metadata
from tests.store.samples import ResultBuilder, build_flood, build_shooting, get_clusters, ingest_all, start_shooting


def test_repeated_ingest_changes_nothing(store):
    first_outcome = store.ingest(build_shooting("a"))
    incidents = list(store.query())
    assert store.ingest(build_shooting("a")) == first_outcome.model_copy(update={"status": "unchanged"})
    assert list(store.query()) == incidents


def test_edit_replaces_article_and_keeps_ids(store):
    [incident_id] = ingest_all(store, start_shooting("a").add_sentence("A zeppelin passed.").build())
    entity_id = store.get_incident(incident_id).participants[0].entity
    assert store.ingest(build_shooting("a", count=2)).status == "replaced"
    [incident] = store.query()
    assert (incident.id, incident.participants[0].entity) == (incident_id, entity_id)
    assert [figure.value for figure in incident.counts.killed.figures] == [2]
    assert not list(store.query(IncidentQuery(search="zeppelin")))


@pytest.mark.parametrize("document_id", ["1", None, "story.txt", "feed.jsonl:1"])
def test_unrelated_articles_with_one_generated_id_are_both_kept(store, document_id):
    keys = [store.ingest(result).document for result in (build_shooting(document_id), build_flood(document_id))]
    assert [store.get_result(key).events[0].type for key in keys] == ["Conflict.Attack", "Disaster.Flood"]


def test_failed_result_does_not_replace_article(store):
    store.ingest(build_shooting("a"))
    assert store.ingest(Result(id="a", text="", status="failed")).status == "failed"
    assert get_clusters(store) == [["a"]]


def test_removal_deletes_all_that_article_supported(store, location):
    ingest_all(store, build_shooting("a"), build_shooting("b", 1, count=8), build_flood())
    with pytest.raises(UsageError, match="'missing'"):
        store.remove_article("b", "missing")
    store.remove_article("b")
    assert store.get_incident(1).counts.killed.maximum == 3
    store.merge_incidents([1, 2])
    store.remove_article("a", "flood")
    assert store.get_incident(1) is store.get_incident(2) is store.get_result("a") is store.get_entity(1) is None
    database = Database(location, create=False)
    with database.open_snapshot() as connection:
        tables = [table for table in metadata.tables.values() if table is not counters]
        assert not any(connection.scalar(select(func.count()).select_from(table)) for table in tables)
    database.close()
    assert store.ingest(build_shooting("a")).incidents == [3]


def test_merge_keeps_ids_and_survives_edits(store):
    shooting_id, flood_id, other_id = ingest_all(
        store, build_shooting("a"), build_flood(), build_flood("other", "Lille", "2021-01-01")
    )
    assert store.merge_incidents([other_id, flood_id]) == flood_id
    assert store.merge_incidents([other_id, shooting_id]) == shooting_id
    ingest_all(store, build_flood(day="2026-05-12"), build_shooting("b", 1))
    assert get_clusters(store) == [["a", "b", "flood", "other"]]
    assert store.get_incident(other_id).id == store.get_incident(flood_id).id == shooting_id
    assert [incident.id for incident in store.query(IncidentQuery(type="Flood"))] == [shooting_id]


def test_split_survives_edits_and_a_report_that_matches_both_parts(store):
    incident_id, _ = ingest_all(store, build_shooting("a"), build_shooting("b", 1))
    new_id = store.split_incident(incident_id, ["b"])
    assert ingest_all(store, build_shooting("b", 1, count=4), build_shooting("a", count=4)) == [new_id, incident_id]
    store.ingest(build_shooting("c", 2))
    assert get_clusters(store) in ([["a", "c"], ["b"]], [["a"], ["b", "c"]])


def test_report_that_connects_two_incidents_merges_them(store):
    unnamed = ResultBuilder("unnamed").add_sentence("A shooting in Lyon killed 3 people.")
    unnamed.add_event("Conflict.Attack", "shooting", "2026-03-02", "Lyon").add_toll(3)
    undated = ResultBuilder("undated", "2026-03-08").add_sentence(
        "Witnesses saw Marta Okonkwo open fire and run from the railway depot."
    )
    undated.add_event("Conflict.Attack", "fire", Attacker="Marta Okonkwo")
    assert ingest_all(store, unnamed.build(), undated.build(), build_shooting("a")) == [1, 2, 1]
    assert store.get_incident(2) == store.get_incident(1)


def test_invalid_merge_or_split_is_refused(store):
    store.ingest(build_shooting("a"))
    for edit, message in [
        (lambda: store.merge_incidents([1, 1]), "two different"),
        (lambda: store.merge_incidents([1, 10**30]), "no incident"),
        (lambda: store.split_incident(1, ["a"]), "not all"),
        (lambda: store.split_incident(1, ["b"]), "no article"),
    ]:
        with pytest.raises(UsageError, match=message):
            edit()
