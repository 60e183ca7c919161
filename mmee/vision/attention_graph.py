"""The attention graph (Li et al., ACL 2020): a star of the event and the image regions that each role attends to."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from mmee.config import VisionConfig
from mmee.nn.batching import TensorBatch
from mmee.nn.gcn import GCN
from mmee.nn.label_space import LabelSpace, SharedClassifier
from mmee.nn.layers import MASKED_LOGIT, build_mlp
from mmee.vision.features import BoxCandidates, ImageFeatures
from mmee.vision.geometry import (
    BOX_FEATURE_COUNT,
    EDGE_TYPE_COUNT,
    apply_box_offsets,
    build_box_features,
    build_star_edges,
    fit_boxes_to_attention,
)
from mmee.vision.zero_shot import PromptEmbeddings, ZeroShotImageClassifier


@dataclass
class SituationGraphBatch(TensorBatch):
    nodes: Tensor  # [images, 1 + roles, width], the event first
    regions: Tensor  # [images, regions, region width]
    prompt_prior: Tensor  # [images, types], added to the logits of trained types
    zero_shot_logits: Tensor  # [images, types], from the prompts alone

    @property
    def event_nodes(self) -> Tensor:
        """[images, width]"""
        return self.nodes[:, 0]


class AttentionGraph(nn.Module):
    """If `config.graph` excludes it, the graph has only the event node, which is the projected image embedding."""

    mean_embedding: Tensor  # [encoder width], over the training images

    def __init__(self, config: VisionConfig, encoder_width: int, width: int, gcn_width: int = 64) -> None:
        super().__init__()
        region_width = config.region_width
        self._has_role_nodes = config.uses_graph("attention")
        self.register_buffer("mean_embedding", torch.zeros(encoder_width))
        self.event_projection = nn.Linear(encoder_width, width)
        self.region_projection = nn.Linear(encoder_width, region_width)
        self.position_embeddings = nn.Parameter(torch.zeros(config.region_grid_size**2, region_width))
        self.role_query = nn.Linear(width, region_width)
        self.event_query = nn.Linear(width, region_width)
        self.participant_projection = nn.Sequential(nn.Dropout(0.3), nn.Linear(region_width, width))
        self.gcn = GCN(width, gcn_width, EDGE_TYPE_COUNT, layer_count=1, dropout=0.3)
        for layer in self.gcn.layers:
            # With a random output, the regulariser closes the gates before the GCN has learned anything.
            nn.init.zeros_(layer.get_parameter("output_projection.weight"))
        self.zero_shot_classifier = ZeroShotImageClassifier(config.prompt_logit_scale)
        self.box_head = build_mlp(BOX_FEATURE_COUNT + 2, 32, 6, dropout=0)

    def project_images(self, features: ImageFeatures) -> Tensor:
        """Return [images, width]: the event nodes before message passing."""
        nodes: Tensor = self.event_projection(10 * (features.pooled_embeddings - self.mean_embedding))
        return nodes

    def forward(self, features: ImageFeatures, roles: Tensor, prompts: PromptEmbeddings) -> SituationGraphBatch:
        """roles: [roles, width], in the shared space."""
        events = self.project_images(features)[:, None]
        normalized = layer_norm(features.regions, features.regions.shape[-1:])
        regions = self.region_projection(normalized) + self.position_embeddings
        prior, logits = self.zero_shot_classifier(features.pooled_embeddings, self.mean_embedding, prompts)
        graphs = SituationGraphBatch(events, regions, prior, logits)
        if not self._has_role_nodes:
            return graphs
        participants = self.participant_projection(self.compute_attention(graphs, roles) @ regions) + roles
        nodes = torch.cat([events, participants], 1)
        return replace(graphs, nodes=self.gcn(nodes, build_star_edges(len(nodes), len(roles), nodes.device)))

    def compute_attention(self, graphs: SituationGraphBatch, roles: Tensor) -> Tensor:
        """roles: [roles, width] or [images, roles, width] -> [images, roles, regions] attention maps."""
        return self.compute_log_attention(graphs, roles).exp()

    def compute_log_attention(self, graphs: SituationGraphBatch, roles: Tensor) -> Tensor:
        queries: Tensor = self.role_query(8 * roles) * (1 + self.event_query(graphs.nodes[:, :1]))
        return torch.log_softmax(queries @ graphs.regions.mT / queries.shape[-1] ** 0.5, -1)

    def predict_boxes(
        self, graphs: SituationGraphBatch, types: Tensor, classifier: SharedClassifier, labels: LabelSpace
    ) -> BoxCandidates:
        """Return one box for each role of each image's type in `types` [images], fitted to its attention map."""
        attention = self.compute_attention(graphs, labels.roles[types][:, 1:]).detach()
        proposals = fit_boxes_to_attention(attention)
        negative_entropy = (attention * attention.clamp_min(1e-9).log()).sum(-1)
        sharpness = torch.stack([5 * attention.amax(-1), 3 + negative_entropy], -1)
        outputs = self.box_head(torch.cat([build_box_features(proposals), sharpness], -1))
        objectness, group_logits, offsets = outputs.split([1, 1, 4], -1)
        nodes = self.participant_projection(attention @ graphs.regions.detach())
        role_logits = classifier.compute_role_logits(graphs.event_nodes.detach(), types, nodes, labels, "image")
        # Scaled down because the classifier was trained on word nodes, and would overfit the few labelled images.
        role_logits = 0.1 * role_logits + objectness
        is_query_role = torch.eye(role_logits.shape[-1], dtype=torch.bool, device=role_logits.device)[1:]
        is_allowed = is_query_role & labels.role_masks["image"][types][:, None]
        role_logits = role_logits.masked_fill(~is_allowed, MASKED_LOGIT)
        role_logits[..., 0] = 0
        return BoxCandidates(role_logits, group_logits[..., 0], apply_box_offsets(proposals, offsets), proposals)
