from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest

from examples.finance import budget
from examples.finance.ledger import Entry
from tests.ai.provider import Provider, refuses, says

ENTRIES = [
    Entry(date(2026, 3, 1), "Salary", Decimal(1000)),
    Entry(date(2026, 3, 2), "Rent, flat 4", Decimal(-500)),
    Entry(date(2026, 3, 3), "Cinema", Decimal(-400)),
]


def limits(**amounts):
    return says({"limits": amounts, "advice": "Go out less."})


@pytest.mark.parametrize(
    ("reply", "source", "leisure"),
    [
        (limits(housing=500, leisure=250), "model", 250),
        (limits(housing=500, leisure=600), "rules", 300),
        (limits(housing=500, yachts=1), "rules", 300),
        (says("Certainly!"), "rules", 300),
        (refuses(500, "down"), "rules", 300),
    ],
    ids=["sensible", "over the income", "other categories", "not JSON", "an error"],
)
def test_a_model_s_budget_is_taken_only_if_it_makes_sense(monkeypatch, reply, source, leisure):
    with closing(Provider()) as provider:
        provider.will(reply)
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        suggested = budget.suggest(ENTRIES)
    assert (suggested.source, suggested.limits) == (source, {"housing": 500, "leisure": leisure})
    assert "flat 4" not in str(provider.requests[0])
