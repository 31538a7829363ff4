import pickle

import pytest

from backend.compiler import Snapshot, Trace
from backend.ir.listing import ModuleText
from backend.ir.verifier import verify
from fuzzer.shrinking import shrink
from fuzzer.strategies import Recipe, Swarm, burden_of, draw_batch, patterns_of
from tests.fuzzer.strategies.cases import body


def is_rare(function):
    """Stands for a rewrite that needs two operations to meet."""
    return any(
        node.opcode == "mul" and getattr(node.operands[0], "opcode", "") == "sext"
        for node in function.instructions()
    )


def steered(batches, feedback):
    swarm, functions = Swarm(Recipe(), 1), []
    for _ in range(batches):
        recipe, seed = swarm.next_batch()
        batch = draw_batch(recipe, seed, 24)
        swarm.learn(recipe, seed, *feedback(batch))
        functions += batch
    return functions


def by_pattern(batch):
    return ([{1} if is_rare(function) else set() for function in batch], [1] * len(batch))


def by_wish(batch):
    wanted = [at for at, function in enumerate(batch) if is_rare(function)]
    return [()] * len(batch), [1] * len(batch), wanted


@pytest.fixture(scope="module")
def blind():
    return sum(map(is_rare, steered(30, lambda batch: ([], []))))


@pytest.mark.parametrize("feedback", [by_pattern, by_wish])
def test_effort_moves_to_what_the_compiler_rarely_shows(blind, feedback):
    functions = steered(30, feedback)
    assert sum(map(is_rare, functions)) > 3 * blind > 0
    assert len({tuple(body(function)) for function in functions}) > 0.93 * len(functions)
    for function in functions:
        verify(function)


def test_steering_is_repeatable():
    first, again = ([*map(body, steered(12, by_pattern))] for _ in range(2))
    assert first == again


def test_a_mutant_can_be_drawn_again_from_plain_data():
    swarm = Swarm(Recipe(), 2)
    for number in range(40):
        recipe, seed = swarm.next_batch()
        swarm.learn(recipe, seed, [{number}] * 8, [1] * 8)
        if any(parent.generation for parent in recipe.parents):
            break
    assert recipe.parents
    again = shrink(pickle.loads(pickle.dumps(recipe)), seed, 13, pytest.fail, 0)
    assert body(again) == body(draw_batch(recipe, seed, 16)[13])


def test_a_focus_that_no_pass_touches_has_fewer_turns_but_some():
    swarm, turns = Swarm(Recipe(focuses=("gep", "arith")), 0), []
    for _ in range(200):
        recipe, seed = swarm.next_batch()
        swarm.learn(recipe, seed, [{1} if recipe.focuses == ("gep",) else ()] * 8, [1] * 8)
        turns += recipe.focuses * (not recipe.parents)
    assert 2 <= turns.count("arith") < turns.count("gep") / 5


def parents(machine, patterns, burdens):
    swarm = Swarm(Recipe(machine=machine), 0)
    swarm.learn(Recipe(), 0, patterns, burdens)
    return {parent.index for _ in range(30) for parent in swarm.next_batch()[0].parents}


def test_the_lightest_example_of_a_pattern_is_bred():
    assert parents(False, [{1}, {1}, {1}], [30, 15, 20]) == {1}


def test_heavy_cases_are_not_bred_for_a_code_generator():
    assert parents(False, [{1}, {2}], [15, 40]) == {0, 1}
    assert parents(True, [{1}, {2}], [15, 40]) == {0}


def test_what_is_slow_to_prove_weighs_more():
    def burden(line):
        text = f"define void @f(i1 %c) {{\n  br label %a\na:\n  {line}\nb:\n  ret void\n}}"
        return burden_of(ModuleText(text).definitions["f"].function)

    plain = burden("%x = add i64 1, 2\n  br i1 %c, label %b, label %b")
    assert plain < burden("%x = add i64 1, 2\n  br i1 %c, label %a, label %b")
    for operands in ("i128 1, 2", "i64 1, undef", "<2 x i8> <i8 1, i8 2>, <i8 1, i8 2>"):
        assert plain < burden(f"%x = add {operands}\n  br i1 %c, label %b, label %b")


def patterns(before, after):
    source, result = (
        ModuleText(f"define i8 @f(i8 %x) {{\n  {line}\n  ret i8 %x\n}}").definitions["f"]
        for line in (before, after)
    )
    return patterns_of(Trace(source, (Snapshot("pass", result),) if before != after else ()))


def test_patterns_see_opcodes_but_not_names_or_numbers():
    seen = patterns("%y = mul i8 %x, 2", "%y = shl i8 %x, 1")
    assert seen == patterns("%z = mul i8 %x, 8", "%w = shl i8 %x, 3")
    assert seen != patterns("%y = mul i8 %x, 2", "%y = add i8 %x, %x")
    assert patterns("%y = mul i8 %x, 2", "%y = mul i8 %x, 2") == set()
