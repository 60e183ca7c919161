"""Clustering, and the values of an incident."""

from io import BytesIO
from itertools import permutations

import pytest
from PIL import Image

from mmee import Result
from mmee.io import read_results
from mmee.store import IncidentStore
from tests.store.samples import (
    DAY,
    ResultBuilder,
    build_flood,
    build_shooting,
    get_clusters,
    ingest_all,
    start_shooting,
)


def test_attack_with_its_consequences_is_one_incident_with_evidence(store):
    builder = start_shooting("a").add_sentence("Paramedics said that 7 passengers were wounded.")
    builder.add_toll(7, "Life.Injure", "wounded", "passengers")
    builder.add_sentence("Police arrested Marta Okonkwo in Lille.")
    builder.add_event("Justice.Arrest-Jail", "arrested", "2026-03-04", "Lille", Person="Marta Okonkwo")
    store.ingest(builder.build())
    [incident] = store.query()
    assert {name: count.value for name, count in incident.counts} == {"killed": 3, "injured": 7, "arrested": 1}
    assert (incident.type, incident.time.earliest, incident.location.name) == ("Conflict.Attack", DAY, "Lyon")
    text = store.get_result("a").text
    counts = [count for _, count in incident.counts]
    for value in [incident.time, incident.location, *counts, *incident.participants, *incident.events]:
        assert value.evidence
        assert all(text[item.start : item.end] == item.sentence for item in value.evidence)
    assert incident.counts.injured.evidence[0].sentence == "Paramedics said that 7 passengers were wounded."


def test_count_is_latest_figure_in_any_ingest_order(tmp_path):
    results = [build_shooting("a", 0, count=3), build_shooting("b", 1, count=6), build_shooting("c", 2, count=5)]
    for index, ordered_results in enumerate(permutations(results)):
        with IncidentStore.open(tmp_path / f"{index}.db", create=True) as store:
            ingest_all(store, *ordered_results)
            [incident] = store.query()
        killed = incident.counts.killed
        assert (killed.value, killed.minimum, killed.maximum, incident.source_count) == (5, 3, 6, 3)
        assert [figure.evidence[0].document for figure in killed.figures] == ["a", "b", "c"]
        assert [len(event.sources) for event in incident.events] == [3, 3]


def test_follow_up_about_one_victim_keeps_total(store):
    builder = ResultBuilder("funeral", "2026-03-09")
    builder.add_sentence("Paul Verne died in the Lyon railway depot shooting, for which Marta Okonkwo is held.")
    builder.add_event("Conflict.Attack", "shooting", DAY, "Lyon", Attacker="Marta Okonkwo")
    builder.add_event("Life.Die", "died", Victim=("Paul Verne", {"quantity": {"value": 1}}))
    ingest_all(store, build_shooting("a"), builder.build())
    [incident] = store.query()
    assert (incident.counts.killed.value, incident.counts.killed.minimum) == (3, 3)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [("The blast killed 9 men and 2 children.", 11), ("The blast killed 9 men, including 2 children.", 9)],
)
def test_only_conjoined_quantities_are_added(store, sentence, expected):
    builder = ResultBuilder("a").add_sentence(sentence).add_toll(9, noun="men").add_toll(2, noun="children")
    first_mention, second_mention = (event["text_mentions"][0] for event in builder.fields["events"])
    first_mention["arguments"] += second_mention["arguments"]
    builder.fields["events"].pop()
    store.ingest(builder.build())
    assert next(store.query()).counts.killed.value == expected


@pytest.mark.parametrize(
    "difference",
    [
        {"city": "Lille", "suspect": "Denis Halloran"},
        {"day": "2026-04-20", "suspect": "Denis Halloran"},
        {"city": "Kharkiv", "day": "2025-01-07", "suspect": "Denis Halloran"},
    ],
)
def test_same_wording_about_another_occurrence_is_another_incident(store, difference):
    ingest_all(store, build_shooting("a"), build_shooting("b", **difference))
    assert get_clusters(store) == [["a"], ["b"]]


@pytest.mark.parametrize(("city", "day"), [("Lille", DAY), ("Lyon", "2026-03-09"), ("Lyon", "2025-03-02")])
def test_unnamed_incidents_differ_by_location_or_time_alone(store, city, day):
    ingest_all(store, build_flood("a", "Lyon", DAY), build_flood("b", city, day))
    assert get_clusters(store) == [["a"], ["b"]]


def test_alleged_participant_stays_alleged(store):
    ingest_all(store, build_shooting("a", attribution="alleged"), build_shooting("b", 1, attribution="asserted"))
    [attacker] = (item for item in next(store.query()).participants if item.role == "Attacker")
    assert (attacker.name, attacker.attribution, attacker.evidence[0].document) == ("Marta Okonkwo", "alleged", "a")


@pytest.mark.parametrize("realis", ["possible", "negated"])
def test_event_that_is_not_actual_makes_no_incident(store, realis):
    builder = ResultBuilder("a").add_sentence("Officials discussed an attack on Lyon.")
    outcome = store.ingest(builder.add_event("Conflict.Attack", "attack", DAY, "Lyon", realis=realis).build())
    assert (outcome.status, outcome.incidents, list(store.query())) == ("added", [], [])


@pytest.mark.parametrize("day", ["2019-06-01", None])
def test_background_event_does_not_change_main_incident(store, day):
    builder = start_shooting("a").add_sentence("An earlier attack at a market killed 40 people.")
    main_id, background_id = store.ingest(
        builder.add_event("Conflict.Attack", "attack", day).add_toll(40).build()
    ).incidents
    assert store.get_incident(main_id).counts.killed.maximum == 3
    assert store.get_incident(background_id).counts.killed.value == 40


def test_background_event_joins_its_own_incident(store):
    builder = start_shooting("b", city="Lille", day="2026-08-01", suspect="Denis Halloran", count=2)
    builder.add_sentence("In March, a shooting at a railway depot in Lyon killed 3 people.")
    builder.add_event("Conflict.Attack", "shooting", DAY, "Lyon").add_toll(3)
    ingest_all(store, build_shooting("a"), builder.build())
    assert get_clusters(store) == [["a", "b"], ["b"]]


def test_wire_copy_is_not_a_second_source(store):
    copy = start_shooting("copy").add_sentence("(Agency)").build().model_copy(update={"date": "2026-03-03"})
    ingest_all(store, copy, build_shooting("wire"), build_shooting("local", 1))
    [incident] = store.query()
    assert incident.source_count == 2
    assert [source.document for source in incident.events[0].sources] == ["wire", "local"]
    assert [source.document for source in incident.events[0].copies] == ["copy"]
    assert {article.document: article.copy_of for article in incident.articles}["copy"] == "wire"


def test_reports_in_different_languages_share_incident_and_entity(store):
    sentence = "Под городом Харьков Дмитрий Коваленко устроил стрельбу, погибли 4 человека."
    russian = ResultBuilder("ru", language="ru").add_sentence(sentence).add_toll(4, trigger="погибли", noun="человека")
    russian.add_event("Conflict.Attack", "стрельбу", DAY, "Kharkiv", "Харьков", Attacker="Дмитрий Коваленко")
    spanish = ResultBuilder("es", language="es").add_sentence("Un tiroteo en Járkov mató a 4 personas el lunes.")
    spanish.add_event("Conflict.Attack", "tiroteo", DAY, "Kharkiv", "Járkov").add_toll(
        4, trigger="mató", noun="personas"
    )
    english = build_shooting("en", count=4, city="Kharkiv", suspect="Dmitri Kowalenko")
    ingest_all(store, russian.build(), spanish.build(), english, build_flood(city="Kharkiv", day=DAY))
    assert get_clusters(store) == [["en", "es", "ru"], ["flood"]]
    [entity_id] = {item.entity for incident in store.query() for item in incident.participants if item.entity}
    entity = store.get_entity(entity_id)
    assert {entity.name, *entity.aliases} == {"Dmitri Kowalenko", "Дмитрий Коваленко"}


def test_entities_are_linked_across_incidents_only_by_full_name(store):
    ingest_all(
        store,
        build_shooting("a"),
        build_shooting("b", 1, suspect="Okonkwo"),
        build_shooting("c", city="Suva", day="2024-01-05"),
        build_shooting("d", city="Lille", day="2022-09-09", suspect="Okonkwo"),
    )
    incidents = list(store.query())
    entity = store.get_entity(incidents[0].participants[0].entity)
    assert (entity.name, entity.aliases, entity.incidents) == ("Marta Okonkwo", ["Okonkwo"], incidents[:2])


def test_rescaled_image_links_two_articles(store, protest_image_path):
    def build_result(document_id, source, caption):
        mention = {"image": "image-1", "arguments": [{"role": "Entity", "box": [1, 2, 30, 40]}]}
        events = [{"type": "Conflict.Demonstrate", "image_mentions": [mention]}]
        return Result(id=document_id, date=DAY, images=[{"data": source, "caption": caption}], events=events)

    image = Image.open(protest_image_path).convert("RGB")
    rescaled = BytesIO()
    image.resize((image.width // 2, image.height // 2)).save(rescaled, "JPEG", quality=60)
    ingest_all(
        store,
        build_result("a", image, "A crowd in the square."),
        build_result("b", rescaled.getvalue(), "Marchers hold banners."),
        build_result("c", image.rotate(90), "Pickets block a gate."),
    )
    assert get_clusters(store) == [["a", "b"], ["c"]]
    [shared_image] = store.get_incident(1).images
    assert (shared_image.also_in, shared_image.evidence[0].box) == (["b"], (1, 2, 30, 40))
    assert store.get_result("a").images[0].preview.startswith("data:image/webp")


def test_format_1_results_make_incidents(store, repository_root):
    results = list(read_results(repository_root / "tests/io/format-1.jsonl"))
    ingest_all(store, *results)
    stored_types = {event.type for incident in store.query() for event in incident.events}
    assert stored_types == {event.type for result in results for event in result.events}


def test_death_without_a_victim_counts_at_least_one(store):
    builder = ResultBuilder("a").add_sentence("Police are investigating a deadly shooting in Lyon.")
    store.ingest(builder.add_event("Conflict.Attack", "shooting", DAY, "Lyon").add_event("Life.Die", "deadly").build())
    killed = next(store.query()).counts.killed
    assert (killed.value, killed.qualifier) == (1, "at_least")


@pytest.mark.parametrize(("second_name", "expected"), [("Verne", 1), ("Denis Halloran", 2)])
def test_named_victims_are_counted_once_each(store, second_name, expected):
    builder = ResultBuilder("a")
    for name in ("Paul Verne", second_name):
        builder.add_sentence(f"{name} died in the shooting.").add_event("Life.Die", "died", Victim=name)
    store.ingest(builder.build())
    assert next(store.query()).counts.killed.value == expected


@pytest.mark.parametrize("is_lead", [False, True])
def test_a_statement_is_an_incident_only_in_an_article_that_starts_with_it(store, is_lead):
    builder = ResultBuilder("a") if is_lead else start_shooting("a")
    builder.add_sentence("Ines Roy condemned the union.").add_event(
        "Statement.Criticize", "condemned", Speaker="Ines Roy"
    )
    store.ingest(builder.build())
    assert [incident.type for incident in store.query()] == ["Statement.Criticize" if is_lead else "Conflict.Attack"]
