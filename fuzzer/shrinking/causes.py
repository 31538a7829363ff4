"""A canonical form of a shrunk case. With the pass and the kind, it stands for the cause.

Whatever survives reduction is needed for the failure, but not every detail of it is: widths,
constants, order, and how values are kept live vary between cases of one bug, so they are left out.
"""

from __future__ import annotations

from collections.abc import Iterator

from backend.ir.intrinsics import family
from backend.ir.model import Filler, Function, Instruction, Signature
from backend.ir.types import IntType, VectorType

_KEEPING_LIVE = ("ret", "store", "call", "unreachable")


def _operation(node: Instruction) -> str:
    callee = node.operands[-1] if node.opcode == "call" else None
    if isinstance(callee, Signature) and callee.name.startswith("llvm."):
        return family(callee.name)
    return node.opcode


def _traits(function: Function) -> Iterator[str]:
    for argument in function.signature.arguments:
        yield from {"signext", "zeroext"} & argument.attributes.keys()
    for node in function.instructions():
        if _operation(node) not in _KEEPING_LIVE:
            yield " ".join([_operation(node), *sorted(node.flags)])
        if isinstance(node.type, VectorType):
            yield "vector"
        yield from (operand.word for operand in node.operands if isinstance(operand, Filler))
        if node.opcode == "getelementptr" and _extends_an_index(node, function):
            yield "sext"


def _extends_an_index(gep: Instruction, function: Function) -> bool:
    return any(
        isinstance(index, Instruction)
        and isinstance(index.type, IntType)
        and index.type.width < function.layout.index_width()
        for index in gep.operands[1:]
    )


def cause_of(function: Function) -> str:
    """Such as `add nsw, getelementptr, sext, trunc`."""
    opcodes = {node.opcode for node in function.instructions()}
    return ", ".join(sorted(set(_traits(function)) or opcodes))
