"""Box geometry and decoding on plain tensors."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import box_iou, nms

from mmee.vision import geometry
from mmee.vision.decoding import decode_role_fillers, scale_box_to_pixels, select_proposals
from mmee.vision.features import BoxCandidates


@given(st.integers(0, 40), st.integers(0, 1000))
def test_nms_and_iou_equal_torchvision(count, seed):
    values = torch.rand(count, 5, generator=torch.Generator().manual_seed(seed))
    boxes = torch.cat([values[:, :2] / 2, values[:, :2] / 2 + values[:, 2:4] / 2 + 0.01], 1)
    assert geometry.apply_nms(boxes, values[:, 4], 0.4) == nms(boxes, values[:, 4], 0.4).tolist()
    torch.testing.assert_close(geometry.compute_box_iou(boxes, boxes), box_iou(boxes, boxes))


def test_regions_are_in_row_major_order():
    coverage = geometry.compute_region_coverage(torch.tensor([[2, 1, 4, 2]]) / 7, 49)[0]
    assert coverage[[9, 10]].tolist() == pytest.approx([0.5, 0.5])


def test_object_edges_encode_containment():
    edges = geometry.build_object_edges(torch.tensor([[[0, 0, 0.5, 0.5], [0.1, 0.1, 0.2, 0.2], [0.8, 0.8, 1, 1]]]))[0]
    assert edges[1].tolist() == [geometry.TO_EVENT, 0, geometry.CONTAINS, 0]
    assert edges[2].tolist() == [geometry.TO_EVENT, geometry.INSIDE, 0, 0]


@given(st.lists(st.integers(0, 7), min_size=4, max_size=4).filter(lambda box: box[0] < box[2] and box[1] < box[3]))
def test_a_uniform_attention_map_yields_its_box(corners):
    box = torch.tensor([corners]) / 7
    fitted = geometry.fit_boxes_to_attention(geometry.compute_region_coverage(box, 49))
    torch.testing.assert_close(fitted, box, atol=1e-3, rtol=0)


def test_duplicate_proposals_rank_after_distinct_ones():
    boxes = torch.tensor([[0, 0, 0.5, 1], [0, 0, 0.5, 0.9], [0.5, 0, 1, 1]])
    assert select_proposals(boxes, torch.tensor([3.0, 2, 1]), 3).tolist() == [0, 2, 1]


def test_each_participant_gets_one_box():
    boxes = torch.tensor([[0, 0, 0.5, 1], [0, 0, 0.5, 0.9], [0.5, 0, 1, 1], [0.2, 0, 0.3, 0.1]])
    logits = torch.tensor([[0, 2.0, 0], [0, 0, 3], [0, 2, 0], [3, 0, 0]])
    fillers = decode_role_fillers([BoxCandidates(logits, torch.tensor([-1, -1, 1, -1]), boxes, boxes)], 0.5)
    assert [(filler.role_index, filler.is_group) for filler in fillers] == [(2, False), (1, True)]


def test_a_later_graph_fills_only_empty_roles_with_new_boxes():
    def build_candidates(boxes, roles):
        return BoxCandidates(5 * torch.eye(4)[roles], torch.zeros(len(roles)), torch.tensor(boxes), torch.tensor(boxes))

    left = [0, 0.5, 0.4, 1]
    right = [0.6, 0.5, 1, 1]
    top = [0, 0, 1, 0.4]
    fillers = decode_role_fillers([build_candidates([left], [1]), build_candidates([right, left, top], [1, 2, 3])], 0.5)
    assert [(filler.role_index, filler.box) for filler in fillers] == [
        (1, pytest.approx(left)),
        (3, pytest.approx(top)),
    ]


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4), st.integers(1, 500), st.integers(1, 500))
def test_a_pixel_box_is_non_empty_and_inside_its_image(values, width, height):
    x1, x2 = sorted(values[:2])
    y1, y2 = sorted(values[2:])
    left, top, right, bottom = scale_box_to_pixels([x1, y1, x2, y2], width, height)
    assert 0 <= left < right <= width
    assert 0 <= top < bottom <= height
