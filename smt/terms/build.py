"""The vocabulary that semantics are written in. `+ - * & | ^ ~` are operators of a term."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from smt.terms.core import FALSE, TRUE, Term, const, make

REGISTER_WIDTH = 64


def var(name: str, width: int) -> Term:
    """An unknown. The same name and width give the same one."""
    return make("var", width, (), name)


def apply(name: str, width: int, *args: Term) -> Term:
    """An unknown function of the arguments. One name has one signature."""
    return make("apply", width, args, name)


def sealed(a: Term) -> Term:
    """The same value, into which no rewrite looks."""
    return make("seal", a.width, (a,)) if a.args and a.op != "seal" else a


def udiv(a: Term, b: Term | int) -> Term:
    return a.combine("udiv", b)


def sdiv(a: Term, b: Term | int) -> Term:
    return a.combine("sdiv", b)


def urem(a: Term, b: Term | int) -> Term:
    return a.combine("urem", b)


def srem(a: Term, b: Term | int) -> Term:
    return a.combine("srem", b)


def shl(a: Term, amount: Term | int) -> Term:
    """The amount is not masked: from the width on, every bit is shifted out."""
    return a.combine("shl", amount)


def lshr(a: Term, amount: Term | int) -> Term:
    return a.combine("lshr", amount)


def ashr(a: Term, amount: Term | int) -> Term:
    return a.combine("ashr", amount)


def eq(a: Term, b: Term | int) -> Term:
    return a.combine("eq", b, 1)


def ne(a: Term, b: Term | int) -> Term:
    return ~eq(a, b)


def ult(a: Term, b: Term | int) -> Term:
    return a.combine("ult", b, 1)


def slt(a: Term, b: Term | int) -> Term:
    return a.combine("slt", b, 1)


def ule(a: Term, b: Term | int) -> Term:
    return ~ult(like(a, b), a)


def sle(a: Term, b: Term | int) -> Term:
    return ~slt(like(a, b), a)


def compare(predicate: str, a: Term, b: Term) -> Term:
    """Compare by one of LLVM's integer predicates."""
    if predicate[1] == "g":
        predicate, a, b = predicate.replace("g", "l"), b, a
    return {"eq": eq, "ne": ne, "ult": ult, "ule": ule, "slt": slt, "sle": sle}[predicate](a, b)


def overflows(operation: str, a: Term, b: Term | int) -> Term:
    """Whether `sadd`, `uadd`, `ssub`, `usub`, `smul` or `umul` loses its exact result."""
    return a.combine(f"{operation}o", b, 1)


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition.width != 1 or then.width != otherwise.width:
        raise ValueError(f"ite of {condition.width}, {then.width} and {otherwise.width} bits")
    if condition is FALSE:
        return otherwise
    if condition is TRUE or then is otherwise:
        return then
    return make("ite", then.width, (condition, then, otherwise))


def all_of(conditions: Iterable[Term]) -> Term:
    args = tuple([condition for condition in conditions if condition is not TRUE])
    return make("and", 1, args) if len(args) > 1 else args[0] if args else TRUE


def any_of(conditions: Iterable[Term]) -> Term:
    args = tuple([condition for condition in conditions if condition is not FALSE])
    return make("or", 1, args) if len(args) > 1 else args[0] if args else FALSE


def implies(premise: Term, conclusion: Term) -> Term:
    return ~premise | conclusion


def conjuncts(condition: Term) -> tuple[Term, ...]:
    return condition.args if condition.op == "and" else () if condition is TRUE else (condition,)


def like(model: Term, value: Term | int) -> Term:
    """A number as a constant of the model's width."""
    return const(value, model.width) if isinstance(value, int) else value


def extract(a: Term, low: int, width: int) -> Term:
    """`width` bits, from bit `low` upwards."""
    if low < 0 or not 0 < width <= a.width - low:
        raise ValueError(f"{width} bits from bit {low} of {a.width}")
    return a if width == a.width else make("extract", width, (a,), low)


def trunc(a: Term, width: int) -> Term:
    return extract(a, 0, width)


def sign_bit(a: Term) -> Term:
    return extract(a, a.width - 1, 1)


def concat(*parts: Term) -> Term:
    """Join the parts, the most significant first."""
    if len(parts) == 1:
        return parts[0]
    return make("concat", sum([part.width for part in parts]), parts)


def has_border(a: Term, bit: int) -> bool:
    """Whether the term is made of parts, of which one starts at this bit."""
    return a.op == "concat" and bit in accumulate(part.width for part in reversed(a.args))


def split(a: Term, width: int) -> list[Term]:
    """Lanes of the given width, the least significant first."""
    return [extract(a, low, width) for low in range(0, a.width, width)]


def join(lanes: Iterable[Term]) -> Term:
    """The inverse of `split`."""
    return concat(*reversed([*lanes]))


def insert(whole: Term, part: Term, low: int) -> Term:
    """Replace the bits from `low` upwards, and keep the rest."""
    high = low + part.width
    above = [extract(whole, high, whole.width - high)] if high < whole.width else []
    return concat(*above, part, *([trunc(whole, low)] if low else []))


def zext(a: Term, width: int) -> Term:
    """Zero-extend, or truncate, to the width."""
    return concat(const(0, width - a.width), a) if width > a.width else trunc(a, width)


def sext(a: Term, width: int) -> Term:
    """Sign-extend, or truncate, to the width."""
    return make("sext", width, (a,)) if width > a.width else trunc(a, width)


def extend(a: Term, width: int, is_signed: bool) -> Term:
    return sext(a, width) if is_signed else zext(a, width)


def extension_of(term: Term) -> tuple[Term, bool] | None:
    """The narrow value and the signedness, if the term is an extension."""
    if term.op == "sext":
        return term.args[0], True
    if term.op == "concat" and term.args[0].op == "const" and not term.args[0].data:
        return concat(*term.args[1:]), False
    return None


def popcount(a: Term) -> Term:
    return make("popcount", a.width, (a,))


def clz(a: Term) -> Term:
    """Leading zeros: the width, for zero."""
    return make("clz", a.width, (a,))


def ctz(a: Term) -> Term:
    return clz(reverse(a, 1))


def reverse(a: Term, width: int) -> Term:
    """Reverse the order of the lanes: 8 swaps the bytes, 1 the bits."""
    return concat(*split(a, width))


def fshl(high: Term, low: Term, amount: Term | int) -> Term:
    """The top half of the pair, shifted left by the amount modulo the width."""
    by = urem(like(high, amount), high.width)
    return shl(high, by) | lshr(low, like(high, high.width) - by)


def fshr(high: Term, low: Term, amount: Term | int) -> Term:
    """The bottom half of the pair, shifted right by the amount modulo the width."""
    by = urem(like(high, amount), high.width)
    if high is low:
        return fshl(high, low, like(high, high.width) - by)
    return shl(high, like(high, high.width) - by) | lshr(low, by)


def fold(operation: Callable[[Term, Term], Term], lanes: Sequence[Term]) -> Term:
    """Reduce by halves, as machines do. The operation must be associative and commutative."""
    half = len(lanes) // 2
    if not half:
        return lanes[0]
    return fold(operation, [*map(operation, lanes[:half], lanes[half:]), *lanes[2 * half :]])
