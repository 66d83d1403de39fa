"""Exact number theory.

Long results are computed as `Decimal`, which multiplies in n log n and prints in linear time.
Printing an `int` of 400,000 digits is quadratic, and Python refuses to.
"""

import decimal
import itertools
import math
from decimal import Decimal

_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX)

# No composite below 3.3e24 passes Miller-Rabin for all of these bases.
_WITNESSES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)
MAX_PRIME_CANDIDATE = 10**24


def fibonacci(n: int) -> Decimal:
    """By doubling: F(2k) and F(2k + 1) follow from F(k) and F(k + 1)."""
    current, following = Decimal(0), Decimal(1)
    with decimal.localcontext(_EXACT):
        for bit in f"{n:b}":
            even = current * (2 * following - current)
            odd = current * current + following * following
            current, following = (odd, even + odd) if bit == "1" else (even, odd)
    return current


def factorial(n: int) -> Decimal:
    with decimal.localcontext(_EXACT):
        return _product(range(1, n + 1))


def _product(factors: range) -> Decimal:
    """Halving keeps both operands the same length, which fast multiplication needs."""
    if len(factors) <= 64:
        return Decimal(math.prod(factors))
    return _product(factors[::2]) * _product(factors[1::2])


def is_prime(n: int) -> bool:
    if n < 2 or any(n % witness == 0 for witness in _WITNESSES):
        return n in _WITNESSES
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    odd = (n - 1) >> twos
    return all(
        pow(witness, odd, n) == 1 or any(pow(witness, odd << i, n) == n - 1 for i in range(twos))
        for witness in _WITNESSES
    )


def first_primes(count: int) -> list[int]:
    # From the sixth on, the nth prime is below n (ln n + ln ln n).
    n = max(count, 6)
    size = math.ceil(n * (math.log(n) + math.log(math.log(n))))
    sieve = bytearray([0, 0]) + bytearray([1]) * (size - 2)
    for prime in range(2, math.isqrt(size) + 1):
        if sieve[prime]:
            sieve[prime * prime :: prime] = bytes(len(range(prime * prime, size, prime)))
    return list(itertools.islice(itertools.compress(range(size), sieve), count))
