"""Training files of the heads `entities`, `entity_coreference` and `relations`."""

from collections.abc import Iterable
from pathlib import Path

from mmee.entities import Relation
from mmee.events import Result
from mmee.io import read_results
from mmee.io.corpora.conversion import read_corpus
from mmee.io.jsonl import serialize_result
from text.articles import read_article_labels

_GUM_GENRES = ("news", "bio", "interview", "court")
_PLACE_RELATIONS = ("Lives-In", "Based-In", "Located-In")
# Re-DocRED has most cases of Lives-In and Works-For under other properties, so their absence is no negative example.
_REDOCRED_TYPES = {"relations": ["Based-In", "Family-Of", "Located-In", "Member-Of", "Owns"]}


def _set_convention(name: str, documents: Iterable[Result]) -> list[Result]:
    """Mark `documents` as labelled by rules other than those of text/articles/GUIDE.md."""
    return [document.model_copy(update={"convention": name}) for document in documents]


def crop_to_labelled_regions(document: Result) -> Result:
    """Return `document` without the body text that follows its last labelled region."""
    regions = (document.model_extra or {})["labelled_regions"]
    end = max((region["end"] for region in regions if not region.get("in_title")), default=0)
    return document.model_copy(update={"text": document.text[:end]})


def _add_entailed_relations(document: Result) -> Result:
    """Close the relations to places under Located-In, as CoNLL04 does and the guide does not."""
    keys = [(relation.type, relation.head, relation.tail) for relation in document.relations or ()]
    containments = [(head, tail) for relation_type, head, tail in keys if relation_type == "Located-In"]
    for relation_type, head, tail in keys:  # also visits the appended keys
        if relation_type in _PLACE_RELATIONS:
            entailed = [(relation_type, head, larger) for smaller, larger in containments if smaller == tail]
            keys += [key for key in entailed if key not in keys]
    relations = [Relation(type=relation_type, head=head, tail=tail) for relation_type, head, tail in keys]
    return document.model_copy(update={"relations": relations})


def write_files(data_directory: Path, output_directory: Path) -> None:
    """Write one gold file for each head under `output_directory`/prepared, from the corpora in `data_directory`."""
    corpora = data_directory / "corpora"
    parts = ["triggers", "text_arguments", "entities", "entity_coreference", "relations"]
    articles = [
        document.model_copy(update={"labelled": parts}) for document in read_article_labels(data_directory, "train")
    ]
    sentences = list(read_results(data_directory / "news-sentences/train.jsonl.gz"))
    gum = read_corpus("gum", [corpora / "ud/en_gum-open-genres.conllu.gz"])
    gum = [document for document in gum if str(document.id).split("_")[1] in _GUM_GENRES]
    meantime = read_corpus("meantime", [corpora / "meantime/english-cat-xml.tar.gz"])
    conll04 = read_corpus("conll04", [corpora / "conll04/train.jsonl.gz"])
    crossre = _set_convention("crossre", read_corpus("crossre", sorted(corpora.glob("crossre/train-*"))))
    # The subsets keep the model-labelled articles a large fraction of each epoch.
    redocred = _set_convention("redocred", read_corpus("redocred", [corpora / "redocred/dev.json.gz"])[::3])
    nerel = _set_convention("nerel", read_corpus("nerel", [corpora / "nerel/train.jsonl.gz"])[::6])
    files = {
        "entities": [
            *articles,
            *_set_convention("news-sentences", sentences[::3]),
            *_set_convention("gum", gum),
            *_set_convention("conll04", conll04),
            *crossre,
            *redocred,
            *nerel,
        ],
        "entity-coreference": [*articles, *gum, *map(crop_to_labelled_regions, meantime), *redocred],
        "relations": [
            *map(_add_entailed_relations, articles),
            *conll04 * 2,  # the only news that people labelled for these types
            *crossre,
            *(document.model_copy(update={"labelled_types": _REDOCRED_TYPES}) for document in redocred),
            *nerel,
        ],
    }
    (output_directory / "prepared").mkdir(parents=True, exist_ok=True)
    for name, documents in files.items():
        (output_directory / "prepared" / f"{name}.jsonl").write_bytes(b"".join(map(serialize_result, documents)))
