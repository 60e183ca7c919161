"""mmee query"""

import json

import pytest

from mmee.cli import main
from mmee.store import IncidentStore
from mmee.store.exports import EXPORT_FORMATS
from tests.render.incident_samples import build_arrest_report


@pytest.fixture(scope="module")
def database_path(tmp_path_factory, protest_image_path):
    path = tmp_path_factory.mktemp("query") / "news.csv"  # also a valid name for an output
    with IncidentStore.open(path, create=True) as store:
        store.ingest(build_arrest_report(protest_image_path))
    return path


@pytest.fixture
def run_query(database_path, capsys):
    """Returns a function that gives the command's exit code, standard output and standard error."""

    def run_query(*options):
        return main(["query", "--db", str(database_path), *map(str, options)]), *capsys.readouterr()

    return run_query


@pytest.mark.parametrize(
    ("option", "matching_value", "other_value"),
    [
        ("--type", "Justice", "Conflict.Demonstrate"),
        ("--entity", "ana ruiz", "Okafor"),
        ("--country", "fr", "DE"),
        ("--near", "45.7, 4.8, 20", "-12.04,-77.03,50"),
        ("--since", "2026-03-02", "2026-04-01"),
        ("--until", "2026-03-02", "2026-01-01"),
        ("--search", "arrested", "volcano"),
        ("--limit", "1", "0"),
    ],
)
def test_filter_selects_json_lines_in_a_pipe(run_query, option, matching_value, other_value):
    exit_code, output, _ = run_query(option, matching_value, "--multimedia")
    assert (exit_code, json.loads(output)["location"]["name"]) == (0, "Lyon")
    assert run_query(option, other_value) == (0, "", "")


def test_terminal_gets_a_table(run_query, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "Lyon, FR" in run_query()[1]


@pytest.mark.parametrize(
    "options",
    [
        ("--near", "45,4"),
        ("--near", "95,4,1"),
        ("--near", "nan,4,1"),
        ("--since", "2026"),
        ("--until", "03/04/2026"),
        ("--country", "France"),
        ("--limit", "-1"),
        ("--since", "2026-03-02", "--until", "2026-03-01"),
    ],
)
def test_invalid_filter_is_a_usage_error_that_names_it(run_query, options):
    exit_code, _, message = run_query(*options)
    assert exit_code == 2
    assert options[0] in message
    assert options[1] in message


@pytest.mark.parametrize("export_format", EXPORT_FORMATS)
def test_existing_output_is_replaced_only_with_overwrite(run_query, tmp_path, export_format):
    path = tmp_path / f"out.{export_format.upper()}"
    path.write_text("old")
    assert run_query("-o", path)[0] == 2
    assert path.read_text() == "old"
    assert run_query("-o", path, "--overwrite")[0] == 0
    assert b"Lyon" in path.read_bytes()


def test_database_and_unknown_suffix_are_refused_as_output(run_query, database_path, tmp_path):
    assert "also an input" in run_query("-o", database_path, "--overwrite")[2]
    assert ".geojson" in run_query("-o", tmp_path / "out.xlsx")[2]


def test_missing_database_is_an_error_and_creates_no_file(tmp_path, capsys):
    assert main(["query", "--db", str(tmp_path / "news.db"), "-o", str(tmp_path / "out.csv")]) == 1
    assert "no such database" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
