"""Trains the open event tagger on documents whose every event has the type Open."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from mmee.errors import InputError
from mmee.ontology import OPEN_TYPE
from mmee.text.argument_head import REALIS_VALUES
from mmee.text.entity_decoding import find_head_word
from mmee.text.graph_encoder import EncodedSentence
from mmee.text.heads.open_events import OPEN_ROLES, OpenEventTagger, PredicatePairs
from mmee.training.entity_data import ConventionOffsets, LabeledState, Schedule, fit_modules, iter_labeled_states
from mmee.training.head_stage import HeadTrainingContext
from mmee.training.text_data import IGNORE_INDEX

_SCHEDULE = Schedule(epochs=6, learning_rate=3e-3, batch_size=600)
_ROLE_INDICES = {role: index for index, role in enumerate(OPEN_ROLES) if role} | {"Whom": OPEN_ROLES.index("What")}


@dataclass
class _Example:
    sentence: EncodedSentence
    has_arguments: bool
    convention: str | None
    realis: dict[int, int] = field(default_factory=dict)  # by each predicate's word index
    roles: dict[tuple[int, int], int] = field(default_factory=dict)  # by the predicate's and the argument's word index


def _iter_examples(labeled: LabeledState) -> Iterator[_Example]:
    gold = labeled.gold
    sentences = labeled.state.encoded_sentences
    examples = [
        _Example(sentence, "text_arguments" in labeled.scope.parts, labeled.convention) for sentence in sentences
    ]
    for name, mention in gold.iter_text_mentions():
        if name != OPEN_TYPE or any(argument.role not in _ROLE_INDICES for argument in mention.arguments):
            raise InputError(f"document {gold.id}: the head open_events learns only the type and roles of `open`")
        if not (trigger := labeled.find_words(mention, mention.trigger)):
            continue
        example = examples[trigger[0]]
        predicate = find_head_word(*trigger[1:], example.sentence.heads)
        example.realis[predicate] = REALIS_VALUES.index(mention.realis) if mention.realis else IGNORE_INDEX
        for argument in mention.arguments:
            if (words := labeled.find_words(mention, argument)) and words[0] == trigger[0]:
                head = find_head_word(*words[1:], example.sentence.heads)
                example.roles[predicate, head] = _ROLE_INDICES[argument.role]
    for example, key in zip(examples, labeled.state.passage_keys, strict=True):
        if gold.has_title_labels or not key.in_title:
            yield example


def train_head(context: HeadTrainingContext) -> None:
    """Train the head `open_events` on the triggers, realis and arguments of `context.documents`."""
    tagger = context.model.heads[context.name]
    assert isinstance(tagger, OpenEventTagger)
    examples = [item for labeled in iter_labeled_states(context, {"triggers"}) for item in _iter_examples(labeled)]
    conventions = [example.convention for example in examples]
    word_offsets = ConventionOffsets(conventions, tagger.word_output)
    pair_offsets = ConventionOffsets(conventions, tagger.pair_output)
    if any(conventions):  # the other examples define the output's rules
        examples += [example for example in examples if example.convention is None]

    def compute_loss(batch: list[_Example]) -> Tensor:
        sentences = [example.sentence for example in batch]
        batch_conventions = [example.convention for example in batch]
        lengths = [len(sentence.heads) for sentence in sentences]
        states, word_logits = tagger.tag_words(sentences)
        word_logits = word_logits + word_offsets(states, batch_conventions, lengths)
        realis = [item.realis.get(word) for item, length in zip(batch, lengths, strict=True) for word in range(length)]
        is_predicate = states.new_tensor([value is not None for value in realis])
        realis_targets = states.new_tensor([IGNORE_INDEX if value is None else value for value in realis]).long()

        pairs = PredicatePairs.from_predicates(sentences, [[*item.realis] * item.has_arguments for item in batch])
        pair_counts = Counter(index for index, _, _ in pairs.keys)
        hidden = tagger.encode_pairs(states, pairs)
        offsets = pair_offsets(hidden, batch_conventions, [pair_counts[index] for index in range(len(batch))])
        roles = [batch[index].roles.get((predicate, word), 0) for index, predicate, word in pairs.keys]
        loss = (
            binary_cross_entropy_with_logits(word_logits[:, 0], is_predicate, reduction="sum")
            + 0.5 * cross_entropy(word_logits[:, 1:], realis_targets, reduction="sum")
            + cross_entropy(tagger.pair_output(hidden) + offsets, states.new_tensor(roles).long(), reduction="sum")
        )
        return loss / _SCHEDULE.batch_size

    modules = [tagger, word_offsets, pair_offsets]
    fit_modules(context, modules, examples, lambda example: len(example.sentence.heads), compute_loss, _SCHEDULE)
