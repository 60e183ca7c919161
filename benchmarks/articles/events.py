"""Event coreference and event records from raw text: python -m benchmarks.articles.events DATA [--preset P]"""

from benchmarks.articles.values import print_score
from benchmarks.options import parse_options
from mmee import Extractor, Result
from mmee.entities import Entity
from mmee.events import Event
from mmee.io.corpora.conversion import read_corpus
from mmee.store.article import Article
from mmee.store.event_types import EMERGENCY_FAMILY
from mmee.store.figures import extract_figures
from mmee.store.grouping import EventGroup, group_events
from mmee.text.article_index import list_containers, map_containers
from text.articles import read_article_labels

PARTS = ("gvc", "articles", "gvdb")


def merge_events(result: Result, type_names: set[str] | None = None) -> Result:
    """Return `result` with one event for each of `type_names`, or for each type if that is None."""
    events: dict[str | int, Event] = {}
    for index, event in enumerate(result.events):
        key = event.type if type_names is None or event.type in type_names else index
        events.setdefault(key, Event(type=event.type)).text_mentions.extend(event.text_mentions)
    return result.model_copy(update={"events": list(events.values())})


def measure_coreference(label: str, gold: list[Result], predicted: list[Result], extractor: Extractor) -> None:
    print_score(label, "event_coreference", gold, predicted, extractor)
    merged = [merge_events(result) for result in predicted]
    print_score(f"{label}, merging all mentions of a type", "event_coreference", gold, merged, extractor)


def list_location_chain(result: Result, incident: EventGroup | None) -> list[Entity]:
    """Return the location of `incident`, followed by the places that contain it."""
    event = incident.find_located_event() if incident else None
    if not (event and event.location):
        return []
    entities = {entity.id: entity for entity in result.entities or ()}
    container_ids = list_containers(map_containers(result.relations or ()), event.location.id)
    return [event.location, *(entities[entity_id] for entity_id in container_ids)]


def is_city(entity: Entity, city_names: set[str]) -> bool:
    names = [mention.text for mention in entity.mentions if mention.kind == "name"]
    return any(str(name).casefold() in city_names for name in (*names, entity.location and entity.location.name))


def measure_main_incidents(gold: list[Result], predicted: list[Result]) -> None:
    """The main incident and its killed count are those that the incident database takes from the article."""
    city_matches = []
    killed_matches = []
    for document, result in zip(gold, predicted, strict=True):
        article = Article(result, str(result.id))
        incident = next((group for group in group_events(article) if group.family == EMERGENCY_FAMILY), None)
        figure = extract_figures(article, incident.events).get("killed") if incident else None
        killed_matches.append((figure.value if figure else 0) == (document.model_extra or {})["killed_count"])
        cities = [mention for entity in document.entities or () if entity.type == "GPE" for mention in entity.mentions]
        if names := {document.text[city.start : city.end].strip(" ,.").casefold() for city in cities}:
            city_matches.append([is_city(entity, names) for entity in list_location_chain(result, incident)])
    exact_fraction = sum(any(matches[:1]) for matches in city_matches) / len(city_matches)
    fraction = sum(map(any, city_matches)) / len(city_matches)
    print(
        f"GVDB dev, {len(city_matches)} cities: {fraction:.1%} are or contain the location, {exact_fraction:.1%} are it"
    )
    print(f"GVDB dev, {len(gold)} killed counts: {sum(killed_matches) / len(gold):.1%} correct")


def main() -> None:
    options, extractor = parse_options(__doc__, PARTS)
    if "gvc" in options.parts:
        gold = read_corpus("gvc", [options.data / "corpora/gvc/dev.jsonl.gz"])
        measure_coreference("GVC dev", gold, list(extractor.pipe(gold)), extractor)
        # GVC labels the firing, each hit and the incident as different events, where the output has one attack.
        merged = [merge_events(document, {"Conflict.Attack"}) for document in gold]
        print_score("GVC dev, its own labels with one attack", "event_coreference", gold, merged, extractor)
    if "articles" in options.parts:
        gold = read_article_labels(options.data, "measure")
        predicted = list(extractor.pipe(gold))
        measure_coreference("model-labelled articles", gold, predicted, extractor)
        for metric in ("event_date", "event_location"):
            print_score("model-labelled articles", metric, gold, predicted, extractor)
    if "gvdb" in options.parts:
        gold = read_corpus("gvdb", [options.data / "corpora/gvdb/dev.jsonl.gz"])
        measure_main_incidents(gold, list(extractor.pipe(gold)))


if __name__ == "__main__":
    main()
