"""Tasks that run a model."""

from typing import Annotated, Any

from pydantic import Field

from taskflow.builtin.application import app
from taskflow.builtin.settings import BuiltinSettings


@app.task(name="ml.sentiment", queue="ml")
def sentiment(
    text: Annotated[
        str, Field(min_length=1, max_length=50_000, description="The text to analyse.")
    ],
) -> dict[str, Any]:
    """Analyse the sentiment of a text or review: positive, negative or neutral."""
    from taskflow.builtin import sentiment

    model = BuiltinSettings.load().sentiment_model
    label, score = sentiment.by_model(text, model) if model else sentiment.by_lexicon(text)
    return {
        "operation": "sentiment",
        "model": model or "vader",
        "result": {"label": label, "score": round(score, 4)},
    }
