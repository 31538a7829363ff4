"""Small integer vectors. Each shape goes from scalars to a scalar, so the others need not care."""

from __future__ import annotations

from backend.ir.model import Aggregate, Constant, Value
from backend.ir.types import I8, I16, I32, I64, PTR, IntType, VectorType
from fuzzer.strategies.builder import Builder, width_of
from fuzzer.strategies.features import shape
from fuzzer.strategies.shapes.memory import element_type
from fuzzer.strategies.sinks import store


def _vector(b: Builder, count: int, lane: IntType) -> Value:
    type_ = VectorType(count, lane)
    if b.sometimes("vector-arguments", 0.5):
        return b.argument(type_)
    if count * lane.width == 64 and b.dice.chance(0.3):
        return b.emit("bitcast", type_, b.variable(I64))
    return b.emit("load", type_, b.pointer(), align=1)


def _reduce(b: Builder, operation: str, vector: Value, count: int) -> Value:
    lane = IntType(width_of(vector))
    return b.call(f"llvm.vector.reduce.{operation}.v{count}{lane}", lane, vector)


@shape(0, 0, 4, 0)
def dot_product(b: Builder, x: Value) -> Value:
    """A widening multiply, or only the widening, and the sum of the lanes."""
    count, extension = b.dice.choice((8, 8, 8, 16)), b.dice.choice(("zext", "zext", "sext"))
    lanes = [
        b.emit(extension, VectorType(count, I32), _vector(b, count, I8))
        for _ in range(b.dice.choice((1, 2, 2, 2)))
    ]
    return _reduce(b, "add", b.plain("mul", *lanes) if lanes[1:] else lanes[0], count)


@shape(1, 0, 1, 1)
def lanes(b: Builder, x: Value) -> None:
    """A lanewise operation, an insert or a shuffle, and then one lane or a reduction."""
    count, lane = b.dice.choice(((2, I32), (4, I16), (8, I8), (4, I32)))
    type_ = VectorType(count, lane)
    vector = _vector(b, count, lane)
    positions = [Constant(I32, b.dice.below(count)) for _ in range(count)]
    step = b.dice.choice(("none", "add", "and", "xor", "insertelement", "shufflevector"))
    if step == "insertelement":
        vector = b.emit(step, type_, vector, b.resize(x, lane), positions[1])
    elif step == "shufflevector":
        order = Aggregate(VectorType(count, I32), tuple(positions))
        vector = b.emit(step, type_, vector, vector, order)
    elif step != "none":
        vector = b.plain(step, vector, Aggregate(type_, (b.constant(lane),) * count))
    if b.dice.chance(0.3):
        _reduce(b, b.dice.choice(("add", "add", "xor", "umax", "smin")), vector, count)
        return
    result = b.link(b.emit("extractelement", lane, vector, positions[0]))
    if b.dice.chance(0.3):
        store(b, result, b.pointer())


@shape(0, 1, 0, 0, subject="pointer", needs="ptr")
def vector_address(b: Builder, pointer: Value) -> Value:
    """One lane of a GEP whose index is a vector, often with a constant part."""
    lane = b.dice.choice((I32, I64))
    type_ = VectorType(2, lane)
    indices = _vector(b, 2, lane)
    if b.dice.chance(0.7):
        first = b.constant(lane)
        second = b.constant(lane) if b.dice.chance(0.3) else first
        indices = b.plain("add", indices, Aggregate(type_, (first, second)))
        indices.flags = b.flags("add")
    details = {"element": element_type(b), "flags": b.flags("getelementptr")}
    addresses = b.emit("getelementptr", VectorType(2, PTR), pointer, indices, **details)
    return b.emit("extractelement", PTR, addresses, Constant(I32, b.dice.below(2)))
