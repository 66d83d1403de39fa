"""Putting typos right, and parting words that were joined."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from taskflow.ai.prompts import lexicon, numerals, options
from taskflow.ai.prompts.lexicon import stem
from taskflow.ai.prompts.profiles import Profile, squeezed, words_of
from taskflow.ai.prompts.tokens import Token

_LONG_WORD, _LONGEST_WORD = 7, 30
_EITHER_OR = re.compile(r"and/or|yes/no|y/n|pos\w*/neg\w*(?:/neu\w*)?")
# A channel, a handle or a version.
_LITERAL = re.compile(r"[#@]|v?\d+\.\d")
_NUMBER_WORD = re.compile(r"(?:twen|thir|for|fif|six|seven|eigh|nine)ty-[a-z]+")


class Speller:
    def __init__(self, profiles: Iterable[Profile]) -> None:
        self._known = {*lexicon.WORDS, *options.WORDS, "pre", "non", "re"}
        self._names: set[str] = set()
        self._choices: set[str] = set()
        # A typo is only ever taken for a word that matters.
        targets = {*options.WORDS, "calculate", "compute", "generate", "number", "numbers", "first"}
        for each in profiles:
            self._known |= each.words
            self._names |= {name.lower() for name in (each.entry.name, *each.entry.aliases)}
            self._choices |= {squeezed(str(x)) for field in each.fields for x in field.choices}
            targets |= each.words
        self._actions = {name.rpartition(".")[2] for name in self._names}
        self._stems = set(map(stem, self._known))
        self._targets: dict[str, list[str]] = defaultdict(list)
        for word in sorted(targets):
            self._targets[word[0]].append(word)

    def knows(self, word: str) -> bool:
        return word in self._known or stem(word) in self._stems

    def is_choice(self, text: str) -> bool:
        return squeezed(text) in self._choices

    def mend(self, tokens: list[Token]) -> list[Token]:
        return [part for token in tokens for part in self._mend(token)]

    def _mend(self, token: Token) -> Iterator[Token]:
        if token.kind == "word" and not token.text.isalpha() and self.is_choice(token.text):
            yield Token("word", token.text, squeezed(token.text))
        elif parts := self._parts(token):
            yield from (Token("word", part, part) for part in parts)
        elif token.kind == "word" and (meant := self._meant(token.value)):
            yield Token("word", token.text, meant, misspelt=True)
        else:
            yield token

    def _parts(self, token: Token) -> list[str] | None:
        text = token.text.lower()
        if (
            token.quoted
            or token.kind not in ("word", "path")
            or len(text) > 128
            or _LITERAL.match(text)
        ):
            return None
        parts = words_of(token.text)
        if text in self._names or _NUMBER_WORD.fullmatch(text):
            return parts
        if token.kind == "path":
            return parts if _EITHER_OR.fullmatch(text) else None
        if len(parts) > 1:
            return parts if "'" not in token.value and all(map(self.knows, parts)) else None
        if self.knows(text) or len(text) > _LONGEST_WORD:
            return None
        if text.endswith("sum") and self.knows(text[:-3]):  # The names of Unix's digest tools.
            return [text[:-3]]
        halves = ([text[:cut], text[cut:]] for cut in range(2, len(text) - 3))
        return next((pair for pair in halves if "_".join(pair) in self._actions), None)

    def _meant(self, word: str) -> str | None:
        """Short words are one letter from many others, so only slips of the fingers count."""
        if not (word.isalpha() and 4 <= len(word) <= _LONGEST_WORD) or word in self._known:
            return None
        if numerals.is_number(word):  # "Three" is one slip from "there".
            return None
        targets = self._targets.get(word[0], [])
        if self.knows(word):  # By its stem, which a typo may have by chance.
            return next((x for x in targets if len(x) > _LONG_WORD and _is_slip(word, x)), None)
        slips = (
            target
            for target in targets
            if len(target) >= 4 and abs(len(target) - len(word)) <= 1 and _is_slip(word, target)
        )
        long_targets = [target for target in targets if len(target) >= _LONG_WORD]
        return next(slips, None) or next(
            iter(difflib.get_close_matches(word, long_targets, 1, 0.85)), None
        )


def _is_slip(word: str, target: str) -> bool:
    """Two letters swapped, one doubled, or one left out of the middle."""
    return any(
        word == target[:at] + target[at + 1 : at + 2] + target[at] + target[at + 2 :]
        or word == target[: at + 1] + target[at:]
        or (at < len(target) - 1 and word == target[:at] + target[at + 1 :])
        for at in range(1, len(target))
    )
