"""Terms as SMT-LIB text, which every solver reads. A one-bit term becomes a Boolean."""

from __future__ import annotations

from collections.abc import Collection
from functools import reduce

from smt.terms.bounds import safe_range, tightest
from smt.terms.core import Term, subterms
from smt.terms.meaning import OVERFLOWS, signed

CONNECTIVES = ("and", "or", "xor", "not")
PREDICATES = {"eq": "=", "ult": "bvult", "slt": "bvslt"} | {op: f"bv{op}" for op in OVERFLOWS}


class Script:
    """Declarations and one assertion: that the formula holds for all values of `universal`.

    Of an `opaque` term the solver learns only its bounds, so then only `unsat` is an answer.
    Names are numbered in order, so formulas of one shape give the same text.
    """

    def __init__(
        self, formula: Term, universal: Collection[Term] = (), opaque: Collection[Term] = ()
    ) -> None:
        terms = subterms([formula], opaque)
        self.unknowns = [t for t in terms if t.op in ("var", "apply") and t not in universal]
        self._names: dict[Term, str] = {}
        self._symbols: dict[object, str] = {}
        self._declarations: dict[str, str] = {}
        lets: list[str] = []
        limits: list[str] = []
        for term in terms:
            if term.op == "const":
                self._names[term] = self._constant(term)
                continue
            expression = self._hidden(term, limits) if term in opaque else self._expression(term)
            name = self._names[term] = f"t{len(lets)}"
            lets.append(f"(let (({name} {expression}))")
        body = f"{' '.join(lets)} {self._names[formula]}{')' * len(lets)}"
        if bound := [f"({self.symbol(term)} {_sort(term.width)})" for term in universal]:
            body = f"(forall ({' '.join(bound)}) {body})"
        for term in universal:
            self._declarations.pop(self.symbol(term), None)
        self.text = "\n".join([*self._declarations.values(), *limits, f"(assert {body})"])

    def symbol(self, unknown: Term) -> str:
        """Names come from users' files, so the solver gets numbers instead."""
        return self._symbols.setdefault((unknown.data, unknown.width), f"u{len(self._symbols)}")

    @staticmethod
    def _constant(term: Term) -> str:
        return literal(term.data, term.width) if term.width > 1 else ("false", "true")[term.data]

    def _bits(self, term: Term) -> str:
        name = self._names[term]
        return f"(ite {name} #b1 #b0)" if term.width == 1 else name

    def _hidden(self, term: Term, limits: list[str]) -> str:
        symbol, width = f"h{len(self._names)}", term.width
        self._declarations[symbol] = f"(declare-const {symbol} {_sort(width)})"
        low, high = tightest(term)
        if high - low < (1 << width) - 1:
            offset = f"(bvsub {symbol} {literal(low, width)})" if low else symbol
            limits.append(f"(assert (bvule {offset} {literal(high - low, width)}))")
        return f"(= {symbol} #b1)" if width == 1 else symbol

    def _expression(self, term: Term) -> str:
        op = term.op
        if op == "ite" or (op in CONNECTIVES and term.width == 1):
            return call(op, [self._names[arg] for arg in term.args])
        args = [self._bits(arg) for arg in term.args]
        if op in OVERFLOWS and term.args[1].op == "const":
            less = "bvslt" if op[0] == "s" else "bvult"
            low, high = (literal(limit, term.args[0].width) for limit in safe_range(term))
            return f"(or ({less} {args[0]} {low}) ({less} {high} {args[0]}))"
        if op in PREDICATES:
            return call(PREDICATES[op], args)
        if op in ("var", "apply"):
            symbol, sorts = self.symbol(term), " ".join(_sort(arg.width) for arg in term.args)
            self._declarations[symbol] = f"(declare-fun {symbol} ({sorts}) {_sort(term.width)})"
            bits = call(symbol, args)
        else:
            bits = _operation(term, args)
        return f"(= {bits} #b1)" if term.width == 1 else bits


def literal(value: int, width: int) -> str:
    return f"#b{value % (1 << width):0{width}b}"


def call(function: str, args: list[str]) -> str:
    return f"({function} {' '.join(args)})" if args else function


def _sort(width: int) -> str:
    return f"(_ BitVec {width})"


def _chain(function: str, args: list[str]) -> str:
    return reduce(lambda left, right: f"({function} {left} {right})", args)


def _operation(term: Term, args: list[str]) -> str:
    width = term.width
    match term.op:
        case "sum":
            return _sum(term, args)
        case "extract":
            return f"((_ extract {term.data + width - 1} {term.data}) {args[0]})"
        case "sext":
            return f"((_ sign_extend {width - term.args[0].width}) {args[0]})"
        case "seal":
            return args[0]
        case "not":
            return f"(bvnot {args[0]})"
        case "concat":
            return _chain("concat", args)
        case "popcount" | "clz":
            return _count(term.op, args[0], width)
    return _chain(f"bv{term.op}", args)


def _sum(term: Term, args: list[str]) -> str:
    """Negative coefficients are subtracted: their many set bits would each cost an adder."""
    width, constant = term.width, term.data[-1]
    added: list[str] = []
    subtracted: list[str] = []
    for atom, coefficient in zip(args, term.data, strict=False):
        factor = signed(coefficient, width)
        product = f"(bvmul {atom} {literal(abs(factor), width)})"
        (added if factor > 0 else subtracted).append(atom if abs(factor) == 1 else product)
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
