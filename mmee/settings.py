"""The base of every settings block, and the reader of settings files."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from mmee.errors import MmeeError, format_validation_error
from mmee.yaml_loader import YamlError, load_yaml


class Settings(BaseModel):
    """An immutable block of settings that rejects unknown keys. A field's `validation_alias` is also a valid key."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_by_name=True)

    def apply_overrides(self, overrides: Self) -> Self:
        """Return a copy with the fields that were explicitly set in `overrides`, at any depth."""
        fields = dict(self)
        for name in overrides.model_fields_set:
            value = getattr(overrides, name)
            is_nested = isinstance(value, Settings) and fields[name] is not None
            fields[name] = fields[name].apply_overrides(value) if is_nested else value
        return self.model_validate(fields)


def read_settings[S: Settings](
    settings_type: type[S], path: Path, error_type: type[MmeeError], is_json: bool = False
) -> S:
    """Read and validate a YAML file, or a JSON file if `is_json`. Any failure raises `error_type`."""
    try:
        return settings_type.model_validate((json.loads if is_json else load_yaml)(path.read_bytes()))
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise error_type(f"{path}: not valid JSON: {error}") from error
    except OSError as error:
        raise error_type(f"{path}: {error.strerror}") from error
    except YamlError as error:
        raise error_type(f"{path}:{error.line}: not valid YAML: {error.reason}") from error
    except ValidationError as error:
        raise error_type(f"{path}: {format_validation_error(error)}") from error
