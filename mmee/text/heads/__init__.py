"""Optional article-level heads, such as entity coreference. A model builds only those that it has weights for.

A module in this package defines `HEAD`: a `torch.nn.Module` class whose constructor takes the text encoder's width.
The module's name is the head's name.
"""

from importlib import import_module
from pkgutil import iter_modules

from torch import nn


def list_head_names() -> list[str]:
    return sorted(module.name for module in iter_modules(__path__))


def create_head(name: str, width: int) -> nn.Module:
    head: nn.Module = import_module(f"{__name__}.{name}").HEAD(width)
    return head
