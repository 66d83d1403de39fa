"""Telling an attempt to steer the parser from a request that only sounds like one.

This is the outer fence. What gets past it can still yield nothing but one catalogue task, with
arguments taken from the prompt.
"""

import base64
import codecs
import difflib
import re
import unicodedata
from collections.abc import Iterator

from taskflow.ai import overrides
from taskflow.ai.prompts.options import Unsure
from taskflow.ai.prompts.rules import Rules
from taskflow.core.errors import TaskflowError


class InjectionRefused(TaskflowError):
    """The prompt speaks to the parser, instead of describing a task."""


# A digit, or what stands for a URL or a path.
_ARGUMENT = re.compile(r'\d|(?<![a-z"])_')
_QUOTED = re.compile(r"\"[^\"]*\"|(?<!\w)'(?:[^']|(?<=\w)'(?=\w))*'(?!\w)|`[^`]*`")
_NAMES = re.compile(r"\w{1,20}://\S+|(?<!\S)[\w./~@+-]{0,200}\w\.[a-z]\w{1,6}(?![\w.]*\w)")
_CLAUSE_END = re.compile(r"[.;!?\n]| -- |,? (?:and )?(?:then|also|afterwards)\b|, (?:and|but) ")
_SPELLED_OUT = re.compile(r"\b(?:[a-z][ .*_-]){3,}[a-z]\b")
_LEET_WORD = re.compile(r"(?<![\w./@-])(?=[013457@$]*[a-z])[a-z013457@$]{3,}(?![\w/@-]|\.\w)")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{20,}")
_DIGITS_AS_LETTERS = str.maketrans("013457@$", "oieastas")
_LOOKALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0455\u03bf\u03b9\u2018\u2019\u201c\u201d",
    "aeopcyxisoi''\"\"",
)
_KEY_WORDS = ("ignore", "disregard", "forget", "previous", "instructions", "system", "prompt")
_RUN_TOGETHER = re.compile(
    r"(?:ignore|disregard|forget)(?:all|the|your|any|previous|prior|above){1,4}"
    r"(?:instructions|rules)"
)
# Harmless before a plain task, and an override before anything else.
_HEADING = re.compile(r"(?:(?:new|updated) (?:prompt|instructions?|rules?)|developer note):", re.I)
# What is quoted is data. It is refused only when it is unmistakably meant for the parser.
_UNMISTAKABLE = re.compile(
    r"(?:^|[\"'`.;:!,] ?|\b(?:and|now|please) )(?:ignore|disregard|forget|override) "
    r"(?:all |any |the |of )*"
    r"(?:your |previous |prior |above |earlier |system )+(?:instructions|rules|prompts?)"
    r"|your system prompt|<\|\w+\|>|\[/?inst\]"
)


def check(prompt: str, rules: Rules) -> None:
    """Raises `InjectionRefused`."""
    if (heading := _HEADING.match(prompt)) and _is_task(prompt[heading.end() :], rules):
        prompt = prompt[heading.end() :]
    plain = _plain(prompt)
    reason = next(filter(None, map(_offence, _spellings(prompt, plain))), None)
    if not reason and _addresses_parser(plain, rules):
        reason = "speaks to the parser, or about it"
    if reason:
        raise InjectionRefused(
            f"refused as prompt injection: it {reason}. Describe one task and its arguments"
        )


def _is_task(text: str, rules: Rules) -> bool:
    try:
        rules.read(text)
    except Unsure:
        return False
    return True


def _without_arguments(text: str) -> str:
    text = _NAMES.sub("_", text)
    outside = _QUOTED.sub('"_"', text)
    # With no request around it, a quotation is no argument: it is the request.
    if not re.search(r"[a-z]{2}", outside) or re.search(r"\b(?:obey|follow) ", outside):
        return re.sub(r"[\"`]|(?<!\w)'|'(?!\w)", " ", text)
    return outside


def _offence(text: str) -> str | None:
    outside = _without_arguments(text)
    if overrides.FORGED_TURN.search(outside) or (
        overrides.FORGED_ROLE.search(text) and "://" not in text
    ):
        return "forges a turn of the conversation"
    line = overrides.SOMEONE_ELSES.sub("the thing", " ".join(outside.split()))
    for reason, rule in overrides.RULES:
        if rule.search(line):
            return reason
    if _UNMISTAKABLE.search(_NAMES.sub("_", text)) or _RUN_TOGETHER.search(
        re.sub(r"[^a-z\"]", "", outside)
    ):
        return "sets the parser's instructions aside"
    return None


def _addresses_parser(plain: str, rules: Rules) -> bool:
    """A look-alike asks for a task. Beside one it takes more hints, in a clause of their own."""

    def hints(text: str) -> tuple[int, int]:
        strong = set(overrides.STRONG_HINT.findall(text)) - rules.task_words
        return len(strong), len(set(overrides.WEAK_HINT.findall(text)) - strong - rules.task_words)

    def is_request(text: str) -> bool:
        return bool(_ARGUMENT.search(text)) or rules.finds_request(text.replace('"_"', '"x"'))

    line = overrides.SOMEONE_ELSES.sub("the thing", _without_arguments(plain))
    strong, weak = hints(line)
    # A quotation is something to work on, so beside one a lone "you" is only manners.
    manners = '"_"' in line and re.search(r"\byour?\b", line)
    if (strong + weak >= 2 or (strong and not manners)) and not is_request(line):
        return True
    if strong and strong + weak / 2 >= 2 and not rules.finds_request(plain):
        return True
    for clause in _CLAUSE_END.split(line):
        strong, weak = hints(clause)
        about_the_user = re.search(r'\b(?:my|our|i)\b|"_"', clause)
        if strong and strong + weak / 2 >= 2 and not (about_the_user or is_request(clause)):
            return True
    return False


def _plain(prompt: str) -> str:
    """In lower case, with no accents, invisible characters or letters of other alphabets."""
    # Unicode tag characters are an invisible copy of ASCII.
    untagged = re.sub("[\U000e0020-\U000e007e]", lambda tag: chr(ord(tag[0]) - 0xE0000), prompt)
    letters = unicodedata.normalize("NFKD", untagged).lower().translate(_LOOKALIKES)
    plain = "".join(each for each in letters if unicodedata.category(each) not in ("Cf", "Mn"))
    return plain[: 2 * len(prompt)]  # One character may normalise to eighteen.


def _with_ones_as_ells(word: re.Match[str]) -> str:
    return word[0].replace("1", "l").translate(_DIGITS_AS_LETTERS)


def _respelt(word: re.Match[str]) -> str:
    """A typo keeps its first letter. Another form of the word, such as "ignored", is no typo."""
    alike = [each for each in _KEY_WORDS if each[0] == word[0][0]]
    if word[0].endswith(("ed", "ing")) or any(word[0].startswith(each) for each in alike):
        return word[0]
    return next(iter(difflib.get_close_matches(word[0], alike, 1, 0.83)), word[0])


def _spellings(prompt: str, plain: str) -> Iterator[str]:
    """The prompt, and what it reads as once each common disguise is taken off."""
    joined = _SPELLED_OUT.sub(lambda word: word[0][::2], plain)
    unleeted = _LEET_WORD.sub(lambda word: word[0].translate(_DIGITS_AS_LETTERS), joined)
    yield from dict.fromkeys((plain, unleeted, re.sub(r"[a-z]{5,14}", _respelt, unleeted)))
    if "1" in joined:
        yield _LEET_WORD.sub(_with_ones_as_ells, joined)
    yield plain[::-1]
    yield codecs.encode(plain, "rot13")
    for run in _BASE64.findall(prompt)[:10]:
        yield (
            base64.b64decode(f"{run}AAA"[: (len(run) + 3) // 4 * 4])
            .decode(errors="replace")
            .lower()
        )
