"""Many small choices out of one draw from Hypothesis, whose draws are costly."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle, islice
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Reads a byte for each choice. A lower byte gives an earlier option, so list simple first."""

    def __init__(self, drawn: bytes) -> None:
        self._bytes = cycle(drawn)
        self._byte = self._bytes.__next__

    def split(self, count: int) -> Dice:
        """Dice of their own for the next `count` bytes."""
        return Dice(bytes(islice(self._bytes, count)))

    def below(self, count: int) -> int:
        if count > 64:
            return (self._byte() << 8 | self._byte()) * count >> 16
        return self._byte() * count >> 8

    def chance(self, probability: float) -> bool:
        return self._byte() >= 256 * (1 - probability)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def early(self, options: Sequence[T]) -> T:
        """A choice that leans toward the first options."""
        return options[self._byte() ** 2 * len(options) >> 16]
