"""Scoring a text from -1 (negative) to 1 (positive), by a lexicon or by a Hugging Face model."""

import importlib
import textwrap
import threading
from functools import cache
from statistics import fmean
from typing import Any

from taskflow.core.errors import PermanentError

LABELS = ("positive", "negative", "neutral")

# Long texts are scored in passages: VADER's time is quadratic, and a model's window is short.
_PASSAGE_CHARS = 1000
# The band around zero that VADER's authors call neutral.
_NEUTRAL_BAND = 0.05

# Makes threads share one load. A pipeline's tokenizer is not thread-safe either.
_model_lock = threading.Lock()


def by_lexicon(text: str) -> tuple[str, float]:
    # VADER knows negations such as "isn't" only with a straight apostrophe.
    passages = _passages(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    scores = [_lexicon().polarity_scores(passage)["compound"] for passage in passages]
    score = fmean(scores, [len(passage) for passage in passages])
    if abs(score) < _NEUTRAL_BAND:
        return "neutral", score
    return "positive" if score > 0 else "negative", score


def by_model(text: str, name: str) -> tuple[str, float]:
    """The likeliest label, and the chance of positive less the chance of negative."""
    passages = _passages(text)
    with _model_lock:
        answers = _classifier(name)(passages, top_k=None, truncation=True)
    total = sum(map(len, passages))
    chances = dict.fromkeys(LABELS, 0.0)
    for passage, answer in zip(passages, answers, strict=True):
        for entry in answer:
            if (label := entry["label"].lower()) not in chances:
                raise PermanentError(
                    f"TASKFLOW_SENTIMENT_MODEL: {name} has the label {entry['label']!r}; "
                    "choose a model whose labels are positive, negative and perhaps neutral"
                )
            chances[label] += entry["score"] * len(passage) / total
    return max(chances, key=chances.__getitem__), chances["positive"] - chances["negative"]


def _passages(text: str) -> list[str]:
    return textwrap.wrap(text, _PASSAGE_CHARS) or [text]


@cache
def _lexicon() -> Any:
    return importlib.import_module("vaderSentiment.vaderSentiment").SentimentIntensityAnalyzer()


@cache
def _classifier(name: str) -> Any:
    try:
        transformers = importlib.import_module("transformers")
    except ModuleNotFoundError:
        raise PermanentError(
            "TASKFLOW_SENTIMENT_MODEL needs the ml extra: pip install 'taskflow-queue[ml]'"
        ) from None
    return transformers.pipeline("text-classification", model=name, trust_remote_code=False)
