"""Reading a prompt with no model."""

from collections import defaultdict

from taskflow.ai.prompts import free_text, lexicon, options, sentence
from taskflow.ai.prompts.matching import Fit, Naming
from taskflow.ai.prompts.options import Unsure
from taskflow.ai.prompts.profiles import offered, profile
from taskflow.ai.prompts.proposal import Proposal
from taskflow.ai.prompts.spelling import Speller
from taskflow.ai.prompts.tokens import Token, scan
from taskflow.core.catalog import Catalog

# Ranks of how plainly the task was named. They are not measured probabilities.
_CONFIDENCE = {Naming.BY_NAME: 0.95, Naming.BY_SYNONYM: 0.85, Naming.BY_DESCRIPTION: 0.75}
_GUESSED_TEXT_CONFIDENCE = 0.7


class Rules:
    def __init__(self, catalog: Catalog) -> None:
        self.profiles = [profile(entry) for entry in offered(catalog)]
        self.speller = Speller(self.profiles)
        numbers: dict[str, set[bool]] = defaultdict(set)
        for each in self.profiles:
            for word in each.names[0]:
                numbers[lexicon.stem(word)].add(lexicon.is_plural(word))
        alone = {
            lexicon.stem(each.names[0][0]) for each in self.profiles if len(each.names[0]) == 1
        }
        self._twins = frozenset(stem for stem in alone if len(numbers[stem]) > 1)

    def read(self, prompt: str) -> Proposal:
        """Raises `Unsure`, which says what is missing."""
        try:
            return _proposal(self._best(scan(prompt)))
        except Unsure as doubt:
            return self._read_free_text(prompt, doubt)

    def _read_free_text(self, prompt: str, doubt: Unsure) -> Proposal:
        for tokens, quote in free_text.quotings(prompt, self.speller):
            try:
                fit = self._best(tokens)
            except Unsure:
                continue
            payload = fit.arguments.payload
            prose = [payload.get(field.name) for field in fit.profile.fields if field.is_prose]
            if quote.value in prose and fit.naming > Naming.BY_DESCRIPTION:
                return _proposal(fit, _GUESSED_TEXT_CONFIDENCE)
        raise doubt

    def _best(self, tokens: list[Token]) -> Fit:
        prepared = sentence.prepare(tokens, self.speller)
        options.check_timing(prepared.tokens)
        fits = (Fit(each, prepared, self._twins) for each in self.profiles)
        named = sorted((fit for fit in fits if fit.naming), key=lambda fit: fit.rank, reverse=True)
        if not named:
            raise Unsure.because("no task in the catalogue does this")
        sound = [fit for fit in named if not any(fit.objections(named))]
        if not sound:
            raise Unsure.because(next(named[0].objections(named)))
        if tied := [fit.profile.entry.name for fit in sound[1:] if fit.rank == sound[0].rank]:
            names = " or ".join([sound[0].profile.entry.name, *tied[:4]])
            raise Unsure.because(f"it could mean {names}; name one")
        return sound[0]


def _proposal(fit: Fit, confidence: float | None = None) -> Proposal:
    payload, entry = fit.arguments.payload, fit.profile.entry
    words = " ".join(dict.fromkeys(word.text for word in fit.named_by))
    ordered = {each.name: payload[each.name] for each in fit.profile.fields if each.name in payload}
    given = f", and the prompt gives {', '.join(ordered)}" if ordered else ""
    return Proposal(
        entry=entry,
        arguments=ordered,
        options=fit.sentence.options,
        confidence=confidence or _CONFIDENCE[fit.naming],
        reasoning=f'"{words}" means {entry.name}{given}.',
    )
