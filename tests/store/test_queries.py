import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.incidents.generation import generate_results
from mmee.geodesy import compute_haversine_km
from mmee.store import IncidentQuery
from mmee.store.ingestion import PreparedArticle
from tests.store.samples import build_flood, build_shooting, ingest_all, start_shooting

_SHOOTING, _FLOOD = 1, 2
_FILTERS = [
    ({}, [_FLOOD, _SHOOTING]),
    ({"limit": 1}, [_FLOOD]),
    ({"type": "Life.Die"}, [_SHOOTING]),
    ({"type": "disaster"}, [_FLOOD]),
    ({"entity": "OKÓNKWO"}, [_SHOOTING]),
    ({"entity": "Suva"}, [_FLOOD]),
    ({"entity": "Denis Okonkwo"}, []),
    ({"entity": "%"}, []),
    ({"country": "fr"}, [_SHOOTING]),
    ({"near": (45.7, 4.8, 10)}, [_SHOOTING]),
    ({"near": (-18, -179.9, 200)}, [_FLOOD]),
    ({"since": "2026-03-03"}, [_FLOOD]),
    ({"since": "2026-03-02", "until": "2026-03-02"}, [_SHOOTING]),
    ({"search": "Witness DEPOTS"}, [_SHOOTING]),
    ({"search": "depot OR flood"}, []),
    ({"search": '"flood*'}, [_FLOOD]),
    ({"search": "火车"}, [_SHOOTING]),
    ({"search": "flood", "country": "FR"}, []),
    ({"multimedia": True}, [_SHOOTING]),
]


def test_filters_select_expected_incidents(store):
    builder = start_shooting("a").add_sentence("里昂火车站")
    builder.fields["events"][0]["image_mentions"] = [{"image": "image-1"}]
    ingest_all(store, builder.build(), build_flood())
    actual = [(fields, [item.id for item in store.query(IncidentQuery(**fields))]) for fields, _ in _FILTERS]
    assert actual == _FILTERS


def test_radius_filter_equals_brute_force(store):
    store.ingest_batch(map(PreparedArticle.from_result, generate_results(45)))
    points = {item.id: (item.location.latitude, item.location.longitude) for item in store.query()}

    @settings(max_examples=25)
    @given(st.floats(-90, 90), st.floats(-180, 180), st.integers(0, 12_000))
    def check_circle(latitude, longitude, radius):
        expected = [
            key for key, point in points.items() if compute_haversine_km((latitude, longitude), point) <= radius
        ]
        assert [item.id for item in store.query(IncidentQuery(near=(latitude, longitude, radius)))] == expected

    check_circle()


@pytest.mark.parametrize(
    "text",
    ["Robert'); DROP TABLE mmee_articles;--", "Nul\0 {a,b} \\ :x %s", "Half \ud83d", "X" * 9000],
    ids=["sql", "nul", "surrogate", "long"],
)
def test_any_text_is_stored_and_searched_as_text(store, text):
    result = build_shooting("a", suspect="Zed")
    result.id = result.title = result.entities[0].name = text
    key = store.ingest(result).document
    assert store.get_result(key).title == text.replace("\ud83d", "?")
    for name in "search", "entity":
        assert [item.articles[0].document for item in store.query(IncidentQuery.model_construct(**{name: text}))] == [
            key
        ]
