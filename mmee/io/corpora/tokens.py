"""Conversion between the token indices of corpora and the character offsets of documents.

A converted document keeps its corpus's tokens in `tokenized`, which `extract` passes through, so that predictions
can be exported with the corpus's token indices.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from mmee.errors import InputError, format_validation_error
from mmee.events import Result
from mmee.io.corpora.files import Row
from mmee.spans import InPassage, Span

type Offsets = list[tuple[int, int]]
type SentenceSplitter = Callable[[str, str | None], list[Offsets]]  # a text and its language, to each sentence's words
type ExportLosses = Counter[str]  # what an export format could not represent, and how often

_INTEGER_FIELDS = TypeAdapter(dict[str, int])  # pandas writes 2 as 2.0


def split_lines(text: str) -> list[str]:
    """Split `text` at CR, LF and CRLF. `str.splitlines` also splits at characters that a token may contain."""
    return re.split(r"\r\n|\r|\n", text)


def align_tokens(tokens: Sequence[str], text: str | None = None) -> tuple[str, Offsets]:
    """Return `text` and each token's offsets in it. Unless `text` is just `tokens` and spaces, they are joined."""
    if isinstance(tokens, str):
        raise TypeError("tokens must be a list")
    if text and "".join(text.split()) == "".join(tokens):
        offsets = []
        end = 0
        for token in tokens:
            start = text.find(token, end)
            if start < 0 or text[end:start].strip():
                break
            end = start + len(token)
            offsets.append((start, end))
        else:
            return text, offsets
    starts = accumulate((len(token) + 1 for token in tokens), initial=0)
    return " ".join(tokens), [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]


class TokenOffsets(dict[tuple[int, int], tuple[int, int]]):
    """Character offsets by sentence index and token index."""

    def get_span(self, first: tuple[int, int], last: tuple[int, int]) -> Row:
        """Return the span from token `first` to token `last`, inclusive. An unknown token gives an empty span."""
        if first not in self or last not in self:
            return {"start": 0, "end": 0}
        return {"start": self[first][0], "end": self[last][1]}


def join_sentences(sentences: Iterable[Sequence[str]], separator: str) -> tuple[str, TokenOffsets]:
    """Return the text of tokenised `sentences`, with `separator` between them, and each token's offsets."""
    texts = []
    offsets = TokenOffsets()
    base = 0
    for sentence_index, tokens in enumerate(sentences):
        text, token_offsets = align_tokens(tokens)
        for token_index, (start, end) in enumerate(token_offsets):
            offsets[sentence_index, token_index] = base + start, base + end
        texts.append(text)
        base += len(text) + len(separator)
    return separator.join(texts), offsets


def convert_token_span(span: Row, offsets: Offsets) -> Row:
    """Convert `span` from token indices, end exclusive, to character offsets. Raise `ValueError` if out of range."""
    span = _INTEGER_FIELDS.validate_python({"start": span["start"], "end": span["end"]})
    if not 0 <= span["start"] < span["end"] <= len(offsets):
        raise ValueError(f"tokens {span['start']} to {span['end']} are no span of the {len(offsets)} tokens")
    return {"start": offsets[span["start"]][0], "end": offsets[span["end"] - 1][1]}


def fill_span_texts(document: Result) -> Result:
    """Set the `text` of each trigger and argument of `document` from its offsets, and return `document`."""
    for _, mention in document.iter_text_mentions():
        for span in (mention.trigger, *mention.arguments):
            span.text = document.text[span.start : span.end]
    return document


class TokenizedSegment(InPassage):
    """A sentence, or a corpus's window of several."""

    id: str | None = None
    tokens: list[tuple[NonNegativeInt, NonNegativeInt]]

    def find_token_range(self, span: Span) -> range:
        """Return the indices of the tokens that share a character with `span`."""
        first = bisect_right(self.tokens, span.start, key=lambda token: token[1])
        return range(first, bisect_left(self.tokens, span.end, key=lambda token: token[0]))

    def export_span(self, span: Span, text: str, losses: ExportLosses) -> Row | None:
        """Return `span` of `text` in token indices, or None if it covers no token. Count moved bounds in `losses`."""
        indices = self.find_token_range(span)
        if not indices:
            return None
        start = self.tokens[indices[0]][0]
        end = self.tokens[indices[-1]][1]
        if (start, end) != (span.start, span.end):
            losses["spans moved to the bounds of their tokens"] += 1
        return {"start": indices.start, "end": indices.stop, "text": text[start:end]}


_SEGMENTS = TypeAdapter(list[TokenizedSegment])


def tokenize_document(document: Result, split_sentences: SentenceSplitter) -> list[TokenizedSegment]:
    """Return the corpus's segments of `document`, and those of `split_sentences` for a passage that has none.

    A title is included only if it has a mention, so that it does not shift the corpus's sentence ids otherwise.
    """
    passages = document.get_passages()
    mention_keys = {mention.passage_key for _, mention in document.iter_text_mentions()}
    if not all(passages.get(key) for key in mention_keys):
        raise InputError(f"document {document.id}: a trigger's passage has no text, so it has no token indices")
    try:
        segments = _SEGMENTS.validate_python((document.model_extra or {}).get("tokenized") or [])
    except ValidationError as error:
        raise InputError(f"document {document.id}: tokenized: {format_validation_error(error)}") from error
    tokenized_keys = {segment.passage_key for segment in segments}
    for key, text in passages.items():
        if key not in tokenized_keys and (key in mention_keys or not key.in_title):
            sentences = split_sentences(text, document.language)
            segments += [TokenizedSegment(**key._asdict(), tokens=tokens) for tokens in sentences]
    return [segment for segment in segments if segment.tokens and segment.passage_key in passages]


def count_document_level_losses(document: Result, losses: ExportLosses) -> None:
    """Count in `losses` the annotations of `document` that no mention-level format can represent."""
    for name in ("entities", "relations", "times"):
        losses[f"{name} left out"] += len(getattr(document, name) or [])
    losses["events whose coreferent text mentions became separate events"] += sum(
        len(event.text_mentions) > max(1, len({link.text_mention for link in event.links})) for event in document.events
    )
