"""What calls to a language model have cost."""

from taskflow.core.models import Record


class Usage(Record):
    calls: int
    failures: int
    """Calls that gave no usable reply."""
    input_tokens: int
    output_tokens: int
    tokens: int
    cost_usd: float | None
    """Of the calls whose price is known. Null when tokens were used and none had a price."""
    unpriced_calls: int
    avg_latency_ms: float | None
