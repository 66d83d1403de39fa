"""Numbers and lengths of time, in digits or in words."""

import re
from dataclasses import dataclass
from decimal import Decimal

import text_to_num  # type: ignore[import-untyped]
from pytimeparse2 import parse as parse_duration  # type: ignore[import-untyped]

from taskflow.ai.prompts.tokens import Token, implied, rewrite

UNITS = (
    r"(?:ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?)"
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = f"(?:{'|'.join(_SCALES)})"
_AMOUNT = (
    r"(?:<number>(?: and a half)?|half an?|a half|(?:a )?quarter (?:of )?an|a couple(?: of)?|an?)"
)
_LENGTH = rf"{_AMOUNT}(?: -)? {UNITS}(?: and a half)?"
_DIGITS = re.compile(r"(.*?)(?:(?:\^|\*\*)(\d+))?([kKM]?)(['-]?[a-z]{2})?")
_VAGUE_AMOUNTS = {"quarter": 0.25, "half": 0.5, "couple": 2}
_MOST_DIGITS = 100


@dataclass(frozen=True, slots=True)
class _Word:
    """A token as text2num wants it."""

    form: str
    is_plain_word: bool

    def text(self) -> str:
        return self.form

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self.is_plain_word


def read(tokens: list[Token]) -> list[Token]:
    tokens = [part for token in tokens for part in _from_digits(token)]
    tokens = _from_words(tokens)
    tokens = rewrite(
        tokens, rf"(?:(?:<number>|half a|a half|half|a) )?{_SCALE}(?: {_SCALE}){{0,2}}", _scaled
    )
    tokens = rewrite(tokens, r"(?<!<number> )(?:minus|negative) <number>", _negative)
    tokens = rewrite(tokens, r"<number> !", lambda found: [found[0], implied("factorial")])
    return rewrite(tokens, rf"{_LENGTH}(?:(?: and| ,)? {_LENGTH})*", _duration)


def is_number(word: str) -> bool:
    return bool(text_to_num.find_numbers([_Word(word, is_plain_word=False)], "en", 0))


def _from_digits(token: Token) -> list[Token]:
    if token.kind == "word" and re.fullmatch(rf"(?:\d{{1,9}}-?{UNITS})+|\d{{1,9}}p?x", token.value):
        parts = re.findall(r"\d+|[a-z]+", token.value)
        if parts[-1] == "px":
            return [_number(token.value, Decimal(parts[0]))]
        return [
            _number(part, Decimal(part)) if part.isdigit() else Token("word", part, part)
            for part in parts
        ]
    found = token.kind == "number" and _DIGITS.fullmatch(token.text)
    if not found:
        return [token]
    digits, power, scale, ordinal = found.groups()
    if len(digits) > (10 if power else _MOST_DIGITS):
        return [Token("quote", token.text, token.text)]
    amount = Decimal(re.sub("[,_]", "", digits).replace("\u2212", "-"))
    number = _number(token.text, amount)
    if power:
        number.value **= int(power) if number.value else 1
    if scale:
        number = _number(token.text, Decimal(str(number.value)) * (10**6 if scale == "M" else 1000))
    number.kind = "ordinal" if ordinal else "number"
    return [number]


def _from_words(tokens: list[Token]) -> list[Token]:
    forms = ["", *(token.form for token in tokens), ""]
    words = [
        _Word(token.form, token.kind != "word" or _only_looks_numeric(*forms[index : index + 3]))
        for index, token in enumerate(tokens)
    ]
    for found in reversed(text_to_num.find_numbers(words, "en", 0)):
        text = " ".join(token.text for token in tokens[found.start : found.end])
        number = _number(text, Decimal(re.sub("[a-z]", "", found.text)))
        number.kind = "ordinal" if found.is_ordinal else "number"
        tokens[found.start : found.end] = [number]
    return tokens


def _only_looks_numeric(before: str, word: str, after: str) -> bool:
    if word == "first":
        return not before.endswith(("ty", "and", "hundred"))
    if word == "second":
        return after in ("delay", "wait", "pause", "timeout") or not before.endswith(("ty", "the"))
    if word == "one":
        pronoun = before in ("this", "that", "previous", "last", "quick", "other", "another", "no")
        return (
            pronoun or after in ("more", "of") or before in ("easy", "new", "old", "which", "big")
        )
    bare = before == "a" and after != "and" and word != "hundred"
    return word in ("o", "oh") or (word in _SCALES and (before == "<number>" or bare))


def _scaled(found: list[Token]) -> list[Token]:
    amount = Decimal(1)
    for token in found:
        if token.kind == "number":
            amount *= Decimal(str(token.value))
        amount *= Decimal("0.5") if token.form == "half" else _SCALES.get(token.form, 1)
    return [_number(_typed(found), amount)]


def _negative(found: list[Token]) -> list[Token]:
    return [Token("number", _typed(found), -found[1].value)]


def _duration(found: list[Token]) -> list[Token]:
    total = unit = 0.0
    amounts: list[float] = []
    for token in found:
        if re.fullmatch(UNITS, token.form):
            unit = parse_duration(f"1 {token.form}")
            total += unit * (sum(amounts) if amounts else 1)
            amounts = []
        elif token.kind == "number":
            amounts.append(max(-1e15, min(token.value, 1e15)))
        elif token.form in _VAGUE_AMOUNTS:
            amounts.append(_VAGUE_AMOUNTS[token.form])
    # What is left over is the half in "an hour and a half".
    return [Token("duration", _typed(found), total + unit * sum(amounts))]


def _number(text: str, amount: Decimal) -> Token:
    return Token("number", text, int(amount) if amount == int(amount) else float(amount))


def _typed(found: list[Token]) -> str:
    return " ".join(token.text for token in found)
