"""LitBank's coreference layer (Bamman et al. 2020): a tokenised `.txt` file, and its mentions in an `.ann` file."""

from collections.abc import Sequence
from pathlib import Path, PurePath

from mmee.events import Result
from mmee.io.corpora.files import Row, SkipHandler, log_skipped, read_file_groups, wrap_format_errors
from mmee.io.corpora.span_corpora import convert_span_row
from mmee.io.corpora.tokens import join_sentences, split_lines
from mmee.io.text_files import UTF8_ADVICE, decode_text

_MENTION_KINDS = {"PROP": "name", "NOM": "nominal", "PRON": "pronoun"}


def _read_document(path: PurePath, contents: dict[str, bytes], on_skip: SkipHandler) -> Result:
    with wrap_format_errors(str(path), "LitBank"):
        sentences = [line.split() for line in split_lines(decode_text(contents[".txt"], advice=UTF8_ADVICE).rstrip())]
        lines = split_lines(decode_text(contents[".ann"], advice=UTF8_ADVICE))
    text, offsets = join_sentences(sentences, "\n")
    mentions: dict[str, Row] = {}
    clusters = {}
    for number, line in enumerate(lines, 1):
        with wrap_format_errors(f"{path}:{number}", "LitBank"):
            match line.strip().split("\t"):
                case ["MENTION", mention_id, first_sentence, first, last_sentence, last, _, entity_type, kind]:
                    span = offsets.get_span((int(first_sentence), int(first)), (int(last_sentence), int(last)))
                    mentions[mention_id] = span | {"type": entity_type, "kind": _MENTION_KINDS.get(kind)}
                case ["COREF", mention_id, cluster]:
                    clusters[mention_id] = cluster
                case ["APPOS" | "COP", _, _] | [""]:
                    pass
                case _:
                    raise ValueError("expected a MENTION, COREF, APPOS or COP line, with tabs between its fields")
    for mention_id in sorted(clusters.keys() - mentions.keys()):
        on_skip(f"{path}: COREF names {mention_id}, which is no MENTION")
    entities = [mention | {"cluster": clusters.get(mention_id)} for mention_id, mention in mentions.items()]
    row = {"id": path.stem, "language": "en", "text": text, "entities": entities}
    return convert_span_row("litbank", row, str(path), on_skip)


def read_litbank(paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read the files, directories or tar archives in `paths`. Inconsistent annotations go to `on_skip`."""
    groups = read_file_groups(paths, (".ann", ".txt"))
    return [_read_document(path, contents, on_skip) for path, contents in groups.items()]
