"""Division by a constant, and the multiplication by a reciprocal that compilers put in its place.

No solver sees through either at 64 bits. So a product that is shifted right becomes the division
that it computes, where exact arithmetic shows that it computes one. An unsigned quotient is always
a slice of a quotient by an odd number.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from smt.terms.bounds import bits_needed, interval, trailing_zeros
from smt.terms.build import (
    REGISTER_WIDTH,
    ashr,
    extend,
    extension_of,
    extract,
    lshr,
    sdiv,
    sext,
    sign_bit,
    slt,
    trunc,
    udiv,
    zext,
)
from smt.terms.core import Term, const, rule
from smt.terms.linear import from_linear, linear, weighted
from smt.terms.meaning import signed


@rule("urem", "srem")
def remainder_by_constant(term: Term) -> Term | None:
    value, divisor = term.args
    if divisor.op != "const":
        return None
    if term.op == "urem" and divisor.data.bit_count() == 1:
        return value & (divisor - 1)
    return value - value.combine(term.op.replace("rem", "div"), divisor) * divisor


@rule("udiv", "sdiv")
def quotient_by_power_of_two(term: Term) -> Term | None:
    value, divisor = term.args
    if divisor.op != "const" or interval(divisor, term.op == "sdiv")[0].bit_count() != 1:
        return None
    shift = divisor.data.bit_length() - 1
    if term.op == "udiv":
        return lshr(value, shift)
    if interval(divisor, True)[0] < 0:
        return None
    return ashr(value + (sext(sign_bit(value), term.width) & (divisor.data - 1)), shift)


@rule("udiv")
def even_divisor_shifts_last(term: Term) -> Term | None:
    value, divisor = term.args
    if divisor.op != "const" or divisor.data % 2 or not divisor.data:
        return None
    shift = trailing_zeros(divisor.data, term.width)
    return lshr(udiv(value, divisor.data >> shift), shift)


@rule("udiv")
def shifted_dividend_shifts_last(term: Term) -> Term | None:
    value, divisor = term.args
    if value.op != "extract" or not value.data or divisor.op != "const" or not divisor.data:
        return None
    whole = trunc(value.args[0], value.data + value.width)
    return extract(udiv(whole, divisor.data), value.data, value.width)


@rule("udiv")
def quotient_of_quotient(term: Term) -> Term | None:
    value, outer = term.args
    if (
        value.op == "extract"
        and bits_needed(value.args[0], False) <= value.width
        and not value.data
    ):
        value = value.args[0]
    if value.op != "udiv" or not outer.op == value.args[1].op == "const":
        return None
    divisor = outer.data * value.args[1].data
    if not divisor:
        return None
    if divisor >> value.width:
        return const(0, term.width)
    return trunc(udiv(value.args[0], divisor), term.width)


def _multiples(product: Term) -> Iterator[tuple[int, Term]]:
    """The ways to read a sum as a constant times another term."""
    for read in (int, lambda factor: signed(factor, product.width)):
        factors = [read(factor) for factor in product.data]
        common = gcd(*factors) * (-1 if len(factors) == 2 and factors[0] < 0 else 1)
        if abs(common) > 1:
            parts = [(atom, by // common) for atom, by in zip(product.args, factors, strict=False)]
            yield common, from_linear(linear(parts, factors[-1] // common), product.width)


def _divisor(multiplier: int, shift: int, most: int) -> int | None:
    """The d for which `x * multiplier >> shift` is `x // d` for all x from 0 to `most`.

    The product runs ahead of x / d. It is first wrong just below a multiple of d.
    """
    divisor = -(-(1 << shift) // multiplier)
    excess = multiplier * divisor - (1 << shift)
    critical = most - (most + 1) % divisor
    return divisor if 2 < divisor <= most and 0 < excess * critical < 1 << shift else None


@rule("extract")
def shifted_product_is_a_quotient(term: Term) -> Term | None:
    (product,), shift = term.args, term.data
    if product.op != "sum" or not shift:
        return None
    for multiplier, value in _multiples(product):
        if multiplier > 0 and (d := _divisor(multiplier, shift, interval(value, False)[1])):
            return trunc(udiv(value, d), term.width)
        low, high = interval(value, True)
        most = max(-low, high)
        if low >= 0 or most >> (product.width - 2):
            continue
        # A shift rounds down where a division rounds towards zero.
        negative = sign_bit(value) if multiplier > 0 else slt(const(0, value.width), value)
        if abs(multiplier) * most < 1 << shift:
            return sext(negative, term.width)
        if d := _divisor(abs(multiplier), shift, most):
            quotient = sdiv(value, d) * (1 if multiplier > 0 else -1)
            return trunc(quotient, term.width) - zext(negative, term.width)
    return None


@rule("extract")
def shifted_floor_of_a_quotient(term: Term) -> Term | None:
    """`x / d - (x < 0)` is `x - (x < 0)` divided by d and rounded down, which a shift continues."""
    (whole,), shift = term.args, term.data
    if whole.op != "sum" or not shift or len(whole.args) != 2:
        return None
    for quotient in whole.args:
        while quotient.op == "sext" or (quotient.op == "extract" and not quotient.data):
            (quotient,) = quotient.args
        if quotient.op != "sdiv" or quotient.args[1].op != "const":
            continue
        value, divisor = quotient.args[0], interval(quotient.args[1], True)[0]
        negative = sign_bit(value)
        if divisor > 0 and whole is sext(quotient, whole.width) - zext(negative, whole.width):
            wide = sext(value, value.width + divisor.bit_length() + shift)
            return sext(sdiv(wide, divisor << shift), term.width) - zext(negative, term.width)
    return None


@rule("sdiv")
def divisor_beyond_reach(term: Term) -> Term | None:
    value, divisor = (interval(arg, True) for arg in term.args)
    return const(0, term.width) if max(-value[0], value[1]) < divisor[0] else None


@rule("sext", "concat")
def double_width_shift(term: Term) -> Term | None:
    """A machine may shift both factors up, so that the top half of their product is all of it."""
    extension = extension_of(term) if term.width > REGISTER_WIDTH else None
    if extension is None or extension[0].op != "sum":
        return None
    narrow, is_signed = extension
    shift = min(trailing_zeros(factor, narrow.width) for factor in narrow.data)
    if not shift:
        return None
    top = extract(narrow, shift, narrow.width - shift)
    return extend(top, term.width, is_signed) * (1 << shift)


@rule("sdiv")
def negative_divisor(term: Term) -> Term | None:
    value, divisor = term.args
    by = signed(divisor.data, term.width) if divisor.op == "const" else 0
    return -sdiv(value, -by) if -(1 << (term.width - 1)) < by < 0 else None


def _as_high_product(high: Term) -> Iterator[tuple[int, Term, int]]:
    """A multiplier, a widened value and a shift that give this term, if it is such a product."""
    top = (extension_of(high) or (high,))[0]
    if top.op != "extract" or not top.data or top.args[0].op != "sum":
        return
    for multiplier, value in _multiples(top.args[0]):
        for is_signed in (False, True):
            wide = extend(value, max(high.width + top.data + 1, value.width), is_signed)
            if extract(wide * multiplier, top.data, high.width) is high:
                yield multiplier, wide, top.data
                return


@rule("sum")
def multiplier_too_wide_for_a_register(term: Term) -> Term | None:
    """Adding the value itself makes up for its top bit, in halves where that could overflow."""
    for high, factor in weighted(term) if len(term.args) > 1 else ():
        for multiplier, wide, shift in _as_high_product(high) if factor == 1 else ():
            rest, value = (
                from_linear(linear([(term, 1), (high, -1)]), term.width),
                trunc(wide, term.width),
            )
            for sign in (1, -1):
                if rest is value * sign:
                    return extract(wide * (multiplier + (sign << shift)), shift, term.width)
            size = bits_needed(wide, False)
            if 1 < size <= term.width and 0 < multiplier < 1 << shift:
                gap = value - high
                if rest in (lshr(gap, 1), zext(lshr(trunc(gap, size), 1), term.width)):
                    return extract(wide * (multiplier + (1 << shift)), shift + 1, term.width)
    return None
