"""Every trained module. The backbones are not part of it."""

import torch
from torch import Tensor, nn

from mmee.backbones.embedding_cache import create_embedding_caches
from mmee.config import BackboneSizes, ModelConfig
from mmee.joint.alignment import Alignment
from mmee.joint.sentence_projection import SentenceProjection
from mmee.joint.type_groups import build_type_groups
from mmee.nn.label_space import LabelSpace, SharedClassifier
from mmee.ontology import Medium, Ontology
from mmee.text.branch import TextBranch
from mmee.text.corpus_rescorer import CorpusRescorer
from mmee.text.heads import create_head
from mmee.vision.attention_graph import AttentionGraph, SituationGraphBatch
from mmee.vision.backbone_adapters import BackboneAdapters
from mmee.vision.features import BoxCandidates, Detections, ImageFeatures
from mmee.vision.object_graph import ObjectGraph
from mmee.vision.zero_shot import PromptEmbeddings

type TrainedTypes = dict[Medium, list[str]]  # any other type is scored zero-shot


class Model(nn.Module):
    """Each attribute that is a module is the prefix of its tensors' names."""

    def __init__(
        self,
        config: ModelConfig,
        backbone_sizes: BackboneSizes,
        ontology: Ontology,
        trained_types: TrainedTypes,
        device: torch.device,
    ) -> None:
        super().__init__()
        self.config = config
        self.backbone_sizes = backbone_sizes
        self.ontology = ontology  # of training; a fine-tuned model's includes the types that it started with
        self.output_ontology = ontology  # reported by default
        self.trained_types = trained_types
        self.device = device
        image_roles = (role for name in trained_types["image"] for role in ontology.get_roles("image", name))
        self.situation_roles = list(dict.fromkeys(image_roles))
        self.embedding_caches = create_embedding_caches(config, device)

        vision = config.vision
        width = backbone_sizes.text_encoder.width  # of the shared space
        encoder_width = backbone_sizes.image_encoder.image_tower.width
        self.classifier = SharedClassifier(ontology, width)
        self.text = TextBranch(config.text, backbone_sizes.text_encoder)
        self.corpus_rescorer = CorpusRescorer(ontology, width) if config.text.corpus_rescoring else None
        self.attention_graph = AttentionGraph(vision, encoder_width, width)
        self.object_graph = ObjectGraph(vision, encoder_width, backbone_sizes.detector.embedding_width, width)
        self.alignment = Alignment(width, vision.region_width, vision.alignment_width)
        self.sentence_projection = SentenceProjection(width, encoder_width) if vision.has_sentence_projection else None
        self.backbone_adapters = BackboneAdapters(vision, backbone_sizes)
        self.heads = nn.ModuleDict()  # the optional article-level heads
        self.to(device)

    def add_head(self, name: str) -> nn.Module:
        """Add and return an untrained head of `mmee.text.heads`."""
        self.heads[name] = create_head(name, self.backbone_sizes.text_encoder.width).to(self.device)
        return self.heads[name]

    def embed_ontology(self, ontology: Ontology) -> LabelSpace:
        return self.classifier.embed_ontology(ontology, self.embedding_caches["labels"])

    def build_zero_shot_mask(self, medium: Medium, labels: LabelSpace) -> Tensor:
        """Return [types]: true for the types of `medium` that were not trained in it."""
        is_untrained = [bool(name) and name not in self.trained_types[medium] for name in labels.type_names]
        return torch.tensor(is_untrained, device=self.device) & labels.type_masks[medium]

    def build_type_groups(self, labels: LabelSpace) -> Tensor:
        """Return [groups, types]: the types that exclude each other in an image."""
        return build_type_groups(self.config.vision.type_groups, labels.type_names, self.device)

    def embed_prompts(self, ontology: Ontology) -> PromptEmbeddings:
        background = self.config.vision.background_prompts
        trained = [text for name in self.trained_types["image"] for text in self.ontology.types[name].pictures]
        type_prompts = [background, *(event_type.pictures for event_type in ontology.types.values())]
        return PromptEmbeddings.from_prompts(
            type_prompts, [*background, *trained], self.embedding_caches["prompts"], self.config.vision.synonym_cosine
        )

    def compute_situation_roles(self, labels: LabelSpace | None = None) -> Tensor:
        """Return [situation roles, width]: each role's vector, averaged over the trained image types that have it.

        labels: the embedded training ontology, if the caller has it.
        """
        labels = labels or self.embed_ontology(self.ontology)
        slots = labels.role_masks["image"] & ~self.build_zero_shot_mask("image", labels)[:, None]
        names = [labels.role_names[row][slot] for row, slot in slots.nonzero().tolist()]
        members = torch.tensor([[name == role for name in names] for role in self.situation_roles], device=self.device)
        members = members.view(-1, len(names))
        return (members / members.sum(1, keepdim=True)) @ labels.roles[slots]

    def embed_role_queries(self, ontology: Ontology, labels: LabelSpace) -> Tensor:
        """Return [types, roles, detector width]: the detector's embedding of each image role's description, else 0."""
        width = self.backbone_sizes.detector.embedding_width
        queries = torch.zeros(*labels.roles.shape[:2], width, device=self.device)
        slots = [(row, slot) for row, slot in labels.role_masks["image"].nonzero().tolist() if slot]
        texts = [ontology.types[labels.type_names[row]].roles[labels.role_names[row][slot]] for row, slot in slots]
        if slots:
            queries[tuple(zip(*slots, strict=True))] = self.embedding_caches["queries"](texts)
        return queries

    def classify_detections(
        self,
        detections: Detections,
        features: ImageFeatures,
        graphs: SituationGraphBatch,
        types: Tensor,
        labels: LabelSpace,
        role_queries: Tensor,
    ) -> BoxCandidates:
        """Run the object graph, with the attention graph's maps as features if the model uses that graph.

        types: [images]; role_queries: from `embed_role_queries`.
        """
        roles = labels.roles[types]
        if self.config.vision.uses_graph("attention"):
            attention = self.attention_graph.compute_attention(graphs, roles)
        else:
            attention = roles.new_zeros(*roles.shape[:2], graphs.regions.shape[1])
        candidates: BoxCandidates = self.object_graph(
            detections, features, graphs.event_nodes, attention, role_queries[types], types, self.classifier, labels
        )
        return candidates
