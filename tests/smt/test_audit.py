"""The fast prover against the plain encoding, on correct pairs and on mutated ones."""

from collections import Counter
from itertools import chain
from random import Random

from backend.ir.edit import clone
from backend.ir.listing import ModuleText
from backend.ir.model import Constant
from backend.ir.printer import print_module
from backend.ir.types import IntType
from fuzzer.strategies import FOCUSES, Recipe, draw_batch
from smt import prover
from smt.prover import Prover
from smt.verdict import Limits, Status
from tests.smt.test_folding import folded

DECIDED = {Status.PROVED: True, Status.BOUNDED: True, Status.REFUTED: False}
FLAGS = {"add": "nsw", "sub": "nuw", "mul": "nsw", "shl": "nuw", "or": "disjoint", "zext": "nneg"}
TWINS = {"add": "sub", "sext": "zext", "lshr": "ashr", "and": "or", "xor": "and"}


def mutated(function, rng):
    function = clone(function)
    for instruction in rng.sample(instructions := list(function.instructions()), len(instructions)):
        opcode, last = instruction.opcode, [*instruction.operands[-1:], None][0]
        if opcode in FLAGS and FLAGS[opcode] not in instruction.flags and rng.random() < 0.4:
            instruction.flags |= {FLAGS[opcode]}
        elif opcode in TWINS and rng.random() < 0.5:
            instruction.opcode, instruction.flags = TWINS[opcode], frozenset()
        elif opcode in FLAGS and isinstance(last, Constant) and isinstance(last.type, IntType):
            instruction.operands[-1] = Constant(last.type, last.value ^ 1)
        else:
            continue
        break
    return function


def pairs(focus):
    text = print_module(draw_batch(Recipe(focuses=(focus,)), 11, 12))
    after, rng = ModuleText(folded(text)).definitions, Random(focus)
    for name, listing in ModuleText(text).definitions.items():
        yield listing.function, after[name].function
        yield listing.function, mutated(after[name].function, rng)


def test_no_shortcut_changes_a_verdict(monkeypatch):
    compared = Counter()
    monkeypatch.setattr("smt.ir.sealing.SHALLOW", 0)
    for source, target in chain.from_iterable(map(pairs, FOCUSES)):
        plain = DECIDED.get(Prover(source, Limits(timeout=0.2, plain=True)).check(target).status)
        for mirrored, sealed in ((False, False), (True, False), (False, True)):
            monkeypatch.setattr(prover, "is_large", lambda _, mirrored=mirrored: mirrored)
            monkeypatch.setattr(prover, "needs_seals", lambda *_, sealed=sealed: sealed)
            fast = DECIDED.get(Prover(source, Limits(timeout=0.3)).check(target).status)
            if None not in (plain, fast):
                assert fast == plain, print_module([source]) + print_module([target])
                compared[fast] += 1
    assert compared[True] >= 60
    assert compared[False] >= 30
