import pytest
import torch

from mmee.text.segment import split_sentences
from mmee.values.parse import ParsedWords


@pytest.fixture(scope="session")
def parse_text(extractor):
    """Return a function that parses a text of one sentence with the default model."""

    @torch.no_grad()
    def parse(text, language="en"):
        [encoded] = extractor.encoders.encode_sentences(split_sentences(text, language))
        return ParsedWords(encoded.sentence.words, encoded.heads, encoded.relations, language)

    return parse
