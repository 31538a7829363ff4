"""The one module that talks to solvers: Z3, and Bitwuzla for bit-vectors where it is installed."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from time import monotonic, process_time

from smt.terms.core import FALSE, TRUE, Term
from smt.terms.evaluate import Assignment
from smt.terms.integers import integer_script
from smt.terms.smtlib import Script, call, literal

MEMORY_LIMIT_MB = 2048
ABSTRACTION_SECONDS = 0.5
"""Bitwuzla's abstraction of products pays in a long query only. It can overrun a short budget."""
CHARACTERS_A_SECOND = 2_000_000
"""Of a script. Bitwuzla cannot be stopped while it takes in a longer one."""
MAX_REMEMBERED = 4096
MAX_REMEMBERED_LENGTH = 4096

_impossible: dict[str, bool] = {}
"""Answers by script. Small lemmas, such as a division's, recur from function to function."""

Lookup = Callable[[str, list[tuple[int, int]], int], int]
"""Reads a model: takes a symbol, each argument's value and width, and the result's width."""


class UndecidedError(Exception):
    """The budget ran out."""


@dataclass(frozen=True)
class Budget:
    """A deadline in CPU time, so that a busy machine gives the same verdicts as an idle one."""

    deadline: float
    z3_only: bool = False

    @staticmethod
    def of(seconds: float, z3_only: bool = False) -> Budget:
        return Budget(process_time() + seconds, z3_only)

    @property
    def left(self) -> float:
        return self.deadline - process_time()

    def at_most(self, seconds: float) -> Budget:
        return Budget.of(min(self.left, seconds), self.z3_only)

    def check(self) -> None:
        if self.left <= 0:
            raise UndecidedError


def solve(
    formula: Term, budget: Budget, universal: Collection[Term] = (), *, likely: bool = False
) -> Assignment | None:
    """Values that make the formula true whatever `universal` holds, or None if there are none.

    If they are `likely` to exist, a local search goes first. It finds addresses a hundred times
    sooner, and slows down a proof that there are none.
    """
    if formula is FALSE or formula is TRUE:
        return Assignment() if formula is TRUE else None
    budget.check()
    script = Script(formula, universal)
    if universal or not _uses_bitwuzla(budget):
        lookup = _run_z3(script.text, budget)
    else:
        lookup = _run_bitwuzla(script.text, budget, likely)
    if lookup is None:
        return None
    model = Assignment()
    for unknown in script.unknowns:
        args = [(model[arg], arg.width) for arg in unknown.args]
        value = lookup(script.symbol(unknown), args, unknown.width)
        model.define(unknown, tuple([number for number, _ in args]), value)
    return model


def impossible(
    formula: Term, opaque: Collection[Term], budget: Budget, *, in_integers: bool = False
) -> bool:
    """Whether the formula is shown in time to be false, whatever the opaque terms are."""
    if formula.op == "const" or budget.left <= 0:
        return formula is FALSE
    text = integer_script(formula, opaque) if in_integers else Script(formula, (), opaque).text
    if text not in _impossible:
        with suppress(UndecidedError):
            if in_integers or not _uses_bitwuzla(budget):
                answer = _run_z3(text, budget, "QF_LIA" if in_integers else "") is None
            else:
                answer = _run_bitwuzla(text, budget) is None
            if len(_impossible) == MAX_REMEMBERED:
                _impossible.clear()
            if len(text) < MAX_REMEMBERED_LENGTH:
                _impossible[text] = answer
            return answer
    return _impossible.get(text, False)


def _uses_bitwuzla(budget: Budget) -> bool:
    return not budget.z3_only and _has_bitwuzla()


@cache
def _has_bitwuzla() -> bool:
    return find_spec("bitwuzla") is not None


def _run_bitwuzla(text: str, budget: Budget, local_search: bool = False) -> Lookup | None:
    import bitwuzla

    if len(text) > budget.left * CHARACTERS_A_SECOND:
        raise UndecidedError
    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    options.set(bitwuzla.Option.PP_SKELETON_PREPROC, False)
    options.set(bitwuzla.Option.ABSTRACTION, budget.left > ABSTRACTION_SECONDS)
    options.set(bitwuzla.Option.ABSTRACTION_BV_SIZE, 16)
    if local_search:
        options.set(bitwuzla.Option.BV_SOLVER, "preprop")
        options.set(bitwuzla.Option.PROP_NPROPS, 1000)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(text, False, False)
    solver = parser.bitwuzla()
    # The solver asks very often. The wall clock is cheaper to read, and never behind.
    earliest = monotonic() + budget.left
    solver.configure_terminator(lambda: monotonic() > earliest and budget.left < 0)
    answer = solver.check_sat()
    if answer == bitwuzla.Result.UNKNOWN:
        raise UndecidedError

    def lookup(symbol: str, args: list[tuple[int, int]], _: int) -> int:
        term = parser.parse_term(call(symbol, [literal(*arg) for arg in args]))
        return int(solver.get_value(term).value(2), 2)

    return lookup if answer == bitwuzla.Result.SAT else None


def _run_z3(text: str, budget: Budget, logic: str = "") -> Lookup | None:
    import z3

    solver = z3.SolverFor(logic) if logic else z3.Solver()
    solver.set(ctrl_c=False, max_memory=MEMORY_LIMIT_MB)
    solver.from_string(text)
    answer = z3.unknown
    while answer == z3.unknown:
        # Z3 counts wall time. On a busy machine it stops early, and is started again.
        budget.check()
        solver.set(timeout=int(budget.left * 1000) + 1)
        answer = solver.check()
        if answer == z3.unknown and solver.reason_unknown() not in ("timeout", "canceled"):
            raise UndecidedError
    if answer == z3.unsat:
        return None
    model = solver.model()

    def lookup(symbol: str, args: list[tuple[int, int]], width: int) -> int:
        sorts = [z3.BitVecSort(size) for size in (*[size for _, size in args], width)]
        term = z3.Function(symbol, *sorts)(*[z3.BitVecVal(*arg) for arg in args])
        return int(model.eval(term, model_completion=True).as_binary_string(), 2)

    return lookup
