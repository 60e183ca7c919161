"""Character offsets into a document's passages."""

from pydantic import Field, NonNegativeInt

from mmee.document import PassageKey, Record, optional_field


class Span(Record):
    """Offsets in code points, end exclusive."""

    start: NonNegativeInt
    end: NonNegativeInt
    text: str | None = optional_field()


class InPassage(Record):
    """Base of a record whose offsets index the body text, the title or a caption."""

    caption_of: str | None = optional_field()  # an image id
    in_title: bool = Field(default=False, exclude_if=lambda in_title: not in_title)

    @property
    def passage_key(self) -> PassageKey:
        """The key of its string in `Document.get_passages()`."""
        return PassageKey(self.caption_of, self.in_title)
