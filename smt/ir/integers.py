"""Integer arithmetic, comparisons and casts, with their flags."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection
from itertools import product

from backend.ir.model import Instruction
from backend.ir.types import scalar_of
from backend.ir.vocabulary import DIVISIONS, SHIFTS
from smt import terms as bv
from smt.ir.run import Run, semantics
from smt.memory import origin
from smt.terms import Term
from smt.values import Scalar, Value, choose, lanewise
from smt.world import scalar_width

BINARY: dict[str, Callable[[Term, Term], Term]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": bv.shl,
    "lshr": bv.lshr,
    "ashr": bv.ashr,
    "udiv": bv.udiv,
    "sdiv": bv.sdiv,
    "urem": bv.urem,
    "srem": bv.srem,
}


def breaks_flag(opcode: str, flag: str, a: Term, b: Term) -> Term:
    """Whether a binary operation does what its flag rules out."""
    if flag == "disjoint":
        return bv.ne(a & b, 0)
    if flag == "exact" and opcode in DIVISIONS:
        return bv.ne(BINARY[opcode.replace("div", "rem")](a, b), 0)
    if flag == "exact":
        return bv.ne(a & ~bv.shl(bv.like(a, -1), b), 0)
    if opcode != "shl":
        return bv.overflows(f"{flag[1]}{opcode}", a, b)
    if b.op == "const" and b.data < a.width - 1:
        return bv.overflows(f"{flag[1]}mul", a, 1 << b.data)
    return bv.ne((bv.ashr if flag == "nsw" else bv.lshr)(bv.shl(a, b), b), a)


def cast(opcode: str, flags: Collection[str], a: Term, width: int) -> Scalar:
    """`trunc`, `zext` or `sext`."""
    result = bv.extend(a, width, opcode == "sext")
    broken = [
        bv.sign_bit(a) if flag == "nneg" else bv.ne(bv.extend(result, a.width, flag == "nsw"), a)
        for flag in flags
    ]
    return Scalar(result, bv.any_of(broken))


@semantics(*BINARY)
def binary(run: Run, instruction: Instruction, left: Value, right: Value) -> Value:
    opcode = instruction.opcode

    def lane(a: Scalar, b: Scalar) -> Scalar:
        if opcode in DIVISIONS:
            b = _divisor(run, opcode, a, b)
        poison = [a.poison, b.poison]
        poison += [breaks_flag(opcode, flag, a.bits, b.bits) for flag in sorted(instruction.flags)]
        if opcode in SHIFTS:
            poison.append(~bv.ult(b.bits, b.bits.width))
        based_on = _based_on(a, b) if a.origin or b.origin else None
        return Scalar(BINARY[opcode](a.bits, b.bits), bv.any_of(poison), based_on)

    return lanewise(lane, left, right)


def _divisor(run: Run, opcode: str, a: Scalar, b: Scalar) -> Scalar:
    run.require(~b.poison & bv.ne(b.bits, 0))
    if opcode[0] == "s":
        may_be_least = a.poison | bv.eq(a.bits, 1 << (a.bits.width - 1))
        run.require(~(may_be_least & bv.eq(b.bits, -1)))
    return Scalar(b.bits)


def _based_on(a: Scalar, b: Scalar) -> Term:
    """An address moved by a constant keeps its object. Any other number may bring in another."""
    pointer, other = (a, b) if a.origin else (b, a)
    assert pointer.origin
    return pointer.origin if other.bits.op == "const" else origin.loosened(pointer.origin)


@semantics("icmp")
def compare(run: Run, instruction: Instruction, left: Value, right: Value) -> Value:
    def lane(a: Scalar, b: Scalar) -> Scalar:
        if a.origin and b.origin and a.origin is not b.origin:
            run.seen.compared += (a.origin, b.origin)
            deeds = ["test"] if bv.like(a.bits, 0) in (a.bits, b.bits) else ["test", "compare"]
            run.seen.leaks += product(deeds, (a.origin, b.origin))
        result = Scalar(bv.compare(instruction.predicate, a.bits, b.bits), a.poison | b.poison)
        if "samesign" in instruction.flags:
            return result.poisoned_if(bv.sign_bit(a.bits) ^ bv.sign_bit(b.bits))
        return result

    return lanewise(lane, left, right)


@semantics("trunc", "zext", "sext")
def resize(run: Run, instruction: Instruction, value: Value) -> Value:
    width = scalar_width(scalar_of(instruction.type), run.layout)

    def lane(a: Scalar) -> Scalar:
        result = cast(instruction.opcode, sorted(instruction.flags), a.bits, width)
        result.origin = a.origin
        return result.poisoned_if(a.poison)

    return lanewise(lane, value)


@semantics("select")
def select(_: Run, instruction: Instruction, condition: Value, then: Value, other: Value) -> Value:
    def lane(test: Scalar, a: Scalar, b: Scalar) -> Value:
        return lanewise(lambda leaf: leaf.poisoned_if(test.poison), choose(test.bits, a, b))

    return lanewise(lane, condition, then, other)


@semantics("freeze")
def freeze(run: Run, _: Instruction, value: Value) -> Value:
    def lane(a: Scalar) -> Scalar:
        if a.poison is bv.FALSE:
            return a
        bits = bv.ite(a.poison, run.choices.pick(a.bits.width, a.bits, a.poison), a.bits)
        return Scalar(bits, bv.FALSE, a.origin and bv.ite(a.poison, origin.nothing(), a.origin))

    return lanewise(lane, run.choices.use_whole(value, frozen=True))
