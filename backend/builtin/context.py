"""What a pass is, and what it is told."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from backend.builtin.costs import Costs
from backend.compiler import Options
from backend.ir.model import Function


@dataclass(frozen=True)
class Fault:
    """One precondition of a pass switched off, or one historical mistake restored."""

    name: str
    pass_name: str
    focus: Literal["gep", "ext", "subreg"]
    target: Literal["aarch64", "x86_64"]
    """One target on which it shows."""
    description: str


@dataclass(frozen=True)
class Context:
    options: Options
    costs: Costs
    fault: Fault | None = None
    """Only the pass that it belongs to is told of a fault."""
    registers: int | None = None
    """How many general registers the allocator may use, if not all."""

    def injects(self, fault: Fault) -> bool:
        """Whether the pass is to make this mistake."""
        return self.fault is fault

    def requires(self, precondition: bool, unless: Fault) -> bool:
        """The precondition, which the fault switches off."""
        return precondition or self.fault is unless

    def has_switch(self, switch: str) -> bool:
        """Whether the user gave `--llvm-arg=-SWITCH`."""
        return any(argument.lstrip("-") == switch for argument in self.options.arguments)


@dataclass(frozen=True)
class IrPass:
    spelling: str
    """As `--passes` takes it, with any `<parameter>`."""
    run: Callable[[Function, Context], bool]
    """Rewrites the function in place, and says whether it may have changed it."""
    faults: tuple[Fault, ...] = ()
    switches: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.spelling.partition("<")[0]
