"""What each document-level corpus labels, and how its types map to the types of the document format."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mmee.entities import ARTIFACT_TYPES, PLACE_TYPES


@dataclass(frozen=True)
class CorpusSchema:
    """Entities and relations whose corpus type is not a key of the maps are not read."""

    required_keys: tuple[str, ...]  # of a row, beside `text`
    labelled: tuple[str, ...]
    # To the types that the corpus type covers, the most frequent first.
    entity_types: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # To candidate types, of which the first whose signature fits is used.
    relation_types: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    inverted_relations: tuple[str, ...] = ()  # corpus types whose head is the tail
    event_types: Mapping[str, str] = field(default_factory=dict)  # other types keep their name
    cluster_key: str = "cluster"
    starts_with_title: bool = False


def _map_to_self(*names: str) -> dict[str, tuple[str, ...]]:
    return {name: (name,) for name in names}


_LOCATED = ("Located-In", "Based-In")

SCHEMAS = {
    "wikievents": CorpusSchema(
        ("entities", "events"),
        ("triggers", "text_arguments", "entities", "entity_coreference"),
        _map_to_self("PER", "ORG", "GPE", "LOC", "FAC", "VEH", "WEA") | {"COM": ("OBJ",)},
    ),
    # Only the participants of its events are labelled, so it cannot score entity mentions.
    "ecbplus": CorpusSchema(
        ("entities", "events", "validated_sentences"),
        ("entity_coreference", "event_coreference"),
        {
            "HUMAN_PART_PER": ("PER",),
            "HUMAN_PART_GENERIC": ("PER",),
            "HUMAN_PART_ORG": ("ORG",),
            "HUMAN_PART_MET": ("ORG", "GPE"),
            "HUMAN_PART_GPE": ("GPE",),
            "HUMAN_PART_FAC": ("FAC",),
            "HUMAN_PART_VEH": ("VEH",),
            "LOC_GEO": ("GPE", "LOC"),
            "LOC_FAC": ("FAC",),
            "LOC_OTHER": ("LOC", "FAC"),
            "NON_HUMAN_PART": ARTIFACT_TYPES,
            "NON_HUMAN_PART_GENERIC": ARTIFACT_TYPES,
        },
    ),
    "gvc": CorpusSchema(
        ("subtopic",),
        ("event_coreference",),
        event_types={
            "death": "Life.Die",
            "injuring": "Life.Injure",
            **dict.fromkeys(("firing_a_gun", "hitting", "missing", "bag_of_events"), "Conflict.Attack"),
        },
        starts_with_title=True,
    ),
    "gvdb": CorpusSchema(("arguments",), (), _map_to_self("PER", "GPE")),
    "muc4": CorpusSchema(
        ("templates",),
        (),
        {"PerpInd": ("PER",), "PerpOrg": ("ORG",), "Victim": ("PER",), "Weapon": ("WEA",)}
        | {"Target": ("FAC", "VEH", "OBJ")},
    ),
    "tempeval3": CorpusSchema(("times",), ("times",)),
    "krauts": CorpusSchema(("times",), ("times",)),
    "toponyms": CorpusSchema(("toponyms",), ("locations",), {"toponym": PLACE_TYPES}),
    "conll04": CorpusSchema(
        ("entities", "relations"),
        ("entity_names", "relations"),
        {"Peop": ("PER",), "Org": ("ORG",), "Loc": PLACE_TYPES},
        {"Work_For": ("Works-For",), "Live_In": ("Lives-In",)}
        | {"OrgBased_In": ("Based-In",), "Located_In": ("Located-In",)},
    ),
    "crossre": CorpusSchema(
        ("entities", "relations"),
        ("entity_names", "relations"),
        dict.fromkeys(("person", "politician", "musicalartist", "scientist", "researcher", "writer"), ("PER",))
        | dict.fromkeys(("organisation", "politicalparty", "band", "university"), ("ORG",))
        | {"country": ("GPE",), "location": PLACE_TYPES},
        {"role": ("Works-For",), "physical": _LOCATED, "part-of": ("Member-Of", "Located-In")},
    ),
    "nerel": CorpusSchema(
        ("entities", "relations"),
        ("entity_names", "relations"),
        dict.fromkeys(("COUNTRY", "STATE_OR_PROVINCE", "CITY", "DISTRICT"), ("GPE",))
        | {"PERSON": ("PER",), "FAMILY": ("PER",), "ORGANIZATION": ("ORG",), "LOCATION": ("LOC",)}
        | {"FACILITY": ("FAC",), "PRODUCT": ARTIFACT_TYPES},
        dict.fromkeys(("PARENT_OF", "SPOUSE", "SIBLING", "RELATIVE"), ("Family-Of",))
        | {"WORKPLACE": ("Works-For",), "PLACE_RESIDES_IN": ("Lives-In",), "HEADQUARTERED_IN": ("Based-In",)}
        | {"LOCATED_IN": _LOCATED, "MEMBER_OF": ("Member-Of",), "OWNER_OF": ("Owns",)},
        cluster_key="wikidata_id",
    ),
    # Its relation types are Wikidata properties.
    "redocred": CorpusSchema(
        ("entities", "relations"),
        ("entity_names", "entity_coreference", "relations"),
        _map_to_self("PER", "ORG") | {"LOC": PLACE_TYPES},
        dict.fromkeys(("P17", "P30", "P131", "P150", "P706"), _LOCATED)
        | dict.fromkeys(("P22", "P25", "P26", "P40", "P3373"), ("Family-Of",))
        | dict.fromkeys(("P54", "P102", "P463"), ("Member-Of",))
        | {"P108": ("Works-For",), "P551": ("Lives-In",), "P159": ("Based-In",), "P127": ("Owns",)},
        inverted_relations=("P127", "P150"),
    ),
    "litbank": CorpusSchema(
        ("entities",), ("entities", "entity_coreference"), _map_to_self("PER", "ORG", "GPE", "LOC", "FAC", "VEH")
    ),
    "meantime": CorpusSchema(
        ("entities", "events", "times"),
        ("entities", "entity_coreference", "event_coreference", "times"),
        _map_to_self("PER", "ORG") | {"LOC": PLACE_TYPES, "PRO": ARTIFACT_TYPES},
        starts_with_title=True,
    ),
    "gum": CorpusSchema(
        ("entities",),
        ("entities", "entity_coreference"),
        {"person": ("PER",), "organization": ("ORG",), "place": PLACE_TYPES, "object": ARTIFACT_TYPES},
    ),
}
