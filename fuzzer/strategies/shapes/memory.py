"""Addresses, loads and stores."""

from __future__ import annotations

from collections.abc import Callable

from backend.ir.model import Aggregate, Constant, Filler, Global, Instruction, Value
from backend.ir.types import (
    I8,
    I16,
    I32,
    I64,
    PTR,
    ArrayType,
    IntType,
    StructType,
    Type,
)
from fuzzer.strategies import constants, sinks
from fuzzer.strategies.builder import Builder, width_of
from fuzzer.strategies.features import shape
from fuzzer.strategies.shapes.arithmetic import (
    PREDICATES,
    UNSIGNED,
    condition,
    fan_out,
    offset,
    scale,
)
from fuzzer.strategies.shapes.casts import cast_chain, extend

_SCALARS: tuple[Type, ...] = (I8, I32, I8, I16, I64, I32)
_AGGREGATES: tuple[Type, ...] = (
    ArrayType(4, I32),
    ArrayType(3, I8),
    StructType((I32, I32)),
    StructType((I8, I32, I16)),
    ArrayType(5, ArrayType(6, I16)),
    StructType((I16, ArrayType(8, I32), I64)),
    ArrayType(4, StructType((I64, I8))),
    StructType((I8, I64, ArrayType(3, I16)), packed=True),
    IntType(24),
)
_BYTES, _WORDS = ArrayType(512, I8), ArrayType(4, I32)
_ENTRIES = Aggregate(_WORDS, tuple(Constant(I32, number) for number in (1, 130, 0, 70000)))
_BUFFER = Global("buffer", _BYTES, Filler(_BYTES, "zeroinitializer"), frozenset({"dso_local"}), 16)
_TABLE = Global("table", _WORDS, _ENTRIES, frozenset({"dso_local", "constant"}), 4)


def element_type(b: Builder) -> Type:
    return b.dice.choice(_AGGREGATES if b.sometimes("aggregates", 0.4) else _SCALARS)


def _as_index(b: Builder, x: Value) -> Value:
    return x if b.sometimes("narrow-indices", 0.6) or width_of(x) >= 64 else b.resize(x, I64)


def _shallow(b: Builder, pointer: Value) -> Value:
    """Mostly the start of a chain of GEPs: each variable index in one makes its proof harder."""
    if b.dice.chance(0.8):
        while isinstance(pointer, Instruction) and pointer.opcode == "getelementptr":
            pointer = pointer.operands[0]
    return pointer


def _address(b: Builder, base: Value, index: Value) -> Value:
    """A GEP with `index` at one of its array levels."""
    base = base if isinstance(index, Constant) else _shallow(b, base)
    element = inner = element_type(b)
    indices, levels = [index], 1
    while isinstance(inner, ArrayType | StructType) and b.dice.chance(0.8):
        if isinstance(inner, StructType):
            field = b.dice.below(len(inner.fields))
            indices.append(Constant(I32, field))
            inner = inner.fields[field]
            continue
        other = _as_index(b, b.integer()) if b.dice.chance(0.2) else b.number(I64, b.dice.below(3))
        indices.append(other)
        if levels == 1 and b.dice.chance(0.5):
            indices[0], indices[-1] = other, index
        inner, levels = inner.element, levels + 1
    return b.emit(
        "getelementptr", PTR, base, *indices, element=element, flags=b.flags("getelementptr")
    )


def _alignment(b: Builder, type_: Type) -> int:
    """One access may claim its natural alignment. A second claim could contradict the first."""
    natural = type_ in (I16, I32, I64) and b.dice.chance(0.6) and b.once("alignment")
    return type_.width // 8 if natural and isinstance(type_, IntType) else 1


def _load(b: Builder, pointer: Value) -> Value:
    type_ = b.dice.choice([each for each in b.types if each.width % 8 == 0] or [I8])
    return b.emit("load", type_, pointer, align=_alignment(b, type_))


@shape(3, 8, 1, 1)
def index(b: Builder, x: Value) -> Value:
    base = _BUFFER if b.sometimes("globals", 0.4) else b.pointer()
    return _address(b, base, _as_index(b, x))


@shape(1, 1, 0, 1)
def look_up(b: Builder, x: Value) -> Value:
    """A load from a constant table."""
    if not b.on("globals"):
        return _load(b, index(b, x))
    flags = b.flags("getelementptr")
    indices = (Constant(I64, 0), _as_index(b, x))
    entry = b.emit("getelementptr", PTR, _TABLE, *indices, element=_TABLE.content, flags=flags)
    b.visible.pop()  # So that nothing stores there.
    return b.emit("load", I32, entry, align=4)


@shape(7, 36, 1, 1)
def computed_index(b: Builder, x: Value) -> Value:
    """An index with a constant part or a stride."""
    for step in b.dice.choice(_INDEX_STEPS):
        x = step(b, x)
    return index(b, x)


_INDEX_STEPS: tuple[tuple[Callable[[Builder, Value], Value], ...], ...] = (
    *((offset,), (cast_chain,)) * 3,
    (scale,),
    (Builder.link,),
    (Builder.link, offset),
    (offset, Builder.link),
    (extend, offset),
)


@shape(1, 5, 1, 1, subject="pointer")
def displace(b: Builder, pointer: Value) -> Value:
    type_ = b.dice.choice(b.types) if b.sometimes("narrow-indices", 0.2) else I64
    distance = (
        b.constant(type_) if b.dice.chance(0.4) else b.number(type_, constants.small(b.dice, 8))
    )
    return _address(b, pointer, distance)


@shape(4, 4, 2, 1, subject="pointer")
def load(b: Builder, pointer: Value) -> Value:
    return _load(b, pointer)


@shape(32, 3, 3, 2, subject="pointer")
def extended_load(b: Builder, pointer: Value) -> Value:
    """A load that feeds an extension, directly or through other operations, or feeds two."""
    value = loaded = _load(b, pointer)
    for _ in range(b.dice.choice((0, 1, 1, 1, 2))):
        value = b.link(value) if b.dice.chance(0.5) else offset(b, value)
    if b.dice.chance(0.25):
        extend(b, loaded)
    return extend(b, value)


@shape(5, 0, 2, 2, subject="pointer")
def shared_load(b: Builder, pointer: Value) -> None:
    fan_out(b, _load(b, pointer))


@shape(2, 2, 1, 1)
def checked_index(b: Builder, x: Value) -> Value:
    """One value as an index, as it is, and compared with a bound."""
    if b.sometimes("narrow-indices", 0.7):
        x = b.emit("load", b.dice.choice((I8, I16)), b.pointer(), align=1)
    x = b.link(x) if b.dice.chance(0.6) else x
    _address(b, b.pointer(), x)
    return b.icmp(b.dice.choice(UNSIGNED), x, b.partner(x, constant=0.7))


@shape(2, 2, 1, 1)
def store(b: Builder, x: Value) -> None:
    sinks.store(b, x, b.pointer(), _alignment(b, x.type))


@shape(0, 1, 1, 1, subject="pointer")
def address_bits(b: Builder, pointer: Value) -> Value:
    """The address as an integer, or its distance from another."""
    bits = b.emit("ptrtoint", I64, pointer)
    return (
        b.plain("sub", bits, b.emit("ptrtoint", I64, b.variable(PTR, besides=pointer)))
        if b.dice.chance(0.4)
        else bits
    )


@shape(1, 1, 2, 1, subject="pointer")
def walk(b: Builder, pointer: Value) -> None:
    """A load just before or after a step of its pointer, which lives on: an indexed access."""
    distance = b.number(I64, b.dice.choice((constants.small, constants.negative))(b.dice, 8))
    stepped = b.emit("getelementptr", PTR, pointer, distance, element=b.dice.choice(_SCALARS))
    _load(b, stepped if b.dice.chance(0.6) else pointer)
    b.unused.add(stepped)
    if b.sometimes("address-bits", 0.6):
        address_bits(b, stepped)


@shape(1, 1, 1, 0, subject="pointer")
def computed_address(b: Builder, pointer: Value) -> Value:
    """Address arithmetic in integers."""
    bits = b.emit("ptrtoint", I64, pointer)
    distance = b.constant(I64) if b.dice.chance(0.5) else b.resize(b.integer(besides=bits), I64)
    return b.emit("inttoptr", PTR, b.flagged("add", bits, distance))


@shape(2, 1, 2, 1, subject="pointer")
def neighbours(b: Builder, pointer: Value) -> None:
    """Two accesses side by side or overlapping, which a pass may merge, or forward between."""
    type_ = b.dice.choice((I8, I16, I32, I64))
    distance = b.number(I64, b.dice.choice((1, 1, -1, 0, 2)) * type_.width // 8 or 1)
    near = b.emit("getelementptr", PTR, pointer, distance, element=I8)
    for address in (pointer, near):
        if b.dice.chance(0.4):
            sinks.store(b, b.variable(type_) if b.dice.chance(0.6) else b.constant(type_), address)
        else:
            b.emit("load", type_, address, align=1)


@shape(1, 1, 1, 1)
def stack_slot(b: Builder, x: Value) -> Value:
    """A value goes into a stack slot, and a part of it comes back."""
    slot = b.emit("alloca", PTR, Constant(I32, 1), element=I64, align=8)
    b.blocks[0].instructions.insert(0, b.block.instructions.pop())
    b.visible.pop()  # So that no other shape strays out of it.
    sinks.store(b, b.resize(x, I64), slot, 8)
    part = b.dice.choice((I32, I8, I16))
    last = 64 // part.width - 1
    at = b.plain("and", b.variable(I64), last) if b.dice.chance(0.4) else None
    place = at or Constant(I64, b.dice.below(last + 1))
    address = b.emit("getelementptr", PTR, slot, place, element=part)
    b.visible.pop()
    return b.emit("load", part, address, align=1)


@shape(0, 1, 0, 1, subject="pointer")
def compare_addresses(b: Builder, pointer: Value) -> Value:
    return b.icmp(b.dice.choice(PREDICATES), pointer, b.variable(PTR, besides=pointer))


@shape(0, 1, 0, 0, subject="pointer")
def select_address(b: Builder, pointer: Value) -> Value:
    return b.select(condition(b, b.integer()), pointer, b.variable(PTR, besides=pointer))
