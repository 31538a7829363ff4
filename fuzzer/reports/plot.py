"""The geometry of a count over time, for an SVG drawing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Generic, TypeVar

T = TypeVar("T")

LEFT, RIGHT, TOP, BOTTOM = 48, 1032, 12, 188
TICKS = 5
_CLOCKS = ((600, "%H:%M:%S"), (4 * 86400, "%b %d, %H:%M"), (float("inf"), "%Y-%m-%d"))
"""How to write a time, by the seconds that the plot spans."""


@dataclass(frozen=True)
class Plot(Generic[T]):
    points: list[tuple[float, float, T]]
    times: list[tuple[float, str]]
    counts: list[tuple[float, int]]
    left: int = LEFT
    right: int = RIGHT
    bottom: int = BOTTOM

    @property
    def steps(self) -> str:
        """An SVG path through the points."""
        rises = "".join(f"H{x}V{y}" for x, y, _ in self.points)
        return f"M{LEFT},{BOTTOM}{rises}H{RIGHT}"


def plot_of(events: Iterable[T], time_of: Callable[[T], datetime]) -> Plot[T]:
    """How many of the events, of which there is at least one, had happened by each time."""
    ordered = sorted(events, key=time_of)
    first = time_of(ordered[0])
    span = time_of(ordered[-1]) - first
    rounds = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step: int = next(each for each in rounds if each * TICKS >= len(ordered))
    highest = -(-len(ordered) // step) * step

    def x(time: datetime) -> float:
        share = (time - first) / span if span else 0.5
        return round(LEFT + (RIGHT - LEFT) * (0.05 + 0.9 * share), 1)

    def y(number: int) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * number / highest, 1)

    clock = next(form for seconds, form in _CLOCKS if span.total_seconds() < seconds)
    ticks = [first + span * tick / (TICKS - 1) for tick in reversed(range(TICKS))]
    return Plot(
        [(x(time_of(event)), y(number), event) for number, event in enumerate(ordered, 1)],
        [(x(time), label) for label, time in {t.strftime(clock): t for t in ticks}.items()],
        [(y(number), number) for number in range(0, highest + 1, step)],
    )
