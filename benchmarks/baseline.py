"""The usual zero-shot baseline: an NLI model scores type descriptions, and a QA model extracts each role."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModelForQuestionAnswering, AutoModelForSequenceClassification, AutoTokenizer

from mmee import Ontology, Result
from mmee.nn.layers import MASKED_LOGIT

_NLI_MODEL = "facebook/bart-large-mnli"
_QA_MODEL = "distilbert/distilbert-base-cased-distilled-squad"
_CONTRADICTION_INDEX = 0
_ENTAILMENT_INDEX = 2
_MAX_ANSWER_TOKENS = 15
_WORD = re.compile(r"[^\W\d]{3,}")


class Baseline:
    """Predicts the types of `ontology` that reach `min_score`. Each prediction has a score, for threshold tuning."""

    def __init__(self, ontology: Ontology, min_score: float) -> None:
        self._ontology = ontology
        self._min_score = min_score
        self._nli_tokenizer = AutoTokenizer.from_pretrained(_NLI_MODEL)
        self._nli_model = AutoModelForSequenceClassification.from_pretrained(_NLI_MODEL).eval()
        self._qa_tokenizer = AutoTokenizer.from_pretrained(_QA_MODEL)
        self._qa_model = AutoModelForQuestionAnswering.from_pretrained(_QA_MODEL).eval()
        self._embed_word = cache(self._compute_word_embedding)

    def pipe(self, sentences: Iterable[Result]) -> Iterator[Result]:
        """Yield the prediction for each of `sentences`."""
        return map(self._extract_events, sentences)

    @torch.no_grad()
    def _extract_events(self, sentence: Result) -> Result:
        words = list(_WORD.finditer(sentence.text))
        events = []
        for type_name, score in zip(self._ontology.types, self._score_entailment(sentence.text), strict=True):
            if words and score >= self._min_score:
                trigger = self._select_trigger(words, type_name)
                mention = {
                    "trigger": {"start": trigger.start(), "end": trigger.end()},
                    "arguments": self._extract_arguments(sentence.text, trigger[0], type_name),
                    "score": score,
                }
                events.append({"type": type_name, "text_mentions": [mention]})
        return Result.model_validate({"id": sentence.id, "text": sentence.text, "events": events})

    def _compute_word_embedding(self, word: str) -> Tensor:
        token_ids = self._nli_tokenizer(f" {word.lower()}", add_special_tokens=False, return_tensors="pt").input_ids
        return normalize(self._nli_model.get_input_embeddings()(token_ids[0]).mean(0), dim=0)

    def _score_entailment(self, text: str) -> list[float]:
        hypotheses = [event_type.description for event_type in self._ontology.types.values()]
        batch = self._nli_tokenizer([text] * len(hypotheses), hypotheses, padding=True, return_tensors="pt")
        logits = self._nli_model(**batch, use_cache=False).logits[:, [_CONTRADICTION_INDEX, _ENTAILMENT_INDEX]]
        return list(logits.softmax(-1)[:, 1].tolist())

    def _select_trigger(self, words: Sequence[re.Match[str]], type_name: str) -> re.Match[str]:
        """NLI predicts no span, so select the word nearest to an example trigger in its input embeddings."""
        examples = torch.stack([self._embed_word(example) for example in self._ontology.types[type_name].triggers])
        return max(words, key=lambda word: float((examples @ self._embed_word(word[0])).max()))

    def _extract_arguments(self, text: str, trigger: str, type_name: str) -> list[dict[str, Any]]:
        roles = self._ontology.types[type_name].roles
        questions = [
            f"In the '{trigger}' event, what is the {role}: {description}?" for role, description in roles.items()
        ]
        batch = self._qa_tokenizer(
            questions, [text] * len(roles), padding=True, return_offsets_mapping=True, return_tensors="pt"
        )
        output = self._qa_model(batch.input_ids, batch.attention_mask)
        arguments = []
        for row, role in enumerate(roles):
            is_outside_text = torch.tensor([sequence_id != 1 for sequence_id in batch.sequence_ids(row)])
            start_probabilities = output.start_logits[row].masked_fill(is_outside_text, MASKED_LOGIT).softmax(0)
            end_probabilities = output.end_logits[row].masked_fill(is_outside_text, MASKED_LOGIT).softmax(0)
            span_probabilities = torch.outer(start_probabilities, end_probabilities).triu().tril(_MAX_ANSWER_TOKENS)
            first_token, last_token = divmod(int(span_probabilities.argmax()), len(span_probabilities))
            start = int(batch.offset_mapping[row, first_token, 0])
            end = int(batch.offset_mapping[row, last_token, 1])
            arguments.append({"role": role, "start": start, "end": end, "score": float(span_probabilities.max())})
        return arguments
