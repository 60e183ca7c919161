"""The CAT XML of MEANTIME (Minard et al. 2016). An article's first sentence is its title."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from mmee.events import Result
from mmee.io.corpora.files import (
    Row,
    SkipHandler,
    log_skipped,
    read_file_groups,
    skip_inconsistent,
    wrap_format_errors,
)
from mmee.io.corpora.span_corpora import convert_span_row
from mmee.io.corpora.tokens import join_sentences

_LABELLED_SENTENCE_COUNT = 6  # later sentences have only the mentions of the cross-document layer
_MENTION_KINDS = {"NAM": "name", "PRE.NAM": "name", "NOM": "nominal", "PRE.NOM": "nominal", "PRO": "pronoun"}


def _convert_article(root: Element, location: str, on_skip: SkipHandler) -> Row:
    sentences = [list(group) for _, group in groupby(root.iter("token"), lambda token: token.attrib["sentence"])]
    if not sentences:
        raise ValueError("there is no <token>")
    text, offsets = join_sentences([[token.text or "" for token in sentence] for sentence in sentences], "\n")
    positions = {
        token.attrib["t_id"]: (sentence_index, token_index)
        for sentence_index, sentence in enumerate(sentences)
        for token_index, token in enumerate(sentence)
    }
    markables = {markable.get("m_id"): markable for markable in root.iterfind("Markables/*")}
    instances = {
        source.get("m_id"): markables[target.get("m_id")]
        for relation in root.iterfind("Relations/REFERS_TO")
        for source in relation.iterfind("source")
        for target in relation.iterfind("target")
        if target.get("m_id") in markables
    }

    def iter_mentions(tag: str) -> Iterator[tuple[Row, Element, Element]]:
        """Yield each mention's span and cluster, its element, and the element of the instance that it refers to."""
        for mention in root.iterfind(f"Markables/{tag}[token_anchor]"):
            with skip_inconsistent(f"{location}: markable {mention.get('m_id')}", on_skip):
                token_ids = [anchor.attrib["t_id"] for anchor in mention.iterfind("token_anchor")]
                if unknown := [token_id for token_id in token_ids if token_id not in positions]:
                    raise ValueError(f"no token has the id {unknown[0]}")
                anchors = sorted(positions[token_id] for token_id in token_ids)
                if anchors[0][0] < _LABELLED_SENTENCE_COUNT:
                    instance = instances.get(mention.get("m_id"), Element("none"))
                    cluster = instance.get("instance_id") or instance.get("m_id")
                    yield offsets.get_span(anchors[0], anchors[-1]) | {"cluster": cluster}, mention, instance

    row: Row = {"id": root.attrib["doc_name"], "language": root.get("lang"), "url": root.get("url"), "text": text}
    for creation_time in root.iterfind("Markables/TIMEX3[@functionInDocument='CREATION_TIME']"):
        row.setdefault("date", creation_time.get("value"))
    row["entities"] = [
        span | {"type": instance.get("ent_type"), "kind": _MENTION_KINDS.get(mention.get("syntactic_type", ""))}
        for span, mention, instance in iter_mentions("ENTITY_MENTION")
    ]
    row["events"] = [span | {"type": instance.get("class")} for span, _, instance in iter_mentions("EVENT_MENTION")]
    row["times"] = [
        span | {"type": mention.get("type"), "value": mention.get("value")}
        for span, mention, _ in iter_mentions("TIMEX3")
    ]
    row["validated_sentences"] = [
        offsets.get_span((index, 0), (index, len(sentence) - 1))
        for index, sentence in enumerate(sentences[:_LABELLED_SENTENCE_COUNT])
    ]
    return row


def read_meantime(paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read the files, directories or tar archives in `paths`. Inconsistent annotations go to `on_skip`.

    The release has each article twice. The first in path order, from the intra-document layer, is read.
    """
    documents: dict[str, Result] = {}
    for path, contents in read_file_groups(paths, (".xml",)).items():
        with wrap_format_errors(str(path), "MEANTIME"):
            try:
                root = fromstring(contents[".xml"])
            except ParseError as error:
                raise ValueError(f"invalid XML: {error}") from error
            if root.attrib["doc_name"] not in documents:
                row = _convert_article(root, str(path), on_skip)
                documents[row["id"]] = convert_span_row("meantime", row, str(path), on_skip)
    return list(documents.values())
