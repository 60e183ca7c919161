"""The errors that mmee raises on purpose. Each message names the file, the location and the cause."""

from pydantic import ValidationError


class MmeeError(Exception):
    """Base of every error whose message is meant for the user."""


class UsageError(MmeeError):
    """An option, a config or a combination of arguments is wrong."""


class InputError(MmeeError):
    """A document, an image or a corpus file cannot be read."""


class OntologyError(UsageError):
    """An ontology cannot be found or is not valid."""


class ModelError(MmeeError):
    """A model directory or a backbone cannot be loaded."""


def format_validation_error(error: ValidationError, max_causes: int = 3) -> str:
    """Return the first `max_causes` invalid fields of `error`, each with its cause, on one line."""
    causes = []
    for item in error.errors(include_url=False)[:max_causes]:
        location = ".".join(str(part) for part in item["loc"])
        cause = "unknown key" if item["type"] == "extra_forbidden" else item["msg"].removeprefix("Value error, ")
        causes.append(f"{location}: {cause}" if location else cause)
    if error.error_count() > max_causes:
        causes.append(f"and {error.error_count() - max_causes} more")
    return "; ".join(causes)
