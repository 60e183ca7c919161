"""The report's layout, highlighting and filters in Firefox."""

import shutil

import pytest

from mmee.render import Report
from tests.render.firefox import launch_firefox
from tests.render.samples import build_arrest_result, build_resolved_result


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    executable_path = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable_path:
        pytest.skip("firefox is not on PATH")
    with launch_firefox(executable_path, tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def open_report(firefox, tmp_path):
    def open_report(result, width=1400):
        path = tmp_path / "report.html"
        path.write_text(Report([result]).html, "utf-8")
        firefox.open_url(path.as_uri(), width)

    yield open_report
    assert not firefox.script_errors


@pytest.mark.parametrize("width", [1400, 390])
def test_boxes_align_with_the_image_and_the_page_fits_the_viewport(firefox, open_report, protest_image_path, width):
    open_report(build_arrest_result(protest_image_path), width)
    image = firefox.get_rectangle("img")
    box = firefox.get_rectangle(".box[data-keys='0.i0.1']")
    actual = [box["x"] - image["x"], box["y"] - image["y"], box["width"], box["height"]]
    assert [value * 900 / image["width"] for value in actual] == pytest.approx([450, 150, 225, 300], abs=1)
    assert firefox.evaluate("document.documentElement.scrollWidth") <= width


def test_hover_highlights_linked_boxes_and_coreferent_mentions(firefox, open_report, protest_image_path):
    open_report(build_resolved_result(protest_image_path))
    firefox.hover("h2 mark")
    assert firefox.get_texts("mark.highlighted") == ["Ruiz", "Ruiz", "Ana Ruiz", "She"]
    firefox.hover(".record .row")
    assert firefox.get_texts(".box.highlighted") == ["Person 1"]
    assert firefox.get_texts(".country") == [", France"]


def test_filters_and_search_hide_cards_and_articles(firefox, open_report, protest_image_path):
    open_report(build_arrest_result(protest_image_path))
    firefox.click("[name=multimedia]")
    assert firefox.get_texts(".card:not([hidden]) h3 bdi") == ["Justice.Arrest-Jail"]
    firefox.click("[name=search]")
    firefox.type_text("bank LYON")
    assert firefox.get_texts("#count") == ["1 of 3 events in 1 article"]
    assert firefox.evaluate("[...CSS.highlights.get('search')].map(String).sort()") == ["Lyon", "bank"]
    firefox.type_text(" Paris")
    assert firefox.get_texts("#count") == ["0 of 3 events in 0 of 1 article"]
