"""The JSON Schema of a line of output. `python -m mmee.io.schema` prints it."""

import json
from typing import Any

from pydantic import BaseModel, Field, JsonValue

from mmee.document import FORMAT, optional_field
from mmee.events import Result


class Provenance(BaseModel):
    """What a result was made from. `--resume` reads it."""

    input: str = Field(pattern="^[0-9a-f]{24}$")
    settings: dict[str, JsonValue]
    retry: bool = Field(default=False, exclude_if=lambda retry: not retry)


class StampedResult(Result):
    """One line of the output of `mmee extract`: a document with its events."""

    mmee: Provenance | None = optional_field()


def build_result_schema() -> dict[str, Any]:
    """Return the JSON Schema of one line of output."""
    schema = StampedResult.model_json_schema(mode="serialization")
    schema["properties"]["format"] = {"enum": [*range(1, FORMAT + 1)]}
    # A format 1 line may hold a user's value of any type under these names.
    for name in ("title", "date", "url"):
        schema["properties"][name] = {"description": "A string. In format 1, any value."}
    # The models also read gold labels, which may omit these. Output never does.
    schema["required"] = ["format", "id", "text", "images", "status", "problems", "model", "events"]
    schema["$defs"]["Event"]["required"] += ["text_mentions", "image_mentions", "links"]
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"mmee result, format {FORMAT}"}
    return heading | schema | heading


if __name__ == "__main__":
    print(json.dumps(build_result_schema(), indent=2))
