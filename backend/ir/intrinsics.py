"""The names of intrinsics, and the operands of the common ones."""

from __future__ import annotations

import re
from functools import lru_cache

from backend.ir.model import Constant, Value
from backend.ir.types import (
    I1,
    I8,
    I32,
    I64,
    VOID,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    scalar_of,
    with_lanes_of,
)
from backend.releases import has

_OLD_REDUCTION = re.compile(r"llvm\.experimental\.vector\.reduce\.(\w+)(?:\.i\d+)?(\.v\d+i\d+)")
_REDUCTION = re.compile(r"llvm\.vector\.reduce\.(\w+)\.(v\d+(i\d+))")
_POINTER = re.compile(r"(\.(?:v\d+)?p\d+)(?=\.|$)")
_TYPE_SUFFIX = re.compile(r"\.(?:v\d+)?(?:[ip]\d|b?f\d).*")
_POINTEE = re.compile(r"(\.(?:v\d+)?p\d+)(?:p\d+)*(?:v\d+)?[if]\d+(?=\.|$)")

REDUCTIONS = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
_IMMEDIATES = {"flag": I1, "scale": I32}
_SHAPES = {
    name: shape.split()
    for shape, names in {
        "T T": "ctpop bswap bitreverse",
        "T T flag": "abs ctlz cttz",
        "T T T": "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat"
        " expect clmul",
        "T T T T": "fshl fshr",
        "T T T scale": "smul.fix umul.fix smul.fix.sat umul.fix.sat",
        "integers T T": "scmp ucmp",
        "checked T T": " ".join(
            f"{s}{op}.with.overflow" for s in "su" for op in ("add", "sub", "mul")
        ),
        "lane T": " ".join(f"vector.reduce.{operation}" for operation in REDUCTIONS),
        "void i1": "assume",
        "void": "trap",
        "void ptr ptr integer flag": "memcpy memmove memcpy.inline",
        "void ptr i8 integer flag": "memset memset.inline",
    }.items()
    for name in names.split()
}
"""The result, then the operands. `T` is the first operand's type: integers, one or a vector."""


@lru_cache(maxsize=1024)
def current_name(name: str) -> str:
    """A function's name as the latest release spells it."""
    if not name.startswith("llvm."):
        return name
    return _POINTEE.sub(r"\1", _OLD_REDUCTION.sub(r"llvm.vector.reduce.\1\2", name))


@lru_cache(maxsize=1024)
def family(name: str) -> str:
    """An intrinsic's name less `llvm.` and its types: `sadd.sat` for `llvm.sadd.sat.i32`."""
    return _TYPE_SUFFIX.sub("", name).removeprefix("llvm.")


def name_for(name: str, release: int) -> str:
    """A function's name as `release` spells it."""
    if not name.startswith("llvm."):
        return name
    if not has(release, "llvm.vector.reduce") and (reduction := _REDUCTION.fullmatch(name)):
        operation, vector, lane = reduction.groups()
        result = "" if has(release, "short-reduction-names") else f".{lane}"
        return f"llvm.experimental.vector.reduce.{operation}{result}.{vector}"
    return name if has(release, "ptr") else _POINTER.sub(r"\1i8", name)


def implied_operands(name: str, count: int, release: int) -> list[Constant]:
    """What `release` wants before the `count` operands: a lifetime marker once had a size."""
    if name.startswith("llvm.lifetime.") and count == 1 and not has(release, "unsized-lifetimes"):
        return [Constant(I64, 2**64 - 1)]
    return []


def feature_of(name: str) -> str:
    return f"llvm.{family(name)}"


def is_pure(name: str) -> bool:
    """Whether this is an intrinsic that only computes its result."""
    return name.startswith("llvm.") and _SHAPES.get(family(name), ["void"])[0] != "void"


def fits_intrinsic(name: str, result: Type, operands: list[Value]) -> bool:
    shape = _SHAPES.get(family(name))
    if shape is None:
        return True
    if len(shape) != len(operands) + 1:
        return False
    first = operands[0].type if operands else VOID
    if (
        family(name) == "bswap"
        and isinstance(lane := scalar_of(first), IntType)
        and lane.width % 16
    ):
        return False
    return _fits(shape[0], result, first) and all(
        _fits(role, operand.type, first) and (role not in _IMMEDIATES or type(operand) is Constant)
        for role, operand in zip(shape[1:], operands, strict=True)
    )


def _fits(role: str, type_: Type, first: Type) -> bool:
    match role:
        case "T":
            return type_ == first and isinstance(scalar_of(type_), IntType)
        case "integers":
            lane = scalar_of(type_)
            return isinstance(lane, IntType) and type_ == with_lanes_of(first, lane)
        case "checked":
            return type_ == StructType((first, with_lanes_of(first, I1)))
        case "lane":
            return isinstance(first, VectorType) and type_ == first.element
        case "integer":
            return isinstance(type_, IntType)
        case "ptr":
            return isinstance(type_, PointerType)
    return type_ == {"i1": I1, "i8": I8, "void": VOID, **_IMMEDIATES}[role]
