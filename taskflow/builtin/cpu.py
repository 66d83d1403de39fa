"""Tasks that compute."""

import hashlib
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from taskflow.builtin import arithmetic
from taskflow.builtin.application import app
from taskflow.core.bounds import MAX_INTEGER_DIGITS

Algorithm = Annotated[
    Literal["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "blake2b"],
    Field(description="The hash algorithm."),
]


@app.task(name="cpu.fibonacci", queue="cpu")
def fibonacci(
    n: Annotated[int, Field(ge=0, le=1_000_000, description="The position in the sequence.")],
) -> dict[str, Any]:
    """Calculate the nth Fibonacci number."""
    return {"operation": "fibonacci", "n": n, "result": _as_json(arithmetic.fibonacci(n))}


@app.task(name="cpu.factorial", queue="cpu")
def factorial(
    n: Annotated[int, Field(ge=0, le=100_000, description="The number to take the factorial of.")],
) -> dict[str, Any]:
    """Calculate the factorial of a number."""
    return {"operation": "factorial", "n": n, "result": _as_json(arithmetic.factorial(n))}


@app.task(name="cpu.is_prime", queue="cpu")
def is_prime(
    n: Annotated[
        int, Field(ge=0, le=arithmetic.MAX_PRIME_CANDIDATE, description="The number to test.")
    ],
) -> dict[str, Any]:
    """Check whether a number is prime."""
    return {"operation": "is_prime", "n": n, "result": arithmetic.is_prime(n)}


@app.task(name="cpu.primes", queue="cpu", aliases=["cpu.prime"])
def primes(
    n: Annotated[int, Field(ge=0, le=100_000, description="How many primes to list.")],
) -> dict[str, Any]:
    """Calculate the first n prime numbers, in ascending order."""
    return {"operation": "primes", "n": n, "result": arithmetic.first_primes(n)}


@app.task(name="cpu.sort", queue="cpu")
def sort(
    values: Annotated[
        list[int | float] | list[str], Field(description="The numbers, or the strings, to sort.")
    ],
    descending: Annotated[bool, Field(description="Put the largest first.")] = False,
) -> dict[str, Any]:
    """Sort a list of numbers or strings."""
    return {"operation": "sort", "result": sorted(values, reverse=descending)}


@app.task(name="cpu.hash", queue="cpu")
def hash_text(
    text: Annotated[str, Field(description="The text to hash, as UTF-8.")],
    algorithm: Algorithm = "sha256",
) -> dict[str, Any]:
    """Hash a text and give its hex digest."""
    digest = hashlib.new(algorithm, text.encode(), usedforsecurity=False)
    return {"operation": "hash", "algorithm": algorithm, "result": digest.hexdigest()}


def _as_json(number: Decimal) -> int | str:
    digits = str(number)
    return int(digits) if len(digits) <= MAX_INTEGER_DIGITS else digits
