"""Gives each named place its `location`."""

from collections.abc import Sequence
from pathlib import Path

import torch

from mmee.components.state import Component, DocumentState
from mmee.entities import PLACE_TYPES
from mmee.errors import UsageError
from mmee.runtime.cache import compute_digest, get_or_create_tensors
from mmee.text.heads.locations import LocationRanker
from mmee.values import geonames, place_table, places
from mmee.values.gazetteer import Gazetteer
from mmee.values.toponym_features import compute_candidate_features
from mmee.values.toponyms import collect_toponyms, select_places


def load_gazetteer(path: Path | None) -> Gazetteer:
    """Return the packaged gazetteer, with the GeoNames dump at `path` if one is given. Its index is cached on disk."""
    if path is None:
        return Gazetteer()

    def build_tensors() -> dict[str, torch.Tensor]:
        arrays = place_table.build_place_arrays(geonames.iter_geonames_places(path))
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    if not path.is_file():
        raise UsageError(f"{path}: gazetteer must be a GeoNames dump, as a .txt or .zip file")
    status = path.stat()
    modules = (geonames, place_table, places)
    code_digest = compute_digest(*(Path(str(module.__file__)).read_bytes() for module in modules))
    tensors = get_or_create_tensors((path, status.st_size, status.st_ctime_ns, code_digest), build_tensors)
    return Gazetteer(place_table.PlaceTable({name: tensor.numpy() for name, tensor in tensors.items()}))


class Geocoder(Component):
    """An entity has no location if the gazetteer lacks its name, or if no candidate is probable enough."""

    assigns = frozenset({"entities", "places"})
    requires = frozenset({"entities", "document", "language"})

    def __init__(self, ranker: LocationRanker, gazetteer: Gazetteer) -> None:
        self._ranker = ranker
        self._gazetteer = gazetteer
        self._threshold = float(ranker.threshold)

    def annotate_batch(self, states: Sequence[DocumentState]) -> None:
        for state in states:
            self._annotate_document(state)

    def _annotate_document(self, state: DocumentState) -> None:
        entities = [entity for entity in state.entities or () if entity.type in PLACE_TYPES]
        toponyms = collect_toponyms(entities, state.document.get_passages(), self._gazetteer)
        if not toponyms:
            return
        probabilities = self._ranker(compute_candidate_features(toponyms, state.language))[:, 1:].exp().tolist()
        selected = select_places(toponyms, probabilities, self._threshold)
        state.places = select_places(toponyms, probabilities, 0) | selected
        for entity in entities:
            entity.location = selected[entity.id].to_location() if entity.id in selected else None
