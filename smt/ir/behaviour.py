"""All that a function can be seen to do, as terms over a world's inputs."""

from __future__ import annotations

from dataclasses import dataclass, field

from backend.ir.model import Function, Instruction
from smt import terms as bv
from smt.choices import Choices
from smt.memory.history import Memory
from smt.terms import Term
from smt.values import Scalar, Value


@dataclass(frozen=True)
class Region:
    """An object that can be seen from outside, under a condition. None is every external one."""

    obj: Term | None
    condition: Term = bv.TRUE


@dataclass(frozen=True)
class Call:
    """An event: a call that the world can notice, or a volatile access."""

    guard: Term
    """Whether it happens."""
    ordinal: Term
    """How many events came before it. What the callee does is an unknown function of this."""
    name: str
    """Empty for an indirect call."""
    callee: Scalar
    arguments: list[Value]
    result: Value
    memory: Memory
    regions: list[Region]
    """What it can see."""
    changes: list[Region]
    """What it may rewrite."""
    live: dict[int, Term]
    promises: frozenset[str]
    instruction: Instruction


Scope = tuple[object, object, int]
"""A domain, a scope in it, and how often that had been declared."""


@dataclass(frozen=True)
class Scopes:
    """What `!alias.scope` and `!noalias` say of an access."""

    inside: frozenset[Scope]
    apart: frozenset[Scope]


@dataclass(frozen=True)
class Access:
    instruction: Instruction
    guard: Term
    pointer: Scalar
    obj: Term
    size: Term
    writes: bool
    memory: Memory
    """As it was before."""
    tag: object = None
    """What type-based alias analysis knows of it."""
    scopes: Scopes | None = None

    @property
    def is_invariant(self) -> bool:
        return "invariant.load" in self.instruction.metadata


@dataclass(frozen=True)
class Doubt:
    """A condition under which the semantics allow too much: they can prove, but not refute."""

    condition: Term
    reason: str


@dataclass
class Behaviour:
    function: Function
    choices: Choices
    memory: Memory
    """On return."""
    defined: Term = bv.TRUE
    """Free of undefined behaviour."""
    requirements: list[tuple[Term, Instruction | None]] = field(default_factory=list)
    """The parts of `defined`, each with the instruction that needs it."""
    cut: Term = bv.FALSE
    """A loop went past the bound, so nothing is known of the rest."""
    returns: Term = bv.FALSE
    result: Value | None = None
    """None if no path returns."""
    calls: list[Call] = field(default_factory=list)
    quiet_calls: list[Instruction] = field(default_factory=list)
    """Calls that only compute a result, and so are no events."""
    accesses: list[Access] = field(default_factory=list)
    assumed: list[Term] = field(default_factory=list)
    """What this side may take for granted, because it decides where its own objects lie."""
    doubts: list[Doubt] = field(default_factory=list)
    locals: list[int] = field(default_factory=list)
    exposed: dict[int, None] = field(default_factory=dict)
    """The local objects that escape or are returned, in that order."""
    compared: list[Term] = field(default_factory=list)
    """The origins of the pointers whose addresses it looks at."""
    leaks: list[tuple[str, Term]] = field(default_factory=list)
    """What it may do with a pointer where we cannot follow, and that pointer's origin."""
    destinations: list[str] = field(default_factory=list)
    """The blocks that its `indirectbr`s name."""
    trace: list[tuple[Term, Instruction, Value]] = field(default_factory=list)
    """Each instruction with its path condition and its value, in the order of execution."""
