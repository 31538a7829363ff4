"""Each shortcut of the search keeps a goal's meaning. Z3 checks that with one query."""

from collections import Counter
from random import Random

import pytest

from backend.ir.listing import ModuleText
from smt import terms as bv
from smt.proof.cases import split
from smt.proof.context import Context
from smt.proof.problem import Obligation, says
from smt.proof.search import Search
from smt.proof.sweep import sweep
from smt.terms.core import forget_terms, substitute, subterms
from smt.terms.solver import Budget, solve
from smt.verdict import Kind
from smt.world import World
from tests.smt.terms.random_terms import random_term

EMPTY = ModuleText("define void @f() {\n  ret void\n}").definitions["f"].function


def solved(formula):
    return solve(formula, Budget.of(20, z3_only=True))


def near_miss(rng, term):
    """Another term, and when it is the same as this one."""
    other = bv.zext(random_term(rng, 2), term.width)
    return rng.choice(
        [
            lambda: (other, bv.eq(term, other)),
            lambda: (term | other, bv.eq(other & ~term, 0)),
            lambda: (bv.lshr(term * 2, 1), ~bv.sign_bit(term)),
            lambda: (bv.ite(bv.ult(term, other), term, other), bv.ule(term, other)),
        ]
    )()


def goals(count):
    """A term against itself with one part changed. Half of the premises make that harmless."""
    for seed in range(count):
        forget_terms()
        rng = Random(seed)
        term = bv.zext(random_term(rng, 12), 6) * bv.zext(random_term(rng, 6), 6)
        part = rng.choice(subterms([term]))
        changed, harmless = near_miss(rng, part)
        premise = harmless if seed % 2 else bv.trunc(random_term(rng, 3), 1)
        search = Search(World(EMPTY))
        search.allow(20)
        yield search, premise, bv.eq(term, substitute(term, {part: changed}))


def test_a_sweep_keeps_the_claim_where_the_premise_holds():
    changed = 0
    for search, premise, claim in goals(1200):
        swept = sweep(Context(premise, search.leaves), claim, search.samples, search.budget, 1)
        if swept is not claim:
            changed += 1
            assert not solved(premise & bv.ne(swept, claim))
    assert changed >= 20


def test_the_cases_fail_exactly_where_the_goal_does():
    splits = 0
    for _, premise, claim in goals(300):
        for goal in ((premise, claim), (bv.TRUE, bv.implies(premise, claim & bv.var("more", 1)))):
            if cases := split(goal):
                splits += 1
                failures = [given & ~wanted for given, wanted in (goal, *cases)]
                assert not solved(failures[0] ^ (failures[1] | failures[2]))
    assert splits >= 50


@pytest.mark.parametrize("small_claim", [0, 16])
def test_the_search_agrees_with_the_solver(monkeypatch, small_claim):
    monkeypatch.setattr("smt.proof.search.SMALL_CLAIM", small_claim)
    broken = Counter()
    for search, premise, claim in goals(400):
        if claim is not bv.TRUE:
            obligation = Obligation(Kind.VALUE, premise, claim, says("", ""))
            found, violation = search.first_broken([obligation]), obligation.violation
            assert bool(found) == bool(solved(violation))
            assert not found or found.model[violation]
            broken[bool(found)] += 1
    assert min(broken[True], broken[False]) >= 40
