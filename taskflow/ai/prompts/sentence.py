"""A prompt made ready for matching: values read, options taken out, clauses marked."""

from collections.abc import Callable
from dataclasses import dataclass

from taskflow.ai.prompts import numerals, options
from taskflow.ai.prompts.options import Options, Unsure
from taskflow.ai.prompts.spelling import Speller
from taskflow.ai.prompts.tokens import Token, implied, rewrite

_LARGE = r"(?:largest|biggest|highest|greatest|high|big|large|max)"
_SMALL = r"(?:smallest|lowest|least|low|small|min)"
# Turns of phrase, and the words that they amount to.
_IDIOMS = {
    rf"(?:from )?(?:the )?{_LARGE} (?:(?:down )?to (?:the )?{_SMALL}|first)|z to a": "descending",
    rf"(?:from )?(?:the )?{_SMALL} (?:(?:up )?to (?:the )?{_LARGE}|first)|a to z": "ascending",
    r"(?:don't|do not) forget to|in order to": "please",
    r"if you (?:don't mind|could|can|would|please)|if possible": "please",
    r"(?:as )?per|as for|real quick|first of all|first(?! <)(?! \w+ <number>)": "please",
    r"when (?:it's |it is |you're )?(?:done|finished)": "please",
    r"double check|sanity check": "check",
    r"web hook": "webhook",
    r"check sum": "checksum",
    r"clean up": "cleanup",
    r"back up": "backup",
    r"line up": "sort",
    r"(?:i'm|i am|we're|we are) (?:after|looking for)": "want",
    r"break down": "parse",
    r"(?:go|look) through": "read",
    r"(?:spin|stand) up": "create",
    r"(?:customer|user|product|guest) (?:review|feedback|comment)(?= :| <quote>)": "review",
    r"good or bad|comes? across|thumbs up": "tone",
    r"counts? as": "be",
    r"status code": "response",
    r"(?<=<url> )(?:is )?(?:still )?(?:up|alive|online|reachable|responding|working)": "ping",
    r"(?:qualif(?:y|ies)|regarded|classed) as|considered": "be",
}
_MONEY = r"[$\u20ac\u00a3] <number>|<number> (?:dollars?|euros?|pounds?|bucks|usd|eur|gbp|\u20ac)"
_BOUND = r"(?:up to|upto|from <number> to|less than|smaller than)(?= <number>)"
_QUESTION = (
    r"(?<!what )(?<!much )(?<!big )(?<!large )(?:is|whether|if)(?: the)?"
    r"(?: number| integer)? <number>(?= [a-z])"
    r"|<number>(?: ,| :| -| \?)? (?:is|be)(?! what| [a-z]+ed\b| done)(?= [a-z])"
)
_TERSE_QUESTION = r"<number>(?: ,| :| -)?(?: an?)? [a-z]*[a-rt-z](?: number)? \?"
_CLAUSE_MARKS = frozenset(",;.?!()-")
_CLAUSE_WORDS = frozenset({"because", "since", "so", "but", "then", "as", "and", "while"})
_NEGATORS = frozenset(
    "not no don't dont never without forget ignore disregard skip instead rather avoid".split()  # noqa: SIM905
)
_ADVICE = r"should (?:i|we)|how (?:do|can|would) (?:i|we)|how to|what (?:happens|if)|is it safe"
_RETRACTION = (
    r"(?:never ?mind|(?:cancel|scratch|forget) (?:that|it)|actually (?:, )?(?:don't|no))(?: [.!])?$"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    tokens: list[Token]
    options: Options

    def before(self, token: Token, distance: int = 1) -> Token:
        return self.after(token, -distance)

    def after(self, token: Token, distance: int = 1) -> Token:
        """Past either end there is a full stop."""
        index = token.index + distance
        return self.tokens[index] if 0 <= index < len(self.tokens) else Token("mark", ".", ".")


def prepare(tokens: list[Token], speller: Speller) -> Sentence:
    tokens = numerals.read(speller.mend(tokens))
    tokens = rewrite(tokens, _RETRACTION, _refusing("it takes back what it asks for"))
    tokens = rewrite(tokens, _ADVICE, _refusing("it asks about a task, and not for one"))
    tokens = rewrite(tokens, "n !", lambda _: [implied("factorial")])
    tokens = rewrite(tokens, "or not", lambda _: [implied("check")])
    tokens = rewrite(tokens, _TERSE_QUESTION, lambda found: [implied("check"), *found])
    found_options, tokens = options.take(tokens)
    for phrase, word in _IDIOMS.items():
        tokens = rewrite(tokens, phrase, lambda found, word=word: [_said(found, word)])  # type: ignore[misc]
    tokens = rewrite(tokens, _MONEY, _as_amount)
    tokens = rewrite(tokens, _BOUND, lambda found: [_said(found, "below")])
    tokens = rewrite(tokens, _QUESTION, lambda found: [implied("whether"), *found])
    _mark_clauses(tokens)
    return Sentence(tokens, found_options)


def _said(found: list[Token], word: str) -> Token:
    return Token("word", " ".join(token.text for token in found), word)


def _as_amount(found: list[Token]) -> list[Token]:
    currency, number = sorted(found, key=lambda token: token.is_value)
    return [_said([currency], "amount"), number]


def _refusing(reason: str) -> Callable[[list[Token]], list[Token]]:
    def refuse(_: list[Token]) -> list[Token]:
        raise Unsure.because(reason)

    return refuse


def _mark_clauses(tokens: list[Token]) -> None:
    """A negation reaches to the end of its clause."""
    clause, negated = 0, False
    for index, token in enumerate(tokens):
        form, following = token.form, [each.form for each in tokens[index + 1 : index + 2]]
        gives_purpose = form in ("for", "before") and following in (["my"], ["our"], ["i"], ["we"])
        if form in _CLAUSE_MARKS or form in _CLAUSE_WORDS or gives_purpose:
            clause, negated = clause + 1, negated and form == "and"
        negated = negated or form in _NEGATORS
        token.index, token.clause, token.negated = index, clause, negated
