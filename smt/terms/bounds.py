"""What is known of a term whatever its inputs: two intervals, and the bits that are zero."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from smt.terms.core import Term
from smt.terms.meaning import OVERFLOWS, signed

Interval = tuple[int, int]


class Bounds(NamedTuple):
    unsigned: Interval
    signed: Interval
    maybe_set: int
    """A mask of the bits that can be one."""


def bounds(term: Term) -> Bounds:
    known: Bounds | None = term.bounds
    if known is None:
        known = term.bounds = _DERIVE.get(term.op, _anything)(term)
    return known


def interval(term: Term, is_signed: bool) -> Interval:
    known = bounds(term)
    return known.signed if is_signed else known.unsigned


def fits(values: Interval, width: int, is_signed: bool) -> bool:
    least = -(1 << (width - 1)) if is_signed else 0
    return least <= values[0] and values[1] < least + (1 << width)


def bits_needed(term: Term, is_signed: bool) -> int:
    """The fewest bits from which an extension of this kind restores the value."""
    low, high = interval(term, is_signed)
    return max(~low, high).bit_length() + 1 if is_signed else high.bit_length() or 1


def trailing_zeros(value: int, width: int) -> int:
    return (value & -value).bit_length() - 1 if value else width


def exact_sum(term: Term, intervals: Iterable[Interval]) -> Interval:
    """The interval of a `sum` if nothing wraps, given those of its arguments."""
    low = high = signed(term.data[-1], term.width)
    for coefficient, (least, most) in zip(term.data, intervals, strict=False):
        factor = signed(coefficient, term.width)
        low += factor * (least if factor > 0 else most)
        high += factor * (most if factor > 0 else least)
    return low, high


def exact_product(a: Interval, b: Interval) -> Interval:
    corners = [x * y for x in a for y in b]
    return min(corners), max(corners)


def safe_range(overflow: Term) -> Interval:
    """The first operands for which an overflow test with a constant second one is false."""
    is_signed, operation = OVERFLOWS[overflow.op]
    width, operand = overflow.args[0].width, interval(overflow.args[1], is_signed)[0]
    least = -(1 << (width - 1)) if is_signed else 0
    low, high = least, most = least, least + (1 << width) - 1
    if operation != "mul":
        step = operand if operation == "add" else -operand
        low, high = least - step, most - step
    elif operand:
        near, far = (least, most) if operand > 0 else (most, least)
        low, high = -(-near // operand), far // operand
    return max(low, least), min(high, most)


def _wrapped(width: int, low: int, high: int, maybe_set: int = -1) -> Bounds:
    """The bounds of some integer in [low, high], cut to the width, that fits the mask."""
    mask, half = (1 << width) - 1, 1 << (width - 1)
    maybe_set &= mask
    span = high - low
    start, signed_start = low & mask, signed(low & mask, width)
    least, most = (start, start + span) if start + span <= mask else (0, mask)
    most = min(most, maybe_set)
    if most < half:
        as_signed = (least, most)
    elif signed_start + span < half:
        as_signed = (signed_start, signed_start + span)
    else:
        as_signed = (-half, half - 1)
    return Bounds((least, most), as_signed, maybe_set & ((1 << most.bit_length()) - 1))


def tightest(term: Term) -> Interval:
    as_unsigned, as_signed, _ = bounds(term)
    narrower = as_signed[1] - as_signed[0] < as_unsigned[1] - as_unsigned[0]
    return as_signed if narrower else as_unsigned


def _anything(term: Term, maybe_set: int = -1) -> Bounds:
    return _wrapped(term.width, 0, 1 << term.width, maybe_set)


def _low_zeros(term: Term) -> int:
    return trailing_zeros(bounds(term).maybe_set, term.width)


def _of_sum(term: Term) -> Bounds:
    constant = term.data[-1]
    zeros = min(
        trailing_zeros(coefficient, term.width) + _low_zeros(arg)
        for coefficient, arg in zip(term.data, term.args, strict=False)
    )
    values = exact_sum(term, [tightest(arg) for arg in term.args])
    return _wrapped(term.width, *values, -1 << zeros | constant)


def _of_product(term: Term) -> Bounds:
    values = (1, 1)
    for arg in term.args:
        values = exact_product(values, tightest(arg))
    return _wrapped(term.width, *values, -1 << sum([_low_zeros(arg) for arg in term.args]))


def _of_concat(term: Term) -> Bounds:
    (low, high), maybe_set = tightest(term.args[0]), bounds(term.args[0]).maybe_set
    for part in term.args[1:]:
        (least, most), _, bits = bounds(part)
        low, high = (low << part.width) + least, (high << part.width) + most
        maybe_set = maybe_set << part.width | bits
    return _wrapped(term.width, low, high, maybe_set)


def _of_extract(term: Term) -> Bounds:
    (whole,), shift = term.args, term.data
    low, high = tightest(whole)
    return _wrapped(term.width, low >> shift, high >> shift, bounds(whole).maybe_set >> shift)


def _of_sext(term: Term) -> Bounds:
    (narrow,) = term.args
    known = bounds(narrow)
    return _wrapped(term.width, *known.signed, signed(known.maybe_set, narrow.width))


def _of_bitwise(term: Term) -> Bounds:
    maybe_set = -1 if term.op == "and" else 0
    for arg in term.args:
        bits = bounds(arg).maybe_set
        maybe_set = maybe_set & bits if term.op == "and" else maybe_set | bits
    half = 1 << (max([bits_needed(arg, True) for arg in term.args]) - 1)
    if maybe_set >> (term.width - 1):
        return _wrapped(term.width, -half, half - 1, maybe_set)
    return _anything(term, maybe_set)


def _of_not(term: Term) -> Bounds:
    low, high = tightest(term.args[0])
    return _wrapped(term.width, ~high, ~low)


def _of_ite(term: Term) -> Bounds:
    a, b = bounds(term.args[1]), bounds(term.args[2])
    pairs = ((a.unsigned, b.unsigned), (a.signed, b.signed))
    hulls = [(min(x[0], y[0]), max(x[1], y[1])) for x, y in pairs]
    low, high = min(hulls, key=lambda hull: hull[1] - hull[0])
    return _wrapped(term.width, low, high, a.maybe_set | b.maybe_set)


def _of_udiv(term: Term) -> Bounds:
    (low, high), (least, most) = (bounds(arg).unsigned for arg in term.args)
    return _wrapped(term.width, low // most, high // least) if least else _anything(term)


def _of_urem(term: Term) -> Bounds:
    (_, high), (least, most) = (bounds(arg).unsigned for arg in term.args)
    return _wrapped(term.width, 0, min(high, most - 1) if least else high)


def _of_signed_division(term: Term) -> Bounds:
    (low, high), (least, most) = (bounds(arg).signed for arg in term.args)
    if least <= 0 <= most:
        return _anything(term)
    smallest, largest = sorted((abs(least), abs(most)))
    reach = max(-low, high) // smallest if term.op == "sdiv" else largest - 1
    return _wrapped(term.width, -reach, reach)


def _of_right_shift(term: Term) -> Bounds:
    low, high = interval(term.args[0], term.op == "ashr")
    return _wrapped(term.width, min(low, 0), max(high, 0))


_DERIVE: dict[str, Callable[[Term], Bounds]] = {
    "const": lambda term: _wrapped(term.width, term.data, term.data, term.data),
    "seal": lambda term: bounds(term.args[0]),
    "sum": _of_sum,
    "mul": _of_product,
    "concat": _of_concat,
    "extract": _of_extract,
    "sext": _of_sext,
    "not": _of_not,
    "ite": _of_ite,
    "udiv": _of_udiv,
    "urem": _of_urem,
    **dict.fromkeys(("and", "or", "xor"), _of_bitwise),
    **dict.fromkeys(("sdiv", "srem"), _of_signed_division),
    **dict.fromkeys(("lshr", "ashr"), _of_right_shift),
    **dict.fromkeys(("popcount", "clz"), lambda term: _wrapped(term.width, 0, term.width)),
}
