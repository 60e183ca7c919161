"""The demo in Chromium, on the real models."""

import json
from importlib import import_module
from threading import Event, Thread
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from mmee import Result
from mmee.cli.demo import _import_server_module
from tests.render.browser import TIMEOUT_MS

TEXT = (
    "Police arrested two men outside the town hall on Monday, after a long day of unrest across the harbour district."
)
PAGE = f"""<!doctype html><html><head><title>Unrest in the port</title>
<meta property="article:published_time" content="2026-05-06"></head><body><nav>Subscribe</nav><article>
<h1>Unrest in the port</h1><p>{TEXT}</p>
<figure><img src="/photos/march.png" width="900" height="600">
<figcaption>Workers protest with signs.</figcaption></figure>
<p>The ferry has served the island for ninety years, and most of those who work in the port depend on it every day.</p>
</article></body></html>"""


class Gate:
    """Blocks the server thread that calls it, until `is_open` is set."""

    def __init__(self):
        self.is_reached = Event()
        self.is_open = Event()

    def __call__(self):
        self.is_reached.set()
        self.is_open.wait(TIMEOUT_MS / 1000)

    def wait_until_reached(self, page):
        for _ in range(TIMEOUT_MS // 50):
            if self.is_reached.is_set():
                return
            page.wait_for_timeout(50)  # unlike a sleep, this lets Playwright handle the page's requests
        pytest.fail("the server did not reach the gate")


@pytest.fixture(scope="module")
def demo_url(extractor, tmp_path_factory):
    server_module = _import_server_module()
    with pytest.MonkeyPatch.context() as patch, server_module.create_listener(0) as listener:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        server = server_module.create_server(extractor)
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        yield "http://{}:{}/".format(*listener.getsockname())
        server.should_exit = True
        thread.join()


@pytest.fixture
def report(demo_url, page):
    """Opens the demo, and returns the iframe of its report."""
    page.goto(demo_url)
    frame = page.frame_locator("iframe[title=Events]")
    expect(frame.locator(".multimedia h3").first).to_contain_text("Conflict.Demonstrate")
    return frame


@pytest.fixture
def add_gate(demo_url, monkeypatch):
    """Returns a function that puts a gate before one of the demo's functions."""

    def add_gate(module_name, function_name):
        module = import_module(f"mmee.demo.{module_name}")
        function = getattr(module, function_name)
        gate = Gate()

        def call_after_gate(*arguments):
            gate()
            return function(*arguments)

        monkeypatch.setattr(module, function_name, call_after_gate)
        return gate

    return add_gate


def click_button(page, name):
    page.get_by_role("button", name=name).first.click()


def select_tab(page, name):
    page.get_by_role("tab", name=name).click()


def upload_files(page, contents_by_name):
    files = [{"name": name, "mimeType": "image/png", "buffer": content} for name, content in contents_by_name.items()]
    page.locator("#upload input[type=file]").set_input_files(files)


def expect_thumbnails(page, *image_ids):
    thumbnails = page.locator(".thumbnail:visible")
    expect(thumbnails).to_have_count(len(image_ids))
    for index, image_id in enumerate(image_ids):
        expect(thumbnails.nth(index)).to_have_attribute("title", image_id)


def enter_ontology(page, text):
    """Uses the keyboard: `fill` bypasses the editor's selection, which then sometimes keeps its old text."""
    page.locator("#ontology .cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def download_result(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download JSON").click()
    return Result.model_validate_json(download.value.path().read_bytes())


def test_the_initial_page_shows_the_examples_explanation(page, report, extractor, example_document):
    explanation = extractor.explain(example_document)
    assert download_result(page).events == explanation.result.events
    boxes = [box for _, mention in explanation.result.iter_image_mentions() for box in mention.arguments]
    assert report.locator(".box").count() == len(boxes) > 0
    select_tab(page, "Similarities")
    expected_cells = [
        f"{similarity:.2f}" if kind == "scored" else kind.replace("_", " ")
        for [similarity], [kind] in zip(explanation.similarity, explanation.pair_kinds, strict=True)
    ]
    assert "caption" in expected_cells
    expect(page.locator(".similarities .value")).to_have_text(expected_cells)
    select_tab(page, "Sentence graphs")
    graph = page.locator(".arcs").nth(1)
    sentence = explanation.sentences[1]
    expect(graph.locator(".word")).to_have_text(sentence.words)
    assert sorted(graph.locator(".relation").all_text_contents()) == sorted(relation for *_, relation in sentence.arcs)
    roles = list(explanation.images[0].attention)
    select_tab(page, "Situation graphs")
    expect(page.locator(".attention .node text")).to_have_text(roles)
    expect(page.locator(".object .node text")).to_contain_text([box.role for box in boxes])
    select_tab(page, "Role attention")
    expect(page.locator(".heat-map figcaption")).to_have_text(roles)


def test_pasted_text_and_uploads_replace_the_example(page, report, protest_image_path):
    markup = '<b id="injected">${7 * 7} {{7}}</b>'
    page.get_by_label("Article").fill(f"{TEXT} {markup}")
    page.get_by_label("Date").fill("2026-07-08")
    upload_files(page, {"mine.png": protest_image_path.read_bytes(), "notes.png": b"not an image"})
    expect(page.get_by_role("alert")).to_contain_text("notes.png is not a photo")
    expect_thumbnails(page, "mine.png")
    caption = f"Workers protest with signs. {markup}"
    page.locator(".slot textarea:visible").fill(caption)
    click_button(page, "Find events")
    expect(report.locator(".text")).to_have_text(f"{TEXT} {markup}")
    expect(page.get_by_label("Title")).to_have_value("")
    result = download_result(page)
    assert (result.title, result.date, result.language) == (None, "2026-07-08", None)
    assert [(image.id, image.caption) for image in result.images] == [("mine.png", caption)]
    assert [mention.image for _, mention in result.iter_image_mentions()] == ["mine.png"]
    select_tab(page, "Similarities")
    expect(page.locator(".similarities")).to_contain_text("${7 * 7} {{7}}")  # Gradio does not evaluate it
    assert page.locator("#injected").count() == 0
    click_button(page, "Clear")
    expect(page.get_by_label("Article")).to_have_value("")
    expect(page.locator(".downloads")).to_have_count(0)
    expect_thumbnails(page)


def test_a_pasted_page_fetches_its_images_only_on_request(page, report, protest_image_path, http_server, monkeypatch):
    # A pasted page may fetch only from public addresses, so the test's server stands in for one.
    monkeypatch.setattr("mmee.io.web.is_public", lambda address: address == "127.0.0.1")
    http_server.files = {"/photos/march.png": protest_image_path.read_bytes()}
    html = PAGE.replace('"/photos', f'"{http_server.url}/photos')
    page.get_by_label("Article").fill(html)
    click_button(page, "Find events")
    expect(report.locator("h2")).to_have_text("Unrest in the port")
    expect(page.get_by_label("Date")).to_have_value("2026-05-06")
    expect(page.locator(".thumbnail:visible")).to_have_text(["Caption only"])
    expect(report.locator(".problem")).to_contain_text("Fetch a page's photos")
    assert http_server.requested_paths == []
    page.get_by_label("Article").fill(html)
    page.get_by_label("Fetch a page's photos").check()
    click_button(page, "Find events")
    expect(report.locator(".box").first).to_be_visible()
    assert http_server.requested_paths == ["/photos/march.png"]


def test_a_url_is_fetched_once_and_an_edit_keeps_its_metadata(page, report, protest_image_path, http_server):
    http_server.files = {"/": PAGE.encode(), "/photos/march.png": protest_image_path.read_bytes()}
    http_server.before_response = gate = Gate()
    page.get_by_label("Article").fill(f"{http_server.url}/")
    click_button(page, "Find events")
    gate.wait_until_reached(page)
    page.get_by_label("Date").fill("2026-05-07")
    click_button(page, "✕")  # the example's image, whose slot the page's image is about to take
    gate.is_open.set()
    expect(report.locator("h2")).to_have_text("Unrest in the port")
    expect(page.get_by_label("Title")).to_have_value("Unrest in the port")
    article = page.get_by_label("Article")
    article.fill(article.input_value().replace("two men", "three women"))
    click_button(page, "Find events")
    expect(report.locator(".text")).to_contain_text("three women")
    result = download_result(page)
    assert (result.title, result.date, result.url) == ("Unrest in the port", "2026-05-07", f"{http_server.url}/")
    assert report.locator(".box").count() > 0
    assert http_server.requested_paths == ["/", "/photos/march.png"]


def test_edits_during_an_upload_and_an_extraction_are_kept(page, report, protest_image_path, add_gate):
    upload_files(page, dict.fromkeys(["a.png", "b.png"], protest_image_path.read_bytes()))
    expect_thumbnails(page, "march", "a.png", "b.png")
    gate = add_gate("form", "read_upload")
    upload_files(page, {"c.png": protest_image_path.read_bytes()})
    gate.wait_until_reached(page)
    page.get_by_role("button", name="✕").nth(0).click()
    page.get_by_role("button", name="✕").nth(1).click()
    page.get_by_label("Caption 3").fill("Typed during the upload.")
    gate.is_open.set()
    expect_thumbnails(page, "b.png", "c.png")

    gate = add_gate("app", "render_views")
    click_button(page, "Find events")
    gate.wait_until_reached(page)
    page.get_by_label("Article").fill("Typed during the extraction.")
    page.get_by_role("button", name="✕").nth(1).click()
    expect_thumbnails(page, "b.png")
    gate.is_open.set()
    expect(report.locator("figcaption", has_text="b.png")).to_contain_text("Typed during the upload.")
    expect(page.get_by_label("Article")).to_have_value("Typed during the extraction.")
    expect_thumbnails(page, "b.png")


def test_ontology_errors_clear_the_results_and_warnings_are_shown(page, report):
    click_button(page, "Event types")
    enter_ontology(page, "name: mine\npick: [Justice.Arest-Jail]")
    click_button(page, "Find events")
    expect(page.get_by_role("alert")).to_have_text(
        "ontology: pick: news has no type Justice.Arest-Jail; did you mean Justice.Arrest-Jail?"
    )
    expect(page.locator("iframe[title=Events], .downloads")).to_have_count(0)
    enter_ontology(page, "name: mine\ntypes: {Justice.Arrest-Jail: {description: Someone is held.}}")
    click_button(page, "Find events")
    expect(report.locator("h3 bdi")).to_have_text(["Justice.Arrest-Jail"])
    expect(page.get_by_role("alert")).to_contain_text("your wording of description is not used")
    expect(page.get_by_role("tab", name="Events")).to_be_in_viewport()
    select_tab(page, "Role attention")
    expect(page.locator(".hint:visible")).to_contain_text("this ontology has no image type")


def test_a_phone_viewport_has_no_overlap_and_a_large_upload_is_refused(page, report, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    heading = page.locator("#heading .view").first.bounding_box()
    for link in page.locator(".downloads a").all():
        box = link.bounding_box()
        assert box["y"] >= heading["y"] + heading["height"]
        assert 0 <= box["x"] <= 390 - box["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(page.get_by_label("Article")).to_have_css("unicode-bidi", "plaintext")
    with (tmp_path / "large.png").open("wb") as file:
        file.truncate(41 * 2**20)
    page.locator("#upload input[type=file]").set_input_files(tmp_path / "large.png")
    expect(page.get_by_text("exceed the maximum allowed size")).to_be_visible()
    expect_thumbnails(page, "march")


def test_the_server_is_loopback_only_and_has_no_analytics(demo_url):
    assert demo_url.startswith("http://127.0.0.1:")
    assert json.load(urlopen(f"{demo_url}config"))["analytics_enabled"] is False
    with pytest.raises(HTTPError, match="400"):
        urlopen(Request(demo_url, headers={"Host": "news.example"}))


def test_the_incidents_tab_adds_each_article_to_the_example_reports(page, report):
    page.get_by_label("Article").fill("Police arrested the smuggler Tobias Quellmore in Hamburg on Monday.")
    click_button(page, "Find events")
    expect(report.locator(".text")).to_contain_text("Quellmore")
    select_tab(page, "Incidents")
    incidents = page.frame_locator("iframe[title=Incidents]")
    expect(incidents.locator(".incident", has_text="Lyon").first).to_be_visible()
    incidents.get_by_role("searchbox").fill("Quellmore")
    incidents.locator(".incident h3 a").click()
    expect(incidents.locator("blockquote mark").first).to_have_text("Tobias Quellmore")
    expect(incidents.locator("blockquote mark", has_text="arrested").first).to_be_attached()
