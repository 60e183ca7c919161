"""Accuracy of the page reader on saved news pages: python -m benchmarks.pages DATA [--each]"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from mmee import Document
from mmee.io import read_documents


@dataclass
class PageScore:
    name: str
    body_f1: float
    gold_captions: list[str]
    missed_captions: list[str]
    predicted_captions: list[str]
    spurious_captions: list[str]


def count_trigrams(text: str) -> Counter[str]:
    """Count the character trigrams of the lowercase letters and digits of `text`."""
    characters = "".join(filter(str.isalnum, text.lower()))
    return Counter(characters[start : start + 3] for start in range(len(characters) - 2))


def covers_caption(predicted: str, gold: str) -> bool:
    """Return whether `predicted` contains 90% of the trigrams of `gold`."""
    gold_trigrams = count_trigrams(gold)
    return (count_trigrams(predicted) & gold_trigrams).total() >= 0.9 * gold_trigrams.total()


def score_pages(directory: Path) -> Iterator[PageScore]:
    """Yield the score of each NAME.html.gz in `directory` against its NAME.expected.json."""
    for path in sorted(directory.glob("*.html.gz")):
        name = path.name.removesuffix(".html.gz")
        gold = json.loads((directory / f"{name}.expected.json").read_bytes())
        [item] = read_documents(path)
        document = item if isinstance(item, Document) else Document(text="")
        gold_paragraphs = list(gold["body"]["summary"])
        for section in gold["body"]["sections"]:
            gold_paragraphs += section["headline"] + section["paragraphs"]
        predicted_trigrams = count_trigrams(document.text)
        gold_trigrams = count_trigrams(" ".join(gold_paragraphs))
        shared_count = (predicted_trigrams & gold_trigrams).total()
        # A gallery repeats its captions, and each counts once.
        gold_captions = list(dict.fromkeys(image["caption"] for image in gold["images"] if image["caption"]))
        captions = [image.caption for image in document.images if image.caption]
        yield PageScore(
            name=name,
            body_f1=2 * shared_count / (predicted_trigrams.total() + gold_trigrams.total()),
            gold_captions=gold_captions,
            missed_captions=[
                text for text in gold_captions if not any(covers_caption(caption, text) for caption in captions)
            ],
            predicted_captions=captions,
            spurious_captions=[
                text for text in captions if not any(covers_caption(text, other) for other in gold_captions)
            ],
        )


def aggregate_scores(scores: list[PageScore]) -> dict[str, float]:
    """Return the mean body F1 and the caption recall and precision over `scores`, in percent."""
    missed_count = sum(len(score.missed_captions) for score in scores)
    spurious_count = sum(len(score.spurious_captions) for score in scores)
    return {
        "body F1": 100 * mean(score.body_f1 for score in scores),
        "caption recall": 100 - 100 * missed_count / sum(len(score.gold_captions) for score in scores),
        "caption precision": 100 - 100 * spurious_count / sum(len(score.predicted_captions) for score in scores),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that contains pages/")
    parser.add_argument("--each", action="store_true", help="list each page, with its missed and spurious captions")
    arguments = parser.parse_args()
    start_time = time.process_time()
    scores = list(score_pages(arguments.data / "pages"))
    for score in scores if arguments.each else ():
        print(f"{score.name}: body F1 {100 * score.body_f1:.1f}")
        for label, captions in (("missed", score.missed_captions), ("spurious", score.spurious_captions)):
            for caption in captions:
                print(f"  {label}: {caption[:100]!r}")
    print(f"{len(scores)} pages, {sum(len(score.gold_captions) for score in scores)} gold captions")
    print(", ".join(f"{name} {value:.1f}" for name, value in aggregate_scores(scores).items()))
    print(f"{(time.process_time() - start_time) / len(scores):.2f} CPU seconds a page")


if __name__ == "__main__":
    main()
