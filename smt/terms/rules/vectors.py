"""Counts, products and choices, in the forms that vector instructions give them."""

from functools import reduce
from operator import and_

from smt.terms.bounds import exact_product, fits, interval
from smt.terms.build import extend, extension_of, ite, popcount, split, zext
from smt.terms.core import Term, make, rule
from smt.terms.linear import from_linear, linear


@rule("popcount")
def popcount_by_bytes(term: Term) -> Term | None:
    """Machines count in each byte and add up, with vector instructions or with masks."""
    if term.width == 8:
        return None
    pieces = split(zext(term.args[0], -(-term.width // 8) * 8), 8)
    counts = [(zext(popcount(piece), term.width), 1) for piece in pieces]
    return from_linear(linear(counts), term.width)


@rule("sext", "concat")
def extension_sinks_into_exact_product(term: Term) -> Term | None:
    """A machine multiplies bytes to 16 bits, and widens only as it adds them up."""
    if term.args[-1].op != "mul" or len(term.args) > 2 or not (extension := extension_of(term)):
        return None
    product, is_signed = extension
    for factors_signed in (False, True):
        reach = (1, 1)
        for factor in product.args:
            reach = exact_product(reach, interval(factor, factors_signed))
        if fits(reach, product.width, is_signed):
            factors = [extend(factor, term.width, factors_signed) for factor in product.args]
            return make("mul", term.width, tuple(factors))
    return None


@rule("or")
def blend_is_a_choice(term: Term) -> Term | None:
    if len(term.args) == 2 and (left := _masked(term.args[0])):
        for condition, value in _masked(term.args[1]).items():
            if ~condition in left:
                return ite(condition, value, left[~condition])
    return None


def _masked(term: Term) -> dict[Term, Term]:
    """The conditions outside which a term is zero, each with what the term is where it holds."""
    narrow, is_signed = extension_of(term) or (term, False)
    found = {}
    for mask in narrow.args if narrow.op == "and" else ():
        if condition := _condition_of(mask):
            rest = reduce(and_, [arg for arg in narrow.args if arg is not mask])
            found[condition] = extend(rest, term.width, is_signed)
    return found


def _condition_of(mask: Term) -> Term | None:
    """When a term that is all ones or all zeros is all ones."""
    if mask.op == "not":
        inner = _condition_of(mask.args[0])
        return inner and ~inner
    return mask.args[0] if mask.op == "sext" and mask.args[0].width == 1 else None
