"""Adds the place names that the entity tagger mislabels, or that an organisation's name contains."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from mmee.components.state import Component, DocumentState
from mmee.entities import PLACE_TYPES, Entity, EntityMention, EntityType, Relation
from mmee.spans import Span
from mmee.text.candidates import EntityCandidate
from mmee.text.entity_decoding import find_head_word
from mmee.values.gazetteer import Gazetteer
from mmee.values.place_names import find_jurisdiction, iter_place_names, list_local_place_ids
from mmee.values.places import normalize_place_name

_UNLISTED_IDS = frozenset({0})  # keeps "North Philadelphia" apart from "Philadelphia"
_GPE_ONLY: frozenset[EntityType] = frozenset({"GPE"})


class PlaceNameCorrector(Component):
    """Makes each name of `iter_place_names` one GPE mention, and gives each named place its `place_ids`.

    A longer name that contains the place stays whole, and so does an argument.
    """

    requires = frozenset({"encoded_sentences", "passage_keys", "entity_mentions", "text_mentions"})
    assigns = frozenset({"entity_mentions"})

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            self._correct_mentions(state)
            list_place_ids = cache(list_local_place_ids)
            for mention in state.entity_mentions:
                if mention.entity_type in PLACE_TYPES and mention.kind == "name":
                    words = state.sentences[mention.sentence_index].words[mention.first_word : mention.last_word + 1]
                    default_ids = frozenset() if mention.entity_type == "GPE" else _UNLISTED_IDS
                    mention.place_ids = list_place_ids(tuple(words), self._gazetteer) or default_ids

    def _iter_place_mentions(self, state: DocumentState) -> Iterator[EntityCandidate]:
        for _, group in groupby(range(len(state.sentences)), state.passage_keys.__getitem__):
            indices = list(group)
            starts = [state.sentences[index].offsets[0][0] for index in indices]
            for start, end in iter_place_names(state.sentences[indices[0]].source, self._gazetteer):
                index = indices[max(bisect_right(starts, start) - 1, 0)]
                encoded = state.encoded_sentences[index]
                words = encoded.sentence.find_word_indices(Span(start=start, end=end))
                if words and encoded.sentence.offsets[words[0]][0] == start:
                    head = find_head_word(words[0], words[-1], encoded.heads)
                    yield EntityCandidate(index, words[0], words[-1], head, "GPE", "name", _GPE_ONLY)

    def _correct_mentions(self, state: DocumentState) -> None:
        argument_spans = {
            (typed.source_index, argument.start, argument.end)
            for typed in state.text_mentions
            for argument in typed.mention.arguments
        }

        def is_replaceable(mention: EntityCandidate, place: EntityCandidate) -> bool:
            if (mention.first_word, mention.last_word) == (place.first_word, place.last_word):
                return "GPE" in mention.allowed_types
            span = state.sentences[mention.sentence_index].get_span(mention.first_word, mention.last_word)
            is_inside = place.first_word <= mention.first_word and mention.last_word <= place.last_word
            return is_inside and (mention.sentence_index, *span[:2]) not in argument_spans

        by_sentence = defaultdict(list)
        for mention in state.entity_mentions:
            by_sentence[mention.sentence_index].append(mention)
        for place in self._iter_place_mentions(state):
            mentions = by_sentence[place.sentence_index]
            overlapping = [
                item for item in mentions if item.first_word <= place.last_word and place.first_word <= item.last_word
            ]
            if all(is_replaceable(mention, place) for mention in overlapping):
                mentions[:] = [place, *(mention for mention in mentions if mention not in overlapping)]
        state.entity_mentions = sorted(
            (mention for mentions in by_sentence.values() for mention in mentions),
            key=lambda mention: (mention.sentence_index, mention.first_word),
        )


class JurisdictionLinker(Component):
    """Gives "Akron Police Department" a Based-In relation to Akron.

    If no place has that name, it becomes an entity, whose one mention is inside the authority's name.
    """

    requires = frozenset({"entities", "relations"})
    assigns = requires

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer = gazetteer

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            if state.entities is not None and state.relations is not None:
                self._link_authorities(state.entities, state.relations)

    def _link_authorities(self, entities: list[Entity], relations: list[Relation]) -> None:
        names = [(entity, mention) for entity in entities for mention in entity.mentions if mention.kind == "name"]
        places = {
            normalize_place_name(str(mention.text)): entity
            for entity, mention in reversed(names)
            if entity.type in ("GPE", "LOC")
        }
        linked = {(relation.head, relation.tail) for relation in relations}
        for authority, mention in names:
            offsets = find_jurisdiction(str(mention.text), self._gazetteer) if authority.type == "ORG" else None
            if offsets is None:
                continue
            name = str(mention.text)[slice(*offsets)]
            key = normalize_place_name(name)
            if key not in places:
                start, end = (mention.start + offset for offset in offsets)
                inner = EntityMention(**mention.passage_key._asdict(), start=start, end=end, text=name, kind="name")
                places[key] = Entity(id=f"e{len(entities) + 1}", type="GPE", name=name, mentions=[inner])
                entities.append(places[key])
            if (authority.id, places[key].id) not in linked:
                linked.add((authority.id, places[key].id))
                relations.append(Relation(type="Based-In", head=authority.id, tail=places[key].id, score=1.0))
