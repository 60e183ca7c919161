"""The reader of AMR graphs in PENMAN notation."""

import re

import penman
from penman import Graph as Graph
from penman.models import amr

from mmee.errors import InputError
from mmee.io.log_filter import suppress_logs

_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|#.*|[()]|[^\s"()]+|"')


def parse_penman(text: str, source: str) -> list[Graph]:
    """Return the graphs of `text`, with inverted roles such as :ARG0-of normalised. `source` names it in errors."""
    graphs: list[Graph] = []
    for block in re.split(r"\n\s*\n", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))):
        try:
            graphs += _parse_block(block)
        except (penman.DecodeError, RecursionError) as error:
            cause = getattr(error, "message", None) or "it is nested too deeply"
            raise InputError(f"{source}: graph {len(graphs) + 1} is not valid PENMAN: {cause}") from error
    return graphs


def _parse_block(block: str) -> list[Graph]:
    tokens = [token for token in _TOKEN.findall(block) if not token.startswith("#")]
    depth = 0
    for token in tokens:
        if depth == 0 and token != "(":  # penman would stop here without an error
            raise penman.DecodeError(f"{token[:40]!r} is outside the graph's brackets")
        depth += (token == "(") - (token == ")")
    with suppress_logs("penman", "penman.layout"):  # it warns about every repeated edge in a parser's output
        return penman.loads(block, model=amr.model) if tokens else []


def extract_penman_text(text: str, source: str) -> str:
    """Return the sentences in the `# ::snt` lines of `text`, one paragraph each. `source` names it in errors."""
    sentences = [graph.metadata.get("snt", "") for graph in parse_penman(text, source)]
    if not all(sentences):
        raise InputError(f"{source}: graph {sentences.index('') + 1} has no '# ::snt' line to give its sentence")
    return "\n\n".join(sentences)
