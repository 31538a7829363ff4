"""Near twins: a second expression that differs from an earlier one in one detail."""

from __future__ import annotations

from dataclasses import replace

from backend.ir.model import Constant, Instruction, Value
from backend.ir.types import PTR, IntType
from backend.ir.vocabulary import DIVISIONS, SHIFTS
from fuzzer.strategies.builder import Builder
from fuzzer.strategies.features import shape
from fuzzer.strategies.shapes.arithmetic import PREDICATES
from fuzzer.strategies.shapes.memory import displace, element_type

_FAMILIES = (("add", "sub", "or", "xor", "and"), ("zext", "sext"), SHIFTS, DIVISIONS)
_SIBLINGS = {opcode: family for family in _FAMILIES for opcode in family}
_VARIABLE = frozenset({*_SIBLINGS, "mul", "trunc", "icmp", "select", "getelementptr", "load"})


def free_positions(instruction: Instruction) -> range:
    """The operands that any value of their type may replace: no divisors or field numbers."""
    if instruction.opcode in (*SHIFTS, *DIVISIONS):
        return range(1)
    if instruction.opcode == "getelementptr":
        return range(len(instruction.operands[:2]))
    return range(len(instruction.operands))


def _nudge(b: Builder, value: Value) -> Value:
    if value.type == PTR:
        return displace(b, value)
    if not isinstance(value.type, IntType):
        return value
    if isinstance(value, Constant):
        nearby = b.number(value.type, value.value + b.dice.choice((1, -1, 2, 4, -3, 8)))
        return b.constant(value.type) if b.dice.chance(0.5) else nearby
    return b.flagged("add", value, b.partner(value, constant=0.65))


def _change_kind(b: Builder, instruction: Instruction) -> None:
    if instruction.opcode == "icmp":
        instruction.predicate = b.dice.choice(PREDICATES)
    elif instruction.opcode == "getelementptr" and len(instruction.operands) == 2:
        instruction.element = element_type(b)
    elif instruction.opcode in _SIBLINGS:
        instruction.opcode = b.dice.choice(_SIBLINGS[instruction.opcode])


def _change_operand(b: Builder, instruction: Instruction) -> None:
    operands = instruction.operands
    if instruction.opcode in SHIFTS and isinstance(operands[1], Constant):
        operands[1] = b.amount(operands[1])
        return
    position = b.dice.early(free_positions(instruction)[::-1])
    operands[position] = _nudge(b, operands[position])
    instruction.align = instruction.align and 1


def vary(b: Builder, instruction: Instruction) -> None:
    """Draw the flags anew, and mostly change a detail or two besides."""
    if b.dice.chance(0.3):
        _change_kind(b, instruction)
    if b.dice.chance(0.65):
        _change_operand(b, instruction)
    if instruction.opcode != "load":
        instruction.flags = b.flags(instruction.opcode)


def can_vary(value: Value) -> bool:
    scalar = value.type == PTR or isinstance(value.type, IntType)
    return scalar and isinstance(value, Instruction) and value.opcode in _VARIABLE


def _copy(b: Builder, original: Instruction, depth: int) -> Instruction:
    """Copy a path of up to `depth` instructions down from `original`, and vary the last."""
    copy = replace(original, operands=list(original.operands))
    below = [at for at in free_positions(copy) if can_vary(copy.operands[at])]
    if depth and below and isinstance(inner := copy.operands[below[-1]], Instruction):
        copy.operands[below[-1]] = _copy(b, inner, depth - 1)
        copy.flags = b.flags(copy.opcode) if b.dice.chance(0.6) else copy.flags
    else:
        vary(b, copy)
    return b.emit(
        copy.opcode,
        copy.type,
        *copy.operands,
        flags=copy.flags,
        predicate=copy.predicate,
        element=copy.element,
        align=copy.align and 1,
    )


def twin_of(b: Builder, value: Value) -> Value | None:
    if not can_vary(value):
        value = next(filter(can_vary, reversed(b.visible)), value)
    if isinstance(value, Instruction) and can_vary(value):
        return _copy(b, value, b.dice.choice((0, 0, 1, 1, 2)))
    return None


@shape(4, 3, 2, 4)
def twin(b: Builder, x: Value) -> None:
    second = twin_of(b, x)
    if second and second.type == x.type and b.dice.chance(0.25):
        b.select(b.variable(IntType(1)), x, second)


@shape(1, 9, 0, 0, subject="pointer")
def twin_address(b: Builder, pointer: Value) -> None:
    twin_of(b, pointer if can_vary(pointer) else displace(b, pointer))
