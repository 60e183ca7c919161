"""Saves the examples' report and incident page in docs/, with the Chromium on PATH: make screenshot"""

import shutil
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from mmee import Extractor
from mmee.io import read_documents
from mmee.render import Report

from .incidents import REPORTS_DIRECTORY, build_incident_page
from .inputs import EXAMPLE_PATH, read_document


def save_screenshot(html: str, file_name: str, height: int, hover_selector: str) -> None:
    """Save the top `height` pixels of `html` as docs/`file_name`, with the pointer over `hover_selector`."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": height}, device_scale_factor=1.5)
        page.set_content(html)
        page.locator(hover_selector).first.hover()
        screenshot = Image.open(BytesIO(page.screenshot()))
    screenshot.save(Path(__file__).parent.parent / "docs" / file_name, quality=90)


def main() -> None:
    extractor = Extractor.load()
    save_screenshot(Report([extractor(read_document(EXAMPLE_PATH))]).html, "report.webp", 545, ".multimedia .row")
    incident_page = build_incident_page(extractor.pipe(read_documents(REPORTS_DIRECTORY)))
    save_screenshot(incident_page.html, "incidents.webp", 660, ".marker")


if __name__ == "__main__":
    main()
