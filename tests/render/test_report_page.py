"""The report in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from mmee import Result
from mmee.events import Event
from mmee.render import write_report
from tests.render.samples import TEXT, build_arrest_result, build_mention, build_resolved_result, build_span

MARKUP = '"\'></title></script><img src="x" onerror="throw 1"><b id="injected">{{ 7 * 7 }}&amp;'


@pytest.fixture
def open_report(page, tmp_path):
    def open_report(*results, **options):
        with (tmp_path / "report.html").open("wb") as sink:
            write_report(results, sink, **options)
        page.goto((tmp_path / "report.html").as_uri())

    return open_report


def get_texts(page, selector):
    return page.locator(selector).all_text_contents()


def get_highlighted(page):
    """Return the texts of the highlighted marks and boxes."""
    return get_texts(page, "mark.highlighted"), get_texts(page, ".box.highlighted")


def get_visible_types(page):
    return get_texts(page, ".card:visible h3 bdi")


def test_spans_are_marked_and_boxes_align_with_the_image(page, open_report, protest_image_path):
    open_report(build_arrest_result(protest_image_path))
    assert page.locator(".text").inner_text().split() == TEXT.split()
    assert get_texts(page, "mark.trigger") == ["detain", "held", "attacked", "resign"]
    assert get_texts(page, "mark.argument") == ["man", "Police", "men", "Lyon", "mayor"]
    assert get_texts(page, ".realis") == ["negated"]
    assert page.locator("img").evaluate("image => image.naturalWidth") == 720
    image = page.locator("img").bounding_box()
    box = page.locator(".box", has_text="Person").bounding_box()
    scale = 900 / image["width"]
    actual = [box["x"] - image["x"], box["y"] - image["y"], box["width"], box["height"]]
    assert [side * scale for side in actual] == pytest.approx([450, 150, 225, 300], abs=1)


@pytest.mark.parametrize("selector", [".row:has-text('two men')", "mark:text-is('men')", ".box:has-text('Person')"])
def test_hovering_over_an_argument_highlights_its_span_and_its_box(page, open_report, protest_image_path, selector):
    open_report(build_arrest_result(protest_image_path))
    words = page.locator("mark:text-is('men')")
    get_background = "element => getComputedStyle(element).backgroundColor"
    initial_background = words.evaluate(get_background)
    page.locator(selector).first.hover()
    assert get_highlighted(page) == (["men"], ["Person 2"])
    assert words.evaluate(get_background) != initial_background
    page.locator("h1").hover()
    assert get_highlighted(page) == ([], [])


@pytest.mark.parametrize("linked_arguments", [[], [(7, 1), (1, 7)]])
def test_an_argument_with_no_link_highlights_only_itself(page, open_report, protest_image_path, linked_arguments):
    open_report(build_arrest_result(protest_image_path, linked_arguments))
    page.locator(".row", has_text="two men").first.hover()
    assert get_highlighted(page) == (["men"], [])
    page.locator(".box", has_text="Person").hover()
    assert get_highlighted(page) == ([], ["Person 2"])


def test_focus_highlights_an_argument_and_a_heading_highlights_its_event(page, open_report, protest_image_path):
    open_report(build_arrest_result(protest_image_path), build_arrest_result(protest_image_path))
    page.locator(".clause").first.focus()
    page.keyboard.press("Tab")
    assert get_highlighted(page) == (["Police"], [])
    page.locator("h3").first.hover()
    assert get_highlighted(page) == (["detain", "man", "Police", "held", "men", "Lyon"], ["Arrested by 1", "Person 2"])


def test_related_elements_are_scrolled_into_the_viewport(page, open_report, protest_image_path):
    result = build_arrest_result(protest_image_path, text=TEXT + "\n\nNothing more happened." * 200)
    result.images[:0] = [result.images[0].model_copy(update={"id": image_id}) for image_id in "abcd"]
    result.events += [Event(type="T", image_mentions=[{"image": image_id}]) for image_id in "abcd"]
    open_report(result)
    row = page.locator(".row:has-text('two men')").first
    box = page.locator(".box").first
    words = page.locator("mark:text-is('men')").first
    page.evaluate("scrollTo(0, 2000)")
    expect(box).not_to_be_in_viewport()
    row.hover()
    expect(box).to_be_in_viewport(ratio=0.9)
    expect(words).not_to_be_in_viewport()
    row.click()
    expect(words).to_be_in_viewport()


def test_filters_hide_cards_with_their_marks_and_boxes(page, open_report, protest_image_path):
    open_report(build_arrest_result(protest_image_path), Result(id="calm", text="Nothing happened in Orléans."))
    expect(page.locator("#count")).to_have_text("3 events in 2 articles")
    expect(page.get_by_label("Verdict")).to_be_hidden()
    page.get_by_label("Type").select_option("Conflict.Attack")
    assert (get_visible_types(page), get_texts(page, "mark:not(.filtered)")) == (
        ["Conflict.Attack"],
        ["men", "attacked"],
    )
    expect(page.locator(".box:visible")).to_have_count(0)
    page.locator("mark:text-is('men')").hover()
    assert get_highlighted(page) == (["men"], [])
    expect(page.locator("#count")).to_have_text("1 of 3 events in 1 of 2 articles")
    page.get_by_label("In text and photo").check()
    expect(page.locator("#no-matches")).to_be_visible()
    page.get_by_label("Type").select_option("")
    assert get_visible_types(page) == ["Justice.Arrest-Jail"]
    expect(page.locator(".box:visible")).to_have_count(2)
    page.get_by_label("In text and photo").uncheck()
    page.get_by_label("Score from").fill("0.6")
    assert get_visible_types(page) == ["Justice.Arrest-Jail", "Conflict.Attack"]
    page.get_by_label("Score from").fill("0")
    page.get_by_label("Search").fill("ORLEANS")
    assert get_texts(page, "article:visible h2") == ["calm"]


def test_verdicts_and_notes_are_shown_and_filtered(page, open_report):
    events = [
        {
            "type": "A",
            "text_mentions": [build_mention("held", build_span("men", role="R", verdict="missed"), verdict="right")],
        },
        {"type": "B", "text_mentions": [build_mention("resign", verdict="wrong", note="the gold type is C")]},
        {"type": "C", "text_mentions": [build_mention("bank", verdict=["no verdict"], note=5)]},
    ]
    open_report(Result(text=TEXT, events=events))
    assert (get_texts(page, ".verdict"), get_texts(page, ".note")) == (
        ["right", "missed", "wrong"],
        ["the gold type is C"],
    )
    for verdict, expected in (("missed", ["A"]), ("wrong", ["B"]), ("", ["A", "B", "C"])):
        page.get_by_label("Verdict").select_option(verdict)
        assert get_visible_types(page) == expected


def test_markup_is_escaped_in_every_field_and_nothing_is_fetched(page, open_report, http_server):
    span = {"start": 0, "end": len(MARKUP), "text": MARKUP}
    participant = {"role": MARKUP, "entity": MARKUP}
    mention = {"trigger": span, "arguments": [span | participant | {"phrase": MARKUP}]}
    mention |= dict.fromkeys(("note", "verdict", "source"), MARKUP)
    boxes = {"image": MARKUP, "arguments": [{"role": MARKUP, "box": [-5, 0, 10**400, 5]}], "note": MARKUP}
    event = {"type": MARKUP, "text_mentions": [mention, mention | {"caption_of": MARKUP}], "image_mentions": [boxes]}
    event |= {"participants": [participant, participant | {"entity": "undefined"}], "location": MARKUP}
    event["time"] = {"earliest": MARKUP}
    location = {"name": MARKUP, "country_code": MARKUP, "latitude": 0, "longitude": 0}
    image = {"id": MARKUP, "url": f"{http_server.url}/p.jpg", "caption": MARKUP, "width": 9, "height": 9}
    result = Result(
        **dict.fromkeys(("id", "title", "date", "language", "text"), MARKUP),
        url="javascript:alert(1)",
        images=[image],
        entities=[{"id": MARKUP, "name": MARKUP, "mentions": [span], "location": location}],
        times=[span | {"value": MARKUP}],
        events=[event],
        problems=[MARKUP],
    )
    open_report(result, Result(title="a lone surrogate \ud83d", url=f"{http_server.url}/{MARKUP}"), title=MARKUP)
    page.locator(".record .row").first.hover()
    assert get_texts(page, ".box") == [f"{MARKUP} 1"]
    assert page.locator("img, #injected").count() == 0
    assert page.locator("a").count() == 1
    for selector in (
        "h1",
        "h2",
        ".text",
        "h3 bdi",
        ".role",
        ".note",
        ".problem",
        ".value bdi",
        ".source",
        "figcaption mark",
    ):
        assert get_texts(page, selector)[0] == MARKUP
    page.get_by_label("Type").select_option(MARKUP)
    expect(page.locator("#count")).to_have_text("1 event in 1 of 2 articles")
    assert http_server.requested_paths == []


def test_a_repeated_title_is_shown_once_and_misaligned_offsets_mark_nothing(page, open_report):
    text = "Mayor quits\n\nShe quits today."
    mentions = [build_mention("quits", passage=text), {"trigger": {"start": 18, "end": 23, "text": "quits"}}]
    open_report(Result(title="Mayor quits", text=text, events=[{"type": "Quit", "text_mentions": mentions}]))
    assert (get_texts(page, "h2 mark"), get_texts(page, ".text mark")) == (["quits"], [])
    assert page.locator(".text").inner_text().strip() == "She quits today."


def test_filters_and_highlighting_work_with_1000_articles(page, open_report, protest_image_path):
    open_report(
        *(
            build_arrest_result(protest_image_path if index == 999 else "absent.png", id=f"no-{index}.")
            for index in range(1000)
        )
    )
    page.get_by_label("In text and photo").check()
    expect(page.locator("#count")).to_have_text("1,000 of 3,000 events in 1,000 articles")
    page.locator("article").last.locator(".row", has_text="two men").first.hover()
    assert get_highlighted(page) == (["men"], ["Person 2"])
    page.get_by_label("Search").fill("no-999.")
    expect(page.locator("img")).to_be_in_viewport()


def test_a_notebook_shows_a_result_in_an_iframe(page, protest_image_path):
    page.set_content(f"<p>A cell</p>{build_arrest_result(protest_image_path)._repr_html_()}")
    frame = page.frame_locator("iframe")
    frame.get_by_label("In text and photo").check()
    frame.locator(".row", has_text="two men").first.hover()
    assert (get_highlighted(frame), get_visible_types(frame)) == ((["men"], ["Person 2"]), ["Justice.Arrest-Jail"])
    assert page.locator(".card").count() == 0


def test_a_card_starts_with_the_resolved_record(page, open_report, protest_image_path):
    open_report(build_resolved_result(protest_image_path))
    rows = [" ".join(text.split()) for text in get_texts(page, ".record .row")]
    assert rows == [
        "Person Ana Ruiz",
        "Location Lyon, France",
        "Date 2026-03-02",
        "Perpetrator Ana Ruiz alleged",
        "Victim passengers at least 14",
        "Date 2026-02-23 to 2026-03-01",
    ]
    assert page.locator(".origin > span:first-child").all_inner_texts() == [
        "Title",
        "Text",
        "Text, according to prosecutors",
    ]
    assert get_texts(page, "h2 mark.trigger") == ["held"]
    expect(page.locator(".text mark", has_text="Monday")).to_have_attribute("title", re.compile("2026-03-02"))


def test_hovering_over_an_entity_highlights_its_mentions_in_every_passage(page, open_report, protest_image_path):
    open_report(build_resolved_result(protest_image_path), build_resolved_result(protest_image_path))
    mentions = ["Ruiz", "Ruiz", "Ana Ruiz", "She"]
    for selector, boxes in (("figcaption mark", []), (".record .row", ["Person 1"]), (".row:has-text('She')", [])):
        page.locator(selector).first.hover()
        assert get_highlighted(page) == (mentions, boxes)
    page.get_by_label("Type").select_option("Justice.Arrest-Jail")
    page.locator("mark.entity:text-is('She')").first.hover()
    assert get_highlighted(page) == (mentions, [])


def test_search_matches_all_terms_in_any_order_and_quoted_phrases(page, open_report, protest_image_path):
    open_report(build_resolved_result(protest_image_path))
    search = page.get_by_label("Search")
    queries = {"passengers  LYÓN": 1, "france injure": 1, "Lyon Paris": 0, '"Lyon Monday"': 0, '"Lyon on Monday"': 1}
    for query, article_count in queries.items():
        search.fill(query)
        assert page.locator("article:not([hidden])").count() == article_count, query
    page.wait_for_function("() => [...CSS.highlights.get('search')].join() === 'Lyon on Monday'")
