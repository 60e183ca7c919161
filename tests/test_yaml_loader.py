import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmee.yaml_loader import YamlError, load_yaml


def build_chain(template, length):
    links = [template.format(index=index, previous=index - 1) for index in range(1, length)]
    return "\n".join(["a0: &a0 {key: value}", *links])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_anchors_merges_and_dates_load_in_each_encoding(encoding):
    text = "a: &base {x: é, y: 2}\r\nb: {<<: *base, y: 3}\r\nc: &base 2026-03-04\r\n"
    expected = {"a": {"x": "é", "y": 2}, "b": {"x": "é", "y": 3}, "c": datetime.date(2026, 3, 4)}
    assert load_yaml(text.encode(encoding)) == expected


@pytest.mark.parametrize(
    ("source", "line", "reason"),
    [
        ("a:\n\tb: 1", 2, "indent with spaces"),
        ("a: 1\nb: note: this", 2, "put the value in quotes"),
        ("a: 1\nb:2\nc: 3", 2, "space after the colon"),
        ("a: 1\nb: 'open\nc: 3\n", 2, "closing quote"),
        ("a: 1\nb: [x, y\nc: 3\n", 2, "end it with ]"),
        ("a:\n    b: 1\n  c: 2", 3, "indentation"),
        ('a: "x" and y', 1, "quote the whole value"),
        ('a: "C:\\data"', 1, "single quotes"),
        ('a: 1\nb: "\\UFFFFFFFF"', 2, "single quotes"),
        ("a: @home", 1, "reserved symbol"),
        ("a: !!python/name:os.getcwd ''", 1, "reserved symbol"),
        ("a: 1\n---\nb: 2", 2, "remove the `---`"),
        ("a: 1\nb: 2026-13-45", 2, "not a valid date"),
        ("a: 1\nb: " + "9" * 5000, 2, "not a valid integer"),
        ("a: 1\nb: {{name}}", 2, "used as a key"),
        ("a: 1\nb: 2\na: 3", 3, 'duplicate key "a", first on line 1'),
        ("<<: {x: 1}\na: 2\na: 3", 3, "duplicate key"),
        ("a: &a [*a]", 1, "inside the value"),
        ("a: 1\nb: \0", 2, "U+0000"),
        ("a: 1\nb: café".encode("cp1252"), 2, "save the file as UTF-8"),
        pytest.param("[" * 100_000, 1, "nested", id="deep nesting"),
        pytest.param(build_chain("a{index}: &a{index} [*a{previous}]", 2000), 63, "nested", id="deep aliases"),
        pytest.param(build_chain("a{index}: &a{index} [*a{previous}, *a{previous}]", 50), 18, "repeat", id="aliases"),
        pytest.param(
            build_chain("a{index}: &a{index} {{<<: [*a{previous}, *a{previous}]}}", 50), 17, "repeat", id="merges"
        ),
    ],
)
def test_error_has_the_line_and_the_correction(source, line, reason):
    with pytest.raises(YamlError) as raised:
        load_yaml(source)
    assert reason in raised.value.reason
    assert raised.value.line == line


FRAGMENTS = [
    *"[]{},:?-'\"\\|>#%@=\t\n ",
    *["a", ": ", "- ", "\n  ", "&a ", "*a", "<<: ", "---", "2026-02-30", "0x_", "1e", "._", "%YAML 1.7\n"],
    *(f"!!{tag} " for tag in ["int", "float", "bool", "timestamp", "set", "omap", "pairs", "binary", "map", "str"]),
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_arbitrary_input_loads_or_raises_yaml_error(text):
    try:
        load_yaml(text)
    except YamlError as error:
        line = error.line
    else:
        line = 1
    assert 1 <= line <= text.count("\n") + 1
