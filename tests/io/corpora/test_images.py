import json

import pytest

from mmee import Ontology

MAP = "arresting\tagent\tJustice||Arrest|Jail\tAgent\r\narresting\tsuspect\tJustice||Arrest|Jail\tPerson\r\n"
INVISIBLE = [-1, -1, -1, -1]


@pytest.fixture
def images(tmp_path):
    (directory := tmp_path / "images" / "512").mkdir(parents=True)
    for name in ("arresting_1.jpg", "a.jpg", "VOA_1_2_0.jpg"):
        (directory / name).touch()
    return directory


def test_imsitu_labels_events_and_swig_boxes_too(tmp_path, images, convert, capsys):
    (tmp_path / "map.txt").write_text(MAP)
    entries = {f"{verb}_1.jpg": {"verb": verb, "frames": [{"agent": "n1"}]} for verb in ("arresting", "baking")}
    (tmp_path / "dev.json").write_text(json.dumps(entries))
    (tmp_path / "imsitu_space.json").write_text('{"verbs": {}, "nouns": {}}')
    arrest, baking = convert("imsitu", tmp_path, "--map", tmp_path / "map.txt")
    assert (arrest.labelled, arrest.images[0].path) == (["image_events"], str(images / "arresting_1.jpg"))
    assert ([event.type for event in arrest.events], baking.events) == (["Justice.Arrest-Jail"], [])
    assert "1 images were not found" in capsys.readouterr().err

    boxes = {"agent": [1, 2, 3, 4], "suspect": INVISIBLE, "tool": [0, 0, 9, 9]}
    entries["arresting_1.jpg"] |= {"bb": boxes, "width": 512, "height": 300}
    (tmp_path / "dev.json").write_text(json.dumps(entries))
    arrest, _ = convert("swig", tmp_path / "dev.json", images, "--map", tmp_path / "map.txt")
    assert (arrest.labelled, arrest.images[0].width) == (["image_events", "boxes"], 512)
    assert [(item.role, item.box) for item in arrest.events[0].image_mentions[0].arguments] == [("Agent", (1, 2, 3, 4))]


def test_a_map_is_needed_and_checked(tmp_path, get_refusal):
    (tmp_path / "dev.json").write_text("{}")
    assert "give --map" in get_refusal("imsitu", tmp_path)
    (tmp_path / "map.txt").write_text(MAP + "arresting Life.Die")
    assert "map.txt:3: arresting is both" in get_refusal("imsitu", tmp_path, "--map", tmp_path / "map.txt")
    (tmp_path / "dev.json").write_text('{"a.jpg": {"verb": "arresting"}}')
    (tmp_path / "map.txt").write_text("Justice.Arrest-Jail,arresting")
    assert "none of the images' verbs" in get_refusal("imsitu", tmp_path, "--map", tmp_path / "map.txt")


def test_the_m2e2_verb_map_gives_its_eight_types(data_directory, tmp_path, convert):
    rows = [
        line.split("\t") for line in (data_directory / "corpora/imsitu/ace_sr_mapping.txt").read_text().splitlines()
    ]
    entries = {f"{verb}_1.jpg": {"verb": verb, "bb": {role: [0, 0, 1, 1]}} for verb, role, *_ in rows}
    (tmp_path / "dev.json").write_text(json.dumps(entries))
    documents = convert("swig", tmp_path / "dev.json", data_directory / "corpora/imsitu")
    assert len(documents) == sum(len(item.events[0].image_mentions[0].arguments) for item in documents) == 67
    assert {item.events[0].type for item in documents} == set(Ontology.load("m2e2").types)


FIRST = 'Police, "at dawn"; a raid.'
SECOND = "A man is held."
QUOTED = '"Police, ""at dawn""; a raid."'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"image,caption\na.jpg,{QUOTED}\na.jpg,{SECOND}\n"),
        ("a.csv", f"\ufeffMy list;\r\n\r\nCaption ;File name\r\n{QUOTED};a.jpg\r\n;\r\n{SECOND};a.jpg"),
        ("a.tsv", f"filepath\ttitle\n512\\a.jpg\t{FIRST}\n512\\a.jpg\t{SECOND}"),
        ("token.txt", f"a.jpg#0\t{FIRST}\na.jpg#1\t{SECOND}\n"),
        ("a.jsonl", "\n".join(json.dumps({"image": "a.jpg", "caption": item}) for item in (FIRST, SECOND))),
    ],
)
def test_caption_list_variants_give_the_same_document(tmp_path, images, convert, name, content):
    (tmp_path / name).write_bytes(content.encode())
    [document] = convert("captions", tmp_path / name, tmp_path / "images")
    [image] = document.images
    assert (image.path, image.caption, document.text, document.labelled) == (str(images / "a.jpg"), FIRST, SECOND, [])


def test_voas_list_finds_its_files_or_keeps_their_urls(tmp_path, images, convert):
    images_by_number = {str(n): {"url": f"https://example.org/{n}.jpg", "cap": SECOND} for n in range(2)}
    (tmp_path / "voa.json").write_text(json.dumps({"VOA_1.2": images_by_number}))
    local, remote = convert("captions", tmp_path)
    assert (local.id, local.doc_id, local.images[0].path) == ("VOA_1.2_0", "VOA_1.2", str(images / "VOA_1_2_0.jpg"))
    assert (remote.images[0].path, remote.images[0].url) == (None, "https://example.org/1.jpg")


def test_a_table_without_the_columns_is_refused(tmp_path, get_refusal):
    (tmp_path / "a.csv").write_text("a,b\n1,2")
    assert "a.csv: no column is named image" in get_refusal("captions", tmp_path / "a.csv")


@pytest.mark.parametrize("row", ["a.jpg,Police, at dawn", 'a.jpg,"Police', ",Police"])
def test_an_unusable_caption_row_is_skipped_and_reported(tmp_path, convert, capsys, row):
    (tmp_path / "a.csv").write_text(f"image,caption\n{row}\nb.jpg,More\n")
    [document] = convert("captions", tmp_path / "a.csv")
    assert (document.id, document.images[0].caption) == ("b.jpg", "More")
    assert f"skipped {tmp_path / 'a.csv'}:2: " in capsys.readouterr().err


def test_an_inverted_swig_box_is_skipped_and_reported(tmp_path, convert, capsys):
    (tmp_path / "map.txt").write_text(MAP)
    entry = {"verb": "arresting", "bb": {"agent": [9, 2, 3, 4], "suspect": [1, 2, 3, 4]}}
    (tmp_path / "dev.json").write_text(json.dumps({"a.jpg": entry}))
    [document] = convert("swig", tmp_path / "dev.json", "--map", tmp_path / "map.txt")
    assert [argument.role for argument in document.events[0].image_mentions[0].arguments] == ["Person"]
    assert "image a.jpg: role agent: " in capsys.readouterr().err
    ontology = Ontology.load(tmp_path / "out.ontology.yaml")
    assert (ontology.media, ontology.get_roles("image", "Justice.Arrest-Jail")) == (["image"], ["Person", "Agent"])
