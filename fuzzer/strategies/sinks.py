"""Keeping every value live: what no shape used is passed to a call, stored, or folded in."""

from __future__ import annotations

from backend.ir.model import Constant, Instruction, Value
from backend.ir.types import I8, I64, PTR, VOID, IntType, Type
from fuzzer.strategies.builder import Builder, width_of

_SLOT_BYTES = 16


def store(b: Builder, value: Value, address: Value, align: int = 1) -> Instruction:
    """Store whole bytes only, since what the spare bits hold differs between releases."""
    if isinstance(value.type, IntType) and value.type.width % 8:
        value = b.resize(value, IntType(max(8, 1 << value.type.width.bit_length())))
    return b.emit("store", VOID, value, address, align=align)


def _store_apart(b: Builder, value: Value) -> None:
    """Store into a slot of the last pointer argument that no other such store overwrites."""
    if b.once("output") and b.has_room(PTR):
        store(b, value, b.argument(PTR))
        return
    output = next(argument for argument in reversed(b.arguments) if argument.type == PTR)
    earlier = sum(each.opcode == "store" for block in b.blocks for each in block.instructions)
    offset = Constant(I64, _SLOT_BYTES * earlier)
    store(b, value, b.emit("getelementptr", PTR, output, offset, element=I8))


def _fold(b: Builder, total: Value, value: Value) -> Value:
    type_ = IntType(max(width_of(total), width_of(value)))
    return b.plain(b.dice.choice(("xor", "add")), b.resize(total, type_), b.resize(value, type_))


def _keep(b: Builder, value: Value) -> None:
    if b.on("calls"):
        b.call(f"keep.{value.type}", VOID, value)
    else:
        _store_apart(b, value)


def gather(b: Builder, first: int = 0) -> Value | None:
    """Use all that is unused in `b.visible[first:]`, but for one value, which is returned.

    Folding makes the result poison where any part is, and so hides a pass that spreads poison.
    It is the cheapest to prove and it raises register pressure, so machine code gets more of it.
    """
    waiting = [value for value in b.visible[first:] if value in b.unused]
    if not waiting:
        return None
    result = waiting.pop()
    folds = b.dice.chance(0.75 if b.recipe.machine else 0.2)
    for value in reversed(waiting):
        if folds and PTR not in (result.type, value.type):
            result = _fold(b, result, value)
        else:
            _keep(b, value)
    return result


def supply(b: Builder, type_: Type, value: Value | None) -> Value:
    """A value of `type_` for a phi or a return, made from `value` if that can be done."""
    if value is None:
        return b.variable(type_) if type_ == PTR or b.dice.chance(0.6) else b.constant(type_)
    if value.type == type_:
        return value
    if isinstance(type_, IntType) and isinstance(value.type, IntType):
        return b.resize(value, type_)
    _keep(b, value)
    return supply(b, type_, None)
