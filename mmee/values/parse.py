"""A dependency parse as plain lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property


@dataclass
class ParsedWords:
    """One sentence. A root's head is its own index."""

    words: Sequence[str]
    heads: Sequence[int]
    relations: Sequence[str]
    language: str = "en"

    @cached_property
    def _children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.words]
        for index, head in enumerate(self.heads):
            if head != index:
                children[head].append(index)
        return children

    def get_word(self, index: int) -> str:
        """Return the word at `index` in lower case, or "" if `index` is out of range."""
        return self.words[index].lower() if 0 <= index < len(self.words) else ""

    def get_children(self, index: int, *relations: str) -> list[int]:
        """Return the dependents of the word at `index` that have one of `relations`, or all if none is given."""
        return [child for child in self._children[index] if not relations or self.relations[child] in relations]

    def iter_ancestors(self, index: int) -> Iterator[int]:
        """Yield the head of the word at `index`, then that word's head, up to the root."""
        for _ in self.words:  # a user's parse may have a cycle
            if self.heads[index] == index:
                return
            index = self.heads[index]
            yield index

    def find_root(self, first: int, last: int) -> int:
        """Return the first of the words from `first` to `last` that no other word in that range governs."""
        indices = range(first, last + 1)
        roots = (index for index in indices if self.heads[index] not in indices or self.heads[index] == index)
        return next(roots, last)
