"""Random cells. The workshop seeds `R` with each input's name, so the order of draws decides the bytes."""

import random
import time
from collections.abc import Sequence
from typing import TypeVar

R = random.Random()
T = TypeVar("T")


def word(low: int = 4, high: int = 12, letters: str = "abcdefghijklmnopqrstuvwxyz") -> str:
    return "".join(R.choices(letters, k=R.randint(low, high)))


def skewed(items: Sequence[T]) -> T:
    return items[int(len(items) * R.random() ** 3)]


def cents() -> str:
    return f"{R.uniform(0, 1000):.2f}"


def stamp(seconds: int, pattern: str = "%Y-%m-%dT%H:%M:%SZ") -> str:
    return time.strftime(pattern, time.gmtime(seconds))
