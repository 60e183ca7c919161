"""The configs in configs/, run end to end on small samples."""

import json
from pathlib import Path

import pytest
from PIL import Image

from mmee import Document, Extractor, UsageError
from mmee.backbones import get_image_backbone
from mmee.cli import main
from mmee.config import DecodingConfig, VisionConfig
from mmee.nn.patch_embedding import stack_images
from mmee.runtime import Runtime
from mmee.runtime.cache import compute_digest
from mmee.settings import read_settings
from mmee.training.config import TrainingConfig

WORDS = [
    ("Police", "Plur", 2, "nsubj"),
    ("arrested", "Sing", 0, "root"),
    ("Lee", "Sing", 2, "obj"),
    (".", "Sing", 2, "punct"),
]
TREE = "".join("{}\t{}\t_\t_\t_\tNumber={}\t{}\t{}\t_\t_\n".format(index, *word) for index, word in enumerate(WORDS, 1))
SIGN = {"role": "Instrument", "box": [295, 65, 465, 190]}
ALL_SIGNS = {"role": "Instrument", "box": [130, 20, 770, 260], "group": True}
TYPES = {
    "Justice.Arrest-Jail": {"description": "An arrest.", "roles": {"Person": "who is held"}},
    "Conflict.Demonstrate": {"description": "A protest.", "pictures": ["a protest"], "roles": {"Instrument": "signs"}},
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_text_document(text, type_name=None, trigger=None, **roles):
    def find_span(words):
        return {"start": text.index(words), "end": text.index(words) + len(words)}

    if not type_name:
        return {"text": text, "events": []}
    arguments = [{"role": role, **find_span(words)} for role, words in roles.items()]
    mention = {"trigger": find_span(trigger), "arguments": arguments}
    return {"text": text, "events": [{"type": type_name, "text_mentions": [mention]}]}


def build_image_document(protest_image_path, boxes):
    Image.new("RGB", (64, 64), "skyblue").save("sky.png")
    images = [
        {"id": "p", "path": str(protest_image_path), "caption": "A row of people."},
        {"path": "sky.png", "caption": "A clear sky."},
    ]
    event = {"type": "Conflict.Demonstrate", "image_mentions": [{"image": "p", "arguments": boxes}]}
    return {"images": images, "events": [event]}


def write_json_lines(path, *rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def read_recipe(repository_root, name):
    config = read_settings(TrainingConfig, repository_root / "configs" / f"{name}.yaml", UsageError)
    return config.model_dump(mode="json", exclude_unset=True)


def run_train_command(config):
    write_json_lines("config.yaml", config | {"output": "run"})
    return main(["train", "config.yaml"])


def train_extractor(config):
    assert run_train_command(config) == 0
    return Extractor.load(model="run/model")


def list_mentions(result):
    return [
        (name, mention.trigger.text, [argument.text for argument in mention.arguments])
        for name, mention in result.iter_text_mentions()
    ]


@pytest.mark.parametrize("graph", ["attention", "object"])
def test_the_papers_recipe_learns_all_three_corpora_jointly(repository_root, protest_image_path, graph):
    arrest = build_text_document("Police arrested Ann Lee.", "Justice.Arrest-Jail", "arrested", Person="Ann Lee")
    for split in ("train", "dev"):
        write_json_lines(f"ace.{split}.jsonl", arrest)
        write_json_lines(
            f"swig.{split}.jsonl", build_image_document(protest_image_path, [SIGN if graph == "object" else ALL_SIGNS])
        )
    write_json_lines("voa.jsonl", build_image_document(protest_image_path, []) | {"events": []})
    write_json_lines("ontology.yaml", {"name": "small", "types": TYPES})
    Path("en_ewt-ud-train.conllu").write_text(TREE)
    config = read_recipe(repository_root, f"wase-{graph}")
    config |= {"ontology": "ontology.yaml", "object_graph": {"steps": 60}, "evaluation_count": 1}
    config["model"]["vision"]["background_prompts"] = ["the sky"]
    joint_round = {"events": {"ace.train.jsonl": 40}, "batch_subwords": 1}
    config["attention_graph"] |= {"steps": 50, "joint_text_training": joint_round}
    config["text"] = [{"treebanks": {"en_ewt-ud-train.conllu": 6}, "batch_subwords": 1}]
    if graph == "object":
        write_json_lines("other.yaml", {"name": "other", "types": TYPES})
        config["text"][0]["auxiliary_corpora"] = [{"documents": "ace.train.jsonl", "ontologies": ["other.yaml"]}]

    result = train_extractor(config)(Document(text=arrest["text"], images=[protest_image_path, "sky.png"]))
    assert list_mentions(result) == [("Justice.Arrest-Jail", "arrested", ["Ann Lee"])]
    roles = [(mention.image, [box.role for box in mention.arguments]) for _, mention in result.iter_image_mentions()]
    assert roles == [("image-1", ["Instrument"])]


def test_fine_tuning_learns_a_new_type_and_retains_the_others(repository_root, extractor, protest_image_path):
    rows = [
        build_text_document(f"{firm} called back its {product}.", "Recall", "called back", Firm=firm, Product=product)
        for firm in ("Acme", "Norvik", "Tessa")
        for product in ("kettles", "helmets", "cots")
    ]
    write_json_lines("train.jsonl", *rows, build_text_document("The shop is open today."))
    write_json_lines("dev.jsonl", rows[0])
    recall = {
        "description": "Goods are taken off the market.",
        "roles": {"Firm": "who does it", "Product": "the goods"},
    }
    write_json_lines("ontology.yaml", {"name": "mine", "extends": "ace", "types": {"Recall": recall}})
    config = read_recipe(repository_root, "fine-tune") | {"evaluation_count": 2}
    config["text"][0] |= {"events": {"train.jsonl": 12}, "batch_subwords": 40}

    tuned = train_extractor(config)
    recall_result, arrest_result = tuned.pipe(
        [{"text": "Orbo called back its tyres."}, {"text": "Police arrested two men."}]
    )
    assert list_mentions(recall_result) == [("Recall", "called back", ["Orbo", "tyres"])]
    assert list_mentions(arrest_result) == [("Justice.Arrest-Jail", "arrested", ["Police", "men"])]
    assert tuned({"images": [protest_image_path]}).events == extractor({"images": [protest_image_path]}).events
    assert tuned.model.heads.keys() == extractor.model.heads.keys()
    assert train_extractor(config).name == tuned.name


def test_images_without_boxes_train_their_type_and_leave_the_text_branch_unchanged(extractor, protest_image_path):
    document = build_image_document(protest_image_path, [])
    document["events"].append({"type": "Contact.Meet", "image_mentions": [{"image": "image-2"}]})
    write_json_lines("images.jsonl", document)
    config = {"name": "images", "start": "default", "images": ["images.jsonl"], "attention_graph": {"steps": 25}}

    tuned = train_extractor(config)
    [(first_type, protest), (second_type, _)] = tuned({"images": [protest_image_path, "sky.png"]}).iter_image_mentions()
    assert (first_type, second_type) == ("Conflict.Demonstrate", "Contact.Meet")
    assert {box.role for box in protest.arguments} == {"Entity", "Instrument"}
    assert tuned({"text": "Police arrested two men."}).events == extractor({"text": "Police arrested two men."}).events


def test_a_start_takes_another_encoder_several_events_an_image_and_a_fitted_calibration(protest_image_path):
    documents = []
    for story in ("a", "b"):
        document = build_image_document(protest_image_path, [SIGN]) | {"id": story}
        document["images"][0]["caption"] = "People protest."
        trigger = {"caption_of": "p", "trigger": {"start": 7, "end": 14}, "realis": "actual"}
        document["events"][0] |= {"text_mentions": [trigger], "links": [{"text_mention": 0, "image_mention": 0}]}
        mention = {"image": "p", "labelled": ["image_events"]}
        document["events"].append({"type": "Contact.Meet", "image_mentions": [mention]})
        documents.append(document)
    write_json_lines("images.jsonl", *documents)
    vision = {"encoder": VisionConfig().encoder.model_dump(), "background_prompts": ["the sky"]}
    config = {
        "name": "images",
        "start": "base",
        "images": ["images.jsonl"],
        "attention_graph": {"steps": 20},
        "object_graph": {"steps": 30},
        "sentence_projection": ["images.jsonl"],
        "image_calibration": {
            "documents": ["images.jsonl"],
            "fold_count": 2,
            "accusatory_roles": {"Conflict.Demonstrate": ["Police"]},
        },
        "model": {"vision": vision},
    }
    assert run_train_command(config) == 1  # the two types are in one group
    vision["type_groups"] = [["Contact.Meet"]]

    tuned = train_extractor(config)
    result = tuned({"images": [protest_image_path, "sky.png"]})
    events = {(name, mention.image) for name, mention in result.iter_image_mentions()}
    assert events == {("Conflict.Demonstrate", "image-1"), ("Contact.Meet", "image-1")}
    assert tuned.model.config.vision == VisionConfig(**vision, has_sentence_projection=True)
    decoding = tuned.model.config.decoding
    assert decoding.accusatory_role_thresholds == {"Conflict.Demonstrate": {"Police": 1}}
    assert decoding.pairing.bias != DecodingConfig().pairing.bias
    assert decoding.fusion.eventless_caption_weight == 0


def test_the_fast_recipe_prunes_the_default_and_distills_its_image_encoder(repository_root, protest_image_path):
    write_json_lines("images.jsonl", build_image_document(protest_image_path, [SIGN]))
    arrest = build_text_document("Police arrested Lee.", "Justice.Arrest-Jail", "arrested", Person="Lee")
    write_json_lines("text.jsonl", arrest)
    config = read_recipe(repository_root, "fast") | {
        "data": ".",
        "text": [{"events": {"text.jsonl": 2}}],
        "images": ["images.jsonl"],
        "distillation": {"images": ["images.jsonl"], "steps": 8},
        "attention_graph": {"steps": 2},
        "object_graph": {"steps": 2},
    }
    model = train_extractor(config).model
    assert model.config == Extractor.load(preset="fast").model.config

    def embed_image(vision, adapters=None):
        encoder = get_image_backbone(vision).load_image_model(vision, Runtime(model.device, "fp32"), adapters)
        return encoder(
            stack_images([Image.open(protest_image_path).convert("RGB")], vision.encoder_size).to(model.device)
        )[0][0]

    teacher = embed_image(VisionConfig(encoder=model.config.vision.encoder, token_merge_schedule={}))
    small = model.config.vision
    adapters = model.backbone_adapters
    assert embed_image(small, adapters.image_encoder) @ teacher > embed_image(small) @ teacher + 0.02
    assert float(adapters.detector.keep_mask.mean()) == pytest.approx(1 - small.detector_pruning, abs=0.01)
    assert adapters.text_tower.keep_mask.mean() < 0.6


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"model": {"text": {"adapter_rank": 4}}}, "weights do not fit"),
        ({"model": {"text": {"frozen_layers": 3}}}, "must not change"),
        ({"model": {"text": {"layers": 13}}}, "must be at most 12, got 13"),
        ({"model": {"vision": {"detector_size": 320}}}, "needs images"),
        ({"start": "m2e2"}, "has corpus rescoring"),
        ({"start": "run/model"}, "would overwrite"),
        ({"heads": {"unknown": {"documents": ["a.jsonl"]}}}, "there is no head 'unknown'"),
    ],
)
def test_settings_that_are_incompatible_with_the_start_are_rejected(capsys, overrides, cause):
    write_json_lines("a.jsonl", build_text_document("Police arrested Lee.", "Justice.Arrest-Jail", "arrested"))
    assert run_train_command({"name": "x", "start": "default", "text": [{"events": {"a.jsonl": 1}}]} | overrides) == 2
    assert cause in capsys.readouterr().err


def test_corpus_rescoring_learns_what_a_corpus_omits(repository_root):
    towns = ("Lyon", "Kano", "Pune", "Cork", "Lima", "Oslo", "Kobe", "Graz", "Riga", "Bern", "Doha", "Baku")
    rows = [
        build_text_document(f"Rebels attacked {town}.", "Conflict.Attack", "attacked", Target=town) for town in towns
    ]
    rows += [build_text_document(f"The war came to {town}.") for town in towns]
    write_json_lines("run/prepared/m2e2-dev.jsonl", *rows)
    result = train_extractor(read_recipe(repository_root, "m2e2"))(
        {"text": "Rebels attacked Turin. The war came to Bonn."}
    )
    assert list_mentions(result) == [("Conflict.Attack", "attacked", ["Turin"])]


def test_the_m2e2_preset_is_the_default_with_corpus_rescoring(extractor):
    preset = Extractor.load(preset="m2e2")
    result = preset({"text": "Police arrested two men in Lyon on Monday."})
    assert list_mentions(result) == [("Justice.Arrest-Jail", "arrested", ["Police", "men", "Lyon"])]
    assert result.model.startswith("m2e2-")
    assert compute_digest(preset.model.text) == compute_digest(extractor.model.text)


def test_a_zero_shot_only_round_changes_no_other_weight(extractor):
    arrest = build_text_document("Police arrested Lee.", "Justice.Arrest-Jail", "arrested", Person="Lee")
    write_json_lines("other.jsonl", arrest)
    write_json_lines("other.yaml", {"name": "other", "types": TYPES})
    corpus = {"documents": "other.jsonl", "ontologies": ["other.yaml"], "epochs": 3}
    text_round = {"zero_shot_only": True, "auxiliary_corpora": [corpus], "batch_subwords": 1}
    weights = train_extractor({"name": "x", "start": "default", "text": [text_round]}).model.state_dict()
    changed = [name for name, tensor in extractor.model.state_dict().items() if not tensor.equal(weights[name])]
    assert changed
    assert all(name.startswith("text.zero_shot_head.") for name in changed)
