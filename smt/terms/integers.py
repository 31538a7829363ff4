"""Terms as linear integer arithmetic, in SMT-LIB text.

A division by a constant, and the multiplication that a compiler puts in its place, are beyond a
bit-level solver and easy here. What is not linear is known only by its bounds.
"""

from __future__ import annotations

from collections.abc import Collection

from smt.terms.bounds import bounds, exact_sum, interval
from smt.terms.core import Term, subterms
from smt.terms.meaning import DIVISIONS, OVERFLOWS, signed

_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*"}


def is_linear(term: Term) -> bool:
    if term.op in DIVISIONS:
        return term.args[1].op == "const" and term.args[1].data != 0
    if term.op in OVERFLOWS:
        return "mul" not in term.op or term.args[1].op == "const"
    if term.op in ("and", "xor"):
        return term.width == 1
    return term.op in (
        "const",
        "seal",
        "sum",
        "not",
        "extract",
        "concat",
        "sext",
        "ite",
        "eq",
        "ult",
        "slt",
    )


def is_integer_friendly(claim: Term) -> bool:
    """Whether the claim has arithmetic, and no product of unknowns that would only be hidden."""
    ops = {term.op for term in subterms([claim])}
    return "sum" in ops and ops.isdisjoint(("mul", "shl", "lshr", "ashr"))


def integer_script(formula: Term, opaque: Collection[Term]) -> str:
    """Asserts the formula. Each term stands for its unsigned value."""
    hidden = {term for term in subterms([formula], opaque) if term in opaque or not is_linear(term)}
    script = _Script()
    for term in subterms([formula], hidden):
        script.define(term, hidden=term in hidden)
    return "\n".join([*script.lines, f"(assert {script.truth(formula)})"])


def _number(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


class _Script:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._values: dict[Term, str] = {}

    def define(self, term: Term, *, hidden: bool) -> None:
        if term.op == "const":
            self._values[term] = str(term.data)
            return
        value = self._values[term] = self._unknown(*bounds(term).unsigned)
        if not hidden:
            self.lines.append(f"(assert (= {value} {self._meaning(term)}))")
        elif (limits := bounds(term).signed)[1] - limits[0] < (1 << term.width) - 1:
            low, high = map(_number, limits)
            self.lines.append(f"(assert (<= {low} {self._read(term, True)} {high}))")

    def truth(self, term: Term) -> str:
        return f"(= {self._values[term]} 1)"

    def _unknown(self, low: int, high: int) -> str:
        if low == high:
            return _number(low)
        name = f"n{len(self.lines)}"
        self.lines.append(
            f"(declare-const {name} Int) (assert (<= {_number(low)} {name} {_number(high)}))"
        )
        return name

    def _read(self, term: Term, is_signed: bool) -> str:
        value = self._values[term]
        if not is_signed or interval(term, True)[0] >= 0:
            return value
        if term.op == "const":
            return _number(signed(term.data, term.width))
        return f"(ite (< {value} {1 << term.width - 1}) {value} (- {value} {1 << term.width}))"

    def _wrapped(self, exact: str, low: int, high: int, width: int) -> str:
        """The bounds of the term that this defines single out the right multiple."""
        return f"(- {exact} (* {1 << width} {self._unknown(low >> width, high >> width)}))"

    def _quotient(self, dividend: str, divisor: int, high: int) -> str:
        quotient = self._unknown(0, high // divisor)
        self.lines.append(f"(assert (<= 0 (- {dividend} (* {divisor} {quotient})) {divisor - 1}))")
        return quotient

    def _meaning(self, term: Term) -> str:
        op, args, width = term.op, term.args, term.width
        values = [self._values[arg] for arg in args]
        match op:
            case "sum":
                factors = [_number(signed(factor, width)) for factor in term.data]
                products = " ".join(map("(* {} {})".format, factors, values))
                reach = exact_sum(term, [bounds(arg).unsigned for arg in args])
                return self._wrapped(f"(+ {products} {factors[-1]})", *reach, width)
            case "seal":
                return values[0]
            case "not":
                return f"(- {(1 << width) - 1} {values[0]})"
            case "extract":
                high = bounds(args[0]).unsigned[1]
                shifted = self._quotient(values[0], 1 << term.data, high)
                return self._wrapped(shifted, 0, high >> term.data, width)
            case "concat":
                weights = [
                    1 << sum(arg.width for arg in args[index + 1 :]) for index in range(len(args))
                ]
                return f"(+ {' '.join(map('(* {} {})'.format, weights, values))})"
            case "sext":
                return self._wrapped(self._read(args[0], True), -1, 0, width)
            case "ite":
                return f"(ite {self.truth(args[0])} {values[1]} {values[2]})"
            case "udiv" | "urem" | "sdiv" | "srem":
                return self._division(term)
        return f"(ite {self._condition(term)} 1 0)"

    def _division(self, term: Term) -> str:
        is_signed, width = term.op[0] == "s", term.width
        dividend, divisor = (
            self._read(term.args[0], is_signed),
            interval(term.args[1], is_signed)[0],
        )
        magnitude = f"(ite (< {dividend} 0) (- {dividend}) {dividend})" if is_signed else dividend
        quotient = self._quotient(magnitude, abs(divisor), 1 << width)
        if is_signed:
            quotient = (
                f"(ite (= (< {dividend} 0) {str(divisor < 0).lower()}) {quotient} (- {quotient}))"
            )
        exact = (
            quotient if "div" in term.op else f"(- {dividend} (* {_number(divisor)} {quotient}))"
        )
        return self._wrapped(exact, -is_signed, 0, width)

    def _condition(self, term: Term) -> str:
        if term.op in ("and", "xor"):
            return f"({term.op} {' '.join(map(self.truth, term.args))})"
        is_signed, width = term.op[0] == "s", term.args[0].width
        a, b = (self._read(arg, is_signed) for arg in term.args)
        if term.op not in OVERFLOWS:
            return f"({'=' if term.op == 'eq' else '<'} {a} {b})"
        least = -(1 << width - 1) if is_signed else 0
        exact = f"({_ARITHMETIC[OVERFLOWS[term.op][1]]} {a} {b})"
        return f"(not (<= {_number(least)} {exact} {least + (1 << width) - 1}))"
