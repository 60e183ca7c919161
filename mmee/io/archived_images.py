"""Images that are stored in the same archive as their page."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import override
from urllib.parse import unquote

from mmee.document import Photo
from mmee.errors import InputError
from mmee.io.image_access import ImageAccessPolicy, resolve_url
from mmee.io.images import read_image_size
from mmee.io.web import is_url

type ImageData = bytes | Callable[[], bytes]  # a function defers the read

_MAX_PLACEHOLDER_SIDE = 24


def normalize_url(url: str) -> str:
    """Return the key under which an archive's resource at `url` is looked up."""
    return unquote(url.strip().partition("#")[0])


@dataclass
class ArchiveImagePolicy(ImageAccessPolicy):
    """Prefers an image of the archive to a download. `resources` is keyed by `normalize_url`."""

    resources: Mapping[str, ImageData] = field(default_factory=dict)

    @override
    def select_image(self, sources: Sequence[str], base: str | None) -> Photo:
        for source in sources:
            url = resolve_url(source, base)
            data = self.resources.get(normalize_url(url)) or self.resources.get(normalize_url(source))
            if data is None:
                continue
            size = None
            with suppress(InputError):  # the image is reported when it is decoded
                size = read_image_size(Photo(data=data() if callable(data) else data))
            if len(sources) == 1 or min(size or [0]) > _MAX_PLACEHOLDER_SIDE:
                return Photo(url=url if is_url(url) else None, data=data)
        return super().select_image(sources, base)
