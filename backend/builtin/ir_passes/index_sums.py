"""Read a GEP index as a sum of variable terms and one constant."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import takewhile

from backend.builtin.context import Context, Fault
from backend.builtin.ir_passes.integers import cast_constant, width_of
from backend.ir.model import Constant, Instruction, Value

PASS_NAME = "separate-const-offset-from-gep"


def gep_fault(name: str, description: str) -> Fault:
    return Fault(name, PASS_NAME, "gep", "aarch64", description)


SEXT_WITHOUT_NSW = gep_fault(
    "gep-sext-without-nsw", "a sext is distributed over a sum that may wrap as signed"
)
ZEXT_WITHOUT_NUW = gep_fault(
    "gep-zext-without-nuw", "a zext is distributed over a sum that may wrap as unsigned"
)
ANY_OR = gep_fault("gep-any-or", "an or of bits that may overlap is taken for an add")
EXTENDED_TRUNC = gep_fault(
    "gep-extended-trunc", "the search for a constant goes through a trunc under an extension"
)

_MAX_DEPTH = 8

Cast = tuple[str, int]
"""An opcode and the width that it gives."""


@dataclass(frozen=True)
class Term:
    value: Value
    casts: tuple[Cast, ...]
    """What brings the value to the index width, innermost first."""
    negated: bool = False


@dataclass(frozen=True)
class Sum:
    terms: tuple[Term, ...]
    constant: int = 0

    def __add__(self, other: Sum) -> Sum:
        return Sum(self.terms + other.terms, self.constant + other.constant)

    def __neg__(self) -> Sum:
        return Sum(tuple(replace(t, negated=not t.negated) for t in self.terms), -self.constant)


def index_sum(index: Value, index_width: int, context: Context) -> Sum:
    """A GEP itself sign-extends a narrow index and truncates a wide one."""
    width = width_of(index)
    implied = ("sext" if width < index_width else "trunc", index_width)
    return _sum(index, (implied,) if width != index_width else (), context, _MAX_DEPTH)


def _sum(value: Value, casts: tuple[Cast, ...], context: Context, depth: int) -> Sum:
    """The casts go down to the leaves, so a constant is extended before it is negated."""
    if isinstance(value, Constant):
        for cast in casts:
            value = cast_constant(value, *cast)
        return Sum((), value.signed)
    if depth and isinstance(value, Instruction) and _can_enter(value, casts, context):
        if len(value.operands) == 1:
            casts_below = ((value.opcode, width_of(value)), *casts)
            found = _sum(value.operands[0], casts_below, context, depth - 1)
        else:
            left, right = (_sum(each, casts, context, depth - 1) for each in value.operands)
            found = left + (-right if value.opcode == "sub" else right)
        if found.constant:
            return found
    return Sum((Term(value, casts),))


def _can_enter(node: Instruction, casts: tuple[Cast, ...], context: Context) -> bool:
    """Whether the casts around this instruction can move to its operands."""
    extensions = [opcode for opcode, _ in takewhile(lambda cast: cast[0] != "trunc", casts)]
    match node.opcode:
        case "sext" | "zext":
            return True
        case "trunc":
            return context.requires(not extensions, unless=EXTENDED_TRUNC)
        case "or":
            return context.requires(_is_disjoint(node), unless=ANY_OR)
        case "add" | "sub":
            # What a zext gives is not negative, so a sext further out asks for nothing.
            signed, unsigned = extensions[:1] == ["sext"], "zext" in extensions
            return context.requires(
                not signed or "nsw" in node.flags, unless=SEXT_WITHOUT_NSW
            ) and context.requires(not unsigned or "nuw" in node.flags, unless=ZEXT_WITHOUT_NUW)
    return False


def _is_disjoint(node: Instruction) -> bool:
    left, right = node.operands
    return "disjoint" in node.flags or not _possible_ones(left) & _possible_ones(right)


def _possible_ones(value: Value, depth: int = 3) -> int:
    """A mask of the bits that may be set."""
    everything = (1 << width_of(value)) - 1
    if isinstance(value, Constant):
        return value.value
    if not depth or not isinstance(value, Instruction):
        return everything
    match value.opcode, value.operands:
        case "zext", [narrow]:
            return _possible_ones(narrow, depth - 1)
        case "and", [left, right]:
            return _possible_ones(left, depth - 1) & _possible_ones(right, depth - 1)
        case "shl", [shifted, Constant(value=amount)] if amount < width_of(value):
            return _possible_ones(shifted, depth - 1) << amount & everything
        case ("mul", [_, Constant(value=factor)]) | ("mul", [Constant(value=factor), _]):
            return -(factor & -factor) & everything
    return everything
