import random

from backend.ir.cfg import Dominators, reverse_postorder
from backend.ir.edit import FreshNames, clone, remove_dead_code, replace_uses, users
from backend.ir.printer import print_module
from backend.ir.verifier import verify
from tests.backend.ir.samples import SAMPLES, functions_of, only_function


def reachable_without(function, removed):
    seen, work = set(), [function.blocks[0]]
    while work:
        if (block := work.pop()) is not removed and block not in seen:
            seen.add(block)
            work += block.successors
    return seen


def test_a_block_dominates_what_cannot_be_reached_without_it():
    chance = random.Random(1)
    for _ in range(100):
        blocks = [
            f"b{n}: br i1 true, label %b{chance.randint(1, 7)}, label %b{chance.randint(1, 7)}"
            for n in range(8)
        ]
        function = only_function(f"define void @f() {{ {' '.join(blocks)} }}")
        assert set(reverse_postorder(function)) == reachable_without(function, None)
        dominators = Dominators(function)
        for above in function.blocks:
            free = {below for below in function.blocks if not dominators.dominates(above, below)}
            assert free == reachable_without(function, above)


def test_a_clone_is_equal_and_shares_no_locals():
    for function in functions_of(SAMPLES["instructions"]) + functions_of(SAMPLES["symbols"]):
        copy = clone(function)
        verify(copy)
        assert print_module([copy]) == print_module([function])
        assert not any(value.name for value in users(copy).keys() & users(function).keys())


def test_replacing_a_value_leaves_it_dead():
    function = only_function("""define i8 @f(i8 %x, ptr %p) {
      %kept = load volatile i8, ptr %p
      %a = load i8, ptr %p
      %b = call i8 @llvm.umin.i8(i8 %a, i8 1)
      ret i8 %b
    }""")
    replace_uses(function, function.blocks[0].instructions[2], function.signature.arguments[0])
    assert remove_dead_code(function)
    assert [node.name for node in function.instructions()] == ["kept", ""]
    assert not remove_dead_code(function)


def test_fresh_names():
    fresh = FreshNames(only_function("define void @f(i8 %x) { x.1: ret void }"))
    assert [fresh("x"), fresh("y"), fresh("y")] == ["x.2", "y", "y.1"]
