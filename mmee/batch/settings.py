"""The settings that determine a run's results. They are stored with each result and compared on resume."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from mmee.batch.digests import digest_file, digest_json
from mmee.batch.engine import ExtractorInfo
from mmee.errors import UsageError

type Settings = Mapping[str, Any]

RESTART_HINT = "give --overwrite to start again, or another output"


def build_settings(options: Mapping[str, Any], extractor_info: ExtractorInfo) -> Settings:
    """Return the `options` that are set, with `extractor_info` and mmee's version, as JSON values.

    A path is represented by the digest of its content.
    """
    ontology = extractor_info.ontology
    settings = {
        **options,
        "model": extractor_info.name,
        "precision": extractor_info.precision,
        "ontology": f"{ontology.name}-{digest_json(ontology.model_dump())[:12]}",
        "version": version("mmee"),
        "preset": None,  # implied by the model
        "device": None,  # a run may move to another device with the same precision
    }
    return {
        name: _to_json_value(value)
        for name, value in sorted(settings.items())
        if value is not None and value is not False
    }


def _to_json_value(value: Any) -> Any:
    if isinstance(value, Path):
        return digest_json([digest_file(path) for path in sorted([value, *value.rglob("*")]) if path.is_file()])
    return to_jsonable_python(sorted(value) if isinstance(value, set | frozenset) else value)


def check_settings(path: Path, stored: Settings, current: Settings) -> None:
    """Raise UsageError if the `stored` settings of the output `path` differ from the `current` ones."""
    if "precision" not in stored:
        raise UsageError(
            f"{path}: was written by an earlier release of mmee, whose results this release cannot continue. "
            f"Resume it with that release, {RESTART_HINT}"
        )
    names = sorted(name for name in {*stored, *current} if stored.get(name) != current.get(name))
    if names:
        changes = [f"{name} {stored.get(name, 'unset')}, not {current.get(name, 'unset')}" for name in names]
        device_hint = " (the device determines the precision)" if "precision" in names else ""
        raise UsageError(
            f"{path}: was made with {', and '.join(changes)}. "
            f"Results are never mixed: use those settings{device_hint}, {RESTART_HINT}"
        )
