"""Terms seen as sums with constant coefficients."""

from __future__ import annotations

from collections.abc import Iterable

from smt.terms.core import Term, const, make, serial_of

Linear = tuple[dict[Term, int], int]
"""The coefficient of each atom, and the constant."""

MAX_MONOMIALS = 64


def linear(parts: Iterable[tuple[Term, int]], constant: int = 0) -> Linear:
    """Add up terms, each with a factor."""
    atoms: dict[Term, int] = {}
    for term, factor in parts:
        if term.op == "const":
            constant += factor * term.data
        elif term.op == "sum":
            constant += factor * term.data[-1]
            for atom, coefficient in zip(term.args, term.data, strict=False):
                atoms[atom] = atoms.get(atom, 0) + factor * coefficient
        elif term.op == "not":
            constant -= factor
            atoms[term.args[0]] = atoms.get(term.args[0], 0) - factor
        else:
            atoms[term] = atoms.get(term, 0) + factor
    return atoms, constant


def sum_shape(form: Linear, width: int) -> tuple[tuple[Term, ...], tuple[int, ...]]:
    """The `args` and `data` of the form as a `sum`."""
    atoms, constant = form
    mask = (1 << width) - 1
    args = [atom for atom, coefficient in atoms.items() if coefficient & mask]
    args.sort(key=serial_of)
    return tuple(args), (*[atoms[atom] & mask for atom in args], constant & mask)


def from_linear(form: Linear, width: int) -> Term:
    args, data = sum_shape(form, width)
    if not args:
        return const(data[0], width)
    return args[0] if data == (1, 0) else make("sum", width, args, data)


def weighted(term: Term) -> Iterable[tuple[Term, int]]:
    """The arguments of a `sum`, each with its coefficient."""
    return zip(term.args, term.data, strict=False)


def vanishes(term: Term) -> bool:
    """Whether the term is zero once its products are multiplied out."""
    polynomial = _expand(term, {})
    return polynomial is not None and not polynomial


Polynomial = dict[tuple[int, ...], int]
"""The coefficient of each monomial, which lists its atoms by their serials."""


def _expand(term: Term, done: dict[Term, Polynomial | None]) -> Polynomial | None:
    if term not in done:
        expanded = _expand_product(term, done) if term.op == "mul" else _expand_sum(term, done)
        mask = (1 << term.width) - 1
        if expanded is None or len(expanded) > MAX_MONOMIALS:
            done[term] = None
        else:
            done[term] = {key: value & mask for key, value in expanded.items() if value & mask}
    return done[term]


def _expand_sum(term: Term, done: dict[Term, Polynomial | None]) -> Polynomial | None:
    atoms, constant = linear([(term, 1)])
    total: Polynomial = {(): constant}
    for atom, factor in atoms.items():
        part = _expand(atom, done) if atom.op == "mul" else {(atom.serial,): 1}
        if part is None:
            return None
        for monomial, coefficient in part.items():
            total[monomial] = total.get(monomial, 0) + factor * coefficient
    return total


def _expand_product(term: Term, done: dict[Term, Polynomial | None]) -> Polynomial | None:
    total: Polynomial = {(): 1}
    for factor in term.args:
        part = _expand(factor, done)
        if part is None or len(part) * len(total) > 4 * MAX_MONOMIALS:
            return None
        previous, total = total, {}
        for left, a in previous.items():
            for right, b in part.items():
                monomial = tuple(sorted(left + right))
                total[monomial] = total.get(monomial, 0) + a * b
    return total
