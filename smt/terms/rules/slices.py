"""Extraction, concatenation and extension.

A truncation sinks through arithmetic, so that a narrow operation meets the wide one that a
machine uses for it. An extension sinks where nothing can wrap.
"""

from smt.terms.bounds import bits_needed, bounds, exact_sum, fits, interval, trailing_zeros
from smt.terms.build import (
    REGISTER_WIDTH,
    concat,
    extend,
    extension_of,
    extract,
    has_border,
    ite,
    sext,
    sign_bit,
    trunc,
    zext,
)
from smt.terms.core import Term, const, make, rule
from smt.terms.linear import from_linear, linear, weighted
from smt.terms.meaning import signed

BITWISE = ("and", "or", "xor", "not")


@rule("extract")
def slice_of_slice(term: Term) -> Term | None:
    (whole,) = term.args
    if whole.op != "extract":
        return None
    return extract(whole.args[0], whole.data + term.data, term.width)


@rule("extract")
def slice_of_concat(term: Term) -> Term | None:
    (whole,) = term.args
    if whole.op != "concat":
        return None
    pieces, start = [], whole.width
    for part in whole.args:
        start -= part.width
        low, high = max(start, term.data), min(start + part.width, term.data + term.width)
        if low < high:
            pieces.append(extract(part, low - start, high - low))
    return concat(*pieces)


@rule("extract")
def slice_of_sext(term: Term) -> Term | None:
    (whole,) = term.args
    if whole.op != "sext":
        return None
    (narrow,) = whole.args
    low = min(term.data, narrow.width - 1)
    return sext(extract(narrow, low, narrow.width - low), term.width)


@rule("extract")
def slice_of_zeros(term: Term) -> Term | None:
    if not term.data:
        return None
    needed = (bounds(term.args[0]).maybe_set >> term.data & ((1 << term.width) - 1)).bit_length()
    if needed == term.width:
        return None
    if not needed:
        return const(0, term.width)
    return zext(extract(term.args[0], term.data, needed), term.width)


@rule("extract")
def truncation_sinks(term: Term) -> Term | None:
    (whole,) = term.args
    op, top = whole.op, term.data + term.width
    if top == whole.width:
        return None
    if op == "sum":
        parts = [(trunc(atom, top), factor) for atom, factor in weighted(whole)]
        narrow = from_linear(linear(parts, whole.data[-1]), top)
    elif op == "mul" or op in BITWISE:
        narrow = make(op, top, tuple([trunc(arg, top) for arg in whole.args]))
    elif op == "ite":
        narrow = ite(whole.args[0], trunc(whole.args[1], top), trunc(whole.args[2], top))
    elif op == "shl" and bits_needed(whole.args[1], False) <= top:
        narrow = make(op, top, tuple([trunc(arg, top) for arg in whole.args]))
    else:
        return None
    return extract(narrow, term.data, term.width)


@rule("extract")
def lane_of_bitwise(term: Term) -> Term | None:
    """Vector instructions work on all lanes at once."""
    (whole,) = term.args
    if whole.op not in BITWISE:
        return None
    operands = [arg.args[0] if arg.op == "not" else arg for arg in whole.args]
    if not any(has_border(each, term.data) for each in operands):
        return None
    parts = [extract(arg, term.data, term.width) for arg in whole.args]
    return make(whole.op, term.width, tuple(parts))


@rule("extract")
def high_half_of_product(term: Term) -> Term | None:
    """A machine multiplies wide numbers by halves."""
    (product,), half = term.args, term.data
    if product.op != "mul" or half != REGISTER_WIDTH or term.width > half or len(product.args) > 2:
        return None
    if any(all(bits_needed(x, sign) <= half for x in product.args) for sign in (False, True)):
        return None
    a, b = (trunc(arg, half) for arg in product.args)
    high_a, high_b = (extract(arg, half, term.width) for arg in product.args)
    carry = extract(zext(a, product.width) * zext(b, product.width), half, term.width)
    return carry + trunc(a, term.width) * high_b + high_a * trunc(b, term.width)


@rule("extract")
def slice_of_shifted_sum(term: Term) -> Term | None:
    (whole,) = term.args
    if whole.op != "sum":
        return None
    shift = min([term.data, *[trailing_zeros(factor, whole.width) for factor in whole.data[:-1]]])
    if not shift:
        return None
    width = whole.width - shift
    parts = [(trunc(atom, width), factor >> shift) for atom, factor in weighted(whole)]
    rest = from_linear(linear(parts, whole.data[-1] >> shift), width)
    return extract(rest, term.data - shift, term.width)


@rule("concat")
def join_neighbours(term: Term) -> Term | None:
    parts: list[Term] = []
    for arg in reversed(term.args):
        for part in reversed(arg.args) if arg.op == "concat" else (arg,):
            while parts and (joined := _joined(part, parts[-1])):
                parts.pop()
                part = joined
            parts.append(part)
    parts.reverse()
    return None if tuple(parts) == term.args else concat(*parts)


def _joined(high: Term, low: Term) -> Term | None:
    width = high.width + low.width
    if high.op == "const":
        return const(high.data << low.width | low.data, width) if low.op == "const" else None
    if high.op == "extract" and high.data >= low.width:
        (whole,), start = high.args, high.data - low.width
        if extract(whole, start, low.width) is low:
            return extract(whole, start, width)
    if high.op == "sext":
        (top,) = high.args
        if top.width == 1 and top is sign_bit(low):
            return sext(low, width)
        if joined := _joined(top, low):
            return sext(joined, width)
    return None


@rule("concat")
def constant_tail_is_arithmetic(term: Term) -> Term | None:
    *head, tail = term.args
    if tail.op != "const":
        return None
    return zext(concat(*head), term.width) * (1 << tail.width) + zext(tail, term.width)


@rule("concat")
def offset_under_an_aligned_address(term: Term) -> Term | None:
    """Machines put an index into the low bits of an address. As a field, it would hide its base."""
    head, *tail = term.args
    if head.op != "sum" or not head.data[-1] or (wide := zext(head, term.width)).op != "sum":
        return None
    return wide * (1 << term.width - head.width) + zext(concat(*tail), term.width)


@rule("sext")
def sext_of_sext(term: Term) -> Term | None:
    (narrow,) = term.args
    return sext(narrow.args[0], term.width) if narrow.op == "sext" else None


@rule("sext")
def sext_of_non_negative(term: Term) -> Term | None:
    (narrow,) = term.args
    return zext(narrow, term.width) if interval(narrow, True)[0] >= 0 else None


@rule("sext", "concat")
def extension_sinks_into_exact_sum(term: Term) -> Term | None:
    if term.args[-1].op != "sum" or len(term.args) > 2 or not (extension := extension_of(term)):
        return None
    narrow, is_signed = extension
    for atoms_signed in (is_signed, not is_signed):
        low, high = exact_sum(narrow, [interval(atom, atoms_signed) for atom in narrow.args])
        # The constant is a residue: take the one that puts the whole interval in range, if any.
        start = low % (1 << narrow.width)
        shift = (signed(start, narrow.width) if is_signed else start) - low
        if fits((low + shift, high + shift), narrow.width, is_signed):
            parts = [
                (extend(atom, term.width, atoms_signed), signed(factor, narrow.width))
                for atom, factor in weighted(narrow)
            ]
            constant = signed(narrow.data[-1], narrow.width) + shift
            return from_linear(linear(parts, constant), term.width)
    return None


@rule("sext", "concat")
def extension_by_two_shifts(term: Term) -> Term | None:
    """A machine extends and scales an index by shifting it to the top and most of the way back."""
    if term.args[-1].op != "sum" or len(term.args) > 2 or not (extension := extension_of(term)):
        return None
    scaled, is_signed = extension
    index = (extension_of(scaled.args[0]) or scaled.args)[0]
    factor = 1 << scaled.width - index.width
    return extend(index, term.width, is_signed) * factor if scaled.data == (factor, 0) else None


@rule("and", "or", "xor")
def bitwise_at_least_width(term: Term) -> Term | None:
    """An operation on extended values meets the extension of the narrow operation."""
    if term.width == 1:
        return None
    for is_signed in (False, True):
        needs = [bits_needed(arg, is_signed) for arg in term.args]
        width = min(needs) if term.op == "and" and not is_signed else max(needs)
        if width < term.width:
            narrow = make(term.op, width, tuple([trunc(arg, width) for arg in term.args]))
            return extend(narrow, term.width, is_signed)
    return None


@rule("slt")
def negative_is_the_sign_bit(term: Term) -> Term | None:
    value, zero = term.args
    return sign_bit(value) if zero.op == "const" and not zero.data else None
