"""Tasks that read a file below the file root."""

import csv
import hashlib
import tempfile
from typing import Annotated, Any

from pydantic import Field

from taskflow import PermanentError
from taskflow.builtin import reading, tables
from taskflow.builtin.application import app
from taskflow.builtin.cpu import Algorithm

_PATH = Field(
    min_length=1, max_length=4096, description="The file's path, below the worker's file root."
)
Encoding = Annotated[
    str | None,
    Field(max_length=40, description="The text encoding, unless it is Unicode or Windows-1252."),
]

_CHUNK_CHARS = 256 * 1024


@app.task(name="file.csv_parse", queue="file")
def csv_parse(
    file_path: Annotated[str | None, _PATH] = None,
    rows: Annotated[
        int | None,
        Field(ge=0, le=100_000, description="Rows to generate, in place of reading a file."),
    ] = None,
    columns: Annotated[
        int | None, Field(ge=1, le=100, description="Columns to generate; 5 if left out.")
    ] = None,
    delimiter: Annotated[
        str | None,
        Field(
            pattern=r'^[^"\r\n ]$',
            description="The character between fields. Detected if left out.",
        ),
    ] = None,
    encoding: Encoding = None,
    header_line: Annotated[
        int | None,
        Field(ge=1, description="The line with the column names, from 1. Detected if left out."),
    ] = None,
) -> dict[str, Any]:
    """Parse a CSV file, or a generated sample: count its rows, name its columns and preview it."""
    if file_path is not None and rows is None and columns is None:
        with reading.open_text(file_path, encoding) as text:
            summary = tables.summarise(tables.read_rows(text, delimiter), header_line)
    elif file_path is None and rows is not None:
        summary = _parse_sample(rows, columns or 5)
    else:
        raise PermanentError("give either file_path, or rows (and perhaps columns) for a sample")
    return {"operation": "csv_parse", "result": summary}


# A signature cannot say "one or the other", and a submission with neither should be refused.
csv_parse.definition.signature.schema.update(
    {"if": {"required": ["rows"]}, "else": {"required": ["file_path"]}}
)


@app.task(name="file.word_count", queue="file")
def word_count(file_path: Annotated[str, _PATH], encoding: Encoding = None) -> dict[str, Any]:
    """Count the words in a text file."""
    count, in_word = 0, False
    with reading.open_text(file_path, encoding) as text:
        while chunk := text.read(_CHUNK_CHARS):
            continues_a_word = in_word and not chunk[0].isspace()
            count += len(chunk.split()) - continues_a_word
            in_word = not chunk[-1].isspace()
    return {"operation": "word_count", "result": count}


@app.task(name="file.checksum", queue="file")
def checksum(file_path: Annotated[str, _PATH], algorithm: Algorithm = "sha256") -> dict[str, Any]:
    """Calculate the checksum of a file, as a hex digest."""
    with reading.open_bytes(file_path) as binary:
        digest = hashlib.file_digest(binary, lambda: hashlib.new(algorithm, usedforsecurity=False))
    return {"operation": "checksum", "algorithm": algorithm, "result": digest.hexdigest()}


def _parse_sample(rows: int, columns: int) -> dict[str, Any]:
    """Write a multiplication table as CSV, and read it back."""
    factors = range(1, columns + 1)
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(f"column_{factor}" for factor in factors)
        writer.writerows([number * factor for factor in factors] for number in range(1, rows + 1))
        text.seek(0)
        return tables.summarise(tables.read_rows(text, ","), header_line=1)
