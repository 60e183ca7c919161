"""Gemma's byte-pair encoding, from its vocabulary alone.

The tokenizers library needs 300 MB and two seconds to load the 580,000 merges of this tokenizer.json. They follow from
the vocabulary, since two subwords merge if their concatenation is a subword, in the order of that subword's id.
"""

import json
import math
import re
from itertools import pairwise

_WORD_START = "\u2581"
_WORD_PATTERN = re.compile(f"{_WORD_START}*[^{_WORD_START}]*")
_MAX_WORD_LENGTH = 1000  # in characters, far more than a context holds; merging is quadratic


def parse_vocabulary(content: bytes) -> dict[str, int]:
    """Return the id of each subword in `content`, a tokenizer.json, without parsing the merges that follow them."""
    start = content.index(b"{", content.index(b'"vocab":'))
    end = content.rindex(b"}", start, content.rindex(b'"merges":'))
    vocabulary: dict[str, int] = json.loads(content[start : end + 1])
    return vocabulary


def encode_text(text: str, vocabulary: dict[str, int]) -> list[int]:
    """Return the subword ids of `text`, which must contain no special token."""
    words = _WORD_PATTERN.findall(text.replace(" ", _WORD_START))
    return [subword_id for word in words for subword_id in _encode_word(word[:_MAX_WORD_LENGTH], vocabulary)]


def _encode_word(word: str, vocabulary: dict[str, int]) -> list[int]:
    subwords = list(word)
    while ranks := [vocabulary.get(left + right, math.inf) for left, right in pairwise(subwords)]:
        if (best_rank := min(ranks)) == math.inf:
            break
        index = ranks.index(best_rank)
        subwords[index : index + 2] = [subwords[index] + subwords[index + 1]]
    ids = []
    for subword in subwords:
        names = [subword] if subword in vocabulary else [f"<0x{byte:02X}>" for byte in subword.encode()]
        ids += [vocabulary[name] for name in names]
    return ids
