"""The runtime library's arithmetic, which the backend calls where the target has no instruction."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from smt import terms as bv
from smt.terms import Term

_WIDTHS = {"si": 32, "di": 64, "ti": 128}
_DIVISIONS = {"udiv": bv.udiv, "div": bv.sdiv, "umod": bv.urem, "mod": bv.srem}
_SHIFTS = {"ashl": bv.shl, "lshr": bv.lshr, "ashr": bv.ashr}
_COUNTS = {"clz": bv.clz, "ctz": bv.ctz, "popcount": bv.popcount}


class Routine(NamedTuple):
    arguments: tuple[int, ...]
    """Their widths."""
    compute: Callable[..., Term]
    faults: Callable[..., Term] = lambda *_: bv.FALSE
    unspecified: Callable[..., Term] = lambda *_: bv.FALSE
    """Where the result is junk."""


def routine(name: str) -> Routine | None:
    found = re.fullmatch(r"__([a-z]+)([sdt]i)[23]", name)
    if not found:
        return None
    operation, width = found[1], _WIDTHS[found[2]]
    if operation == "mul":
        return Routine((width, width), lambda a, b: a * b)
    if operation == "bswap":
        return Routine((width,), lambda a: bv.reverse(a, 8))
    if operation in _DIVISIONS:
        return Routine((width, width), _DIVISIONS[operation], faults=lambda _, b: bv.eq(b, 0))
    if operation in _SHIFTS:
        return Routine(
            (width, 32),
            lambda a, by: _SHIFTS[operation](a, bv.zext(by, width)),
            unspecified=lambda _, by: ~bv.ult(by, width),
        )
    if operation in _COUNTS:
        return Routine(
            (width,),
            lambda a: bv.zext(_COUNTS[operation](a), 64),
            unspecified=lambda a: bv.FALSE if operation == "popcount" else bv.eq(a, 0),
        )
    return None
