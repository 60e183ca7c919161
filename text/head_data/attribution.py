"""The training file of the head `attribution`."""

import json
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from mmee.entities import Entity, EntityMention
from mmee.events import Result, TextArgument
from mmee.io import read_results
from mmee.io.jsonl import serialize_result
from mmee.text.allegations import PERPETRATOR_ROLES
from text import attribution
from text.articles import read_article_labels
from text.attribution.generation import generate_attribution_sentences

_EVENT_PARTS = ["triggers", "text_arguments"]
_ALL_PARTS = [*_EVENT_PARTS, "attribution"]
_SENTENCES_PER_FRAME = 8
_NEWS_SAMPLE_SIZE = 1200
_PRONOUN = re.compile(r"\b(he|she|it|they|him|her|them|his|its|their)\b", re.IGNORECASE)


def _iter_perpetrators(document: Result) -> Iterator[TextArgument]:
    for type_name, mention in document.iter_text_mentions():
        yield from (argument for argument in mention.arguments if (type_name, argument.role) in PERPETRATOR_ROLES)


def _mark_confirmation(document: Result, is_confirmed: bool) -> None:
    for argument in _iter_perpetrators(document):
        setattr(argument, "is_confirmed", is_confirmed)  # noqa: B010 (an extra field)


def _link_pronouns(document: Result) -> Result:
    """Accept an unlabelled pronoun for any argument, since the written sentences have no coreference labels."""
    pronouns = [EntityMention(start=match.start(), end=match.end()) for match in _PRONOUN.finditer(document.text)]
    entities = list(document.entities or ())
    for _, mention in document.iter_text_mentions():
        starts = {argument.start for argument in mention.arguments}
        entities.append(
            Entity(id=f"e{len(entities) + 1}", mentions=[item for item in pronouns if item.start not in starts])
        )
        for argument in mention.arguments:
            argument.entity = entities[-1].id
    return document.model_copy(update={"entities": entities})


def _iter_written_sentences() -> Iterator[Result]:
    yield from 2 * attribution.read_attribution_sentences("train")  # or the less varied frames would outweigh them
    for document in generate_attribution_sentences(_SENTENCES_PER_FRAME):
        _mark_confirmation(document, getattr(document, "kind", None) == "confirmed")
        yield document


def _iter_articles(data_directory: Path) -> Iterator[Result]:
    """By their guide, "police said he shot her" is asserted. It becomes alleged if the article only accuses him."""
    for document in read_article_labels(data_directory, "train"):
        for event in document.events:
            accused = {(item.role, item.entity) for item in event.participants or () if item.attribution == "alleged"}
            for mention in event.text_mentions:
                for argument in mention.arguments:
                    if mention.source and (argument.role, argument.entity) in accused:
                        argument.attribution = "alleged"
        yield document.model_copy(update={"convention": "articles"})


def _iter_news_perpetrators(sentences: Iterable[Result]) -> Iterator[Result]:
    """Yield those of `sentences` that have a perpetrator, with the attribution in news-sentences.json."""
    ids_by_kind = json.loads((Path(attribution.__file__).parent / "news-sentences.json").read_text(encoding="utf-8"))
    kinds = {document_id: kind for kind, ids in ids_by_kind.items() for document_id in ids}
    for sentence in sentences:
        kind = kinds.get(sentence.id, "plain")
        if kind == "unclear" or not any(_iter_perpetrators(sentence)):
            continue
        document = sentence.model_copy(deep=True)
        _mark_confirmation(document, kind == "confirmed")
        for argument in _iter_perpetrators(document):
            argument.attribution = "asserted" if kind in ("plain", "confirmed") else "alleged"
        if kind == "cleared":
            for _, mention in document.iter_text_mentions():
                mention.arguments = [argument for argument in mention.arguments if not argument.attribution]
        yield document


def list_documents(data_directory: Path) -> list[Result]:
    """Return the training documents, each with its `labelled` parts."""
    news = list(read_results(data_directory / "news-sentences/train.jsonl.gz"))
    sample = random.Random(0).sample(news, _NEWS_SAMPLE_SIZE)
    groups = [
        (map(_link_pronouns, _iter_written_sentences()), _ALL_PARTS),
        (_iter_articles(data_directory), _ALL_PARTS),
        (_iter_news_perpetrators(news), _ALL_PARTS),
        ((document for document in sample if document.events and not any(_iter_perpetrators(document))), _EVENT_PARTS),
    ]
    return [document.model_copy(update={"labelled": parts}) for documents, parts in groups for document in documents]


def write_files(data_directory: Path, output_directory: Path) -> None:
    """Write `output_directory`/prepared/attribution.jsonl, from the corpora in `data_directory`."""
    path = output_directory / "prepared" / "attribution.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(serialize_result, list_documents(data_directory))))
