"""Reads the pages, files and ontologies that are entered into the demo."""

import re
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from pathlib import Path

from ruamel.yaml import YAML

from mmee import Document, InputError, Ontology, Photo
from mmee.io import read_documents, read_html
from mmee.render import embed_image

from .session import MAX_IMAGES

EXAMPLE_PATH = Path(__file__).parent / "example" / "article.jsonl"
_HTML_START = re.compile(
    r"[\s\ufeff]*<(!|\?xml|(html|head|meta|body|main|article|section|div|figure|h\d|p)[\s>])", re.IGNORECASE
)
_URL = re.compile(r"https?://\S+", re.IGNORECASE)
_FETCH_THREAD_COUNT = 4
_DEFAULT_ONTOLOGY_YAML = """\
name: mine
extends: news  # or pick: [Life.Die, Life.Injure]
# To add a type, delete the # before these lines.
#types:
#  Business.Close:
#    description: A service, shop or factory closes.
#    triggers: [closure, shut down]
#    roles:
#      Service: what closes
#      Place: where it happens
"""


def read_document(source: str | Path, fetch_images: bool = False) -> Document:
    """Return the first document of the path or URL `source`. Raises InputError."""
    document = next(iter(read_documents(source, fetch_images=fetch_images)), None)
    if document is None:
        raise InputError(f"{source}: holds no article")
    if not isinstance(document, Document):
        raise InputError(document.problem)
    return document


def read_pasted_page(pasted: str, fetch_images: bool) -> Document | None:
    """Return the article if `pasted` is a URL or HTML, or else None. `fetch_images` applies to HTML."""
    if _URL.fullmatch(pasted.strip()):
        document = read_document(pasted.strip(), fetch_images)
    elif _HTML_START.match(pasted):
        document = read_html(pasted, name="page", fetch_images=fetch_images)
    else:
        return None
    with ThreadPoolExecutor(_FETCH_THREAD_COUNT) as pool:  # each image is decoded several times, but fetched once
        for image in document.images[:MAX_IMAGES]:
            if callable(image.data):
                image.data = pool.submit(image.data).result
    return document


def read_upload(path: Path) -> Photo | None:
    """Return the image at `path`, or None if it cannot be decoded.

    Its path becomes the bare file name, so that downloaded results work when they are saved beside the images.
    """
    image = Photo(id=path.name, path=path.name, data=path.read_bytes())
    return image if embed_image(image, max_side=1).data_uri else None


def format_ontology_yaml(ontology: Ontology) -> str:
    """Return the editor's initial content for `ontology`."""
    if ontology == Ontology.load("news"):
        return _DEFAULT_ONTOLOGY_YAML
    buffer = StringIO()
    YAML().dump(ontology.model_dump(exclude_defaults=True), buffer)
    return buffer.getvalue()
