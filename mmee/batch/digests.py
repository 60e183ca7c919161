"""Content digests, by which a resumed run recognises documents, settings and files."""

import hashlib
import json
from pathlib import Path
from typing import Any


def digest_json(value: Any) -> str:
    """Return 24 hexadecimal digits that identify the JSON-serialisable `value`."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def digest_file(path: Path) -> str:
    """Return the SHA-256 of the content of `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
