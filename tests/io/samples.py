"""A fictional news page, and helpers that the tests of the readers share."""

from io import BytesIO

from PIL import Image

from mmee.io.jsonl import DocumentReadFailure

PARAGRAPHS = [
    "Police arrested two men outside the town hall of Port Averly on Monday, after a protest at the café by the quay.",
    "Hundreds of dock workers had marched through the centre of the town against the closure of the island ferry.",
    "One officer was injured, and the harbour company said that it would meet the union again later in the week.",
    "The ferry has run for ninety years, and is the one link between the mainland and the four villages on the island.",
]
TEXT = "\n\n".join(PARAGRAPHS)
CAPTION = "Workers march to the harbour."
SITE = "https://news.example"


def make_paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def make_page(inserted="", head="", after_article="", before_body="", after_body=""):
    """Return a page with `inserted` after its first paragraph."""
    return f"""<!doctype html><html lang="en-GB"><head><title>Ferry protest | Averly Post</title>{head}
    <link rel="canonical" href="{SITE}/2024/ferry"><meta property="article:published_time" content="2024-03-04T09:00Z">
    </head><body><header><a href="/"><img src="/masthead.png"></a><nav><a href="/sport">Sport</a></nav></header>
    <article><h1>Ferry protest</h1><div class="author"><img src="/staff/1.jpg"></div>{before_body}
    <div class="story">{make_paragraphs(PARAGRAPHS[:1])}{inserted}{make_paragraphs(PARAGRAPHS[1:])}</div>{after_body}
    </article>{after_article}<footer>All rights reserved</footer>"""


def make_figure(source):
    return f'<figure><img src="{source}"><figcaption>{CAPTION}</figcaption></figure>'


def make_png(size=(300, 200)):
    buffer = BytesIO()
    Image.new("RGB", size, "red").save(buffer, "PNG")
    return buffer.getvalue()


def get_texts(items):
    """Return the text of each document, or the problem of each failure."""
    return [item.problem if isinstance(item, DocumentReadFailure) else item.text for item in items]
