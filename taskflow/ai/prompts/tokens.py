"""Splitting a prompt into words and the values written in it."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal[
    "word",
    "mark",
    "number",
    "ordinal",
    "duration",
    "quote",
    "url",
    "email",
    "path",
    "date",
    "json",
    "phone",
]


@dataclass(eq=False, slots=True)
class Token:
    kind: Kind
    # As typed.
    text: str
    # For a word, its spelling in lower case, with any typo put right.
    value: Any
    quoted: bool = False
    # Was not typed, but follows from what was: `5!` implies the word "factorial".
    implied: bool = False
    misspelt: bool = False
    negated: bool = False
    clause: int = 0
    index: int = 0

    @property
    def form(self) -> str:
        """What patterns see of it. They cannot look inside a value."""
        return str(self.value) if self.kind in ("word", "mark") else f"<{self.kind}>"

    @property
    def is_value(self) -> bool:
        return self.kind not in ("word", "mark")


def implied(word: str) -> Token:
    return Token("word", word, word, implied=True)


_URL = r"[a-zA-Z][a-zA-Z0-9+]{1,15}://[^\s<>\"\u201d]+"
_EMAIL = r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
_EXTENSION = r"\.(?:[A-Za-z]\w{0,11}|7z)"
_DOMAIN = r"\.(?:com|org|net|io|dev|edu|gov)"
_PIECES = re.compile(
    rf"""
      (?P<quote>"[^"]*" | \u201c[^\u201d]*\u201d | `[^`]*` | \u00ab[^\u00bb]*\u00bb
        | (?<!\w)['\u2018](?:[^'\u2019]|['\u2019](?=\w))*['\u2019](?!\w))
    | (?P<url>{_URL})
    | (?P<email>{_EMAIL})
    | (?P<aside>\b(?:e\.g|i\.e|a\.s\.a\.p)\b\.?|\bw/(?=\s))
    | (?P<path>(?:[A-Za-z]:\\)?[\w~./\\+@%-]{{0,255}}(?<!\.){_EXTENSION}(?![\w/-])
        | (?:~|\.{{1,2}})?/[\w.-][\w./-]*(?<!\.)
        | [\w.-]{{0,99}}[A-Za-z][\w.-]{{0,99}}/[\w./-]*(?<!\.))
    | (?P<date>\d{{4}}-\d\d(?:-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?)?(?![\w-]))
    | (?P<phone>(?<![\w)])\+\d(?:[ -]?\d){{7,14}}(?!\w))
    | (?P<version>v?\d{{1,5}}(?:\.\d{{1,5}}){{2,3}}(?!\.?\w))
    | (?P<size>\d+[x\u00d7]\d+(?!\w))
    | (?P<number>(?:(?<![\w)])[-\u2212])?
        (?: (?<!\d,)\d{{1,3}}(?:[,_]\d{{3}})+(?!,?\d) | \d+ | (?<![\w.])(?=\.\d) )
        (?:\.\d+)?(?:[eE][+-]?\d{{1,2}}|(?:\^|\*\*)\d{{1,2}})?[kKM]?(?:['-]?(?:st|nd|rd|th))?(?!\w))
    | (?P<word>(?:(?<!\S)[\#@](?=[A-Za-z]))?\w+(?:['\u2019-]\w+)*)
    | (?P<mark>\n|\S)
    """,
    re.X,
)
_QUOTED_KINDS: dict[Kind, re.Pattern[str]] = {
    "url": re.compile(_URL),
    "email": re.compile(_EMAIL),
    # A sentence that ends in a host or an e-mail address only seems to have an extension.
    "path": re.compile(
        rf"(?!.*(?:{_EMAIL}|{_DOMAIN})$)[^\n\"*?<>|!,]{{0,255}}{_EXTENSION}|[\w.~-]*/[\w./-]+"
    ),
}
_HOST = re.compile(rf"(?:www\.[\w.-]+|[\w.-]+{_DOMAIN})(?:/.*)?")
_MOST_BRACKETS = 200


def scan(prompt: str) -> list[Token]:
    """Numbers stay as typed; `numerals.read` gives them their values."""
    tokens: list[Token] = []
    position = 0
    may_hold_json = prompt.count("[") + prompt.count("{") <= _MOST_BRACKETS
    while found := _PIECES.search(prompt, position):
        text, position = found[0], found.end()
        if text in "[{" and may_hold_json and (document := _json_at(prompt, found.start())):
            tokens.append(document)
            position = found.start() + len(document.text)
        elif found.lastgroup == "url":
            url = _without_closing_marks(text)
            tokens.append(Token("url", url, url))
            position = found.start() + len(url)
        else:
            tokens += _tokens(found.lastgroup or "", text)
    return tokens


def rewrite(
    tokens: Sequence[Token], pattern: str, replace: Callable[[list[Token]], Sequence[Token]]
) -> list[Token]:
    """Like `re.sub`, over the tokens' forms joined by spaces. A match covers whole tokens."""
    line = outline(tokens)
    result: list[Token] = []
    done = 0
    for found in re.finditer(rf"(?<![^ ])(?:{pattern})(?![^ ])", line):
        first = line.count(" ", 0, found.start())
        last = first + found[0].count(" ") + 1
        result += (*tokens[done:first], *replace(list(tokens[first:last])))
        done = last
    return [*result, *tokens[done:]]


def outline(tokens: Sequence[Token]) -> str:
    return " ".join(token.form for token in tokens)


def _tokens(group: str, text: str) -> Iterator[Token]:
    if group == "quote":
        inner = text[1:-1]
        kinds = (kind for kind, shape in _QUOTED_KINDS.items() if shape.fullmatch(inner))
        yield Token(next(kinds, "quote"), text, inner, quoted=True)
    elif group == "size":
        width, height = re.split(r"\D", text)
        yield from (Token("number", width, None), implied("by"), Token("number", height, None))
    elif group in ("word", "version") or (group == "path" and _HOST.fullmatch(text)):
        yield Token("word", text, text.lower().replace("\u2019", "'"))
    elif group == "aside":
        yield implied({"a": "asap", "w": "with"}.get(text[0], "say"))
    elif group == "mark":
        yield Token("mark", text, {"\n": ";", "\u2014": "-", "\u2013": "-"}.get(text, text))
    else:
        kind: Any = group
        yield Token(kind, text, text)


def _json_at(prompt: str, start: int) -> Token | None:
    try:
        value, end = json.JSONDecoder().raw_decode(prompt, start)
    except ValueError:
        return None
    return Token("json", prompt[start:end], value)


def _without_closing_marks(url: str) -> str:
    while url[-1] in ".,;:!?'`" or any(
        url[-1] == close and url.count(close) > url.count(opening)
        for opening, close in ("()", "[]", "{}")
    ):
        url = url[:-1]
    return url
