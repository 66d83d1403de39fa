"""Guessing where a text that was not put in quotes begins and ends."""

import re
from collections.abc import Iterator

from taskflow.ai.prompts import lexicon, sentence
from taskflow.ai.prompts.options import Options, Unsure
from taskflow.ai.prompts.spelling import Speller
from taskflow.ai.prompts.tokens import Token, scan

_ANNOUNCED = re.compile(r"[:?](?=\s)|\s[-\u2013\u2014]+(?=\s)|\n")
_INTRODUCED = re.compile(
    r"\b(?:the|this) (?:text|string|word|phrase|sentence)\b|\b(?:saying|of)\b|^\s*(?:please )?\S+",
    re.I,
)
_TRAILER = re.compile(r"[,;(]|\s-\s|(?<=[.!])\s|\s(?=(?:with|using|via|in|asap|please)\b)")
_STATEMENT = re.compile(r"^(?:i|we)\b|\b(?:is|was|are|were)\b", re.I)
_MOST_GUESSES = 3


def quotings(prompt: str, speller: Speller) -> Iterator[tuple[list[Token], Token]]:
    """The prompt's tokens with one stretch taken as a quotation, and that quotation."""
    announced = [(cut, True) for cut in _ANNOUNCED.finditer(prompt)][:_MOST_GUESSES]
    introduced = [(cut, False) for cut in _INTRODUCED.finditer(prompt)][:_MOST_GUESSES]
    for cut, is_plain in (*announced, *reversed(introduced)):
        text, trailer = _without_trailer(prompt[cut.end() :].strip(), speller)
        tokens = scan(text)
        if any(each.quoted for each in tokens) or not _could_be_text(tokens, is_plain):
            continue
        if is_plain or _STATEMENT.search(text) or _starts_oddly(tokens, speller):
            quote = Token("quote", text, text, quoted=True)
            yield [*scan(prompt[: cut.end()]), quote, *scan(trailer)], quote


def _could_be_text(tokens: list[Token], is_plain: bool) -> bool:
    """A file's name is not its content, and "for me please" is nobody's text."""
    addresses = any(each.kind in ("path", "url") for each in tokens)
    if addresses and (len(tokens) < 4 or not is_plain):
        return False
    return any(each.kind != "mark" and each.form not in lexicon.FILLER for each in tokens) or any(
        each.form in ("hello", "test", "great", "good", "love") for each in tokens
    )


def _starts_oddly(tokens: list[Token], speller: Speller) -> bool:
    """Words such as "the reviews" and "customers" speak of a text, and do not give one."""
    first = tokens[0].form
    spoken_of = lexicon.is_plural(first) or (
        speller.knows(first) and first not in ("hello", "test")
    )
    return not spoken_of and len(tokens) <= 4


def _without_trailer(text: str, speller: Speller) -> tuple[str, str]:
    """Parts "it broke, low priority" and "hello with md5" where the text ends."""
    for cut in list(_TRAILER.finditer(text))[-_MOST_GUESSES:]:
        trailer = text[cut.start() :]
        try:
            rest = sentence.prepare(scan(trailer), speller)
        except Unsure:
            continue
        telling = [t for t in rest.tokens if t.kind != "mark" and t.form not in lexicon.FILLER]
        names_choice = telling and all(speller.is_choice(each.text) for each in telling)
        gives_option = not telling and (rest.options != Options() or trailer == " please")
        if cut.start() and (names_choice or gives_option):
            return text[: cut.start()].strip(), trailer
    return text, ""
