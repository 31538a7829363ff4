"""Vectors, arrays and structs as values, and the casts that keep every bit."""

from __future__ import annotations

from backend.errors import UnsupportedError
from backend.ir.layout import DataLayout
from backend.ir.model import Instruction
from backend.ir.types import PointerType, Type, VectorType, scalar_of
from smt import terms as bv
from smt.ir.run import Run, semantics
from smt.values import Scalar, Value, choose, lanewise, leaves, members, scalar
from smt.world import scalar_width


def reinterpreted(value: Value, type_: Type, layout: DataLayout) -> Value:
    """The same bits in other lanes. A lane is poison if any of its bits was."""
    order = -1 if layout.big_endian else 1
    lanes = leaves(value)[::order]
    whole, old = bv.concat(*[lane.bits for lane in reversed(lanes)]), lanes[0].bits.width
    new = scalar_width(scalar_of(type_), layout)
    result: list[Value] = [
        Scalar(
            bv.extract(whole, low, new),
            bv.any_of([lane.poison for lane in lanes[low // old : (low + new - 1) // old + 1]]),
        )
        for low in range(0, whole.width, new)
    ]
    return result[::order] if isinstance(type_, VectorType) else result[0]


@semantics("bitcast")
def bitcast(run: Run, instruction: Instruction, value: Value) -> Value:
    if isinstance(scalar_of(instruction.type), PointerType):
        return [*leaves(value)] if isinstance(instruction.type, VectorType) else leaves(value)[0]
    return reinterpreted(value, instruction.type, run.layout)


@semantics("extractvalue")
def extract_value(_: Run, instruction: Instruction, value: Value) -> Value:
    for index in instruction.indices:
        value = members(value)[index]
    return value


@semantics("insertvalue")
def insert_value(_: Run, instruction: Instruction, whole: Value, part: Value) -> Value:
    def inserted(value: Value, path: tuple[int, ...]) -> Value:
        if not path:
            return part
        parts = list(members(value))
        parts[path[0]] = inserted(parts[path[0]], path[1:])
        return parts

    return inserted(whole, instruction.indices)


def _lane_tests(index: Scalar, count: int) -> tuple[list[bv.Term], bv.Term]:
    """Whether the index selects each lane, and whether it gives poison instead."""
    wide = bv.zext(index.bits, max(index.bits.width, count.bit_length()))
    return [bv.eq(wide, lane) for lane in range(count)], index.poison | ~bv.ult(wide, count)


@semantics("extractelement")
def extract_element(_: Run, instruction: Instruction, vector: Value, index: Value) -> Value:
    lanes = members(vector)
    tests, poison = _lane_tests(scalar(index), len(lanes))
    result = lanes[0]
    for test, lane in zip(tests, lanes, strict=True):
        result = choose(test, lane, result)
    return scalar(result).poisoned_if(poison)


@semantics("insertelement")
def insert_element(
    _: Run, instruction: Instruction, vector: Value, lane: Value, index: Value
) -> Value:
    lanes = members(vector)
    tests, poison = _lane_tests(scalar(index), len(lanes))
    result: Value = [choose(test, lane, old) for test, old in zip(tests, lanes, strict=True)]
    return lanewise(lambda each: each.poisoned_if(poison), result)


@semantics("shufflevector")
def shuffle(run: Run, instruction: Instruction, left: Value, right: Value, mask: Value) -> Value:
    """A lane that the mask leaves open is poison, however the mask spells that."""
    lanes = leaves([left, right])
    result: list[Value] = []
    taken = set()
    for index in leaves(mask):
        if index.poison is bv.TRUE or run.choices.varies(index):
            result.append(lanes[0].poisoned_if(bv.TRUE))
        elif index.bits.op == "const":
            lane = lanes[index.bits.data]
            result.append(run.choices.use(lane) if index.bits in taken else lane)
            taken.add(index.bits)
        else:
            raise UnsupportedError("a shuffle mask that is not a number")
    return result
