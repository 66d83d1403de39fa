"""Monthly spending limits: from a model if one is set and answers sensibly, else from rules."""

import json
import logging
import re
from collections import defaultdict
from decimal import ROUND_DOWN, Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from examples.finance.ledger import Entry
from examples.finance.settings import Settings
from taskflow import PermanentError

log = logging.getLogger(__name__)

NEEDS = {
    "housing": "rent|mortgage",
    "utilities": "electricity|gas|water|broadband|phone|insurance",
    "groceries": "supermarket|grocery|groceries|bakery",
    "transport": "fuel|train|rail|bus|parking",
}
WANTS = {"eating out": "restaurant|caf[eé]|coffee|takeaway", "leisure": "cinema|streaming|gym"}
SHARE_TO_SAVE = Decimal("0.2")

_PROMPT = """You are given a monthly income, and monthly spending by category. Suggest a budget.
Answer with JSON: {"limits": {category: number}, "advice": "two sentences"}.
Give a limit for each category and for no other. Together they must not exceed the income."""

Amounts = dict[str, Decimal]


class Plan(BaseModel):
    limits: dict[str, Annotated[Decimal, Field(ge=0, max_digits=20)]]
    advice: str = Field(max_length=1000)


class Budget(Plan):
    monthly_income: Decimal
    monthly_spending: Amounts
    source: Literal["model", "rules"]


def suggest(entries: list[Entry]) -> Budget:
    if not entries:
        raise PermanentError("there are no entries yet; import a statement first")
    months = len({(entry.day.year, entry.day.month) for entry in entries})
    totals: Amounts = defaultdict(Decimal)
    for entry in entries:
        totals[_category(entry)] += abs(entry.amount)
    spending = {category: _in_cents(total / months) for category, total in totals.items()}
    income = spending.pop("income", Decimal())

    from_model = _ask_model(income, spending)
    plan = from_model or _apply_rules(income, spending)
    source: Literal["model", "rules"] = "model" if from_model else "rules"
    return Budget(**dict(plan), monthly_income=income, monthly_spending=spending, source=source)


def _category(entry: Entry) -> str:
    if entry.amount > 0:
        return "income"
    for category, words in (NEEDS | WANTS).items():
        if re.search(rf"\b({words})\b", entry.description, re.I):
            return category
    return "other"


def _apply_rules(income: Decimal, spending: Amounts) -> Plan:
    """Keep what is needed, and trim the rest evenly until a fifth of the income is saved."""
    needs = sum(amount for category, amount in spending.items() if category in NEEDS)
    wants = sum(spending.values()) - needs
    room = income * (1 - SHARE_TO_SAVE) - needs
    if room >= wants:
        return Plan(limits=spending, advice="You already save a fifth of your income.")
    if room < 0:
        return Plan(limits=spending, advice="Essentials alone leave no room to save a fifth.")
    limits = {
        category: amount if category in NEEDS else _in_cents(amount * room / wants)
        for category, amount in spending.items()
    }
    advice = f"Spend {1 - room / wants:.0%} less on non-essentials to save a fifth of your income."
    return Plan(limits=limits, advice=advice)


def _ask_model(income: Decimal, spending: Amounts) -> Plan | None:
    """The model sees totals by category, and none of a statement's text."""
    settings = Settings()
    if not (settings.model_key or settings.model_url):
        return None
    import openai  # Slow to load, and most installs never need it.

    figures = json.dumps({"income": income, "spending": spending}, default=float)
    key = settings.model_key or "unused"
    try:
        with openai.OpenAI(api_key=key, base_url=settings.model_url, max_retries=0) as client:
            answer = client.chat.completions.create(
                model=settings.model,
                messages=[
                    {"role": "system", "content": _PROMPT},
                    {"role": "user", "content": figures},
                ],
                response_format={"type": "json_object"},
                timeout=30,
            )
        plan = Plan.model_validate_json(answer.choices[0].message.content or "")
    except Exception as error:  # An endpoint can answer anything at all, and the rules will do.
        log.warning("The model gave no budget (%s)", type(error).__name__)
        return None
    if plan.limits.keys() != spending.keys() or sum(plan.limits.values()) > income:
        log.warning("The model's budget has other categories, or exceeds the income")
        return None
    return plan


def _in_cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_DOWN)
