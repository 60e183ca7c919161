"""Each backbone's forward pass against the reference implementation of its library."""

from functools import cache

import open_clip
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from torchvision.ops import box_convert
from transformers import AutoTokenizer, BertModel, OwlViTForObjectDetection

from mmee.backbones import (
    gemma_tokenizer,
    get_detector_backbone,
    get_image_backbone,
    get_text_backbone,
    read_backbone_sizes,
)
from mmee.config import TextConfig, VisionConfig
from mmee.nn.patch_embedding import stack_images
from mmee.pipeline.checkpoint import get_preset_directory, read_manifest
from mmee.runtime import Runtime

FP32 = Runtime(torch.device("cpu"), "fp32")
TEXT = TextConfig()
UNMODIFIED = VisionConfig(token_merge_schedule={}, text_token_merge_schedule={}, detector_size=768)
TEXTS = ["Police DETAINED two men, in Orl\u00e9ans \u2014 on Monday\u2019s \u201cmarch\u201d.", "a_b &amp; c " * 40]


@pytest.fixture(scope="module")
def image(protest_image_path):
    return Image.open(protest_image_path).convert("RGB")


def fetch_directory(backbone, *extra_filenames):
    files = backbone.files
    paths = [files.fetch_file(name) for name in (files.weights_filename, *files.other_filenames, *extra_filenames)]
    return paths[0].parent


@cache
def load_bert_models():
    backbone = get_text_backbone(TEXT)
    reference = BertModel.from_pretrained(fetch_directory(backbone), add_pooling_layer=False).eval()
    return backbone.load_model(TEXT, FP32), reference


@settings(max_examples=10)
@given(st.lists(st.lists(st.integers(0, 250_000), min_size=1, max_size=4), min_size=1, max_size=5))
@torch.no_grad()
def test_concatenated_sequences_equal_transformers_on_each_alone(sequences):
    model, reference = load_bert_models()
    layer_numbers = [TEXT.parser_layer, TEXT.layers]
    expected = [reference(torch.tensor([ids]), output_hidden_states=True).hidden_states for ids in sequences]
    for states, number in zip(model(sequences, layer_numbers), layer_numbers, strict=True):
        torch.testing.assert_close(states, torch.cat([layers[number][0] for layers in expected]), atol=1e-4, rtol=0)


def test_gemma_subwords_equal_those_of_the_tokenizers_library():
    files = get_image_backbone(UNMODIFIED).files
    reference = files.read_tokenizer()
    vocabulary = files.parse_file("tokenizer.json", gemma_tokenizer.parse_vocabulary)
    fragments = [
        "aaaaa",
        "protest",
        "ers",
        "niño",
        "Überschwemmung",
        "工人举着标语",
        "наводнение",
        "مظاهرة",
        "น้ำท่วม",
        "2027",
    ]

    @given(st.lists(st.lists(st.sampled_from(fragments) | st.characters(categories=["L", "M", "So"]), min_size=1)))
    def check_words(words):
        text = " ".join(map("".join, words))
        assert gemma_tokenizer.encode_text(text, vocabulary) == reference.encode(text, add_special_tokens=False).ids

    check_words()


@pytest.mark.parametrize("preset", [None, "base"], ids=["SigLIP 2", "SigLIP"])
@torch.no_grad()
def test_siglip_equals_open_clip(image, preset):
    encoder = read_manifest(get_preset_directory(preset)).config.vision.encoder if preset else UNMODIFIED.encoder
    backbone = get_image_backbone(VisionConfig(encoder=encoder))
    name = f"local-dir:{fetch_directory(backbone, 'tokenizer_config.json', 'special_tokens_map.json')}"
    reference, preprocess = open_clip.create_model_from_pretrained(name)
    expected = reference.eval().encode_text(open_clip.get_tokenizer(name)(TEXTS), normalize=True)
    torch.testing.assert_close(backbone.load_text_tower(UNMODIFIED, FP32)(TEXTS), expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(backbone.embed_prompts(TEXTS), expected, atol=1e-4, rtol=0)
    embeddings, _ = backbone.load_image_model(UNMODIFIED, FP32)(stack_images([image], 224))
    expected = reference.encode_image(preprocess(image)[None], normalize=True)
    torch.testing.assert_close(embeddings, expected, atol=1e-3, rtol=0)


@torch.no_grad()
def test_owlvit_equals_transformers(image):
    backbone = get_detector_backbone(UNMODIFIED)
    directory = fetch_directory(backbone)
    reference = OwlViTForObjectDetection.from_pretrained(directory).eval()
    tokens = AutoTokenizer.from_pretrained(directory)(
        ["a photo of a sign", "a photo of a tall man"], padding=True, return_tensors="pt"
    )
    pixels = stack_images([image], 768)
    mean = torch.tensor(open_clip.OPENAI_DATASET_MEAN)
    normalized = (pixels / 255 - mean) / torch.tensor(open_clip.OPENAI_DATASET_STD)
    expected = reference(**tokens, pixel_values=normalized.permute(0, 3, 1, 2))
    queries = backbone.embed_queries(["a sign", "a tall man"])[None]
    boxes, _, logits = backbone.load_model(UNMODIFIED, FP32)(pixels, queries)
    torch.testing.assert_close(queries, expected.text_embeds, atol=1e-4, rtol=0)
    torch.testing.assert_close(boxes, box_convert(expected.pred_boxes, "cxcywh", "xyxy").clamp(0, 1), atol=1e-3, rtol=0)
    torch.testing.assert_close(logits, expected.logits, atol=1e-2, rtol=0)


def test_the_stored_sizes_are_those_that_the_backbones_report(extractor):
    assert read_backbone_sizes(extractor.model.config) == extractor.model.backbone_sizes
