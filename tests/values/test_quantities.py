import pytest

from mmee.values.quantities import QuantityReader


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("At least 14 people were killed.", "people", (14, "at_least")),
        ("More than 1,200 homes burned.", "homes", (1200, "at_least")),
        ("Up to twenty-five miners are trapped.", "miners", (25, "at_most")),
        ("Police arrested about two hundred students.", "students", (200, "about")),
        ("Two dozen soldiers died.", "soldiers", (24, "exact")),
        ("Between 20 and 30 passengers drowned.", "passengers", (20, "at_least")),
        ("The truck ran over two children.", "children", (2, "exact")),
        ("The toll rose from 60 to 87.", "toll", (87, "exact")),
        ("The toll rose to 87.", "87", (87, "exact")),
        ("Eleven of the officers were sentenced and eight were acquitted.", "officers", (11, "exact")),
        ("Eleven of the officers were sentenced and eight were acquitted.", "eight", (8, "exact")),
        ("Dozens of people were killed.", "people", (None, "about")),
        ("Thousands of students marched.", "students", (None, "about")),
        ("Two 17-year-old boys were shot.", "boys", (2, "exact")),
        ("The 16 and 17-year-old students died.", "students", None),
        ("Protesters were arrested.", "Protesters", None),
        ("Ann Cole, 65, was charged.", "Cole", None),
        ("He fired .38 caliber bullets.", "bullets", None),
        ("He carried 9 mm pistols.", "pistols", None),
        ("The 2016 candidates met.", "candidates", None),
        ("Some 40 percent of workers went on strike.", "workers", None),
    ],
)
def test_count(parse_text, text, word, expected):
    parse = parse_text(text)
    index = parse.words.index(word)
    match = QuantityReader(parse).read_count(index, index)
    assert (match and (match.quantity.value, match.quantity.qualifier)) == expected


@pytest.mark.parametrize(
    ("language", "text", "word", "expected"),
    [
        ("de", "Mindestens zwölf Menschen wurden getötet.", "Menschen", (12, "at_least")),
        ("es", "Murieron más de 1.200 personas.", "personas", (1200, "at_least")),
        ("fr", "Environ 12 000 personnes ont manifesté.", "personnes", (12000, "about")),
    ],
)
def test_count_in_other_languages(parse_text, language, text, word, expected):
    parse = parse_text(text, language)
    index = parse.words.index(word)
    quantity = QuantityReader(parse).read_count(index, index).quantity
    assert (quantity.value, quantity.qualifier) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [("witness", True), ("she", True), ("police", False), ("women", False), ("family", False), ("guard", False)],
)
def test_only_a_singular_person_is_one(parse_text, word, expected):
    parse = parse_text("A witness told police that she saw women and a family, but no guard.")
    index = parse.words.index(word)
    assert QuantityReader(parse).is_one_person(index, index, is_name=False) == expected
