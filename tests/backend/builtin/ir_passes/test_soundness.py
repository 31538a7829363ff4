"""The prover judges the passes on generated functions."""

from functools import cache

import pytest

from backend.builtin.ir_passes import IR_PASSES
from fuzzer.strategies import Recipe, Swarm, draw_batch
from smt.prover import Prover
from smt.verdict import Limits, Status
from tests.backend.builtin.ir_passes.running import PASSES, lines, optimized

LIMITS = Limits(timeout=0.2)
FAULTS = dict.fromkeys(fault for each in IR_PASSES for fault in each.faults)


@cache
def generated(focus):
    swarm = Swarm(Recipe(focuses=(focus,)), seed=1)
    return [function for _ in range(16) for function in draw_batch(*swarm.next_batch(), 25)]


@pytest.mark.parametrize(
    "arguments",
    [*((spelling,) for spelling in PASSES), ("codegenprepare", "-stress-cgp-ext-ld-promotion")],
    ids=" ".join,
)
def test_without_a_fault_nothing_is_refuted(arguments):
    sources = generated(PASSES[arguments[0]].faults[0].focus)
    pairs = [(source, optimized(source, *arguments)) for source in sources]
    changed = [(source, target) for source, target in pairs if lines(source) != lines(target)]
    statuses = [Prover(source, LIMITS).check(target).status for source, target in changed[:30]]
    assert Status.REFUTED not in statuses
    assert statuses.count(Status.PROVED) >= 15


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_each_fault_is_refuted(fault):
    for source in generated(fault.focus):
        target = optimized(source, fault.pass_name, fault=fault)
        shows = lines(target) != lines(optimized(source, fault.pass_name))
        if shows and Prover(source, LIMITS).check(target).status is Status.REFUTED:
            return
    pytest.fail("no generated function shows the fault")
