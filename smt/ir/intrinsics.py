"""The intrinsics that compute on integers, and those that only inform the optimizer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from backend.ir.intrinsics import REDUCTIONS, family
from backend.ir.model import Instruction, Signature
from backend.ir.types import scalar_of
from smt import terms as bv
from smt.ir.integers import BINARY, breaks_flag
from smt.ir.run import Run, semantics
from smt.terms import Term
from smt.values import Scalar, Value, lanewise, leaves, members, scalar
from smt.world import scalar_width


def _extreme(predicate: str, a: Term, b: Term) -> Term:
    return bv.ite(bv.compare(predicate, a, b), a, b)


def _saturated(sign: str, opcode: str, a: Term, b: Term) -> Term:
    """A signed result can only leave its range on the side of the first operand's sign."""
    if sign == "s":
        least = 1 << (a.width - 1)
        limit = bv.ite(bv.sign_bit(a), bv.like(a, least), bv.like(a, least - 1))
    else:
        limit = bv.like(a, 0 if opcode == "sub" else -1)
    return bv.ite(breaks_flag(opcode, f"n{sign}w", a, b), limit, BINARY[opcode](a, b))


def _carryless_product(a: Term, b: Term) -> Term:
    rows = (bv.shl(a, index) & bv.sext(bit, a.width) for index, bit in enumerate(bv.split(b, 1)))
    return reduce(BINARY["xor"], rows)


PURE: dict[str, Callable[..., Term]] = {
    "ctpop": bv.popcount,
    "bswap": lambda a: bv.reverse(a, 8),
    "bitreverse": lambda a: bv.reverse(a, 1),
    "ctlz": lambda a, _: bv.clz(a),
    "cttz": lambda a, _: bv.ctz(a),
    "abs": lambda a, _: bv.ite(bv.sign_bit(a), -a, a),
    "fshl": bv.fshl,
    "fshr": bv.fshr,
    "clmul": _carryless_product,
    **{f"{sign}min": partial(_extreme, f"{sign}lt") for sign in "su"},
    **{f"{sign}max": partial(_extreme, f"{sign}gt") for sign in "su"},
    **{
        f"{sign}{opcode}.sat": partial(_saturated, sign, opcode)
        for sign in "su"
        for opcode in ("add", "sub", "shl")
    },
}
"""The bits of the result, from those of the operands."""

_POISON: dict[str, Callable[..., Term]] = {
    "ctlz": lambda a, flag: flag & bv.eq(a, 0),
    "cttz": lambda a, flag: flag & bv.eq(a, 0),
    "abs": lambda a, flag: flag & bv.eq(a, 1 << (a.width - 1)),
    "sshl.sat": lambda a, amount: ~bv.ult(amount, a.width),
    "ushl.sat": lambda a, amount: ~bv.ult(amount, a.width),
}


def family_of(call: Instruction) -> str:
    callee = call.operands[-1]
    assert isinstance(callee, Signature)
    return family(callee.name)


def _spreading_poison(bits: Term, *operands: Scalar) -> Scalar:
    return Scalar(bits, bv.any_of([operand.poison for operand in operands]))


@semantics(*[f"llvm.{name}" for name in PURE])
def pure(_: Run, instruction: Instruction, *operands: Value) -> Value:
    name = family_of(instruction)

    def lane(*values: Scalar) -> Scalar:
        bits = [value.bits for value in values]
        result = _spreading_poison(PURE[name](*bits), *values)
        return result.poisoned_if(_POISON[name](*bits)) if name in _POISON else result

    return lanewise(lane, *operands)


@semantics(*[f"llvm.{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul")])
def with_overflow(_: Run, instruction: Instruction, left: Value, right: Value) -> Value:
    name = family_of(instruction)[:4]

    def part(compute: Callable[[Term, Term], Term]) -> Value:
        return lanewise(lambda a, b: _spreading_poison(compute(a.bits, b.bits), a, b), left, right)

    return [part(BINARY[name[1:]]), part(partial(bv.overflows, name))]


@semantics("llvm.scmp", "llvm.ucmp")
def three_way(run: Run, instruction: Instruction, left: Value, right: Value) -> Value:
    less = bv.slt if family_of(instruction) == "scmp" else bv.ult
    width = scalar_width(scalar_of(instruction.type), run.layout)

    def lane(a: Scalar, b: Scalar) -> Scalar:
        order = bv.zext(less(b.bits, a.bits), width) - bv.zext(less(a.bits, b.bits), width)
        return _spreading_poison(order, a, b)

    return lanewise(lane, left, right)


@semantics(*[f"llvm.vector.reduce.{name}" for name in REDUCTIONS])
def reduction(_: Run, instruction: Instruction, vector: Value) -> Value:
    name = family_of(instruction).rpartition(".")[2]
    lanes = [scalar(lane) for lane in members(vector)]
    total = bv.fold(BINARY.get(name) or PURE[name], [lane.bits for lane in lanes])
    return _spreading_poison(total, *lanes)


@semantics("llvm.expect", "llvm.expect.with.probability", "llvm.ssa.copy")
@semantics("llvm.threadlocal.address")
def identity(_: Run, instruction: Instruction, value: Value, *hints: Value) -> Value:
    return value


@semantics("llvm.sideeffect", "llvm.donothing")
def nothing(_: Run, instruction: Instruction) -> Value:
    return []


@semantics("llvm.assume")
def assume(run: Run, _: Instruction, condition: Value) -> Value:
    run.require(run.settled(leaves(condition)[0]).bits)
    return []
