"""Corpora that are stored as JSON: those in the span layout of `builder`, its variants, and Re-DocRED."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mmee.events import Result
from mmee.io.corpora.builder import DocumentBuilder
from mmee.io.corpora.files import Row, SkipHandler, convert_rows, log_skipped
from mmee.io.corpora.schemas import SCHEMAS
from mmee.io.corpora.tokens import join_sentences

_GVDB_FILLERS = {"shooter-name": ("PER", "Attacker"), "victim-name": ("PER", "Target"), "event-city": ("GPE", None)}


def _normalize_toponyms(row: Row) -> Row:
    """One entity for each distinct location."""
    mentions = []
    for toponym in row["toponyms"]:
        location = {key: toponym.get(key) for key in ("geonames_id", "latitude", "longitude")}
        mention = toponym | {"type": "toponym", "kind": "name"}
        if location["latitude"] is not None:
            mention["location"] = location
            mention["cluster"] = location["geonames_id"] or f"{location['latitude']},{location['longitude']}"
        mentions.append(mention)
    return row | {"entities": mentions}


def _normalize_muc4(row: Row) -> Row:
    """A role filler is an entity. Fillers that begin with the same mention are one entity across templates."""
    mentions = []
    templates = []
    for template in row["templates"]:
        participants = []
        for filler in filter(lambda filler: filler["mentions"], template["arguments"]):
            cluster = "{start}-{end}".format_map(filler["mentions"][0])
            mentions += [
                span | {"id": cluster, "cluster": cluster, "type": filler["role"]} for span in filler["mentions"]
            ]
            participants.append({"role": filler["role"], "entity": cluster})
        templates.append({"type": template["type"], "participants": participants})
    return row | {"entities": mentions, "templates": templates}


def _normalize_gvdb(row: Row) -> Row:
    """The report's main incident is one event. Its `arguments` are kept, as most are no entity."""
    mentions = []
    incident: Row = {"type": "Conflict.Attack", "participants": []}
    for argument in row["arguments"]:
        if argument["role"] in _GVDB_FILLERS:
            entity_type, role = _GVDB_FILLERS[argument["role"]]
            cluster = "{start}-{end}".format_map(argument)
            mentions.append(argument | {"id": cluster, "cluster": cluster, "type": entity_type, "kind": "name"})
            if role:
                incident["participants"].append({"role": role, "entity": cluster})
            else:
                incident.setdefault("location", cluster)
    return row | {"entities": mentions, "templates": [incident]}


def _normalize_redocred(row: Row) -> Row:
    text, offsets = join_sentences(row["sents"], " ")
    mentions = []
    for index, vertex in enumerate(row["vertexSet"]):
        for mention in vertex:
            first, stop = mention["pos"]
            span = offsets.get_span((mention["sent_id"], first), (mention["sent_id"], stop - 1))
            mentions.append(span | {"id": index, "cluster": index, "type": mention["type"]})
    relations = [{"type": label["r"], "head": label["h"], "tail": label["t"]} for label in row["labels"]]
    return {"id": row["title"], "language": "en", "text": text, "entities": mentions, "relations": relations}


_NORMALIZERS: dict[str, Callable[[Row], Row]] = {
    "toponyms": _normalize_toponyms,
    "muc4": _normalize_muc4,
    "gvdb": _normalize_gvdb,
    "redocred": _normalize_redocred,
}


def convert_span_row(corpus: str, row: Row, location: str, on_skip: SkipHandler) -> Result:
    """Return the gold document of one `row` of `corpus`. Skipped annotations go to `on_skip`, with `location`."""
    if corpus in _NORMALIZERS:
        row = _NORMALIZERS[corpus](row)
    for key in SCHEMAS[corpus].required_keys:
        if key not in row:
            raise KeyError(key)
    return DocumentBuilder(row, SCHEMAS[corpus], location, on_skip).build_document()


def read_span_corpus(corpus: str, paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read the JSON files in `paths` as `corpus`, a key of `SCHEMAS`. Inconsistent annotations go to `on_skip`."""
    return convert_rows(
        paths,
        corpus,
        lambda row, location, default_id: convert_span_row(corpus, {"id": default_id} | row, location, on_skip),
    )
