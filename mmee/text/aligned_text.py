"""A rewritten text whose characters keep their offsets in the source text."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

type Offsets = tuple[int, int]
type Edit = tuple[int, int, str]  # start, end, replacement


@dataclass(frozen=True)
class AlignedText:
    """Character `i` of `text` comes from `source[source_starts[i] : source_ends[i]]`."""

    text: str
    source_starts: Sequence[int]
    source_ends: Sequence[int]

    @classmethod
    def from_source(cls, source: str) -> AlignedText:
        """Return the identity alignment of `source`."""
        return cls(source, range(len(source)), range(1, len(source) + 1))

    def get_source_offsets(self, start: int, end: int) -> Offsets:
        """Return the source offsets of the non-empty slice `text[start:end]`."""
        return self.source_starts[start], self.source_ends[end - 1]

    def apply_edits(self, edits: Iterable[Edit]) -> AlignedText:
        """Apply `edits`, which are sorted and disjoint. Each new character is aligned to the whole replaced range."""
        parts = []
        source_starts = array("q")
        source_ends = array("q")
        position = 0
        for start, end, replacement in edits:
            parts += [self.text[position:start], replacement]
            source_starts.extend(self.source_starts[position:start])
            source_starts.extend([self.source_starts[start]] * len(replacement))
            source_ends.extend(self.source_ends[position:start])
            source_ends.extend([self.source_ends[end - 1]] * len(replacement))
            position = end
        if not parts:
            return self
        source_starts.extend(self.source_starts[position:])
        source_ends.extend(self.source_ends[position:])
        return AlignedText("".join(parts) + self.text[position:], source_starts, source_ends)

    def substitute(self, pattern: re.Pattern[str], replacement: str | Callable[[re.Match[str]], str]) -> AlignedText:
        """Replace each match of `pattern` by `replacement`, a literal string or a function of the match."""
        return self.apply_edits(
            (*match.span(), text)
            for match in pattern.finditer(self.text)
            if (text := replacement if isinstance(replacement, str) else replacement(match)) != match[0]
        )
