"""Makes the attribution of a person's crimes consistent over one article."""

from collections.abc import Collection, Sequence

from mmee.events import TextArgument, TextMention

VIOLENT_ROLES = frozenset({("Conflict.Attack", "Attacker"), ("Life.Die", "Agent"), ("Life.Injure", "Agent")})
VIOLENT_TYPES = frozenset(type_name for type_name, _ in VIOLENT_ROLES)
PERPETRATOR_ROLES = VIOLENT_ROLES | {
    ("Crime.Kidnap", "Agent"),
    ("Crime.Fraud", "Agent"),
    ("Crime.Cyber-Attack", "Attacker"),
}
CONVICTION_TYPES = ("Justice.Convict", "Justice.Sentence")
_ACQUITTAL_TYPES = ("Justice.Acquit",)


def _find_defendants(mentions: Sequence[tuple[str, TextMention]], type_names: Collection[str]) -> set[str]:
    return {
        argument.entity
        for type_name, mention in mentions
        if type_name in type_names and mention.realis == "actual"
        for argument in mention.arguments
        if argument.role == "Defendant" and argument.entity
    }


def _is_perpetrator(type_name: str, argument: TextArgument) -> bool:
    """Only people count: one article may state one attack of an army or a country, and allege another."""
    return (type_name, argument.role) in PERPETRATOR_ROLES and argument.entity_type == "PER"


def is_self_inflicted(words: Sequence[str], trigger_index: int) -> bool:
    """Whether the trigger at `trigger_index` of `words` has a reflexive object, as in "he shot himself"."""
    return any(word.lower().endswith(("self", "selves")) for word in words[trigger_index + 1 : trigger_index + 2])


def propagate_allegations(
    mentions: Sequence[tuple[str, TextMention]], accused_ids: Collection[str], confirmed_ids: Collection[str]
) -> None:
    """Update the perpetrator arguments of `mentions`, which are one article's (event type, mention) pairs.

    A person who is acquitted, or whose entity id is in `accused_ids`, becomes alleged in all of them. An acquitted
    person's allegations are removed. Neither applies to a person who is convicted or in `confirmed_ids`.
    """
    guilty_ids = _find_defendants(mentions, CONVICTION_TYPES).union(confirmed_ids)
    acquitted_ids = _find_defendants(mentions, _ACQUITTAL_TYPES) - guilty_ids
    unproven_ids = acquitted_ids.union(accused_ids) - guilty_ids
    for type_name, mention in mentions:
        arguments = []
        for argument in mention.arguments:
            if _is_perpetrator(type_name, argument) and argument.entity in unproven_ids:
                if argument.entity in acquitted_ids and argument.attribution == "alleged":
                    continue
                argument.attribution = "alleged"
            arguments.append(argument)
        mention.arguments = arguments
