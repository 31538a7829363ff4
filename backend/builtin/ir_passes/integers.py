"""Scalar integers, as both passes see them."""

from backend.ir.model import Constant, Value
from backend.ir.types import IntType


def width_of(value: Value) -> int:
    assert isinstance(value.type, IntType)
    return value.type.width


def cast_constant(constant: Constant, opcode: str, width: int) -> Constant:
    number = constant.signed if opcode == "sext" else constant.value
    return Constant(IntType(width), number % (1 << width))
