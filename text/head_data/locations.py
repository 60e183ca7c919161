"""The location ranker's data: TR-News (Kamalloo and Rafiei 2018) and GeoVirus (Gritta et al. 2018)."""

from pathlib import Path

from mmee.events import Result
from mmee.io.corpora.conversion import read_corpus
from mmee.io.jsonl import serialize_result


def read_toponym_corpora(data_directory: Path) -> dict[str, list[Result]]:
    """Return the documents of both corpora in `data_directory`, by the corpus's name."""
    paths = {"TR-News": "dev-trnews.jsonl.gz", "GeoVirus": "dev-geovirus.jsonl.gz"}
    return {name: read_corpus("toponyms", [data_directory / "corpora/toponyms" / path]) for name, path in paths.items()}


def write_files(data_directory: Path, output_directory: Path) -> None:
    """Write prepared/locations.jsonl under `output_directory`."""
    documents = [
        document.model_copy(update={"id": f"{name}/{document.id}"})
        for name, corpus in read_toponym_corpora(data_directory).items()
        for document in corpus
    ]
    (output_directory / "prepared").mkdir(parents=True, exist_ok=True)
    (output_directory / "prepared/locations.jsonl").write_bytes(b"".join(map(serialize_result, documents)))
