"""Writes the image files that the configs name under prepared/: python -m vision.prepare DATA OUTPUT"""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmee import Photo, Result
from mmee.events import Event, ImageMention
from mmee.io import read_results
from mmee.io.images import decode_image
from text.prepare import parse_directory_arguments, write_documents

CLASS_CORPORA = ("crisismmd", "wider-events", "eyantra")
_HEADLINE_COUNT = 300  # that train the alignment
_CAPTION_COUNT = 2200  # that train the sentence projection


def _read_rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


class ImageLabels:
    """The labels in vision/types.jsonl and vision/boxes.jsonl, by image id."""

    def __init__(self) -> None:
        directory = Path(__file__).parent
        self._boxes = {(image_id, name): rows for image_id, name, rows in _read_rows(directory / "boxes.jsonl")}
        self.type_names: dict[str, list[str]] = {image_id: [name] for image_id, name in self._boxes}
        self.type_names.update(_read_rows(directory / "types.jsonl"))

    def iter_events(self, image: Photo) -> Iterator[Event]:
        for name in self.type_names.get(str(image.id), ()):
            fields: dict[str, Any] = {"image": image.id, "labelled": ["image_events"]}
            if rows := self._boxes.get((image.id, name)):
                decoded_image = decode_image(image)
                sides = [decoded_image.width, decoded_image.height] * 2
                fields = {"image": image.id, "arguments": []}
                for role, *percentages, is_group in rows:
                    box = [side * percentage / 100 for side, percentage in zip(sides, percentages, strict=True)]
                    fields["arguments"].append({"role": role, "box": box, "group": is_group})
            yield Event(type=name, image_mentions=[ImageMention.model_validate(fields)])


def read_news_photos(data_directory: Path, split: str) -> list[Result]:
    """Return the documents of news-photos in `split`, with our events of the types that their labels predate."""
    labels = ImageLabels()
    paths = [data_directory / f"news-photos/{kind}.{split}.jsonl" for kind in ("captioned", "uncaptioned")]
    documents = [document for path in paths for document in read_results(path)]
    for document in documents:
        document.events += [event for image in document.images for event in labels.iter_events(image)]
    return documents


def iter_class_images(data_directory: Path, corpus: str, split: str) -> Iterator[tuple[Photo, dict[str, Any]]]:
    """Yield each image of class-photos/`corpus` in `split`, with its line of the index."""
    directory = (data_directory / "class-photos" / corpus).absolute()
    for row in _read_rows(directory / "index.jsonl"):
        if row["split"] == split:
            yield Photo(id=row["id"], path=str(directory / row["path"])), row


def main() -> None:
    data_directory, output_directory = parse_directory_arguments(__doc__)
    directory = output_directory / "prepared"
    documents = read_results(data_directory / "caption-pairs/train.jsonl")
    headlines = [document for document in documents if str(document.id).startswith("headline-")]
    write_documents(directory, "headlines", headlines[:_HEADLINE_COUNT])
    sentences = read_results(data_directory / "news-sentences/unlabelled.jsonl.gz")
    captions = [sentence for sentence in sentences if str(sentence.id).startswith("voa")]
    random.Random(0).shuffle(captions)
    write_documents(directory, "captions", captions[:_CAPTION_COUNT])
    write_documents(directory, "news-photos", read_news_photos(data_directory, "train"))

    labels = ImageLabels()
    images = [document.images[0] for document in headlines]
    images += [image for corpus in CLASS_CORPORA for image, _ in iter_class_images(data_directory, corpus, "train")]
    labeled_documents = [
        Result(id=image.id, images=[image], events=list(labels.iter_events(image)))
        for image in images
        if image.id in labels.type_names
    ]
    write_documents(directory, "labelled-images", labeled_documents)
    # The headline images with boxes are all of the types of `ace`, so the `base` and `fast` presets train on them.
    boxed = [item for item in labeled_documents if any(mention.arguments for _, mention in item.iter_image_mentions())]
    write_documents(directory, "boxed-headlines", [item for item in boxed if str(item.id).startswith("headline-")])


if __name__ == "__main__":
    main()
