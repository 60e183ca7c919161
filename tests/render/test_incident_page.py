"""The incident page in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from mmee.render.incident_page import IncidentPage
from tests.render.incident_samples import (
    HOSTILE_TEXT,
    build_hostile_incident,
    build_incidents,
    create_result_getter,
    generate_incidents,
)


@pytest.fixture
def open_page(page, protest_image_path, tmp_path):
    """Returns a function that opens the page of some incidents, directly or inside an iframe."""

    def open_page(incidents, in_iframe=False):
        incident_page = IncidentPage(incidents, create_result_getter(protest_image_path))
        (tmp_path / "page.html").write_text(incident_page.render_iframe() if in_iframe else incident_page.html, "utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page.frame_locator("iframe") if in_iframe else page

    return open_page


@pytest.mark.parametrize("in_iframe", [False, True])
def test_navigation_shows_figures_sources_and_attribution(open_page, in_iframe):
    page = open_page(build_incidents(), in_iframe)
    expect(page.locator(".incident h3")).to_have_text(
        ["Attack on a bus in Lyon", "Dock workers march", re.compile("انفجار")]
    )
    expect(page.locator(".participants").first).to_have_text("Ana Ruiz alleged Attacker (Attack)")
    expect(page.locator(".metadata").nth(1)).to_contain_text("Reported 20 Feb 2026")
    expect(page.get_by_text("Not on the map: 1 incident")).to_be_visible()

    page.locator("a.marker", has_text="Lyon").click()
    expect(page.locator(".count h3")).to_have_text("at least 5 killed (reports give 3 to 5)")
    expect(page.locator(".count mark")).to_have_text(["five people", "Three people"])
    expect(page.locator(".labelled .type + small")).to_have_text(["2 sources", "1 source"])
    expect(page.locator(".sources li").first).to_contain_text("a copy of Bus toll rises")
    expect(page.locator(".sources a")).to_have_text(["Three die on bus"])  # not the javascript: URL
    expect(page.locator(".role")).to_have_text(
        ["Person (Arrest-Jail)", "alleged Attacker (Attack)", "Arrested by (Arrest-Jail)"]
    )

    page.get_by_role("link", name="Ana Ruiz").click()
    expect(page.locator(".title h2")).to_have_text("Ana Ruiz")
    expect(page.locator(".labelled", has=page.locator(".alleged"))).to_contain_text("is accused of attacking")
    page.get_by_role("link", name="Dock workers march").first.click()
    expect(page.locator(".image img")).to_have_js_property("naturalWidth", 720)
    expect(page.locator(".box")).to_have_attribute("style", re.compile("left:50.00%;top:25.00%"))
    page.get_by_role("link", name="People and organisations").click()
    expect(page.locator(".entities li")).to_have_text(["Ana RuizPerson · 2 incidents"])


def test_timeline_map_and_search_filter_thousands_of_incidents(open_page):
    incidents = list(generate_incidents(3000))
    page = open_page(incidents)
    expect(page.locator("li.incident")).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    page.locator(".incident h3 a").nth(70).click()
    expect(page.locator(".title")).to_be_visible()
    page.go_back()
    expect(page.locator("li.incident")).to_have_count(100)
    expect(page.locator(".incident h3 a").nth(70)).to_be_in_viewport()

    in_february = [incident for incident in incidents if incident.time.earliest.startswith("2026-02")]
    page.locator(".bars button").nth(1).click()
    expect(page.locator("#count")).to_have_text(f"{len(in_february)} of 3,000 incidents")
    expect(page.locator(".timeline h2")).to_contain_text("by day")
    page.locator(".marker", has_text="Suva").click()
    in_suva = [incident for incident in in_february if incident.location.name == "Suva"]
    expect(page.locator("#count")).to_have_text(f"{len(in_suva)} of 3,000 incidents")
    page.locator(".selection").click()
    page.get_by_role("searchbox").fill("PERÚ")
    peru_count = sum(incident.location.country_code == "PE" for incident in incidents)
    expect(page.locator("#count")).to_have_text(f"{peru_count} of 3,000 incidents")


def test_text_stays_text_and_every_view_fits_390_pixels(open_page, page):
    page.set_viewport_size({"width": 390, "height": 800})
    open_page([build_hostile_incident(), *build_incidents()[1:]])
    expect(page.locator(".incident h3").first).to_contain_text(HOSTILE_TEXT[:40])
    expect(page.locator(".incident h3").last).to_have_css("direction", "rtl")
    views = {
        "incident/1": ".count",
        "incident/2": ".image",
        "incident/3": "[lang=ar]",
        "entity/7": ".title + * .incident",
    }
    for fragment, selector in (views | {"entities": ".entities", "incident/99": ".overview"}).items():
        page.evaluate("(fragment) => { location.hash = fragment }", fragment)
        expect(page.locator(selector).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("img[src=x]").count() == 0


def test_page_without_incidents_says_so(open_page):
    expect(open_page([]).get_by_text("There are no incidents.")).to_be_visible()
