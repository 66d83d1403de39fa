import math
from decimal import Decimal

import pytest

from taskflow.builtin import cpu

MODULUS = 10**9 + 7


def remainder(digits):
    value = 0
    for start in range(0, len(digits), 1000):
        piece = digits[start : start + 1000]
        value = (value * 10 ** len(piece) + int(piece)) % MODULUS
    return value


def test_fibonacci_follows_its_definition():
    assert cpu.fibonacci(30) == {"operation": "fibonacci", "n": 30, "result": 832040}
    current, following = 0, 1
    for n in range(300):
        assert cpu.fibonacci(n)["result"] == current
        current, following = following, current + following


def test_the_largest_fibonacci_number_is_exact():
    current, following = 0, 1
    for _ in range(1_000_000):
        current, following = following, (current + following) % MODULUS
    assert remainder(cpu.fibonacci(1_000_000)["result"]) == current


@pytest.mark.parametrize("n", [0, 1, 5, 64, 65, 1000, 5000])
def test_factorial_agrees_with_the_standard_library(n):
    assert Decimal(cpu.factorial(n)["result"]) == math.factorial(n)


def test_the_largest_factorial_is_exact():
    assert remainder(cpu.factorial(100_000)["result"]) == math.factorial(100_000) % MODULUS


def test_a_result_becomes_a_string_past_4000_digits():
    last_integer, first_string = (cpu.fibonacci(n)["result"] for n in (19141, 19142))
    assert isinstance(last_integer, int) and len(str(last_integer)) == 4000
    assert isinstance(first_string, str) and len(first_string) == 4001


def test_primes_agree_with_trial_division():
    expected = [n for n in range(2, 2000) if all(n % d for d in range(2, math.isqrt(n) + 1))]
    assert [n for n in range(2000) if cpu.is_prime(n)["result"]] == expected
    for count in range(len(expected)):
        assert cpu.primes(count)["result"] == expected[:count]
    assert cpu.primes(100_000)["result"][-1] == 1_299_709


def test_composites_that_fool_weaker_tests_are_not_prime():
    for n in (151 * 751 * 28351, 149491 * 747451 * 34233211, 399165290221 * 798330580441):
        assert cpu.is_prime(n)["result"] is False
    assert cpu.is_prime(2**61 - 1)["result"] is True


def test_sort_orders_numbers_or_strings():
    assert cpu.sort([10, 2.5, -1])["result"] == [-1, 2.5, 10]
    assert cpu.sort(["b", "c", "a"], descending=True)["result"] == ["c", "b", "a"]


def test_hash_gives_the_published_digests():
    assert cpu.hash_text("abc")["result"].startswith("ba7816bf8f01cfea414140de5dae2223")
    assert cpu.hash_text("abc", "md5")["result"] == "900150983cd24fb0d6963f7d28e17f72"
