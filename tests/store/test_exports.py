"""Each export, read back with an independent reader."""

import csv
import json
from io import BytesIO, StringIO

import networkx
import pandas
import pytest
from hypothesis import given, settings, strategies

from mmee.render.incident_table import print_incident_table
from mmee.store.exports import EXPORT_FORMATS, build_data_frame, write_incidents
from mmee.store.exports.rows import COLUMNS
from mmee.store.records import Incident
from tests.render.incident_samples import build_hostile_incident, build_incidents


def export_incidents(incidents, export_format):
    sink = BytesIO()
    write_incidents(iter(incidents), sink, export_format)
    return sink.getvalue()


def read_csv(content):
    return list(csv.DictReader(StringIO(content.decode("utf-8-sig"), newline="")))


READERS = {
    "jsonl": lambda content: [json.loads(line) for line in content.splitlines()],
    "csv": read_csv,
    "parquet": lambda content: pandas.read_parquet(BytesIO(content)),
    "geojson": lambda content: json.loads(content)["features"],
    "graphml": lambda content: networkx.read_graphml(BytesIO(content)),
}


def test_json_lines_round_trip():
    incidents = [*build_incidents(), build_hostile_incident()]
    records = READERS["jsonl"](export_incidents(incidents, "jsonl"))
    assert list(map(Incident.model_validate, records)) == incidents


def test_csv_has_the_latest_figure_its_range_and_attribution():
    attack, _, explosion, hostile = read_csv(export_incidents([*build_incidents(), build_hostile_incident()], "csv"))
    assert [attack[f"killed{suffix}"] for suffix in ("", "_qualifier", "_minimum")] == ["5", "at_least", "3"]
    assert "Ana Ruiz (alleged Attacker in Conflict.Attack)" in attack["participants"]
    assert attack["sources"] == "https://news.example/a1 | javascript:alert(1)"
    assert (explosion["injured"], explosion["title"]) == ("", "انفجار قرب الميناء")
    assert {hostile[column][:2] for column in ("title", "location", "participants", "killed_sentence")} == {"'="}


def test_data_frame_equals_the_parquet_file():
    frame = build_data_frame(build_incidents())
    stored_frame = READERS["parquet"](export_incidents(build_incidents(), "parquet"))
    pandas.testing.assert_frame_equal(frame, stored_frame.astype(frame.dtypes))
    assert frame["killed"].sum() == 5
    assert list(build_data_frame([]).dtypes) == list(frame.dtypes)
    assert list(frame) == list(COLUMNS)


def test_geojson_has_longitude_first_and_keeps_unlocated_incidents():
    attack, _, explosion = READERS["geojson"](export_incidents(build_incidents(), "geojson"))
    assert attack["geometry"] == {"type": "Point", "coordinates": [4.85, 45.75]}
    assert (explosion["id"], explosion["geometry"]) == (3, None)


def test_graph_connects_incidents_through_a_named_entity():
    graph = READERS["graphml"](export_incidents(build_incidents(), "graphml"))
    edges = {(graph.nodes[event]["type"], data["label"]) for event, _, data in graph.in_edges("entity-7", data=True)}
    assert edges == {
        ("Conflict.Attack", "alleged Attacker"),
        ("Justice.Arrest-Jail", "Person"),
        ("Conflict.Demonstrate", "Entity"),
    }
    assert networkx.has_path(graph.to_undirected(), "incident-1", "incident-2")
    assert graph.nodes["incident-1"]["killed"] == 5
    assert all("kind" in data for _, data in graph.nodes(data=True))


@pytest.mark.parametrize("export_format", [name for name in EXPORT_FORMATS if name != "html"])
@settings(max_examples=20)
@given(text=strategies.text(strategies.characters() | strategies.sampled_from('<>&"\r\n\0\ud800\uffff')))
def test_any_text_and_an_empty_query_give_a_readable_file(export_format, text):
    incident = build_hostile_incident()
    incident.title = text
    assert len(READERS[export_format](export_incidents([incident], export_format))) >= 1
    assert len(READERS[export_format](export_incidents([], export_format))) == 0


def test_terminal_table_shows_attribution_and_no_control_character(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    output = StringIO()
    print_incident_table([*build_incidents(), build_hostile_incident()], output)
    for expected_text in ("alleged Attacker", "at least 5 killed (3-5)", "[bold]", "reported", "4 incidents"):
        assert expected_text in output.getvalue()
    assert output.getvalue().replace("\n", "").isprintable()
    print_incident_table(build_incidents(), output, max_rows=2)
    assert output.getvalue().endswith("2 incidents; --limit N or -o FILE gives the older ones\n")
