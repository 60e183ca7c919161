"""The object graph (Li et al., ACL 2020): a star of the event and the detector's boxes."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from mmee.config import VisionConfig
from mmee.nn.gcn import GCN
from mmee.nn.label_space import LabelSpace, SharedClassifier
from mmee.nn.layers import build_mlp
from mmee.vision.features import BoxCandidates, Detections, ImageFeatures
from mmee.vision.geometry import (
    BOX_FEATURE_COUNT,
    EDGE_TYPE_COUNT,
    apply_box_offsets,
    build_box_features,
    build_object_edges,
    compute_region_coverage,
)


class ObjectGraph(nn.Module):
    """If `config.graph` excludes it, there is no message passing, and each box is classified independently."""

    def __init__(
        self, config: VisionConfig, encoder_width: int, detector_width: int, width: int, gcn_width: int = 64
    ) -> None:
        super().__init__()
        node_width = config.object_width
        feature_count = 2 * len(config.object_queries) + 2 + BOX_FEATURE_COUNT + 3
        self.appearance_projection = nn.Sequential(
            nn.Dropout(0.4), nn.Linear(detector_width + encoder_width, node_width)
        )
        self.feature_mlp = build_mlp(feature_count, node_width, node_width)
        self.event_projection = nn.Sequential(nn.Dropout(0.5), nn.Linear(width, node_width))
        self.type_projection = nn.Linear(width, node_width)
        layer_count = 2 if config.uses_graph("object") else 0
        self.gcn = GCN(node_width, gcn_width, EDGE_TYPE_COUNT, layer_count, dropout=0.2)
        self.norm = nn.LayerNorm(node_width)
        self.output_projection = nn.Linear(node_width, width)
        self.group_head = nn.Linear(node_width, 1)
        self.box_regressor = build_mlp(node_width + BOX_FEATURE_COUNT, gcn_width, 4)
        self.role_evidence_weights = nn.Parameter(torch.tensor([0.5, 0.5, 0.5]))

    def forward(
        self,
        detections: Detections,
        features: ImageFeatures,
        event_nodes: Tensor,
        role_attention: Tensor,
        role_queries: Tensor,
        types: Tensor,
        classifier: SharedClassifier,
        labels: LabelSpace,
    ) -> BoxCandidates:
        """event_nodes: [images, width]; types: [images].

        For the roles of each image's type: role_attention: [images, roles, regions], and role_queries:
        [images, roles, detector width], the detector's embeddings of their descriptions.
        """
        region_count, encoder_width = features.regions.shape[1:]
        coverage = compute_region_coverage(detections.boxes, region_count)
        geometry = build_box_features(detections.boxes)
        scaled_embeddings = detections.embeddings.shape[-1] ** 0.5 * detections.embeddings
        appearance = torch.cat([scaled_embeddings, coverage @ layer_norm(features.regions, (encoder_width,))], -1)

        similarity = 20 * detections.embeddings @ role_queries.mT
        role_features = [
            torch.log1p(region_count * coverage @ role_attention.mT),
            similarity - similarity.mean(1, keepdim=True),
            (2 * (similarity - similarity.amax(1, keepdim=True))).exp(),
        ]
        role_mask = labels.role_masks["image"][types][:, None, :, None].clone()
        role_mask[:, :, 0] = False
        role_evidence = torch.stack(role_features, -1) * role_mask  # [images, boxes, roles, 3]

        best_logits = detections.logits.amax(-1, keepdim=True)
        box_features = [
            (detections.logits.clamp_min(-10) + 6) / 2,
            (detections.logits - detections.logits.amax(1, keepdim=True)).exp(),
            best_logits + 3,
            best_logits - best_logits.amax(1, keepdim=True),
            geometry,
            role_evidence.amax(2),
        ]
        box_nodes = 0.5 * self.appearance_projection(appearance) + self.feature_mlp(torch.cat(box_features, -1))
        nodes = torch.cat([0.3 * self.event_projection(event_nodes[:, None]), box_nodes], 1)
        nodes = nodes + self.type_projection(8 * labels.types[types])[:, None]
        nodes = self.norm(self.gcn(nodes, build_object_edges(detections.boxes)))

        projected = self.output_projection(nodes)
        role_logits = classifier.compute_role_logits(projected[:, 0], types, projected[:, 1:], labels, "image")
        offsets = self.box_regressor(torch.cat([nodes[:, 1:], geometry], -1))
        return BoxCandidates(
            role_logits=role_logits + role_evidence @ self.role_evidence_weights,
            group_logits=self.group_head(nodes[:, 1:])[..., 0],
            boxes=apply_box_offsets(detections.boxes, offsets),
            proposals=detections.boxes,
        )
