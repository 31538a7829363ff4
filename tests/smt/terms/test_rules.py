"""Every rewrite is made to fire, and Z3 proves what it did."""

from collections import defaultdict
from functools import wraps
from random import Random

import pytest

from smt import terms as bv
from smt.terms.bounds import bounds
from smt.terms.core import RULES, forget_terms, subterms, without_rewrites
from smt.terms.rules import comparisons, division, slices
from smt.terms.solver import Budget, impossible, solve
from tests.smt.terms.random_terms import halves, lanes, quotients, random_term

NAMES = sorted({rule.__name__ for rules in RULES.values() for rule in rules})
PROOFS_PER_RULE = 30


@pytest.fixture(scope="module")
def firings():
    found = defaultdict(dict)

    def recorded(rule):
        @wraps(rule)
        def recording(term):
            result = rule(term)
            if result is not None:
                found[rule.__name__][repr(term)[:400]] = (term, result)
            return result

        return recording

    with pytest.MonkeyPatch.context() as patch:
        for op, rules in list(RULES.items()):
            patch.setitem(RULES, op, [recorded(rule) for rule in rules])
        for seed in range(1500):
            forget_terms()
            rng = Random(seed)
            random_term(rng, 10)
            if seed % 10 == 0:
                quotients(rng)
                lanes(rng)
        # No solver proves a product of 128 bits, so these machines have tiny registers.
        for module in (comparisons, division, slices):
            patch.setattr(module, "REGISTER_WIDTH", 3)
        for seed in range(300):
            forget_terms()
            random_term(Random(seed), 10)
            halves(Random(seed))
    forget_terms()
    return {name: list(pairs.values()) for name, pairs in found.items()}


@pytest.mark.parametrize("name", NAMES)
def test_z3_proves_the_rule(firings, name):
    pairs = firings.get(name)
    assert pairs, "no random term makes this rule fire"
    chosen = Random(0).sample(pairs, min(len(pairs), PROOFS_PER_RULE))
    with without_rewrites():
        differs = bv.any_of([bv.ne(before, after) for before, after in chosen])
        assert solve(differs, Budget.of(60, z3_only=True)) is None


def test_every_firing_keeps_the_value_and_its_bounds(firings):
    rng = Random(1)
    for name, pairs in firings.items():
        for before, after in pairs:
            model = bv.Assignment(draw=lambda unknown, _: rng.getrandbits(unknown.width))
            assert (before.width, model[before]) == (after.width, model[after]), name
            (low, high), (least, most), maybe_set = bounds(after)
            assert low <= model[after] <= high
            assert least <= bv.signed(model[after], after.width) <= most
            assert not model[after] & ~maybe_set


@pytest.mark.parametrize("z3_only", [True, False])
def test_solvers_agree_with_the_evaluator(z3_only):
    for seed in range(60):
        rng = Random(seed)
        with without_rewrites():
            term = random_term(rng, 8)
            model = bv.Assignment(draw=lambda unknown, _, rng=rng: rng.getrandbits(unknown.width))
            inputs = bv.all_of(bv.eq(t, model[t]) for t in subterms([term]) if t.op == "var")
            assert solve(inputs & bv.ne(term, model[term]), Budget.of(20, z3_only)) is None


def test_integer_arithmetic_rules_out_only_what_is_impossible():
    ruled_out = 0
    for seed in range(80):
        rng = Random(seed)
        term = random_term(rng, 8)
        model = bv.Assignment(draw=lambda unknown, _, rng=rng: rng.getrandbits(unknown.width))
        inputs = bv.all_of(bv.eq(t, model[t]) for t in subterms([term]) if t.op == "var")
        for holds in (True, False):
            with without_rewrites():
                formula = inputs & (bv.eq if holds else bv.ne)(term, model[term])
            refuted = impossible(formula, (), Budget.of(20), in_integers=True)
            assert not (holds and refuted)
            ruled_out += refuted
    assert ruled_out > 40


def test_a_reciprocal_that_is_slightly_off_is_no_division():
    x = bv.var("x", 32)
    quotient = bv.zext(bv.udiv(x, 10), 64)
    assert bv.lshr(bv.zext(x, 64) * 0xCCCCCCCD, 35) is quotient
    assert bv.lshr(bv.zext(x, 64) * 0xCCCCCCCE, 35) is not quotient
