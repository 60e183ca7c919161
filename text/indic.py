"""Reads the disaster and attack triggers of the Hindi and Bengali corpus as sentences of the `news` types."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mmee import Result
from mmee.spans import Span
from mmee.text.segment import split_sentences
from text.corpora import read_rows

_CORPUS_TYPES = {
    "Disaster.Fire": ("FIRE", "FOREST_FIRE"),
    "Disaster.Flood": ("FLOODS", "TSUNAMI"),
    "Disaster.Earthquake": ("EARTHQUAKE",),
    "Disaster.Storm": ("STORM", "TORNADO", "CYCLONE", "HURRICANE", "HAIL_STORMS", "BLIZZARD"),
    "Disaster.Landslide": ("LAND_SLIDE", "AVALANCHES", "ROCK_FALL"),
    "Disaster.Eruption": ("VOLCANO",),
    "Disaster.Extreme-Weather": ("COLD_WAVE", "HEAT_WAVE", "DROUGHT"),
    "Accident.Crash": ("VEHICULAR_COLLISION", "TRAIN_COLLISION", "TRANSPORT_HAZARDS", "AVIATION_HAZARD"),
    "Conflict.Attack": ("SHOOT_OUT", "SUICIDE_ATTACK", "TERRORIST_ATTACK", "NORMAL_BOMBING", "ARMED_CONFLICTS"),
}
NEWS_TYPES = {name: news_type for news_type, names in _CORPUS_TYPES.items() for name in names}

_MAX_SENTENCE_WORDS = 40
_MAX_SENTENCES_PER_TRIGGER = 25  # a few words, such as "earthquake", are most of the labels
_MIN_HEAD_COUNT = 2


def read_indic_sentences(corpora_directory: Path, language: str) -> Iterator[Result]:
    """Yield training sentences with triggers, labelled only for the types that they have.

    The corpus labels phrases. A phrase's trigger is its word that is most often a whole label of that type, and a
    sentence with a phrase that has no such word is omitted.
    """
    rows = read_rows(corpora_directory / f"indic-disasters/train-{language}.jsonl.gz")
    labeled_sentences = []
    for row in rows:
        events = [event for event in row["events"] if event["type"] in NEWS_TYPES]
        for sentence in split_sentences(row["text"], language):
            phrases = []
            for event in events:
                indices = sentence.find_word_indices(Span.model_construct(start=event["start"], end=event["end"]))
                if indices := [index for index in indices if sentence.words[index][0].isalpha()]:
                    phrases.append((NEWS_TYPES[event["type"]], indices))
            if phrases and len(sentence) <= _MAX_SENTENCE_WORDS:
                labeled_sentences.append((sentence, phrases))

    head_counts = Counter(
        (name, sentence.words[indices[0]])
        for sentence, phrases in labeled_sentences
        for name, indices in phrases
        if len(indices) == 1
    )
    usage_counts: Counter[tuple[str, str]] = Counter()
    for number, (sentence, phrases) in enumerate(labeled_sentences):
        heads = [
            max((head_counts[name, sentence.words[index]], name, index) for index in indices)
            for name, indices in phrases
        ]
        keys = [(name, sentence.words[index]) for _, name, index in heads]
        if min(heads)[0] < _MIN_HEAD_COUNT or min(usage_counts[key] for key in keys) >= _MAX_SENTENCES_PER_TRIGGER:
            continue
        usage_counts.update(keys)
        offset, _, text = sentence.get_span(0, -1)
        events = []
        for _, name, index in heads:
            start, end = sentence.offsets[index]
            events.append(
                {"type": name, "text_mentions": [{"trigger": {"start": start - offset, "end": end - offset}}]}
            )
        yield Result.model_validate(
            {
                "id": f"{language}:{number}",
                "language": language,
                "text": text,
                "events": events,
                "labelled_for": sorted({name for name, _ in keys}),
            }
        )
