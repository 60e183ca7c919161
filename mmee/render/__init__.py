"""Results as HTML and as terminal text. Nothing here imports torch."""

from mmee.render.images import EmbeddedImage, embed_image
from mmee.render.incident_page import IncidentPage
from mmee.render.report import Report, write_report

__all__ = ["EmbeddedImage", "IncidentPage", "Report", "embed_image", "write_report"]
