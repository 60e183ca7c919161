"""A safe YAML loader whose cost is linear in the input size and whose errors say what to write."""

import re
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from mmee.errors import MmeeError

MAX_DEPTH = 64
MAX_ALIAS_EXPANSION = 2_000_000  # nodes plus scalar characters that all aliases together may repeat

_QUOTE_HINT = "put the value in quotes"
# The first pattern that matches ruamel.yaml's "context problem" text gives the message.
_SYNTAX_MESSAGES = {
    r"character '\\t'": "the line has a tab; indent with spaces",
    r"mapping values are not allowed": (
        f"a colon is misplaced; if it is part of a value, {_QUOTE_HINT}, or else align the key with its siblings"
    ),
    r"could not find expected ':'": "the line has no key; write `key: value`, with a space after the colon",
    r"quoted scalar found unexpected": "a quote is not closed; add the closing quote",
    r"double-quoted scalar": "a backslash starts an escape in double quotes; use single quotes",
    r"flow sequence": "a list that starts with [ is incomplete; separate its items with commas and end it with ]",
    r"flow mapping": "a mapping that starts with { is incomplete; write {key: value, key: value}",
    r"flow node": "a value is missing inside [ ] or { }; add it, or close the bracket",
    r"block end> but found '<?scalar": "text follows a closing quote or is misaligned; quote the whole value",
    r"block end": "the indentation differs from that of the sibling lines; align them, and start list items with `- `",
    r"sequence entries are not allowed": f"a list item must start its line; move it to a new line, or {_QUOTE_HINT}",
    r"single document": "a second document starts here; remove the `---` line",
    r"undefined alias": f"a value that starts with * needs an earlier anchor (&name); define it, or {_QUOTE_HINT}",
    r"cannot start any token|block scalar|scanning an a|tag": f"the value starts with a reserved symbol; {_QUOTE_HINT}",
    r"for merging": "`<<` takes a mapping or a list of mappings; write `<<: *name`",
}


class YamlError(MmeeError):
    """YAML that cannot be loaded. `line` is one-based, and `reason` says what to write instead."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(line, reason)
        self.line = line
        self.reason = reason

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


class _Extent(NamedTuple):
    """The size and the nesting height of a node, with its aliases expanded."""

    size: int
    height: int


class _LocatingScanner(Scanner):
    """Adds the line to the built-in exceptions that an escape beyond U+10FFFF raises."""

    def fetch_more_tokens(self) -> Any:
        try:
            return super().fetch_more_tokens()
        except (ValueError, OverflowError) as error:
            raise YamlError(self.reader.line + 1, "a backslash escape is invalid; use single quotes") from error


class _BoundedComposer(Composer):
    """Rejects a node graph that is cyclic, too deep or too large, before anything expands it."""

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self.warn_double_anchors = False  # YAML allows an anchor to be redefined
        self._extents: dict[int, _Extent] = {}
        self._alias_expansion = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        line = event.start_mark.line + 1
        _check_depth(self.depth + 1, line)
        node = super().compose_node(parent, index)
        if not isinstance(event, AliasEvent):
            self._extents[id(node)] = self._measure_node(node)
            return node
        extent = self._extents.get(id(node))
        if extent is None:
            raise YamlError(line, f"*{event.anchor} is inside the value that it refers to; write the value out")
        _check_depth(self.depth + extent.height, line)
        self._alias_expansion += extent.size
        if self._alias_expansion > MAX_ALIAS_EXPANSION:
            raise YamlError(line, f"aliases (*name) repeat more than {MAX_ALIAS_EXPANSION:,} characters; use fewer")
        return node

    def _measure_node(self, node: Node) -> _Extent:
        if isinstance(node, ScalarNode):
            return _Extent(size=1 + len(node.value), height=1)
        children = node.value
        if isinstance(node, MappingNode):
            _check_keys(node)
            children = [child for pair in node.value for child in pair]
        extents = [self._extents[id(child)] for child in children]
        return _Extent(
            size=1 + sum(extent.size for extent in extents),
            height=1 + max((extent.height for extent in extents), default=0),
        )


class _LocatingConstructor(SafeConstructor):
    """Adds the line to the built-in exceptions that a scalar such as 2026-13-45 raises."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep=True)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, AssertionError) as error:
            kind = str(node.tag).rpartition(":")[2]
            kind = {"timestamp": "date", "int": "integer", "float": "number"}.get(kind, kind)
            reason = f"the value is not a valid {kind}; correct it, or {_QUOTE_HINT} if it is text"
            raise YamlError(node.start_mark.line + 1, reason) from error


def _check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise YamlError(line, f"values are nested more than {MAX_DEPTH} levels deep; use fewer levels")


def _check_keys(mapping: MappingNode) -> None:
    key_lines: dict[tuple[str, str], int] = {}
    for key, _ in mapping.value:
        line = key.start_mark.line + 1
        if not isinstance(key, ScalarNode):
            raise YamlError(line, "a list or a mapping is used as a key; put text that has [ ] or { } in quotes")
        identity = (str(key.tag), key.value)
        if identity in key_lines:
            reason = f'duplicate key "{key.value}", first on line {key_lines[identity]}; remove or rename one'
            raise YamlError(line, reason)
        key_lines[identity] = line


def _decode_source(source: bytes) -> str:
    encoding = "utf-16" if source.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    try:
        return source.decode(encoding)
    except UnicodeDecodeError as error:
        line = source[: error.start].decode(encoding).count("\n") + 1
        raise YamlError(line, f"not {encoding.upper()} text; save the file as UTF-8") from error


def _translate_syntax_error(error: MarkedYAMLError) -> YamlError:
    parser_message = f"{error.context} {error.problem}".replace(",", "")
    # For an unterminated construct, the problem mark is wherever the parser stopped, often the end of the file.
    is_unterminated = re.search("simple key|quoted scalar found unexpected|flow (seq|map)", parser_message)
    mark = error.context_mark if is_unterminated else error.problem_mark or error.context_mark
    for pattern, reason in _SYNTAX_MESSAGES.items():
        if re.search(pattern, parser_message):
            return YamlError(mark.line + 1, reason)
    return YamlError(mark.line + 1, f"{error.problem}; write `key: value` lines, and quote values that have symbols")


def load_yaml(source: bytes | str) -> Any:
    """Parse one YAML document into built-in types. An empty document gives None.

    `source` is text, or bytes in UTF-8 or in UTF-16 with a byte order mark. Every failure raises `YamlError`,
    including nesting beyond `MAX_DEPTH` and aliases or merge keys that repeat more than `MAX_ALIAS_EXPANSION`.
    """
    text = _decode_source(source) if isinstance(source, bytes) else source
    loader = YAML(typ="safe", pure=True)
    loader.Scanner = _LocatingScanner
    loader.Composer = _BoundedComposer
    loader.Constructor = _LocatingConstructor
    try:
        return loader.load(text)
    except MarkedYAMLError as error:
        raise _translate_syntax_error(error) from error
    except ReaderError as error:
        reason = f"the control character U+{error.character:04X} is not allowed; remove it, and save the file as UTF-8"
        raise YamlError(text.count("\n", 0, error.position) + 1, reason) from error
    except AssertionError as error:  # ruamel.yaml asserts that the version is 1.1 or 1.2
        raise YamlError(1, "the %YAML version is not supported; remove that line") from error
