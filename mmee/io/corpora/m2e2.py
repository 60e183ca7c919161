"""The files of the M2E2 benchmark (Li et al., ACL 2020) as gold documents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mmee.document import Photo
from mmee.errors import InputError
from mmee.events import ImageArgument, ImageMention, Link, Result, TextArgument, TextMention, group_events
from mmee.io.corpora.files import (
    Row,
    SkipHandler,
    list_files,
    load_json,
    log_skipped,
    skip_inconsistent,
    wrap_format_errors,
)
from mmee.io.corpora.tokens import Offsets, convert_token_span, split_lines
from mmee.io.images import has_image_suffix
from mmee.io.text_files import read_text
from mmee.spans import Span

TEXT_FILES = ("text_multimedia_event.json", "text_only_event.json")
IMAGE_FILES = ("image_multimedia_event.json", "image_only_event.json")
LINK_FILE = "crossmedia_coref.txt"
LABEL_FILES = (*TEXT_FILES, *IMAGE_FILES, LINK_FILE)


class _LabelledSpan(NamedTuple):
    label: str  # an event type or a role
    start: int
    end: int


@dataclass
class _Sentence:
    text: str
    offsets: Offsets
    arguments_by_trigger: dict[_LabelledSpan, list[_LabelledSpan]] = field(default_factory=dict)
    multimedia_triggers: set[_LabelledSpan] = field(default_factory=set)

    def get_span_fields(self, span: _LabelledSpan, base: int) -> Row:
        return {"start": base + span.start, "end": base + span.end, "text": self.text[span.start : span.end]}


@dataclass
class _Article:
    sentences: dict[int, _Sentence] = field(default_factory=dict)
    image_paths: dict[str, Path] = field(default_factory=dict)
    listed_images: set[str] = field(default_factory=set)  # the images that its sentences name
    image_mentions: list[tuple[str, ImageMention]] = field(default_factory=list)
    links: list[tuple[int, _LabelledSpan, int]] = field(default_factory=list)  # sentence, trigger and image mention


def read_m2e2(paths: Sequence[Path], on_skip: SkipHandler = log_skipped) -> list[Result]:
    """Read the label files and images in `paths`, at any depth. Inconsistent annotations go to `on_skip`."""
    files = {file.name: file for file in list_files(paths)}
    if files.keys().isdisjoint(TEXT_FILES + IMAGE_FILES):
        raise InputError(f"{paths[0]}: contains none of M2E2's files ({', '.join(TEXT_FILES + IMAGE_FILES)})")
    articles: dict[str, _Article] = defaultdict(_Article)
    image_paths = [file for file in files.values() if has_image_suffix(file)]
    for name in filter(files.__contains__, TEXT_FILES):
        _read_sentences(files[name], articles, on_skip)
    for name in filter(files.__contains__, IMAGE_FILES):
        image_directory = image_paths[0].parent if image_paths else files[name].parent / "images"
        _read_image_mentions(files[name], image_directory, articles, on_skip)
    for path in image_paths:
        article_id = path.stem.rpartition("_")[0]
        if article_id in articles:
            articles[article_id].image_paths[path.stem] = path
    if LINK_FILE in files:
        _read_links(files[LINK_FILE], articles, on_skip)
    return [_build_document(article_id, articles[article_id]) for article_id in sorted(articles)]


def _normalize_type(corpus_type: str) -> str:
    return corpus_type.replace(":", ".")


def _rebuild_sentence(words: list[str], word_bounds: list[list[str]]) -> _Sentence:
    """The `sentence` field lacks the final stop that `words` has. `word_bounds` shows where there were spaces."""
    text = ""
    offsets = []
    previous_last = None
    for word, (first, last) in zip(words, word_bounds, strict=True):
        if previous_last not in (None, int(first) - 1):
            text += " "
        offsets.append((len(text), len(text) + len(word)))
        text += word
        previous_last = int(last)
    return _Sentence(text, offsets)


def _read_sentences(path: Path, articles: dict[str, _Article], on_skip: SkipHandler) -> None:
    for number, entry in enumerate(load_json(path, list, "M2E2"), 1):
        location = f"{path}: entry {number}"
        with wrap_format_errors(location, "M2E2"):
            article_id, _, sentence_number = entry["sentence_id"].rpartition("_")
            article = articles[article_id]
            sentence = _rebuild_sentence(entry["words"], entry["index"])
            sentence = article.sentences.setdefault(int(sentence_number), sentence)
            article.listed_images.update(image.removesuffix(".jpg") for image in entry.get("image") or [])
            for event in entry["golden-event-mentions"]:
                with skip_inconsistent(f"{location}: trigger", on_skip):
                    trigger = _add_event(event, sentence, location, on_skip)
                    if path.name == TEXT_FILES[0]:
                        sentence.multimedia_triggers.add(trigger)


def _add_event(event: Row, sentence: _Sentence, location: str, on_skip: SkipHandler) -> _LabelledSpan:
    type_name = _normalize_type(event["event_type"])
    trigger = _LabelledSpan(type_name, **convert_token_span(event["trigger"], sentence.offsets))
    arguments = sentence.arguments_by_trigger.setdefault(trigger, [])
    for annotation in event["arguments"]:
        with skip_inconsistent(f"{location}: argument {annotation['role']}", on_skip):
            argument = _LabelledSpan(annotation["role"], **convert_token_span(annotation, sentence.offsets))
            if argument not in arguments:
                arguments.append(argument)
    return trigger


def _read_image_mentions(path: Path, directory: Path, articles: dict[str, _Article], on_skip: SkipHandler) -> None:
    for image_id, entry in load_json(path, dict, "M2E2").items():
        location = f"{path}: image {image_id}"
        with wrap_format_errors(location, "M2E2"):
            arguments = []
            for role, boxes in entry["role"].items():
                for flag, *box in boxes:
                    with skip_inconsistent(f"{location}: role {role}", on_skip):
                        arguments.append(ImageArgument(role=role, box=box, group=str(flag) == "0"))
            article = articles[image_id.rpartition("_")[0]]
            article.image_paths[image_id] = directory / f"{image_id}.jpg"
            mention = _normalize_type(entry["event_type"]), ImageMention(image=image_id, arguments=arguments)
            if mention not in article.image_mentions:
                article.image_mentions.append(mention)


def _read_links(path: Path, articles: dict[str, _Article], on_skip: SkipHandler) -> None:
    for number, line in enumerate(split_lines(read_text(path)), 1):
        if not line.strip():
            continue
        with wrap_format_errors(f"{path}:{number}", "M2E2"):
            sentence_id, image_name, corpus_type = line.split()
            article_id, _, suffix = sentence_id.rpartition("_")
            sentence_number = int(suffix)
        type_name = _normalize_type(corpus_type)
        image_id = image_name.removesuffix(".jpg")
        article = articles.get(article_id, _Article())
        sentence = article.sentences.get(sentence_number, _Sentence("", []))
        triggers = [trigger for trigger in sorted(sentence.multimedia_triggers) if trigger.label == type_name]
        image_keys = [(image_type, mention.image) for image_type, mention in article.image_mentions]
        if triggers and (type_name, image_id) in image_keys:
            image_index = image_keys.index((type_name, image_id))
            article.links += [(sentence_number, trigger, image_index) for trigger in triggers]
        else:
            on_skip(f"{path}:{number}: {sentence_id} and {image_id} do not both have a {corpus_type} event")


def _build_document(article_id: str, article: _Article) -> Result:
    text = ""
    text_mentions: list[tuple[str, TextMention]] = []
    mention_indices = {}
    segments = []
    for sentence_number, sentence in sorted(article.sentences.items()):
        if text:
            text += "\n\n"
        base = len(text)
        text += sentence.text
        for trigger, arguments in sentence.arguments_by_trigger.items():
            mention = TextMention(
                trigger=Span(**sentence.get_span_fields(trigger, base)),
                sentence=Span(start=base, end=len(text)),
                arguments=[TextArgument(role=span.label, **sentence.get_span_fields(span, base)) for span in arguments],
            )
            mention_indices[sentence_number, trigger] = len(text_mentions)
            text_mentions.append((trigger.label, mention))
        tokens = [(base + start, base + end) for start, end in sentence.offsets]
        segments.append({"id": f"{article_id}_{sentence_number}", "tokens": tokens})
    links = [
        Link(text_mention=mention_indices[sentence_number, trigger], image_mention=image_index)
        for sentence_number, trigger, image_index in dict.fromkeys(article.links)
    ]
    extra_fields: Row = {"tokenized": segments}
    if absent_images := sorted(article.listed_images - article.image_paths.keys()):
        extra_fields["absent_images"] = absent_images
    return Result(
        id=article_id,
        language="en",
        text=text,
        images=[Photo(id=name, path=str(path.absolute())) for name, path in sorted(article.image_paths.items())],
        events=group_events(text_mentions, article.image_mentions, links),
        **extra_fields,
    )
