"""Compiles many functions in one run, and confines a failure to the function that causes it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from backend.compiler import Trace
from backend.ir.listing import ModuleText
from backend.process import Outcome

Traces = dict[str, Trace]

_CULPRIT = re.compile(
    r"""^- function: +(.+)|on function '@(.+)'|on function "(.+)"|In function: (.+)""", re.M
)
_BASE_SECONDS = 5
_BYTES_PER_SECOND = 20_000


class RunFailedError(Exception):
    """A run of several functions failed, and so far nobody knows which of them is to blame."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def in_batches(names: Sequence[str], size: int, attempt: Callable[[list[str]], Traces]) -> Traces:
    """`attempt` raises RunFailedError only for several functions. For one it gives a crash."""
    pending = [list(names[start : start + size]) for start in range(0, len(names), size)]
    traces: Traces = {}
    while pending:
        batch = pending.pop()
        try:
            traces |= attempt(batch)
        except RunFailedError as failure:
            pending += filter(None, _split(batch, failure.outcome))
    return traces


def _split(batch: list[str], outcome: Outcome) -> list[list[str]]:
    for found in _CULPRIT.finditer(outcome.stderr[-100_000:]):
        if (name := found[found.lastindex or 0]) in batch:
            at = batch.index(name)
            return [batch[:at], [name], batch[at + 1 :]]
    if outcome.timed_out:
        # Halving would wait out the limit again at each level.
        return [[name] for name in batch]
    return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]


def text_of(module: ModuleText, names: Sequence[str]) -> str:
    return module.text if len(names) == len(module.definitions) else module.extract(names)


def seconds_for(size: int) -> int:
    """The CPU time after which a compiler counts as hung, on an input of `size` bytes."""
    return _BASE_SECONDS + size // _BYTES_PER_SECOND
