"""Restricts which files and servers the images of a page or a Markdown file may be read from."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote, urljoin

from mmee.document import Photo
from mmee.errors import InputError
from mmee.io.images import is_data_uri, read_image_size
from mmee.io.web import Servers, download_bytes, is_url

_REMOTE_PREFIX = re.compile(r"//|(?!file:)[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_FILE_SCHEME = re.compile(r"^file:(//(localhost)?)?(/(?=[a-z]:))?", re.IGNORECASE)
_MAX_PATH_LENGTH = 4096
_MAX_PLACEHOLDER_SIDE = 24  # in pixels, of the blank or blurred image that lazy loading shows first


@dataclass
class ImageAccessPolicy:
    """The locations that one document's images may come from."""

    directory: Path | None = None  # the only directory tree that may be read
    fetch: bool = False  # whether images may be downloaded
    trusted: Servers = frozenset()  # servers that may have a private address
    referenced_paths: set[Path] = field(default_factory=set)  # collects local files, including logos

    def resolve_local_path(self, source: str) -> Path | None:
        """Return the path that `source` names, which need not exist, or None if it is outside `directory`."""
        source = source.replace("\\", "/")
        if self.directory is None or _REMOTE_PREFIX.match(source) or len(source) > _MAX_PATH_LENGTH:
            return None
        directory = Path(os.path.realpath(self.directory))
        source = _FILE_SCHEME.sub("", source)
        # wget and browsers differ in whether a query and its escapes are part of the saved name.
        names = [unquote(re.split("[?#]", source)[0]), unquote(source), source]
        valid_names = [name for name in names if "\0" not in name and not name.startswith("//")]
        resolved_paths = [Path(os.path.realpath(directory / name)) for name in valid_names]
        allowed_paths = [path for path in resolved_paths if path.is_relative_to(directory)]
        if existing_path := next(filter(os.path.isfile, allowed_paths), None):
            self.referenced_paths.add(existing_path)
            return existing_path
        return allowed_paths[0] if len(allowed_paths) == len(names) else None

    def select_image(self, sources: Sequence[str], base: str | None) -> Photo:
        """Select one of an image's alternative `sources`, which are ordered best first and relative to `base`.

        A local copy is preferred to a download, unless it is a lazy-loading placeholder.
        """
        paths = [path for path in map(self.resolve_local_path, sources) if path]
        local_images = [Photo(path=str(path)) for path in paths if os.path.isfile(path)]
        local_images += [Photo(url=source) for source in sources if is_data_uri(source)]
        url = next(filter(is_url, (resolve_url(source, base) for source in sources)), None)
        for image in local_images:
            if not url or min(read_image_size(image) or [0]) > _MAX_PLACEHOLDER_SIDE:
                image.url = image.url or next(filter(is_url, sources), None)
                return image
        if url:
            return self.attach_download(Photo(url=url))
        if paths:
            return Photo(path=str(paths[0]))
        cause = f"{sources[0][:200]} is outside the document's directory" if sources else "the page gives no file"
        return Photo(data=partial(_raise_input_error, cause))

    def attach_download(self, image: Photo) -> Photo:
        """Attach a lazy download to a remote `image` if `fetch` is true, and return `image`."""
        if self.fetch and not image.path and image.url and is_url(image.url):
            image.data = partial(download_bytes, image.url, self.trusted)
        return image


def resolve_url(source: str, base: str | None) -> str:
    """Resolve `source` against the URL `base`. Return an empty string if either is malformed."""
    try:
        return urljoin(base or "https:", source) if base or source.startswith("//") else source
    except ValueError:
        return ""


def _raise_input_error(message: str) -> NoReturn:
    raise InputError(message)
