"""Keeping secrets and e-mail addresses from leaving for a model."""

import re
from collections.abc import Callable
from typing import Any

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|pwd|secret|token(?!s|iz)|credentials?|authorization|cookie"
    r"|signature|session[_-]?id|(?:api|access|private|auth|signing|license)[_ -]?key"
    r"|card[_-]?number)"
)
_SECRET_FIELD = re.compile(
    rf"{_SECRET_NAME}|(?:^|[_-])(?:key|auth|pass|pin|otp|ssn|cvv|iban|dsn|jwt|session)(?:$|[_-])",
    re.I,
)
_ASSIGNED = rf"""(?i){_SECRET_NAME}[\w-]{{0,20}}\\?["']?(?: provided)?\s*[:=]\s*"""

# Each pattern's last group is what gets hidden. Repeats are bounded, so none takes long.
_SECRETS = [
    re.compile(pattern)
    for pattern in (
        r"(?s)(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}-----|\Z))",
        r"://([^/\s:@]{0,200}:[^/\s]{1,500}|[^/\s:@]{16,500})@",
        r"(?i)\b(?:bearer|basic)\s+((?=[a-z]*[^a-z\s])[\w.~+/=-]{8,})",
        rf"""{_ASSIGNED}b?(\\?["'])((?:(?!\1).){{1,2000}})""",
        rf"""{_ASSIGNED}(?:(?:bearer|basic|token) )?+([^\s"'&,;<]+)""",
        r"""(?i)(?:[?&](?:key|sig|code|auth)=|--(?:password|token|secret)\W{1,4})([^\s"'&<]+)""",
        r"\b((?:[spr]k|gh[pousr]|github_pat|glpat|xox[a-z]|whsec|hf|npm|tfk?)[_-][\w-]{16,})",
        r"\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*)",
        # Any long run of mixed letters and digits, such as the last part of a webhook's URL.
        r"(?<![A-Za-z0-9])((?=[a-z0-9]{0,99}[A-Z])(?=[A-Z0-9]{0,99}[a-z])"
        r"(?=[A-Za-z]{0,12}\d)[A-Za-z0-9]{24,})",
        r"\b([0-9a-f]{32,})\b",
    )
]
_EMAIL = re.compile(r"([\w.+-]{1,64}(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63})+)")

_MOST_ITEMS, _MOST_DEPTH, _MOST_CHARS = 20, 4, 300


def redact(text: str) -> str:
    return _hide(text, lambda kind, _: f"<{kind}>")


def redact_value(value: Any, depth: int = 0) -> Any:
    """An outline of a JSON value: its first items and characters, with secrets hidden."""
    if isinstance(value, dict | list) and depth == _MOST_DEPTH:
        return "..."
    if isinstance(value, dict):
        return {
            redact(key[:_MOST_CHARS]): "<secret>"
            if _SECRET_FIELD.search(key[:_MOST_CHARS])
            else redact_value(item, depth + 1)
            for key, item in list(value.items())[:_MOST_ITEMS]
        }
    if isinstance(value, list):
        return [redact_value(item, depth + 1) for item in value[:_MOST_ITEMS]]
    # Hidden before it is cut, lest the cut leave half a secret that no pattern knows.
    return redact(value[: 10 * _MOST_CHARS])[:_MOST_CHARS] if isinstance(value, str) else value


class Veil:
    """Hides a prompt's secrets behind numbered marks, and puts them back into the model's reply."""

    def __init__(self, prompt: str) -> None:
        self._marks: dict[str, str] = {}
        self.text = _hide(prompt, self._mark)

    def lift(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.lift(key): self.lift(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.lift(item) for item in value]
        if isinstance(value, str):
            for hidden, mark in reversed(self._marks.items()):
                value = value.replace(mark, hidden)
        return value

    def cover(self, text: str) -> str:
        for hidden, mark in self._marks.items():
            text = text.replace(hidden, mark)
        return text

    def _mark(self, kind: str, hidden: str) -> str:
        return self._marks.setdefault(hidden, f"<{kind}{len(self._marks) + 1}>")


def _hide(text: str, mark: Callable[[str, str], str]) -> str:
    for kind, pattern in (*(("secret", each) for each in _SECRETS), ("email", _EMAIL)):
        for found in reversed(list(pattern.finditer(text))):
            start, end = found.span(pattern.groups)
            text = text[:start] + mark(kind, text[start:end]) + text[end:]
    return text
