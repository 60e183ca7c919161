"""Generates results of fictional incidents, with Zipf-distributed words, names and cities."""

import datetime
import random
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from mmee.events import Result

ARTICLES_PER_INCIDENT = 3
START_DATE = datetime.date(2020, 1, 1)
_INCIDENTS_PER_DAY = 30
_FILLER_WORD_COUNT = 80
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnrstvz" for vowel in "aeiou"]
_FUNCTION_WORDS = ["the", "a", "of", "and", "to", "in", "was", "said", "police", "that", "on", "for", "with", "at"]
_CAUSES = [("Conflict.Attack", "shooting"), ("Disaster.Fire", "fire"), ("Accident.Crash", "crash")]
_COUNTRY_CODES = ["US", "IN", "GB", "NG", "FR", "BR", "DE", "MX", "KE", "PH"]


def _generate_words(count: int, seed: str) -> list[str]:
    generator = random.Random(seed)
    return ["".join(generator.choices(_SYLLABLES, k=generator.randint(3, 4))) for _ in range(count)]


WORDS = _generate_words(30_000, "words")
NAMES = [word.title() for word in _generate_words(30_000, "names")]
CITIES = [word.title() for word in _generate_words(3_000, "cities")]
# The offset flattens the head of the distribution, as the removal of function words does.
_CUMULATIVE_WEIGHTS = list(accumulate(1 / (rank + 10) for rank in range(30_000)))
_CITY_WEIGHTS = _CUMULATIVE_WEIGHTS[: len(CITIES)]


def get_city_location(city_index: int) -> dict[str, Any]:
    """Return the location record of `CITIES[city_index]`."""
    return {
        "geonames_id": city_index + 1,
        "name": CITIES[city_index],
        "country_code": _COUNTRY_CODES[city_index % len(_COUNTRY_CODES)],
        "latitude": city_index * 37.31 % 120 - 55,
        "longitude": city_index * 101.77 % 360 - 180,
    }


def _find_span(text: str, phrase: str) -> dict[str, Any]:
    start = text.index(phrase)
    return {"start": start, "end": start + len(phrase), "text": phrase}


def _build_event(text: str, event_type: str, trigger: str, arguments: Sequence[dict[str, Any]]) -> dict[str, Any]:
    mention = {"trigger": _find_span(text, trigger), "realis": "actual", "arguments": arguments}
    return {"id": event_type, "type": event_type, "text_mentions": [mention]}


def generate_result(index: int) -> Result:
    """Return article number `index`. Each run of `ARTICLES_PER_INCIDENT` articles reports one incident."""
    incident_index, report_index = divmod(index, ARTICLES_PER_INCIDENT)
    generator = random.Random(incident_index)
    day = START_DATE + datetime.timedelta(incident_index // _INCIDENTS_PER_DAY)
    event_type, noun = generator.choice(_CAUSES)
    [city_index] = generator.choices(range(len(CITIES)), cum_weights=_CITY_WEIGHTS)
    city = CITIES[city_index]
    suspect = " ".join(generator.choices(NAMES, cum_weights=_CUMULATIVE_WEIGHTS, k=2))
    killed_count = generator.randint(2, 9) + report_index
    topic_words = generator.sample(WORDS, 12)
    generator.seed(f"article {index}")
    words = generator.choices(WORDS, cum_weights=_CUMULATIVE_WEIGHTS, k=_FILLER_WORD_COUNT // 4)
    words += generator.choices(topic_words, k=_FILLER_WORD_COUNT // 4)
    words += generator.choices(_FUNCTION_WORDS, k=_FILLER_WORD_COUNT * 3 // 4)
    generator.shuffle(words)
    text = f"A {noun} in {city} killed {killed_count} people on {day}. Police arrested {suspect}.\n{' '.join(words)}."
    victims = {"role": "Victim", "entity": "e3", "quantity": {"value": killed_count}, **_find_span(text, "people")}
    cause = _build_event(text, event_type, noun, [{"role": "Place", "entity": "e1", **_find_span(text, city)}])
    arrestee = {"role": "Person", "entity": "e2", "quantity": {"value": 1}, **_find_span(text, suspect)}
    entities = [
        {"id": entity_id, "type": entity_type, "name": name, "mentions": [{"kind": kind, **_find_span(text, name)}]}
        for entity_id, entity_type, name, kind in (
            ("e1", "GPE", city, "name"),
            ("e2", "PER", suspect, "name"),
            ("e3", "PER", "people", "nominal"),
        )
    ]
    entities[0]["location"] = get_city_location(city_index)  # type: ignore[assignment]
    events = [
        cause | {"location": "e1", "time": {"earliest": str(day), "latest": str(day)}},
        _build_event(text, "Life.Die", "killed", [victims]),
        _build_event(text, "Justice.Arrest-Jail", "arrested", [arrestee]),
    ]
    date = str(day + datetime.timedelta(report_index))
    fields = {"format": 2, "id": f"a{index}", "date": date, "title": f"{killed_count} dead in {city} {noun}"}
    return Result.model_validate(fields | {"text": text, "entities": entities, "events": events})


def generate_results(count: int) -> Iterator[Result]:
    """Yield the first `count` articles."""
    return map(generate_result, range(count))
