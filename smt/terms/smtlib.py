"""Terms as SMT-LIB text, which every solver reads. A one-bit term becomes a Boolean."""

from __future__ import annotations

from collections.abc import Collection
from functools import reduce

from smt.terms.core import Term, subterms
from smt.terms.linear import weighted
from smt.terms.meaning import OVERFLOWS, signed

CONNECTIVES = ("and", "or", "xor", "not")
PREDICATES = {"eq": "=", "ult": "bvult", "slt": "bvslt"} | {op: f"bv{op}" for op in OVERFLOWS}


class Script:
    """Declarations and one assertion: that the formula holds for all values of `universal`."""

    def __init__(self, formula: Term, universal: Collection[Term] = ()) -> None:
        terms = subterms([formula])
        self.unknowns = [t for t in terms if t.op in ("var", "apply") and t not in universal]
        self._symbols: dict[str, str] = {}
        declarations = {self.symbol(term): _signature(term) for term in self.unknowns}
        lets = [
            f"(let ((t{term.serial} {self._expression(term)}))"
            for term in terms
            if term.op != "const"
        ]
        body = f"{' '.join(lets)} {_reference(formula)}{')' * len(lets)}"
        if bound := [f"({self.symbol(term)} {_sort(term.width)})" for term in universal]:
            body = f"(forall ({' '.join(bound)}) {body})"
        lines = [f"(declare-fun {name} {signature})" for name, signature in declarations.items()]
        self.text = "\n".join([*lines, f"(assert {body})"])

    def symbol(self, unknown: Term) -> str:
        """Names come from users' files, so the solver gets numbers instead."""
        return self._symbols.setdefault(f"{unknown.data}:{unknown.width}", f"u{len(self._symbols)}")

    def _expression(self, term: Term) -> str:
        op, args = term.op, term.args
        if op == "ite":
            return f"(ite {' '.join(map(_reference, args))})"
        if op in CONNECTIVES and term.width == 1:
            return f"({op} {' '.join(map(_reference, args))})"
        if op in OVERFLOWS and args[1].op == "const":
            return _outside_safe_range(term)
        if op in PREDICATES:
            return f"({PREDICATES[op]} {_bits(args[0])} {_bits(args[1])})"
        if op in ("var", "apply"):
            bits = call(self.symbol(term), [_bits(arg) for arg in args])
        else:
            bits = _operation(term)
        return f"(= {bits} #b1)" if term.width == 1 else bits


def literal(value: int, width: int) -> str:
    return f"(_ bv{value % (1 << width)} {width})" if width < 1024 else f"#b{value:0{width}b}"


def call(function: str, args: list[str]) -> str:
    return f"({function} {' '.join(args)})" if args else function


def _sort(width: int) -> str:
    return f"(_ BitVec {width})"


def _signature(unknown: Term) -> str:
    return f"({' '.join(_sort(arg.width) for arg in unknown.args)}) {_sort(unknown.width)}"


def _reference(term: Term) -> str:
    if term.op != "const":
        return f"t{term.serial}"
    return literal(term.data, term.width) if term.width > 1 else ("false", "true")[term.data]


def _bits(term: Term) -> str:
    return f"(ite {_reference(term)} #b1 #b0)" if term.width == 1 else _reference(term)


def _chain(function: str, args: list[str]) -> str:
    return reduce(lambda left, right: f"({function} {left} {right})", args)


def _operation(term: Term) -> str:
    args, width = [_bits(arg) for arg in term.args], term.width
    match term.op:
        case "sum":
            return _sum(term)
        case "extract":
            return f"((_ extract {term.data + width - 1} {term.data}) {args[0]})"
        case "sext":
            return f"((_ sign_extend {width - term.args[0].width}) {args[0]})"
        case "not":
            return f"(bvnot {args[0]})"
        case "concat":
            return _chain("concat", args)
        case "popcount" | "clz":
            return _count(term.op, args[0], width)
    return _chain(f"bv{term.op}", args)


def _sum(term: Term) -> str:
    """Negative coefficients are subtracted: their many set bits would each cost an adder."""
    width, constant = term.width, term.data[-1]
    added, subtracted = [], []
    for atom, coefficient in weighted(term):
        factor = signed(coefficient, width)
        product = f"(bvmul {_bits(atom)} {literal(abs(factor), width)})"
        (added if factor > 0 else subtracted).append(_bits(atom) if abs(factor) == 1 else product)
    if constant or not added:
        added.append(literal(constant, width))
    return _chain("bvsub", [_chain("bvadd", added), *subtracted])


def _count(op: str, value: str, width: int) -> str:
    size = width.bit_length()
    bits = [f"((_ extract {index} {index}) {value})" for index in range(width)]
    if op == "popcount":
        count = _chain("bvadd", [f"((_ zero_extend {size - 1}) {bit})" for bit in bits])
    else:
        count = literal(width, size)
        for index, bit in enumerate(bits):
            count = f"(ite (= {bit} #b1) {literal(width - 1 - index, size)} {count})"
    return f"((_ zero_extend {width - size}) {count})"


def _outside_safe_range(term: Term) -> str:
    """With a constant operand, overflow is a pair of comparisons and needs no multiplier."""
    is_signed, operation = OVERFLOWS[term.op]
    value, width = term.args[0], term.args[0].width
    operand = signed(term.args[1].data, width) if is_signed else term.args[1].data
    least = -(1 << (width - 1)) if is_signed else 0
    most = least + (1 << width) - 1
    if operation != "mul":
        step = operand if operation == "add" else -operand
        low, high = least - step, most - step
    elif operand:
        near, far = (least, most) if operand > 0 else (most, least)
        low, high = -(-near // operand), far // operand
    else:
        return "false"
    less, bits = "bvslt" if is_signed else "bvult", _bits(value)
    limits = (literal(limit % (1 << width), width) for limit in (max(low, least), min(high, most)))
    return f"(or ({less} {bits} {next(limits)}) ({less} {next(limits)} {bits}))"
