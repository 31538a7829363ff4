"""Bitwise operations and choices. On truth values, `or` is written with `and` and `not`."""

from smt.terms.bounds import bounds, trailing_zeros
from smt.terms.build import all_of, concat, eq, extract, ite, sext, sign_bit, slt, trunc, zext
from smt.terms.core import FALSE, TRUE, Term, const, make, rule, serial_of


@rule("not")
def double_complement(term: Term) -> Term | None:
    (arg,) = term.args
    return arg.args[0] if arg.op == "not" else None


@rule("or")
def disjunction_by_de_morgan(term: Term) -> Term | None:
    return ~make("and", 1, tuple([~arg for arg in term.args])) if term.width == 1 else None


@rule("and", "or")
def collect_operands(term: Term) -> Term | None:
    op, width = term.op, term.width
    ones = (1 << width) - 1
    neutral = constant = ones if op == "and" else 0
    operands: set[Term] = set()
    for arg in term.args:
        for operand in arg.args if arg.op == op else (arg,):
            if operand.op != "const":
                operands.add(operand)
            else:
                constant = constant & operand.data if op == "and" else constant | operand.data
    if constant == neutral ^ ones:
        return const(constant, width)
    for operand in operands:
        if operand.op == "not":
            (inner,) = operand.args
            if inner in operands or (inner.op == op and operands.issuperset(inner.args)):
                return const(~neutral, width)
    return _rebuilt(term, operands, constant, neutral)


@rule("xor")
def collect_parity(term: Term) -> Term | None:
    ones = (1 << term.width) - 1
    constant = 0
    operands: set[Term] = set()
    for arg in term.args:
        if arg.op == "not":
            constant, arg = constant ^ ones, arg.args[0]
        for operand in arg.args if arg.op == "xor" else (arg,):
            if operand.op == "const":
                constant ^= operand.data
            else:
                operands ^= {operand}
    if constant >> (term.width - 1):
        return ~(_rebuilt(term, operands, constant ^ ones, 0) or term)
    return _rebuilt(term, operands, constant, 0)


@rule("xor")
def complemented_sum_leaves_parity(term: Term) -> Term | None:
    """`-x - y - 1` is the complement of `x + y`."""
    for arg in term.args:
        if arg.op == "sum" and arg.data[0] > 1 << (term.width - 1):
            return ~make("xor", term.width, tuple([~x if x is arg else x for x in term.args]))
    return None


def _rebuilt(term: Term, operands: set[Term], constant: int, neutral: int) -> Term | None:
    args = sorted(operands, key=serial_of)
    if constant != neutral or not args:
        args.append(const(constant, term.width))
    if len(args) == 1:
        return args[0]
    return None if tuple(args) == term.args else make(term.op, term.width, tuple(args))


@rule("and")
def mask_is_a_slice(term: Term) -> Term | None:
    mask, width = term.args[-1], term.width
    if mask.op != "const":
        return None
    rest = term.args[0] if len(term.args) == 2 else make("and", width, term.args[:-1])
    possible = bounds(rest).maybe_set
    kept = mask.data & possible
    if kept in (0, possible):
        return rest if kept else const(0, width)
    low, high = trailing_zeros(kept, width), kept.bit_length()
    if possible & ((1 << high) - (1 << low)) != kept:
        return None
    return zext(extract(rest, low, high - low), width) * (1 << low)


@rule("or", "xor")
def disjoint_operands(term: Term) -> Term | None:
    """Fields that lie side by side are joined. Others that share no bit are added."""
    if len(term.args) != 2 or term.width == 1:
        return None
    low, high = sorted(term.args, key=lambda arg: bounds(arg).maybe_set)
    low_bits, high_bits = bounds(low).maybe_set, bounds(high).maybe_set
    if low_bits & high_bits:
        return None
    border = trailing_zeros(high_bits, term.width)
    if term.args[1].op == "const" or not low_bits or low_bits >> border:
        return low + high
    return concat(extract(high, border, term.width - border), trunc(low, border))


@rule("xor")
def negative_or_overflow_is_less(term: Term) -> Term | None:
    """How machines read a signed comparison from the flags of a subtraction."""
    if len(term.args) == 2:
        for overflow, negative in (term.args, term.args[::-1]):
            if overflow.op == "ssubo" and negative is sign_bit(overflow.args[0] - overflow.args[1]):
                return slt(*overflow.args)
    return None


@rule("and")
def neither_less_nor_equal(term: Term) -> Term | None:
    if len(term.args) == 2 and term.args[0].op == term.args[1].op == "not":
        first, second = (arg.args[0] for arg in term.args)
        for less, equal in ((first, second), (second, first)):
            if less.op in ("ult", "slt") and equal.op == "eq" and equal is eq(*less.args):
                return make(less.op, 1, less.args[::-1])
    return None


@rule("and")
def known_inside_a_negation(term: Term) -> Term | None:
    """`a and not (a and b)` is `a and not b`, and `a and not (not a and b)` is `a`."""
    if term.width != 1:
        return None
    nested = [arg for arg in term.args if arg.op == "not" and arg.args[0].op == "and"]
    known = set(term.args) if nested else set()
    for negation in nested:
        inner = negation.args[0].args
        if any(~condition in known for condition in inner):
            return all_of(arg for arg in term.args if arg is not negation)
        if not known.isdisjoint(inner):
            rest = ~all_of(condition for condition in inner if condition not in known)
            return all_of(rest if arg is negation else arg for arg in term.args)
    return None


@rule("ite")
def choice_already_made(term: Term) -> Term | None:
    condition, then, otherwise = term.args
    if condition.op == "const" or then is otherwise:
        return ite(condition, then, otherwise)
    if condition.op == "not":
        return ite(condition.args[0], otherwise, then)
    if then.op == "ite" and then.args[0] is condition:
        return ite(condition, then.args[1], otherwise)
    if otherwise.op == "ite" and otherwise.args[0] is condition:
        return ite(condition, then, otherwise.args[2])
    return None


@rule("ite")
def choice_between_equals(term: Term) -> Term | None:
    condition, then, otherwise = term.args
    equal = condition.op == "eq" and {then, otherwise} == set(condition.args)
    return otherwise if equal else None


@rule("ite")
def choice_of_truth_values(term: Term) -> Term | None:
    """Conditions that both arms share come out in front, where they can serve as facts."""
    condition, then, otherwise = term.args
    if term.width != 1:
        return None
    if then.op == "const":
        return condition | otherwise if then is TRUE else ~condition & otherwise
    if otherwise.op == "const":
        return condition & then if otherwise is FALSE else ~condition | then
    for negate in (False, True):
        arms = [~arm if negate else arm for arm in (then, otherwise)]
        left, right = (arm.args if arm.op == "and" else (arm,) for arm in arms)
        if shared := set(left).intersection(right):
            rests = (all_of(part for part in arm if part not in shared) for arm in (left, right))
            result = all_of([*shared, ite(condition, *rests)])
            return ~result if negate else result
    return None


@rule("ite")
def choice_is_an_extension(term: Term) -> Term | None:
    condition, then, otherwise = term.args
    if then.op != "const" or otherwise.op != "const":
        return None
    if not then.data:
        condition, then, otherwise = ~condition, otherwise, then
    if otherwise.data or then.data not in (1, (1 << term.width) - 1):
        return None
    return zext(condition, term.width) if then.data == 1 else sext(condition, term.width)
