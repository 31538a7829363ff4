"""What each operation computes on numbers. It follows SMT-LIB, where division is total."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from smt.terms.core import Term

Operation = Callable[..., int]
"""Takes the arguments' unsigned values. The caller cuts the result to the term's width."""

DIVISIONS = ("udiv", "urem", "sdiv", "srem")

OVERFLOWS = {
    f"{sign}{name}o": (sign == "s", name) for sign in "su" for name in ("add", "sub", "mul")
}
"""The overflow tests: whether each is signed, and the operation that it tests."""


def signed(value: int, width: int) -> int:
    return value - (value >> (width - 1) << width)


def _on_signed(operation: Operation) -> Callable[[Term], Operation]:
    def specialise(term: Term) -> Operation:
        width = term.args[0].width
        return lambda a, b: operation(signed(a, width), signed(b, width))

    return specialise


def _quotient(a: int, b: int) -> int:
    magnitude = abs(a) // abs(b) if b else -1
    return magnitude if (a < 0) == (b < 0) else -magnitude


def _overflows(term: Term) -> Operation:
    is_signed, name = OVERFLOWS[term.op]
    operation, width = getattr(operator, name), term.args[0].width
    if not is_signed:
        return lambda a, b: operation(a, b) >> width != 0
    half = 1 << (width - 1)
    return lambda a, b: not -half <= operation(signed(a, width), signed(b, width)) < half


def _concat(term: Term) -> Operation:
    widths = [arg.width for arg in term.args]

    def join(*parts: int) -> int:
        whole = 0
        for part, width in zip(parts, widths, strict=True):
            whole = whole << width | part
        return whole

    return join


def _fold(operation: Operation) -> Callable[[Term], Operation]:
    return lambda term: operation if len(term.args) == 2 else lambda *args: reduce(operation, args)


MEANING: dict[str, Callable[[Term], Operation]] = {
    "add": _fold(operator.add),
    "sub": _fold(operator.sub),
    "mul": _fold(operator.mul),
    "and": _fold(operator.and_),
    "or": _fold(operator.or_),
    "xor": _fold(operator.xor),
    "seal": lambda _: int,
    "not": lambda _: operator.invert,
    "sum": lambda term: lambda *args: sum(map(operator.mul, args, term.data), term.data[-1]),
    "udiv": lambda _: lambda a, b: a // b if b else -1,
    "urem": lambda _: lambda a, b: a % b if b else a,
    "sdiv": _on_signed(_quotient),
    "srem": _on_signed(lambda a, b: a - b * _quotient(a, b)),
    "shl": lambda term: lambda a, b: a << min(b, term.width),
    "lshr": lambda term: lambda a, b: a >> min(b, term.width),
    "ashr": lambda term: lambda a, b: signed(a, term.width) >> min(b, term.width),
    "extract": lambda term: lambda a: a >> term.data,
    "concat": _concat,
    "sext": lambda term: lambda a: signed(a, term.args[0].width),
    "ite": lambda _: lambda condition, a, b: a if condition else b,
    "eq": lambda _: operator.eq,
    "ult": lambda _: operator.lt,
    "slt": _on_signed(operator.lt),
    "popcount": lambda _: int.bit_count,
    "clz": lambda term: lambda a: term.width - a.bit_length(),
    **dict.fromkeys(OVERFLOWS, _overflows),
}
