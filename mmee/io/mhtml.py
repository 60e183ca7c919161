"""The reader of MHTML, a page and its resources in one MIME message."""

import copy
import email
import quopri
from email.errors import CloseBoundaryNotFoundDefect
from email.message import Message
from typing import cast

from mmee.document import Document
from mmee.errors import InputError
from mmee.io.archived_images import ArchiveImagePolicy, ImageData, normalize_url
from mmee.io.page import read_page
from mmee.io.web import is_url


def read_mhtml(raw: bytes, name: str, fetch_images: bool, encoding: str | None) -> Document:
    """Return the article of the MHTML file `raw`, with its embedded images, as a document with the id `name`.

    Other images are downloaded only if `fetch_images` is true. `encoding` applies as in `read_page`.
    """
    message = email.message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip())
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        raise InputError("the MHTML file is truncated: its closing boundary is missing")
    parts = [part for part in message.walk() if not part.is_multipart()]
    pages = [part for part in parts if "html" in part.get_content_subtype()]
    if not pages:
        raise InputError("the MHTML file contains no HTML page")
    # The other HTML parts are frames, such as adverts.
    root = next((part for part in pages if part.get("Content-ID", "") == message.get_param("start")), pages[0])
    resources: dict[str, ImageData] = {}
    for part in parts:
        if part.get_content_maintype() != "text":
            content_id = str(part.get("Content-ID", "")).strip("<> ")
            for url in filter(None, (_get_location(part), content_id and f"cid:{content_id}")):
                resources[normalize_url(url)] = _get_body(part)
    location = _get_location(root)
    policy = ArchiveImagePolicy(fetch=fetch_images, resources=resources)
    content_type = f"text/html; charset={root.get_content_charset('')}"
    return read_page(_get_body(root), name, location if is_url(location) else None, policy, encoding, content_type)


def _get_location(part: Message) -> str:
    return "".join(line.strip() for line in str(part.get("Content-Location", "")).splitlines())


def _get_body(part: Message) -> bytes:
    if str(part.get("Content-Transfer-Encoding", "")).strip().lower() != "quoted-printable":
        return cast(bytes, part.get_payload(decode=True))
    # The email package keeps trailing whitespace, which RFC 2045 tells a decoder to delete before a soft line break.
    encoded_part = copy.copy(part)
    del encoded_part["Content-Transfer-Encoding"]
    lines = _get_body(encoded_part).splitlines()
    return quopri.decodestring(b"\n".join(line.rstrip() for line in lines))
