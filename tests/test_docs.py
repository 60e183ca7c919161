"""The documentation's examples and links."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from mmee import Extractor

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("text/**/*.md"), *ROOT.glob("vision/*.md")])


@pytest.mark.parametrize(
    ("page", "expected_output"),
    [
        ("README.md", "Justice.Arrest-Jail detained"),
        ("docs/api.md", '"type":"Justice.Arrest-Jail"'),
        ("docs/contributing.md", "2\n"),
    ],
)
def test_python_example_runs(page, expected_output, monkeypatch, capsys, extractor):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(Extractor, "load", lambda: extractor)
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    exec(code, {})
    assert expected_output in capsys.readouterr().out


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    tokens = [child for token in MarkdownIt().parse(page.read_text()) for child in token.children or ()]
    broken_links = []
    for link in (token.attrs["href"] for token in tokens if token.type == "link_open"):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if "://" not in link and (not target.exists() or (anchor and anchor not in list_anchors(target))):
            broken_links.append(link)
    assert broken_links == []
