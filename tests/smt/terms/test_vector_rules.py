"""What vector instructions compute becomes the IR's own term, and keeps its meaning."""

from functools import reduce
from itertools import product
from operator import add

import pytest

from smt import terms as bv
from smt.terms.core import forget_terms, without_rewrites
from smt.terms.solver import Budget, solve


def count_by_bytes():
    word = bv.var("word", 24)
    return bv.zext(reduce(add, map(bv.popcount, bv.split(word, 8))), 24), bv.popcount(word)


def products(width, signs):
    """Of factors of 3 bits, at the given width and then extended, and at 12 bits."""
    a, b = bv.var("a", 3), bv.var("b", 3)

    def at(width):
        return bv.extend(a, width, signs[0]) * bv.extend(b, width, signs[1])

    return bv.extend(at(width), 12, signs[2]), at(12)


def blend(opposite, width=8, is_signed=False):
    condition, a, b = bv.var("c", 1), bv.var("a", 8), bv.extend(bv.var("b", width), 8, is_signed)
    return bv.sext(condition, 8) & a | opposite(condition) & b, bv.ite(condition, a, b)


SAME = [
    count_by_bytes,
    lambda: products(6, (False, False, False)),
    lambda: products(6, (True, True, True)),
    lambda: products(6, (True, False, True)),
    lambda: blend(lambda condition: ~bv.sext(condition, 8)),
    lambda: blend(lambda condition: bv.sext(~condition, 8)),
    lambda: blend(lambda condition: ~bv.sext(condition, 8), 4),
    lambda: blend(lambda condition: ~bv.sext(condition, 8), 4, True),
]
OTHERS = [
    *[lambda w=width: [bv.popcount(bv.var("a", w))] for width in (1, 3, 11)],
    *[lambda w=w, s=s: products(w, s) for w in (5, 6) for s in product((False, True), repeat=3)],
    lambda: blend(lambda _: ~bv.sext(bv.var("d", 1), 8)),
]


@pytest.mark.parametrize("build", SAME)
def test_both_forms_are_one_term(build):
    forget_terms()
    machine, ir = build()
    assert machine is ir


@pytest.mark.parametrize("build", SAME + OTHERS)
def test_a_rewrite_keeps_the_meaning(build):
    forget_terms()
    rewritten = build()[0]
    with without_rewrites():
        assert solve(bv.ne(build()[0], rewritten), Budget.of(60)) is None
