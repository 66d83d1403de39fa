"""The table in a PDF statement. Each piece of text belongs to the heading that it stands under."""

import io
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from examples.finance import columns
from taskflow import PermanentError

MAX_PAGES = 200


class Phrase(NamedTuple):
    text: str
    left: float
    right: float


def rows(content: bytes, progress: Callable[[float], None]) -> Iterator[tuple[str, list[str]]]:
    """From the header on, each line's place and cells."""
    headings: list[Phrase] = []
    for place, phrases in _lines(content, progress):
        if columns.find([phrase.text for phrase in phrases]):
            headings = phrases
        if headings:
            yield place, _cells(place, phrases, headings)
    if not headings:
        raise PermanentError(f"{columns.NO_HEADER}; a scanned PDF has no text to read")


def _cells(place: str, phrases: list[Phrase], headings: list[Phrase]) -> list[str]:
    cells = [""] * len(headings)
    for text, left, right in phrases:
        above = [i for i, each in enumerate(headings) if each.left < right and left < each.right]
        if len(above) == 1:
            cells[above[0]] += f" {text}"
        # The nearest heading would be a guess, and could turn a debit into a credit.
        elif len(phrases) > 1 and any(phrase.text[0].isdigit() for phrase in phrases):
            raise PermanentError(
                f"{place}: {text[:40]!r} stands under no single heading; upload the CSV instead"
            )
    return cells


def _lines(content: bytes, progress: Callable[[float], None]) -> Iterator[tuple[str, list[Phrase]]]:
    import pdfplumber
    from pdfplumber.utils.clustering import cluster_objects
    from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

    try:
        with pdfplumber.open(io.BytesIO(content)) as document:
            if len(document.pages) > MAX_PAGES:
                raise PermanentError(f"a statement has at most {MAX_PAGES} pages")
            for page in document.pages:
                lines = cluster_objects(page.extract_words(), "top", tolerance=3)
                if page.images and not lines:
                    raise PermanentError(f"page {page.page_number} is a scan, with no text to read")
                for number, words in enumerate(lines, 1):
                    yield f"page {page.page_number}, line {number}", _phrases(words)
                page.close()
                progress(page.page_number / len(document.pages))
    except (MalformedPDFException, PdfminerException):
        raise PermanentError("the PDF is damaged, or needs a password") from None


def _phrases(words: list[dict[str, Any]]) -> list[Phrase]:
    """Words no more than a space apart. The widest space, a typewriter's, is 0.6 of its height."""
    phrases: list[Phrase] = []
    for word in sorted(words, key=lambda word: word["x0"]):
        if phrases and word["x0"] - phrases[-1].right < 0.8 * word["height"]:
            text, left, _ = phrases.pop()
            phrases.append(Phrase(f"{text} {word['text']}", left, word["x1"]))
        else:
            phrases.append(Phrase(word["text"], word["x0"], word["x1"]))
    return phrases
