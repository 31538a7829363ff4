"""Sums, products, quotients and shifts."""

from smt.terms.bounds import bits_needed, interval
from smt.terms.build import eq, extend, extension_of, extract, ite, sext, sign_bit, trunc, zext
from smt.terms.core import Term, const, make, rule, serial_of
from smt.terms.linear import from_linear, linear, sum_shape, weighted

MAX_FACTORS = 8
"""Repeated squaring would otherwise double a product's length at every step."""

REMAINDER = {"udiv": "urem", "sdiv": "srem"}


@rule("add", "sub")
def as_sum(term: Term) -> Term:
    a, b = term.args
    return from_linear(linear([(a, 1), (b, 1 if term.op == "add" else -1)]), term.width)


@rule("sum")
def collect_like_terms(term: Term) -> Term | None:
    form = linear(weighted(term), term.data[-1])
    normal = sum_shape(form, term.width) == (term.args, term.data) and term.data != (1, 0)
    return None if normal else from_linear(form, term.width)


@rule("sum")
def one_bit_sum_is_parity(term: Term) -> Term | None:
    return make("xor", 1, (*term.args, const(term.data[-1], 1))) if term.width == 1 else None


@rule("sum")
def minus_one_minus_is_complement(term: Term) -> Term | None:
    minus_one = (1 << term.width) - 1
    return ~term.args[0] if term.data == (minus_one, minus_one) else None


@rule("not")
def complement_of_sum(term: Term) -> Term | None:
    (arg,) = term.args
    return from_linear(linear([(arg, -1)], -1), term.width) if arg.op == "sum" else None


@rule("mul")
def quotient_times_divisor(term: Term) -> Term | None:
    """Machines compute a remainder as `a - a / b * b`, at a width of their own."""
    for factor, other in (term.args, term.args[::-1]) if len(term.args) == 2 else ():
        quotient, is_signed = _resized(factor)
        if quotient.op not in REMAINDER or quotient.args[1].op == "const":
            continue
        if quotient.width < term.width and is_signed != (quotient.op == "sdiv"):
            continue
        a, b = quotient.args
        if extend(b, term.width, is_signed) is other:
            remainder = a.combine(REMAINDER[quotient.op], b)
            product = extend(a, term.width, is_signed) - extend(remainder, term.width, is_signed)
            if not is_signed:
                return product
            wraps = eq(a, 1 << (a.width - 1)) & eq(b, -1)
            return product + zext(wraps, term.width) * (1 << a.width)
    return None


def _resized(term: Term) -> tuple[Term, bool]:
    """What was extended or truncated to give the term, and whether its sign was extended."""
    if term.op == "extract" and not term.data:
        return term.args[0], False
    return extension_of(term) or (term, False)


@rule("mul")
def collect_factors(term: Term) -> Term | None:
    if term.width == 1:
        return make("and", 1, term.args)
    scale = 1
    factors: list[Term] = []
    for factor in term.args:
        if factor.op == "sum" and factor.data[1:] == (0,):
            scale, factor = scale * factor.data[0], factor.args[0]
        if factor.op == "const":
            scale *= factor.data
        elif factor.op == "mul" and len(factor.args) + len(factors) + len(term.args) <= MAX_FACTORS:
            factors += factor.args
        else:
            factors.append(factor)
    args = tuple(sorted(factors, key=serial_of))
    if args == term.args:
        return None
    product = make("mul", term.width, args) if len(args) > 1 else args[0]
    return from_linear(linear([(product, scale)]), term.width)


@rule("shl", "lshr", "ashr")
def shift_by_constant(term: Term) -> Term | None:
    value, amount = term.args
    if amount.op != "const":
        return None
    by, width = min(amount.data, term.width), term.width
    if term.op == "shl":
        return value * (1 << by)
    if by == width:
        return sext(sign_bit(value), width) if term.op == "ashr" else const(0, width)
    return extend(extract(value, by, width - by), width, term.op == "ashr")


@rule("shl", "lshr", "ashr")
def shift_of_zero(term: Term) -> Term | None:
    value = term.args[0]
    return value if value.op == "const" and not value.data else None


@rule("ashr", "sdiv", "srem")
def signed_on_non_negatives(term: Term) -> Term | None:
    if any(interval(arg, True)[0] < 0 for arg in term.args):
        return None
    return make({"ashr": "lshr", "sdiv": "udiv", "srem": "urem"}[term.op], term.width, term.args)


@rule("udiv", "urem", "sdiv", "srem")
def division_at_least_width(term: Term) -> Term | None:
    """A division that was widened meets the narrow one that it came from."""
    is_signed = term.op[0] == "s"
    width = max([bits_needed(arg, is_signed) for arg in term.args])
    if width == term.width:
        return None
    a, b = (trunc(arg, width) for arg in term.args)
    result = extend(make(term.op, width, (a, b)), term.width, is_signed)
    if term.op == "udiv":
        return ite(eq(b, 0), const(-1, term.width), result)
    if term.op == "sdiv" and width > 1:
        return ite(eq(a, 1 << (width - 1)) & eq(b, -1), zext(a, term.width), result)
    return None if term.op == "sdiv" else result
