"""Merges the arguments of an event's mentions into its participants, so that no person is counted twice."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain

from mmee.entities import Entity, Participant, Quantity
from mmee.events import TextArgument, TextMention
from mmee.text.article_index import has_name

_PLACE_ROLES = frozenset({"Place", "Where"})
# An estimate ranks this much lower than its value, so that "97" supersedes "about 100" and "nearly 100".
_ESTIMATE_WEIGHT = 0.75


def _compute_toll_rank(quantities: Iterable[Quantity | None]) -> float:
    """Return the total of `quantities`, for comparing tolls. A toll rises over time, so the latest is the highest."""
    rank = 0.0
    for quantity in filter(None, quantities):
        is_estimate = quantity.qualifier in ("about", "at_most")
        rank += 1.5 if quantity.value is None else quantity.value * (_ESTIMATE_WEIGHT if is_estimate else 1)
    return rank


def _select_quantity(arguments: Sequence[TextArgument]) -> Quantity | None:
    quantities = [argument.quantity for argument in arguments if argument.quantity]
    return max(quantities, key=lambda item: (_compute_toll_rank([item]), item.qualifier == "exact"), default=None)


def _is_name(argument: TextArgument, entity: Entity) -> bool:
    return any(mention.kind == "name" and mention.start == argument.start for mention in entity.mentions)


def _merge_role(
    role: str, coordinations: Sequence[Sequence[TextArgument]], entities: Mapping[str, Entity]
) -> list[Participant]:
    """Return the participants in `role`, from the `coordinations` of its arguments.

    People are known to be distinct only if they are conjuncts, or if the arguments name them. The group of
    distinct people with the highest toll is counted. Any other person may be one of them, so has no quantity, and is
    omitted if counted but unnamed.
    """
    arguments_by_entity = defaultdict(list)
    for arguments in coordinations:
        for argument in arguments:
            arguments_by_entity[str(argument.entity)].append(argument)
    quantities = {entity_id: _select_quantity(items) for entity_id, items in arguments_by_entity.items()}
    person_ids = {entity_id for entity_id in quantities if entities[entity_id].type == "PER"}
    named_ids = {entity_id for entity_id in person_ids if has_name(entities[entity_id])}
    # A pronoun or a noun may be resolved to the wrong name.
    stated_ids = {key for key in named_ids if any(_is_name(item, entities[key]) for item in arguments_by_entity[key])}
    groups = [stated_ids, *({str(item.entity) for item in arguments} & person_ids for arguments in coordinations)]
    counted_ids = max(groups, key=lambda group: _compute_toll_rank(quantities[entity_id] for entity_id in group))
    participants = []
    for entity_id, arguments in arguments_by_entity.items():
        quantity = quantities[entity_id]
        if entity_id in person_ids and entity_id not in counted_ids:
            if quantity and entity_id not in named_ids:
                continue
            quantity = None
        attributions = [argument.attribution for argument in arguments if argument.attribution]
        attribution = min(attributions, key=lambda value: value != "alleged", default=None)
        participants.append(Participant(role=role, entity=entity_id, quantity=quantity, attribution=attribution))
    return participants


def merge_participants(
    mentions: Iterable[TextMention],
    entities: Mapping[str, Entity],
    find_coordination: Callable[[TextMention, TextArgument], Hashable],
) -> list[Participant]:
    """Return each entity once for each role that it has in `mentions`. `entities` are the document's, by id.

    `find_coordination` gives equal keys to conjuncts, as in "a man and two women" but not "12 people, including two
    children". Places and values are no participants. A participant is alleged if any of its arguments is.
    """
    coordinations: dict[str, dict[Hashable, list[TextArgument]]] = defaultdict(lambda: defaultdict(list))
    for index, mention in enumerate(mentions):
        for argument in mention.arguments:
            if argument.entity in entities and argument.role not in _PLACE_ROLES:
                coordinations[argument.role][index, find_coordination(mention, argument)].append(argument)
    merged = (_merge_role(role, list(groups.values()), entities) for role, groups in coordinations.items())
    return list(chain.from_iterable(merged))
