"""Fixed incidents, so that the tests of pages and exports depend on neither a model nor the clustering."""

import datetime
import random

from mmee import Result
from mmee.store.records import Incident
from tests.render.samples import build_resolved_result

HOSTILE_TEXT = '=1+1</script><img src=x onerror="alert(1)"> [bold]\x1b[2J\0 \ud83d'
CITIES = [
    ("Lyon", "FR", 45.75, 4.85),
    ("Marseille", "FR", 43.3, 5.38),
    ("Lagos", "NG", 6.45, 3.39),
    ("Lima", "PE", -12.04, -77.03),
    ("Suva", "FJ", -18.14, 178.43),
    ("Chicago", "US", 41.85, -87.65),
]


def build_evidence(document, sentence, words):
    start = sentence.index(words)
    return [{"document": document, "sentence": sentence, "highlight": (start, start + len(words))}]


def build_event(event_type, evidence):
    sources = [{"document": item["document"], "event": "v1", "mention_count": 1} for item in evidence]
    return {"type": event_type, "sources": sources, "evidence": evidence}


def build_location(name, country_code, latitude, longitude):
    return {"name": name, "country_code": country_code, "latitude": latitude, "longitude": longitude}


def build_incidents():
    """An attack with a rising toll and a suspect, a march with an image, and an Arabic report with no date."""
    first = build_evidence("a1", "🚨 Three people were killed in an attack on a bus in Lyon on Monday.", "Three people")
    second = build_evidence("a2", "The attack on the bus killed at least five people, the police said.", "five people")
    accusation = build_evidence("a2", "Ana Ruiz is accused of attacking the bus.", "Ana Ruiz")
    arrest = build_evidence("a2", "Police arrested Ana Ruiz on Tuesday.", "Ana Ruiz")
    figures = [
        {"value": 3, "date": "2026-03-02", "evidence": first},
        {"value": 5, "qualifier": "at_least", "date": "2026-03-04", "evidence": second},
    ]
    ruiz = {"name": "Ana Ruiz", "entity": 7, "type": "PER"}
    attack = {
        "id": 1,
        "title": "Attack on a bus in Lyon",
        "type": "Conflict.Attack",
        "time": {"earliest": "2026-03-02", "latest": "2026-03-02", "evidence": first},
        "location": build_location(*CITIES[0]) | {"entity": 8, "evidence": first},
        "participants": [
            ruiz | {"role": "Person", "event_type": "Justice.Arrest-Jail", "evidence": arrest},
            ruiz
            | {"role": "Attacker", "event_type": "Conflict.Attack", "attribution": "alleged", "evidence": accusation},
            {"name": "police", "role": "Agent", "event_type": "Justice.Arrest-Jail", "evidence": arrest},
        ],
        "counts": {"killed": figures[1] | {"minimum": 3, "maximum": 5, "figures": figures}},
        "events": [
            build_event("Conflict.Attack", first + second + accusation),
            build_event("Justice.Arrest-Jail", arrest),
        ],
        "articles": [
            {"document": "a1", "title": "Three die on bus", "date": "2026-03-02", "url": "https://news.example/a1"},
            {"document": "a2", "title": "Bus toll rises", "date": "2026-03-04", "url": "javascript:alert(1)"},
            {"document": "a3", "title": "Toll rises", "date": "2026-03-04", "copy_of": "a2"},
        ],
        "source_count": 2,
        "first_reported": "2026-03-02",
    }
    protest = build_evidence("b1", "Ana Ruiz led dock workers who protested in Marseille.", "protested")
    box = {"document": "b1", "image": "p1", "box": (450, 150, 675, 450), "role": "Entity"}
    march = {
        "id": 2,
        "title": "Dock workers march",
        "type": "Conflict.Demonstrate",
        "location": build_location(*CITIES[1]),
        "participants": [ruiz | {"role": "Entity", "event_type": "Conflict.Demonstrate", "evidence": protest}],
        "images": [{"document": "b1", "image": "p1", "caption": "Workers protest.", "evidence": [box]}],
        "events": [build_event("Conflict.Demonstrate", protest)],
        "articles": [{"document": "b1", "date": "2026-02-20"}],
        "source_count": 1,
        "first_reported": "2026-02-20",
        "is_multimedia": True,
    }
    blast = build_evidence("c1", "أصيب العشرات في انفجار قرب الميناء.", "العشرات")
    vague_figure = {"value": None, "qualifier": "about", "evidence": blast}
    explosion = {
        "id": 3,
        "title": "انفجار قرب الميناء",
        "type": "Life.Injure",
        "counts": {"injured": vague_figure | {"minimum": None, "maximum": None, "figures": [vague_figure]}},
        "events": [build_event("Life.Injure", blast)],
        "articles": [{"document": "c1", "language": "ar"}],
        "source_count": 1,
    }
    return [Incident.model_validate(fields) for fields in (attack, march, explosion)]


def build_hostile_incident():
    """The attack, with HOSTILE_TEXT as its title, its names and a sentence."""
    incident = build_incidents()[0]
    incident.title = HOSTILE_TEXT
    incident.location.name = HOSTILE_TEXT
    incident.participants[0].name = HOSTILE_TEXT
    incident.counts.killed.evidence[0].sentence = HOSTILE_TEXT
    return incident


def generate_incidents(count):
    """Yield copies of the attack, spread over one year and around CITIES."""
    generator = random.Random(0)
    attack = build_incidents()[0].model_dump()
    for incident_id in range(1, count + 1):
        name, country_code, latitude, longitude = generator.choice(CITIES)
        location = build_location(name, country_code, latitude + generator.random(), longitude + generator.random())
        date = str(datetime.date(2026, 1, 1) + datetime.timedelta(generator.randrange(365)))
        changes = {"id": incident_id, "title": f"Attack {incident_id}", "time": {"earliest": date, "latest": date}}
        yield Incident.model_validate(attack | changes | {"location": location})


def create_result_getter(image_path):
    return {"b1": Result(images=[{"id": "p1", "path": str(image_path), "width": 900, "height": 600}])}.get


def build_arrest_report(image_path):
    """A result with one multimedia event: the arrest of Ana Ruiz in Lyon on 2026-03-02."""
    result = build_resolved_result(image_path)
    return result.model_copy(update={"events": result.events[:1]})
