"""Builds format 2 results from fictional sentences."""

import datetime

from mmee import Result

CITIES = {
    "Lyon": (2996944, "FR", 45.75, 4.85),
    "Lille": (2998324, "FR", 50.63, 3.06),
    "Kharkiv": (706483, "UA", 49.98, 36.25),
    "Suva": (2198148, "FJ", -18.14, 178.44),
}
DAY = "2026-03-02"


class ResultBuilder:
    """Appends sentences, with their events and entities, to one article."""

    def __init__(self, document_id, date=DAY, **fields):
        self.fields = {"format": 2, "id": document_id, "date": date, "text": "", "entities": [], "events": []} | fields
        self.sentence_start = 0

    def add_sentence(self, sentence):
        self.sentence_start = len(self.fields["text"])
        self.fields["text"] += f"{sentence}\n"
        return self

    def _find_span(self, phrase):
        start = self.fields["text"].index(phrase, self.sentence_start)
        return {"start": start, "end": start + len(phrase), "text": phrase}

    def _add_entity(self, name, entity_type, **fields):
        mention = {"kind": "name" if name[0].isupper() else "nominal", **self._find_span(name)}
        entity_id = name if mention["kind"] == "name" else f"{name}{mention['start']}"
        if all(entity["id"] != entity_id for entity in self.fields["entities"]):
            entity = {"id": entity_id, "type": entity_type, "name": name, "mentions": [mention], **fields}
            self.fields["entities"].append(entity)
        return entity_id

    def add_event(self, event_type, trigger, day=None, city=None, spelling=None, realis="actual", **roles):
        """Add an event of the last sentence. Each of `roles` is a phrase, or a phrase and its argument's fields."""
        arguments = []
        for role, value in roles.items():
            phrase, fields = value if isinstance(value, tuple) else (value, {})
            arguments.append(
                {"role": role, "entity": self._add_entity(phrase, "PER"), **self._find_span(phrase), **fields}
            )
        mention = {"trigger": self._find_span(trigger), "realis": realis, "arguments": arguments}
        event = {"id": f"v{len(self.fields['events']) + 1}", "type": event_type, "text_mentions": [mention]}
        if day:
            event["time"] = {"earliest": day, "latest": day}
        if city:
            location = dict(zip(("geonames_id", "country_code", "latitude", "longitude"), CITIES[city], strict=True))
            event["location"] = self._add_entity(spelling or city, "GPE", location={"name": city, **location})
        self.fields["events"].append(event)
        return self

    def add_toll(self, count, event_type="Life.Die", trigger="killed", noun="people"):
        return self.add_event(event_type, trigger, Victim=(noun, {"quantity": {"value": count}}))

    def build(self):
        return Result.model_validate(self.fields)


_WORDINGS = [
    "A shooting at the railway depot in {city} killed {count} people. Witnesses saw {suspect} run from the depot.",
    "The shooting that killed {count} people has shut the {city} railway depot, where {suspect} worked as a fitter.",
    "Prosecutors in {city} say that {suspect} planned the depot shooting, which killed {count} people, for weeks.",
]


def start_shooting(document_id, wording=0, count=3, city="Lyon", day=DAY, suspect="Marta Okonkwo", attribution=None):
    """Return the builder of an article that is published `wording` days after the shooting that it reports."""
    date = datetime.date.fromisoformat(day) + datetime.timedelta(wording)
    builder = ResultBuilder(document_id, date.isoformat())
    builder.add_sentence(_WORDINGS[wording].format(city=city, count=count, suspect=suspect))
    builder.add_event("Conflict.Attack", "shooting", day, city, Attacker=(suspect, {"attribution": attribution}))
    return builder.add_toll(count)


def build_shooting(*args, **kwargs):
    return start_shooting(*args, **kwargs).build()


def build_flood(document_id="flood", city="Suva", day="2026-05-11"):
    builder = ResultBuilder(document_id, day).add_sentence(f"A flood swept through {city} and injured 12 people.")
    return builder.add_event("Disaster.Flood", "flood", day, city).add_toll(12, "Life.Injure", "injured").build()


def ingest_all(store, *results):
    """Ingest `results`, and return the id of the first incident of each."""
    return [store.ingest(result).incidents[0] for result in results]


def get_clusters(store):
    return sorted(sorted(article.document for article in incident.articles) for incident in store.query())
