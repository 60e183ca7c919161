"""The situation graphs with the shipped weights."""

import pytest
import torch
from PIL import Image

from mmee import Document, Extractor
from mmee.components.resources import Encoders
from mmee.vision.geometry import compute_box_iou


@pytest.fixture(scope="module")
def images(protest_image_path):
    drawing = Image.open(protest_image_path).convert("RGB")
    return [drawing, drawing.rotate(90), drawing.crop((0, 0, 300, 300))]


@torch.no_grad()
def test_proposals_of_a_downscaled_image_span_the_whole_image(extractor, images):
    signs = torch.tensor([[82, 63, 256, 183], [724, 58, 893, 186]]) / torch.tensor([900, 600] * 2)
    assert compute_box_iou(signs, extractor.encoders.detect_objects(images[:1]).boxes[0]).amax(1).min() > 0.6


@torch.no_grad()
def test_backbone_outputs_are_independent_of_the_batch(extractor, images):
    encoders = extractor.encoders
    embeddings = torch.cat([encoders.encode_images([image]).pooled_embeddings for image in images])
    assert torch.cosine_similarity(encoders.encode_images(images).pooled_embeddings, embeddings).min() > 0.95
    best_boxes = torch.cat([encoders.detect_objects([image]).boxes[:, 0] for image in images])
    torch.testing.assert_close(encoders.detect_objects(images).boxes[:, 0], best_boxes, atol=0.05, rtol=0)


def test_the_attention_graph_predicts_boxes_without_the_detector(protest_image_path, monkeypatch):
    extractor = Extractor.load(min_score=0.05)
    config = extractor.model.config
    extractor.model.config = config.model_copy(
        update={"vision": config.vision.model_copy(update={"graph": "attention"})}
    )
    monkeypatch.delattr(Encoders, "detect_objects")
    [(_, mention)] = extractor(Document(images=[protest_image_path])).iter_image_mentions()
    [crowd] = [argument.box for argument in mention.arguments if argument.role == "Entity"]
    assert crowd[0] < 330 < crowd[2]
    assert 60 < crowd[1] < 400 < crowd[3]


def test_removing_a_role_edge_changes_the_event_node_and_no_role_node(extractor, protest_image_path):
    role_node = 1 + extractor.model.situation_roles.index("Entity")

    def remove_edge(_module, inputs):
        inputs[1][:, role_node, 0] = 0

    [original] = extractor.iter_states([Document(images=[protest_image_path])])
    with extractor.model.attention_graph.gcn.register_forward_pre_hook(remove_edge):
        [changed] = extractor.iter_states([Document(images=[protest_image_path])])
    is_changed = (original.situation_graphs.nodes != changed.situation_graphs.nodes).any(-1)[0]
    assert is_changed.nonzero()[:, 0].tolist() == [0]
    assert not original.image_probabilities.equal(changed.image_probabilities)


def test_removing_the_object_edges_changes_box_scores_but_not_the_event(extractor, protest_image_path):
    def remove_edges(_module, inputs):
        inputs[1].zero_()

    [(original_type, original)] = extractor(Document(images=[protest_image_path])).iter_image_mentions()
    with extractor.model.object_graph.gcn.register_forward_pre_hook(remove_edges):
        [(changed_type, changed)] = extractor(Document(images=[protest_image_path])).iter_image_mentions()
    assert (changed_type, changed.score) == (original_type, original.score)
    assert {box.score for box in changed.arguments}.isdisjoint(box.score for box in original.arguments)
