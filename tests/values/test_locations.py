import io
import re
import zipfile

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmee import Extractor, Result
from mmee.components import DocumentState
from mmee.components.geocoding import Geocoder, load_gazetteer
from mmee.errors import InputError, UsageError
from mmee.geodesy import compute_distance_km
from mmee.pipeline.checkpoint import get_preset_directory, load_model
from mmee.training.config import HeadTraining
from mmee.training.head_stage import HeadTrainingContext, run_head_stage
from mmee.values.gazetteer import Gazetteer
from mmee.values.place_table import PlaceTable, build_place_arrays, read_place_arrays, write_place_arrays
from mmee.values.places import Place, PlaceKind, normalize_place_name

HAMLET_ROW = (
    "9000001\tPort Averly\tPort Averly\tAverly\t43.5\t-70.2\tP\tPPL\tUS\t\tME\t005\t\t\t0\t\t3\tUTC\t2026-01-01\n"
)


def build_document(markup, entity_type="GPE"):
    """Each name in brackets is an entity."""
    entities = []
    for index, match in enumerate(re.finditer(r"\[(.*?)]", markup)):
        start = match.start() - 2 * index
        mention = {"start": start, "end": start + len(match[1]), "kind": "name"}
        entities.append({"id": f"e{index}", "type": entity_type, "mentions": [mention]})
    return Result(format=2, text=re.sub(r"[][]", "", markup), entities=entities)


def geocode(ranker, markup, entity_type="GPE", gazetteer=None, language="en"):
    document = build_document(markup, entity_type)
    state = DocumentState(document, [], entities=document.entities, language=language)
    Geocoder(ranker, gazetteer or Gazetteer()).annotate_batch([state])
    return [entity.location for entity in state.entities]


@pytest.fixture(scope="module")
def ranker(extractor):
    return extractor.model.heads["locations"]


@pytest.mark.parametrize(
    ("markup", "expected_id"),
    [
        ("A strike in [Paris].", 2988507),
        ("A fire in [Paris], [Texas].", 4717560),
        ("[Paris] grew. It is [Paris], [Tenn.]", 4647963),
        ("[AMELIA], [Ohio] (AP) — A man died.", 4505219),
        ("[Georgia] voted, led by [Atlanta].", 4197000),
        ("[Georgia] voted, led by [Tbilisi].", 614540),
        ("[Mexico], [Cuba] and [Peru] met.", 3996063),
        ("[U.S.] troops left.", 6252001),
        ("[Syrian] troops left.", 163843),
        ("Floods hit [Borno province].", 2346794),
        ("A strike in [Tokyo].", 1850147),
        ("[WASHINGTON] (AP) — Talks ended.", 4140963),
        ("Talks in [Washington] ended.", 4140963),
        ("[Washington] voted, led by [Seattle].", 5815135),
        ("Strikes hit [Kiev].", 703448),
        ("[SAO PAULO] - Police came.", 3448439),
    ],
)
def test_first_toponym_is_resolved(ranker, markup, expected_id):
    assert geocode(ranker, markup)[0].geonames_id == expected_id


@pytest.mark.parametrize(
    "markup",
    [
        "A strike in [Port Averly].",
        "A strike in [Springfield].",
        "A strike in [Millbrook].",
        "A strike in [Riverton].",
        "A strike in [Lyon], [Alaska].",
    ],
)
def test_unknown_or_ambiguous_place_has_no_location(ranker, markup):
    assert geocode(ranker, markup)[0] is None


def test_location_fields(ranker):
    [location] = geocode(ranker, "[Lyon]")
    expected = {"geonames_id": 2996944, "name": "Lyon", "country_code": "FR", "latitude": 45.75, "longitude": 4.85}
    assert location.model_dump() == expected


@pytest.mark.parametrize(("language", "name", "country"), [("ru", "Москве", "RU"), ("ja", "東京", "JP")])
def test_name_in_another_script(ranker, language, name, country):
    assert geocode(ranker, f"[{name}]", language=language)[0].country_code == country


def test_facility_is_located_only_as_a_landmark(ranker):
    kremlin, hotel = geocode(ranker, "The [Kremlin] and the [Paris]", "FAC")
    assert kremlin.name == "Moscow"
    assert hotel is None


@pytest.mark.parametrize("suffix", [".txt", ".zip"])
def test_user_dump_adds_places(ranker, tmp_path, monkeypatch, suffix):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    path = tmp_path / f"US{suffix}"
    if suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("readme.txt", "A description")
            archive.writestr("US.txt", HAMLET_ROW)
    else:
        path.write_text(HAMLET_ROW, encoding="utf-8-sig", newline="\r\n")
    for _ in ("cold cache", "warm cache"):
        locations = geocode(ranker, "[Port Averly], [Maine]", gazetteer=load_gazetteer(path))
        assert [location.name for location in locations] == ["Port Averly", "Maine"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "must be a GeoNames dump"), ("", "no rows"), (HAMLET_ROW + "a,b\n", r"txt:2: .* 19 tab-separated")],
)
def test_invalid_dump_is_rejected(tmp_path, content, message):
    path = tmp_path / "places.txt"
    if content is not None:
        path.write_text(content)
    with pytest.raises(UsageError, match=message):
        Extractor.load(gazetteer=path)


PLACES = st.builds(
    Place,
    geonames_id=st.integers(1, 2**31 - 1),
    name=st.text("abcé東", min_size=1, max_size=3),
    kind=st.sampled_from(PlaceKind),
    code=st.sampled_from(["", "FR", "US.TX.277"]),
    latitude=st.integers(-9000, 9000).map(lambda value: value / 100),
    longitude=st.integers(-18000, 18000).map(lambda value: value / 100),
    population=st.just(0),
    alias_count=st.integers(0, 255),
)


@given(st.lists(PLACES, min_size=1, max_size=8))
def test_place_table_round_trips(places):
    file = io.BytesIO()
    write_place_arrays(build_place_arrays((place, []) for place in places), file)
    file.seek(0)
    table = PlaceTable(read_place_arrays(file))
    for key in {normalize_place_name(place.name) for place in places}:
        expected = [place for place in places if normalize_place_name(place.name) == key]
        assert [place for place, _ in table.find_places(key, 8)] == expected


def test_distance_crosses_the_antimeridian():
    west, east = (Place(1, "", PlaceKind.CITY, "", 0, longitude, 0) for longitude in (179.5, -179.5))
    assert compute_distance_km(west, east) == pytest.approx(111.2, abs=0.1)


def test_fine_tuning_resolves_an_ambiguous_name(tmp_path):
    model, _ = load_model(get_preset_directory("default"), torch.device("cpu"))
    document = build_document("A fire in [Cambridge].")
    settings = HeadTraining(documents=[tmp_path], learning_rate=0.3)
    context = HeadTrainingContext("locations", model, None, [document], settings, False, 1, tmp_path / "state")
    with pytest.raises(InputError, match="needs entities that have a location"):
        run_head_stage(context)
    place = next(place for place, _ in Gazetteer().find_candidates("Cambridge") if place.code.startswith("GB.ENG"))
    assert geocode(model.heads["locations"], "[Cambridge]") == [None]
    document.entities[0].location = place.to_location()
    run_head_stage(context)
    assert geocode(model.heads["locations"], "[Cambridge]") == [place.to_location()]
