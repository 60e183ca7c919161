import json

import pytest
from jsonschema import Draft202012Validator

from mmee import Extractor
from mmee.cli import main
from mmee.io.schema import build_result_schema


@pytest.fixture(scope="module")
def schema(repository_root):
    return json.loads((repository_root / "docs" / "result.schema.json").read_text())


@pytest.fixture(scope="module")
def output_lines(repository_root, extractor, tmp_path_factory):
    """Real output: the example, a partial document and a failed one."""
    directory = tmp_path_factory.mktemp("schema")
    (directory / "in.jsonl").write_text('{"id": 7, "text": "Police detained him.", "images": ["gone.jpg"]}\n{oops')
    inputs = [str(repository_root / "demo" / "example" / "article.jsonl"), str(directory / "in.jsonl")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Extractor, "load", lambda **_: extractor)
        main(["extract", *inputs, "-o", str(directory / "out.jsonl")])
    return (directory / "out.jsonl").read_text().splitlines()


def test_the_published_schema_matches_the_models(schema):
    Draft202012Validator.check_schema(schema)
    assert schema == build_result_schema(), "run: python -m mmee.io.schema > docs/result.schema.json"


def test_output_validates_and_has_no_undeclared_field(schema, output_lines):
    closed_schema = json.loads(
        json.dumps(schema).replace('"additionalProperties": true', '"additionalProperties": false')
    )
    closed_schema["properties"]["fictional"] = {}  # a user field of the example
    assert [json.loads(line)["status"] for line in output_lines] == ["ok", "partial", "failed"]
    for line in output_lines:
        Draft202012Validator(closed_schema).validate(json.loads(line))


@pytest.mark.parametrize(
    ("valid", "invalid"),
    [
        ('"format": 2', '"format": 3'),
        ('"status": "ok"', '"status": "fine"'),
        ('"realis": "actual"', '"realis": "yes"'),
        ('"box": [', '"box": [0, '),
        ('"start": ', '"start": -'),
        ('"events"', '"event"'),
    ],
)
def test_corrupted_output_fails_validation(schema, output_lines, valid, invalid):
    assert not Draft202012Validator(schema).is_valid(json.loads(output_lines[0].replace(valid, invalid)))
