"""The Markdown reader."""

import pytest

from tests.io.samples import SITE, get_texts, make_png


def test_markdown_gives_plain_text_and_captioned_images(tmp_path, read_content):
    (tmp_path / "a b.png").write_bytes(make_png())
    source = (
        "\ufeff---\ntitle: 'Ferry: a protest'\ndate: 2024-03-04\nlang: en\n---\n# Arrests\n"
        "Police **arrested** [two men](https://news.example/men)\non Monday.\n\n"
        "![An alternative](<a b.png>)\n\n![alt][r]\n\n![alt](c.png)\n*In italics.*\n\n- One\n- Two\n\n"
        '[r]: https://news.example/b.png "A title"\n'
    )
    [document] = read_content("a.md", source.replace("\n", "\r\n"))
    assert document.text == "Arrests\n\nPolice arrested two men on Monday.\n\nOne\n\nTwo"
    assert (document.title, document.date, document.language) == ("Ferry: a protest", "2024-03-04", "en")
    assert [(image.path or image.url, image.caption) for image in document.images] == [
        (str(tmp_path / "a b.png"), "An alternative"),
        (f"{SITE}/b.png", "A title"),
        (str(tmp_path / "c.png"), "In italics."),
    ]


@pytest.mark.parametrize("front_matter", ["", "---\ntitle: Mayor quits\n---\n"])
def test_heading_that_is_the_title_is_not_repeated_in_the_text(read_content, front_matter):
    [document] = read_content("a.md", f"{front_matter}# Mayor quits\n\nShe left.")
    assert (document.title, document.text) == ("Mayor quits", "She left.")


def test_front_matter_is_yaml(read_content):
    front_matter = "# draft\ntitle: >\n  Mayor\n  quits\ndate: 2024-03-04T09:30:00+01:00 # local\nlang: no\ntags: [a]"
    [document] = read_content("a.md", f"---\n{front_matter}\n---\nShe left.")
    assert (document.title, document.date, document.language) == ("Mayor quits", "2024-03-04T09:30:00+01:00", "no")
    assert "line 3: the front matter" in get_texts(read_content("a.md", "---\nlang: en\ntitle: 'A\n---\nB."))[0]


def test_deep_list_is_read_completely_or_fails(read_content):
    def make_list(depth):
        return "".join(f"{'  ' * level}- Item {level}\n" for level in range(depth)) + "\nThe end."

    [text] = get_texts(read_content("a.md", make_list(49)))
    assert text.split("\n\n") == [*(f"Item {level}" for level in range(49)), "The end."]
    assert "limit of 49 levels" in get_texts(read_content("a.md", make_list(50)))[0]
