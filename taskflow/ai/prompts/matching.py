"""How well one task fits a prompt.

A task fits when the prompt names it, gives its arguments, and asks for nothing else. The last of
these is what keeps "the sum of the first 10 primes" from being taken for the primes themselves.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property

from taskflow.ai.prompts import lexicon
from taskflow.ai.prompts.arguments import Arguments
from taskflow.ai.prompts.lexicon import is_plural, senses, stem
from taskflow.ai.prompts.profiles import Profile
from taskflow.ai.prompts.sentence import Sentence
from taskflow.ai.prompts.tokens import Token

# A name's verb that a prompt may leave out: "invoice for order 7" can mean `generate_invoice`.
_LIGHT_VERBS = frozenset(
    {"create", "generate", "make", "build", "compute", "calculate", "run", "do", "get", "job"}
)
_QUESTION_WORDS = frozenset(
    {"what", "what's", "how", "when", "who", "where", "is", "was", "has", "does", "are"}
)
_STATEMENT_OPENERS = frozenset({"i", "i'm", "we", "my", "our", "the", "it's"})
_BEFORE_NOUNS = lexicon.DETERMINERS | {"of", "for", "in", "on", "i"}
_SHOWN_BY_KIND = {"quote": {"text"}, "url": {"url", "page", "site", "websit"}, "phone": {"phone"}}
_ARITHMETIC = frozenset("+*/^%<>")
_MOST_STRANGE_WORDS = 2


class Naming(IntEnum):
    NONE = 0
    BY_DESCRIPTION = 1
    BY_SYNONYM = 2
    BY_NAME = 3


class Fit:
    def __init__(self, profile: Profile, sentence: Sentence, twins: frozenset[str]) -> None:
        """`twins` are stems that name one task in the singular and another in the plural."""
        self.profile, self.sentence, self._twins = profile, sentence, twins
        self._words = [each for each in sentence.tokens if each.kind == "word" and not each.negated]
        self.naming, self.named_by = max(
            (self._by_description(), *map(self._by_name, profile.names)), key=lambda way: way[0]
        )

    @cached_property
    def arguments(self) -> Arguments:
        return Arguments(self.profile, self.sentence)

    @property
    def rank(self) -> tuple[int, ...]:
        """Of two tasks that fit, the one that accounts for more of the prompt is meant."""
        explained = [word for word in self._words if self._explains(word)]
        labels = {label for field in self.profile.fields for label in field.labels}
        return (
            self.naming > Naming.BY_DESCRIPTION,
            sum(word.form not in lexicon.FILLER for word in explained),
            sum(bool(senses(word.form) & labels) for word in explained),
            -self.arguments.stretched,
            self.naming,
        )

    def objections(self, rivals: Sequence["Fit"]) -> Iterator[str]:
        """Each reason to doubt that this task is meant, the most useful first."""
        name, arguments = self.profile.entry.name, self.arguments
        for token in self.sentence.tokens:
            if self._asks_for_more(token):
                yield f"{name} comes nearest, but cannot do what {token.text!r} asks"
        if missing := arguments.missing():
            wanted = (
                f"{f.name} ({f.description.rstrip('.')})".removesuffix(" ()") for f in missing
            )
            yield f"{name} needs {' and '.join(wanted)}"
        if field := arguments.contested:
            yield f"it gives {name} more than one {field.name}"
        for token in arguments.unplaced():
            yield f"{name} comes nearest, but has no argument for {token.text[:80]}"
        for field in self.profile.fields:
            exclusive = re.search(r"in place of|instead of", field.description)
            given = [each for each in self.profile.fields if each.name in arguments.payload]
            if exclusive and field in given and any(each.shape == "path" for each in given):
                yield f"{name} takes {field.name} or a file, not both"
        for rival in rivals:
            stands_alone = rival.naming == Naming.BY_NAME or not rival.arguments.missing()
            if (
                rival is not self
                and stands_alone
                and any(map(self._leaves_to_rival, rival.named_by))
            ):
                yield f"it speaks of both {name} and {rival.profile.entry.name}; ask for one task"
        if strange := self._too_strange():
            yield f"{name} comes nearest, but does not account for {strange.text[:80]!r}"

    def _by_name(self, name: tuple[str, ...]) -> tuple[Naming, list[Token]]:
        naming, tokens = Naming.BY_NAME, []
        for part in name:
            found = [word for word in self._words if self._says(word, part)]
            typed = [word for word in found if stem(word.form) == stem(part)]
            tokens += typed or found
            if not found and not (len(name) > 1 and self._goes_without_saying(part)):
                return Naming.NONE, []
            if found and not any(part == "whether" or not word.implied for word in typed):
                naming = Naming.BY_SYNONYM
        return (naming, tokens) if tokens else (Naming.NONE, [])

    def _says(self, word: Token, part: str) -> bool:
        if stem(part) not in senses(word.form):
            return False
        if part == "whether":  # Typed, it may open any question; implied, it is about the value.
            return word.implied or word.form != "whether"
        if stem(part) not in self._twins:
            return True
        following = self.sentence.after(word).form
        plural = is_plural(word.form) or (is_plural(following) and following in lexicon.FILLER)
        return plural == is_plural(part)

    def _goes_without_saying(self, part: str) -> bool:
        return part in _LIGHT_VERBS or stem(part) in self._shown_by_values

    @cached_property
    def _shown_by_values(self) -> set[str]:
        """`report.csv` says "file" and "csv" as well as those words would."""
        shown: set[str] = set()
        for token in self.sentence.tokens:
            if token.kind == "path":
                extension = token.value.rpartition(".")[2].lower()
                shown |= {"file", "document", *senses(lexicon.MEDIA.get(extension, extension))}
            else:
                shown.update(_SHOWN_BY_KIND.get(token.kind, ()))
        return shown

    def _by_description(self) -> tuple[Naming, list[Token]]:
        profile = self.profile
        # "The user's account" must never be enough for a task that deletes one.
        acts = not lexicon.OPERATIONS.isdisjoint(profile.names[0])
        verbs = set(profile.verbs[:1] if acts else profile.verbs)
        typed = {stem(word.form) for word in self._words}
        file_types = {stem(part) for part in profile.names[0] if part in lexicon.FILE_TYPES}
        if not file_types <= typed | self._shown_by_values:
            return Naming.NONE, []
        found = [word for word in self._words if senses(word.form) & profile.summary]
        telling = [word for word in found if word.form not in lexicon.FILLER]
        said = {stem(word.form) for word in telling} | self._shown_by_values & profile.summary
        has_verb = any(
            senses(word.form) & verbs for word in found if word in telling or len(telling) > 1
        )
        if has_verb and len(said | (typed & profile.summary if telling else set())) > 1:
            return Naming.BY_DESCRIPTION, telling
        quoted = typed & profile.summary
        if quoted & {*profile.verbs[:1]} and len(quoted) >= max(2, 0.6 * len(profile.summary)):
            return Naming.BY_DESCRIPTION, found
        if (verb := profile.names[0][0]) in lexicon.TELLING_VERBS and (
            alone := [word for word in self._words if self._says(word, verb)]
        ):
            return Naming.BY_DESCRIPTION, alone
        return Naming.NONE, []

    def _explains(self, word: Token) -> bool:
        return word in self.arguments.used or bool(senses(word.form) & self.profile.stems)

    def _asks_for_more(self, token: Token) -> bool:
        before, after = self.sentence.before(token), self.sentence.after(token)
        if token.kind == "mark":
            return token.form in _ARITHMETIC and "number" in (before.kind, after.kind)
        if token.form == "if":  # It opens a question after "see" or "me", and else a condition.
            return before.kind != "word" and not before.implied
        if token.kind != "word" or self._explains(token):
            return False
        if token.negated:
            return token.form in ("before", "until", "unless", "yet")
        if token.form == "first":
            return after.is_value or self.sentence.after(token, 2).is_value
        if token.form == "whether":
            return token.implied
        if token.form == "under":  # A bound before a number, and else a place.
            return after.kind == "number"
        in_core = token.clause in self._core_clauses
        opens_clause = self._opener(token.clause) is token
        if token.form in lexicon.QUALIFIERS:
            personal = after.form in ("my", "our", "i", "we")
            return not personal and (in_core or opens_clause or after.is_value)
        return (
            token.form in lexicon.OPERATIONS
            and not self._is_noun(token)
            and (in_core or opens_clause)
        )

    def _leaves_to_rival(self, word: Token) -> bool:
        lists = any(isinstance(value, list) for value in self.arguments.payload.values())
        describes_data = lists and self._is_noun(word)
        return not (
            word.implied or describes_data or word.form in lexicon.FILLER or self._explains(word)
        )

    @cached_property
    def _core_clauses(self) -> set[int]:
        """Those that name the task or give an argument. Others are small talk."""
        return {token.clause for token in (*self.named_by, *self.arguments.used)}

    def _opener(self, clause: int) -> Token | None:
        """Its first word that is not filler, unless the clause is a statement about someone."""
        for word in self._words:
            if word.clause == clause and word.form in _STATEMENT_OPENERS:
                return None
            if word.clause == clause and word.form not in lexicon.FILLER:
                return word
        return None

    def _too_strange(self) -> Token | None:
        """The less plainly the task is named, the fewer unknown words may surround it."""
        strange = [
            word
            for word in self._words
            if word.clause in self._core_clauses
            and word.form not in lexicon.FILLER
            and not self._explains(word)
        ]
        values = [token for token in self.arguments.used if token.is_value]
        opening = self._words[0]
        # "Is account 7 suspended?" asks about the deed, and not for it.
        about_it = not self.arguments.used or any(x.form.endswith("ed") for x in self.named_by[:1])
        if opening.form == "did" or (about_it and opening.form in _QUESTION_WORDS):
            return opening
        guessed = any(word.misspelt or word.implied for word in self.named_by[-1:])
        if not self.arguments.used or guessed or self.naming == Naming.BY_DESCRIPTION:
            return next(iter(strange), None)
        for word in strange:
            trails = not any(value.index > word.index for value in values)
            leads = self._opener(word.clause) is word and not self._is_noun(word)
            has_digit = any(character.isdigit() for character in word.form)
            if (
                has_digit
                or self._alters_name(word, strange)
                or (self.naming < Naming.BY_NAME and (trails or leads))
            ):
                return word
        picks_a_choice = any(
            word in self.arguments.used and word.form in lexicon.OPERATIONS and word.text.islower()
            for word in self.named_by
        )
        allowed = 0 if picks_a_choice else _MOST_STRANGE_WORDS + (self.naming == Naming.BY_NAME)
        return strange[0] if len(strange) > allowed else None

    def _is_noun(self, word: Token) -> bool:
        """By what stands before it: "the export", "the customer export", "of backup"."""
        before, earlier = self.sentence.before(word), self.sentence.before(word, 2)
        is_adjective = before.kind == "word" and before.form not in lexicon.FILLER
        return before.form in _BEFORE_NOUNS or (
            is_adjective and earlier.form in lexicon.DETERMINERS
        )

    def _alters_name(self, word: Token, strange: list[Token]) -> bool:
        """A "prime minister" is no prime, and "10 twin primes" are not 10 primes."""
        before, after = self.sentence.before(word), self.sentence.after(word)
        if after in self.named_by and before.kind in ("number", "ordinal"):
            return True
        if before not in self.named_by or word.form.endswith(("ed", "ly", "ing")):
            return False
        if after in strange:
            return True
        earlier = self.sentence.before(before)
        return earlier.kind in ("number", "ordinal") or earlier.form in ("a", "an", "the", "my")
