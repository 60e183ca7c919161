"""GVC and ECB+ as results, with their gold clusters."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmee import Document, Result
from mmee.io import read_results
from mmee.ontology import OPEN_TYPE
from mmee.store.entity_linking import NamedEntity

type Row = dict[str, Any]

_GVC_FILES = {"train": "gvc/train-documents", "dev": "gvc/dev"}
_ECB_ENTITY_TYPES = {"HUMAN_PART_PER": "PER", "HUMAN_PART_ORG": "ORG", "LOC_GEO": "GPE", "LOC_FAC": "FAC"}


def read_rows(data_directory: Path, name: str) -> list[Row]:
    """Return the lines of the corpus file `name`, which has no suffix."""
    with gzip.open(data_directory / "corpora" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def extract_gvc(
    data_directory: Path, split: str, cache_directory: Path, model: Path | None = None
) -> tuple[list[Result], dict[str, str]]:
    """Return the results of the raw articles of `split`, and the gold incident of each by its id.

    The results are read from `cache_directory` if it has them, and else extracted with `model` or the default preset.
    """
    rows = read_rows(data_directory, _GVC_FILES[split])
    path = cache_directory / f"gvc-{split}.jsonl"
    if not path.exists():
        from mmee import Extractor

        documents = (Document(id=row["id"], date=row.get("date"), text=row["text"]) for row in rows)
        lines = [f"{result.model_dump_json()}\n" for result in Extractor.load(model=model).pipe(documents)]
        cache_directory.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(lines), encoding="utf-8")
    return list(read_results(path)), {row["id"]: row["subtopic"] for row in rows}


def convert_ecb(rows: list[Row]) -> tuple[list[Result], dict[tuple[str, str], str]]:
    """Return ECB+ `rows` with one open event for each gold mention, and the gold cluster of each (document, event)."""
    results = []
    clusters = {}
    for row in rows:
        events = []
        for number, mention in enumerate(row["events"], 1):
            trigger = {"start": mention["start"], "end": mention["end"]}
            events.append({"id": f"v{number}", "type": OPEN_TYPE, "text_mentions": [{"trigger": trigger}]})
            clusters[row["id"], f"v{number}"] = mention["cluster"]
        results.append(Result.model_validate({"format": 2, "id": row["id"], "text": row["text"], "events": events}))
    return results, clusters


def iter_ecb_entities(row: Row) -> Iterator[tuple[NamedEntity, str]]:
    """Yield each capitalised entity mention of the ECB+ document `row` with its gold cluster."""
    for mention in row["entities"]:
        name = row["text"][mention["start"] : mention["end"]]
        if mention["type"] in _ECB_ENTITY_TYPES and len(name) > 4 and all(word[0].isupper() for word in name.split()):
            yield NamedEntity.from_name(name, _ECB_ENTITY_TYPES[mention["type"]]), mention["cluster"]
