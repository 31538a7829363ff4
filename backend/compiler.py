"""The seam between a compiler under test and the rest: modules go in, traces come out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    from backend.ir.listing import Listing, ModuleText
    from backend.mir.listing import MachineListing


@dataclass(frozen=True)
class Snapshot:
    """One function as a pass left it."""

    pass_name: str
    code: Listing | MachineListing
    across_functions: bool = False
    """The pass may have used facts about other functions, so this step cannot be judged alone."""


@dataclass(frozen=True)
class Crash:
    """The compiler died, hung or wrote invalid code."""

    pass_name: str
    message: str


@dataclass(frozen=True)
class Trace:
    """What a compiler did to one function: a snapshot for each pass that changed it, in order."""

    source: Listing | MachineListing
    snapshots: tuple[Snapshot, ...] = ()
    crash: Crash | None = None
    unsupported: str = ""
    """A construct that this compiler does not claim to handle, where it stopped."""


@dataclass(frozen=True)
class Options:
    """A compiler and its settings, as the command line gives them."""

    llvm: str | None = None
    """`bundled`, a release or a folder. With neither this nor `command`: the built-in compiler."""
    command: str | None = None
    passes: str | None = None
    target: str | None = None
    level: int = 2
    split_geps: bool = False
    arguments: tuple[str, ...] = ()
    inject: str | None = None
    registers: int | None = None


@dataclass(frozen=True)
class Identity:
    """Which build a finding came from. It names no path."""

    kind: str
    """`builtin`, `bundled`, `llvm` or `command`."""
    release: int
    """The LLVM release whose syntax the compiler reads."""
    version: str
    fingerprint: str

    @property
    def title(self) -> str:
        others = {"builtin": "the built-in compiler", "command": "a user's command"}
        suffix = " (bundled)" if self.kind == "bundled" else ""
        return others.get(self.kind, f"LLVM {self.version}{suffix}")


class Compiler(Protocol):
    @property
    def identity(self) -> Identity: ...

    @property
    def generates_code(self) -> bool:
        """Whether traces go on below the IR."""

    def target_header(self) -> tuple[str, str]:
        """The triple and the data layout to write into generated modules."""

    def compile(self, module: ModuleText, names: Sequence[str] | None = None) -> list[Trace]:
        """A trace for each named function, by default each one that the module defines."""

    def object_code(self, source: Listing) -> bytes | None:
        """The function's final code as an ELF object, if this compiler can assemble it."""


@runtime_checkable
class MachineTester(Protocol):
    """A compiler that also reads and writes .mir files, as LLVM does."""

    def compile_mir(self, text: str, origin: str) -> list[Trace]:
        """A trace of the chosen passes for each function of a .mir file."""

    def mir_before(self, source: Listing, pass_name: str, occurrence: int = 0) -> str:
        """The .mir file that a pass reads. `occurrence` counts the pass's earlier snapshots."""

    def command_line(self, pass_name: str | None = None) -> list[str]:
        """The tool and arguments that do this compiler's work, or only that of one pass."""

    def run_line(self, command: Sequence[str], text: str) -> str:
        """What such a command line prints when it reads `text`. InputError if it fails."""
