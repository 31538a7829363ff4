"""LLVM IR as a graph: an operand is the object that defines it, so a function stands alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from backend.ir.layout import DataLayout
from backend.ir.types import PTR, IntType, Type

Attributes = Mapping[str, "Type | str"]
"""Each name with its argument: `noundef` has "", `align 4` has "4", `range(i8 0, 5)` has
"i8 0, 5", `byval(i32)` has the type. The name of a string attribute keeps its quotes, and its
value does not. Attribute groups are resolved."""


@dataclass(frozen=True, slots=True)
class Constant:
    """A scalar's bits, unsigned: an integer, a float, or the null pointer."""

    type: Type
    value: int

    @property
    def signed(self) -> int:
        """An integer's value in two's complement."""
        assert isinstance(self.type, IntType)
        return self.value - (self.value >> self.type.width - 1 << self.type.width)


@dataclass(frozen=True, slots=True)
class Filler:
    """`undef`, `poison` or `zeroinitializer`, of any type."""

    type: Type
    word: str


@dataclass(frozen=True, slots=True)
class Aggregate:
    """A constant vector, array or struct. Strings and splats are spelled out."""

    type: Type
    members: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Opaque:
    """An operand kept only as text: inline assembly, metadata, a block address."""

    type: Type
    text: str
    node: Metadata | None = None


@dataclass(eq=False, slots=True)
class Argument:
    type: Type
    name: str
    attributes: Attributes = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Global:
    """A global variable, or with `alias` among its keywords, a name for its initializer."""

    name: str
    content: Type
    initializer: Value | None = None
    keywords: frozenset[str] = frozenset()
    """Such as `constant`, `internal`, `weak`, `dso_local`, `unnamed_addr`, `thread_local`."""
    align: int | None = None
    type: Type = PTR


@dataclass(eq=False, slots=True)
class Signature:
    """A function as its callers see it. As an operand, it is the function's address."""

    name: str
    result: Type
    arguments: list[Argument]
    attributes: Attributes = field(default_factory=dict)
    result_attributes: Attributes = field(default_factory=dict)
    keywords: frozenset[str] = frozenset()
    """Linkage, calling convention and the like, with `define` where the module has its body."""
    variadic: bool = False
    type: Type = PTR


@dataclass(eq=False, slots=True)
class Metadata:
    """A metadata tuple, which may be cyclic. Specialised nodes (debug info) have no items."""

    items: list[Metadata | Value | str | None]


@dataclass(eq=False, slots=True)
class Instruction:
    """One instruction, or a constant expression, which has no name and sits in no block.

    Operands are in the order of the text, except that a call has its callee last. A `switch` has
    its value and then the cases, with the default first among its blocks. A `phi` has one block
    for each operand. A `shufflevector` has its mask as the third operand.
    """

    opcode: str
    type: Type
    operands: list[Value]
    name: str = ""
    flags: frozenset[str] = frozenset()
    """Keywords: `nsw`, `inbounds`, `volatile`, `atomic`, `tail`, a calling convention..."""
    blocks: list[Block] = field(default_factory=list)
    predicate: str = ""
    element: Type | None = None
    """The source type of a `getelementptr`, or the allocated type of an `alloca`."""
    align: int | None = None
    indices: tuple[int, ...] = ()
    """The path of an `extractvalue` or `insertvalue`."""
    site: CallSite | None = None
    metadata: Mapping[str, Metadata] = field(default_factory=dict)
    """By kind, without the `!`. Debug locations are dropped."""
    line: int = 0

    def uses(self) -> list[Value]:
        """The operands, with those of a call's bundles."""
        bundles = self.site.bundles if self.site else ()
        return self.operands + [value for _, values in bundles for value in values]


@dataclass(frozen=True, slots=True)
class CallSite:
    """What a call says beyond its operands."""

    argument_attributes: tuple[Attributes, ...] = ()
    attributes: Attributes = field(default_factory=dict)
    result_attributes: Attributes = field(default_factory=dict)
    bundles: tuple[tuple[str, tuple[Value, ...]], ...] = ()
    fixed_arguments: int | None = None
    """In a variadic call, how many arguments come before the `...`."""


@dataclass(eq=False, slots=True)
class Block:
    name: str
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> list[Block]:
        return self.instructions[-1].blocks


@dataclass(eq=False, slots=True)
class Function:
    signature: Signature
    blocks: list[Block]
    layout: DataLayout
    triple: str = ""

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions


Value = Constant | Filler | Aggregate | Opaque | Argument | Global | Signature | Instruction
