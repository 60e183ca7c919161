"""Migrates a model directory of format 1 to format 2, in memory."""

from typing import Any

_BASE_TOWER = {"layer_count": 12, "width": 768, "feed_forward_width": 3072}
# Format 1 supported only backbones of these sizes.
_FORMAT_1_SIZES = {
    "text_encoder": {"layer_count": 12, "width": 384, "feed_forward_width": 1536},
    "image_encoder": {"image_tower": _BASE_TOWER, "text_tower": _BASE_TOWER, "logit_scale": 117.3, "logit_bias": -12.9},
    "detector": {"image_tower": _BASE_TOWER, "embedding_width": 512},
}
_MANIFEST_KEYS = {"reported": "output_ontology", "seen": "trained_types", "phrases": "embedded_texts"}
_EMBEDDING_KINDS = {"classes": "labels", "objects": "queries"}

# Segments that are renamed wherever they occur in a tensor's name.
_GLOBAL_SEGMENTS = {
    "inward": "input_projection",
    "outward": "output_projection",
    "by_type": "edge_parameters",
    "by_distance": "distance_bias",
    "kept": "keep_mask",
    "means": "mean_activations",
    "to_space": "output_projection",
}
# A prefix in format 1 -> its new name, and the new names of the segment that follows it. The longest prefix applies.
_PREFIXES: dict[str, tuple[str, dict[str, str]]] = {
    "phrases": ("embeddings", _EMBEDDING_KINDS),
    "conventions": ("corpus_rescorer", {}),
    "tuning": ("backbone_adapters", {"scenes": "image_encoder", "descriptions": "text_tower", "objects": "detector"}),
    "space": (
        "classifier",
        {
            "from_event": "event_projection",
            "from_type": "type_projection",
            "from_candidate": "candidate_projection",
            "to_role": "role_projection",
        },
    ),
    "text": (
        "text.graph_encoder",
        {"lexicon": "lexical_head", "from_syntax": "parser_layer_projection", "norm": "output_norm"},
    ),
    "text.adapters": ("text.adapters", {}),
    "text.matcher": (
        "text.zero_shot_head",
        {"in_context": "context_projection", "traits": "word_features", "decide": "scorer"},
    ),
    "text.arguments": (
        "text.argument_head",
        {
            "from_word": "word_projection",
            "from_event": "event_projection",
            "position": "position_embedding",
            "hops": "hop_embedding",
            "last_edge": "edge_embedding",
            "from_role": "role_encoder",
            "to_role": "role_projection",
            "word_likeness": "lexical_similarity_weight",
            "starts": "start_pointer",
            "ends": "end_pointer",
        },
    ),
    "attention_graph": (
        "attention_graph",
        {
            "mean_scene": "mean_embedding",
            "event": "event_projection",
            "region": "region_projection",
            "place": "position_embeddings",
            "query_role": "role_query",
            "query_scene": "event_query",
            "participant": "participant_projection",
            "judge_box": "box_head",
        },
    ),
    "attention_graph.prompts": (
        "attention_graph.zero_shot_classifier",
        {"as_prior": "prior_weights", "alone": "zero_shot_weights"},
    ),
    "object_graph": (
        "object_graph",
        {
            "looks": "appearance_projection",
            "facts": "feature_mlp",
            "scene": "event_projection",
            "kind": "type_projection",
            "group": "group_head",
            "refine": "box_regressor",
            "role_evidence": "role_evidence_weights",
        },
    ),
    "alignment": (
        "alignment",
        {
            "of_word": "word_projection",
            "of_node": "node_projection",
            "of_region": "region_projection",
            "plural": "plural_probe",
        },
    ),
}


def migrate_manifest(fields: Any) -> Any:
    """Return the content of a format 1 `model.json` in format 2. Any other value is returned unchanged."""
    if not isinstance(fields, dict) or fields.get("format") != 1:
        return fields
    migrated = {_MANIFEST_KEYS.get(key, key): value for key, value in fields.items()}
    if isinstance(texts := migrated.get("embedded_texts"), dict):
        migrated["embedded_texts"] = {_EMBEDDING_KINDS.get(kind, kind): value for kind, value in texts.items()}
    return migrated | {"format": 2, "backbone_sizes": _FORMAT_1_SIZES}


def migrate_tensor_name(name: str) -> str:
    """Return the format 2 name of a format 1 tensor."""
    prefix = max((prefix for prefix in _PREFIXES if name.startswith(f"{prefix}.")), key=len, default=None)
    if prefix is None:
        return name
    new_prefix, renamed_segments = _PREFIXES[prefix]
    first, *rest = name.removeprefix(f"{prefix}.").split(".")
    segments = [renamed_segments.get(first, first), *rest]
    return ".".join([new_prefix, *(_GLOBAL_SEGMENTS.get(segment, segment) for segment in segments)])
