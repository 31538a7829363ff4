"""What a worker does for a campaign. Jobs and answers are plain data, and need no shared disk."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

from backend.compiler import Identity
from backend.ir.model import Function
from fuzzer.campaign.haste import hasty_outcome
from fuzzer.campaign.minimize import compile_functions, minimize, rough_finding
from fuzzer.checking.examine import Compiled, Outcome, Setup
from fuzzer.findings.finding import Finding
from fuzzer.shrinking import size_of
from fuzzer.strategies import Recipe, burden_of, draw_batch, patterns_of
from fuzzer.workers.process import watchdog

DRAW_SECONDS = 120


@dataclass(frozen=True)
class Drawn:
    """The first answer to a batch: its cases, and what the compiler showed on them."""

    digests: list[bytes]
    sizes: list[int]
    patterns: list[array[int]]
    """Packed, since those of hundreds of batches may wait for their turn."""
    burdens: list[float]
    differing: list[int]
    """The cases on which the baseline's output is another."""
    functions: list[Function]
    """The cases themselves, if the batch asks for them."""


@dataclass(frozen=True)
class Judged:
    """One further answer for each case, in order."""

    outcome: Outcome
    rough: Finding | None = None
    text: str = ""
    """The case, where it shows a bug of our own."""


@dataclass(frozen=True)
class Batch:
    setup: Setup
    number: int
    recipe: Recipe
    seed: int
    first: int
    """The number in the name of the first function."""
    count: int
    hasty: bool
    send_functions: bool
    resume: int = 0
    """How many cases an earlier attempt has dealt with."""

    def draw(self) -> list[Function]:
        with watchdog(DRAW_SECONDS):
            return draw_batch(self.recipe, self.seed, self.count, first=self.first)

    def run(self) -> Iterator[Drawn | Judged]:
        functions = self.draw()[self.resume :]
        compiled = compile_functions(self.setup, functions)
        if not self.resume:
            yield self._drawn(functions, compiled)
        for function, each in zip(functions, compiled, strict=True):
            yield self._judged(function, each)

    def _drawn(self, functions: list[Function], compiled: list[Compiled]) -> Drawn:
        sources = [each.trace.source for each in compiled]
        bodies = [source.text.replace(f"@{source.name}(", "", 1) for source in sources]
        return Drawn(
            [hashlib.blake2b(body.encode(), digest_size=12).digest() for body in bodies],
            [size_of(function) for function in functions],
            [array("I", patterns_of(each.trace)) for each in compiled],
            [burden_of(function) for function in functions],
            [index for index, each in enumerate(compiled) if each.differs],
            functions if self.send_functions else [],
        )

    def _judged(self, function: Function, compiled: Compiled) -> Judged:
        outcome = hasty_outcome(compiled) if self.hasty else compiled.outcome()
        if outcome.fails and outcome.result.blame:
            rough = rough_finding(self.setup, function, outcome.result.blame)
            return Judged(outcome, rough)
        return Judged(outcome, text=compiled.trace.source.text if outcome.result.own_bug else "")


@dataclass(frozen=True)
class Failure:
    """A rough finding, and the draw that gave it."""

    rough: Finding
    batch: Batch
    index: int
    seconds: float
    """When in the run it was seen."""


@dataclass(frozen=True)
class Shrink:
    failure: Failure
    seconds: float

    def run(self) -> Iterator[Finding]:
        """Ever smaller findings, unless the case fails only in the company of its batch."""
        rough, batch = self.failure.rough, self.failure.batch
        draw = batch.recipe, batch.seed, self.failure.index
        if finding := minimize(batch.setup, rough.parse(), rough.blame, self.seconds, draw):
            yield finding


@dataclass(frozen=True)
class Identify:
    """Asked of each worker of a cluster before it gets any work."""

    setup: Setup

    def run(self) -> Iterator[str]:
        from importlib.metadata import version

        builds = [_describe(compiler.identity) for compiler in self.setup.compilers]
        yield ", ".join(
            (*builds, *(f"{name} {version(name)}" for name in ("passproof", "hypothesis")))
        )


def _describe(identity: Identity) -> str:
    return f"{identity.kind} {identity.version} ({identity.fingerprint})"


def work(job: Batch | Shrink | Identify) -> Iterator[object]:
    return job.run()
