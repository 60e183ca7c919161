"""The schema.org objects that a page declares as JSON-LD."""

import json
from contextlib import suppress
from typing import Any

from mmee.io.markup import Element

type JsonObject = dict[str, Any]


def parse_json_ld(tree: Element) -> list[JsonObject]:
    """Return every JSON-LD object of `tree`, nested ones included. An invalid script gives those before the error."""
    objects: list[JsonObject] = []

    def collect_object(json_object: JsonObject) -> JsonObject:
        objects.append(json_object)
        return json_object

    for script in tree.xpath("//script[@type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            json.loads(script.text or "", strict=False, object_hook=collect_object)
    return objects


def get_values(json_object: JsonObject, key: str) -> list[Any]:
    """Return the values of `key`, which JSON-LD allows to be a single value or a list."""
    value = json_object.get(key, [])
    return value if isinstance(value, list) else [value]
