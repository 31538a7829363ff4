"""Equality, order and overflow."""

from math import gcd

from smt.terms.bounds import (
    bits_needed,
    bounds,
    exact_product,
    fits,
    interval,
    trailing_zeros,
)
from smt.terms.build import REGISTER_WIDTH, all_of, eq, extract, has_border, ite, trunc, ult
from smt.terms.core import FALSE, TRUE, Term, make, rule
from smt.terms.linear import from_linear, linear, sum_shape, vanishes
from smt.terms.meaning import OVERFLOWS, signed


@rule("eq")
def equal_bits(term: Term) -> Term | None:
    a, b = term.args
    return TRUE if a is b else ~(a ^ b) if a.width == 1 else None


@rule("eq")
def unequal_by_bounds(term: Term) -> Term | None:
    a, b = bounds(term.args[0]), bounds(term.args[1])
    for (low, high), (least, most) in ((a.unsigned, b.unsigned), (a.signed, b.signed)):
        if high < least or most < low:
            return FALSE
    return None


@rule("eq")
def equal_register_by_register(term: Term) -> Term | None:
    """A machine computes a wide number in halves."""
    width = term.args[0].width
    if width <= REGISTER_WIDTH or not any(has_border(arg, REGISTER_WIDTH) for arg in term.args):
        return None
    low = eq(*[trunc(arg, REGISTER_WIDTH) for arg in term.args])
    return low & eq(*[extract(arg, REGISTER_WIDTH, width - REGISTER_WIDTH) for arg in term.args])


@rule("eq")
def balance_the_sides(term: Term) -> Term | None:
    """Cancel what both sides share. Positive multiples go left, and the rest goes right."""
    a, b = term.args
    if b.op == "const" and a.op not in ("sum", "not"):
        return None
    width = a.width
    atoms, (*factors, constant) = sum_shape(linear([(a, 1), (b, -1)]), width)
    if not atoms:
        return FALSE if constant else TRUE
    shift = min([trailing_zeros(factor, width) for factor in factors])
    if trailing_zeros(constant, width) < shift:
        return FALSE
    if shift:
        width -= shift
        parts = [(trunc(atom, width), by >> shift) for atom, by in zip(atoms, factors, strict=True)]
        return eq(from_linear(linear(parts, constant >> shift), width), 0)
    if (odd := gcd(*[signed(factor, width) for factor in factors])) > 1:
        inverse = pow(odd, -1, 1 << width)
        parts = [(atom, by * inverse) for atom, by in zip(atoms, factors, strict=True)]
        return eq(from_linear(linear(parts, constant * inverse), width), 0)
    half = 1 << (width - 1)
    sign = -1 if next(factor for factor in factors if factor != half) > half else 1
    signed_factors = {atom: sign * by % (2 * half) for atom, by in zip(atoms, factors, strict=True)}
    left = {atom: by for atom, by in signed_factors.items() if by <= half}
    right = {atom: -by for atom, by in signed_factors.items() if by > half}
    sides = from_linear((left, 0), width), from_linear((right, -sign * constant), width)
    return None if sides == term.args else eq(*sides)


@rule("eq")
def equal_polynomials(term: Term) -> Term | None:
    a, b = term.args
    if b.op == "const" and a.op != "sum":
        return None
    has_product = any(atom.op == "mul" for atom in linear([(a, 1), (b, 1)])[0])
    return TRUE if has_product and vanishes(a - b) else None


@rule("eq", "ult", "slt")
def comparison_at_least_width(term: Term) -> Term | None:
    a, b = term.args
    for is_signed in (False, True):
        width = max(bits_needed(a, is_signed), bits_needed(b, is_signed))
        if width < a.width:
            op = "ult" if term.op == "slt" and not is_signed else term.op
            return make(op, 1, (trunc(a, width), trunc(b, width)))
    return None


@rule("eq")
def equal_part_by_part(term: Term) -> Term | None:
    a, b = term.args
    if not a.op == b.op == "concat" or [x.width for x in a.args] != [x.width for x in b.args]:
        return None
    if not any(x is y for x, y in zip(a.args, b.args, strict=True)):
        return None
    return all_of([eq(x, y) for x, y in zip(a.args, b.args, strict=True)])


@rule("eq")
def xor_is_zero(term: Term) -> Term | None:
    a, b = term.args
    if a.op != "xor" or len(a.args) != 2 or b.op != "const":
        return None
    return eq(a.args[0], a.args[1] ^ b) if not b.data or a.args[1].op == "const" else None


@rule("eq", "ult", "slt")
def comparison_of_a_constant_arm(term: Term) -> Term | None:
    choice, limit = term.args
    if choice.op != "ite" or limit.op != "const":
        return None
    condition, *arms = choice.args
    if arms[0].op != "const" and arms[1].op != "const":
        return None
    return ite(condition, *[make(term.op, 1, (arm, limit)) for arm in arms])


@rule("ult", "slt")
def order_by_bounds(term: Term) -> Term | None:
    a, b = term.args
    (low, high), (least, most) = interval(a, term.op == "slt"), interval(b, term.op == "slt")
    return FALSE if a is b or low >= most else TRUE if high < least else None


@rule("ult", "slt")
def constant_goes_right(term: Term) -> Term | None:
    limit, value = term.args
    if limit.op != "const":
        return None
    # The greatest constant is less than nothing, which the bounds have already shown.
    return ~make(term.op, 1, (value, limit + 1))


@rule("ult")
def below_a_power_of_two(term: Term) -> Term | None:
    value, limit = term.args
    if limit.op != "const":
        return None
    if limit.data == 1:
        return eq(value, 0)
    return ~extract(value, value.width - 1, 1) if limit.data == 1 << (value.width - 1) else None


@rule(*OVERFLOWS)
def overflow_by_bounds(term: Term) -> Term | None:
    is_signed, operation = OVERFLOWS[term.op]
    a, b = (interval(arg, is_signed) for arg in term.args)
    if operation == "mul":
        exact = exact_product(a, b)
    else:
        exact = (a[0] + b[0], a[1] + b[1]) if operation == "add" else (a[0] - b[1], a[1] - b[0])
    return FALSE if fits(exact, term.args[0].width, is_signed) else None


@rule("usubo")
def borrow_is_less(term: Term) -> Term:
    return ult(*term.args)


@rule("ssubo")
def subtracted_constant_is_added(term: Term) -> Term | None:
    a, b = term.args
    return make("saddo", 1, (a, -b)) if b.op == "const" and b.data != 1 << (b.width - 1) else None


@rule("saddo", "uaddo", "smulo", "umulo")
def overflow_commutes(term: Term) -> Term | None:
    a, b = term.args
    swap = b.op != "const" and (a.op == "const" or a.serial > b.serial)
    return make(term.op, 1, (b, a)) if swap else None
