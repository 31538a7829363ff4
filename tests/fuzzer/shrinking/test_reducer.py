import pytest
from llvmlite import binding

from backend.ir.listing import ModuleText
from backend.ir.model import Instruction
from backend.ir.printer import print_module
from fuzzer.shrinking import BLURRING, cause_of, outline_of, reduce, shrink, size_of
from fuzzer.strategies import Recipe, draw_batch
from fuzzer.strategies.features import SHAPES
from tests.fuzzer.strategies.cases import body, swarmed


def parse(text):
    return ModuleText(text).definitions["f"].parse()


def first(condition):
    def still_fails(candidates):
        binding.parse_assembly(print_module(candidates)).verify()
        return next((at for at, each in enumerate(candidates) if condition(each)), None)

    return still_fails


def extends_a_sum(function):
    return any(
        node.opcode == "sext"
        and isinstance(inner := node.operands[0], Instruction)
        and inner.opcode == "add"
        and "nsw" in inner.flags
        for node in function.instructions()
    )


TANGLE = """
define signext i16 @f(i24 noundef %x, ptr %p, i1 %c, i16 %unused) nounwind {
entry:
  %loaded = load i24, ptr %p, align 4
  switch i24 %x, label %out [ i24 1, label %loop
                              i24 2, label %out ]
loop:
  %k = phi i24 [ %loaded, %entry ], [ %sum, %loop ]
  %sum = add nuw nsw i24 %k, 4093
  %wide = sext i24 %sum to i48
  %at = getelementptr inbounds [4 x i32], ptr %p, i48 %wide, i64 2
  store i24 %x, ptr %at
  br i1 %c, label %loop, label %out
out:
  %r = phi i16 [ 1, %entry ], [ 1, %entry ], [ 2, %loop ]
  ret i16 %r
}
"""


def test_the_minimal_counterexample():
    original = parse(TANGLE)
    before = print_module([original])
    reduced = reduce(original, first(extends_a_sum), 60)
    assert "define i64 @f(i32 %loaded) {" in print_module([reduced])
    assert body(reduced) == [
        "%sum = add nsw i32 %loaded, 1",
        "%wide = sext i32 %sum to i64",
        "ret i64 %wide",
    ]
    assert print_module([original]) == before


def test_cases_of_one_bug_come_to_one_cause_and_are_known_beforehand():
    cases = [each for each in swarmed(Recipe(focuses=("ext",)), 40) if extends_a_sum(each)][:10]
    assert len(cases) == 10
    for case in cases:
        reduced = reduce(case, first(extends_a_sum), 60)
        assert (size_of(reduced), cause_of(reduced)) == (3, "add nsw, sext")
        assert outline_of(reduced) <= outline_of(case)


@pytest.mark.parametrize("operation", ["xor", "lshr", "mul nuw"])
def test_an_operation_for_which_others_would_do_leaves_the_cause(operation):
    def cannot_wrap(function):
        node = next(function.instructions())
        return node.opcode in ("xor", "lshr") or "nuw" in node.flags

    case = parse(f"define i8 @f(i8 %x) {{\n  %y = {operation} i8 %x, 3\n  ret i8 %y\n}}")
    assert cause_of(reduce(case, first(cannot_wrap), 60, BLURRING)) == "add nuw"


def test_a_large_function_takes_few_calls():
    chain = "".join(f"  %v{n + 1} = xor i32 %v{n}, {n}\n" for n in range(400))
    chain = chain.replace("%v201 = xor", "%v201 = udiv")
    calls = []

    def divides(candidates):
        calls.append(candidates)
        return first(lambda f: any(n.opcode == "udiv" for n in f.instructions()))(candidates)

    reduced = reduce(parse(f"define i32 @f(i32 %v0) {{\n{chain}  ret i32 %v400\n}}"), divides, 60)
    assert size_of(reduced) == 2
    assert len(calls) < 40


def test_with_no_time_the_case_stays_as_it_is():
    original = parse(TANGLE)
    assert body(reduce(original, pytest.fail, 0)) == body(original)


@pytest.mark.parametrize("seconds", [0, 60])
def test_hypothesis_shrinks_the_very_case_that_failed(seconds):
    recipe = Recipe(without=Recipe.without | {*SHAPES} - {"cast-chain", "mask", "shift", "store"})
    batch = draw_batch(recipe, 3, 64)
    index = max(at for at, case in enumerate(batch) if extends_a_sum(case))
    shrunk = shrink(recipe, 3, index, first(extends_a_sum), seconds)
    assert extends_a_sum(shrunk)
    assert shrunk.signature.name == f"f{index}"
    if seconds:
        assert size_of(shrunk) <= 5 < size_of(batch[index])
    else:
        assert body(shrunk) == body(batch[index])


def test_twin_addresses_are_simplified_together():
    def has_twins(function):
        geps = [node for node in function.instructions() if node.opcode == "getelementptr"]
        return len(geps) == 2 and geps[0].operands == geps[1].operands

    twins = parse("""
        @cell = global [64 x i8] zeroinitializer
        define i1 @f(i64 %a7) {
          %v3 = getelementptr { i8, [4 x i16] }, ptr @cell, i64 %a7, i32 1, i64 2
          %v8 = getelementptr { i8, [4 x i16] }, ptr @cell, i64 %a7, i32 1, i64 2
          %v9 = icmp eq ptr %v3, %v8
          ret i1 %v9
        }""")
    assert body(reduce(twins, first(has_twins), 60))[:2] == [
        "%v1 = getelementptr i8, ptr @cell, i64 %x1",
        "%v2 = getelementptr i8, ptr @cell, i64 %x1",
    ]


def test_a_diamond_that_only_keeps_a_value_live_goes():
    def loads_and_extends_apart(function):
        blocks = [{node.opcode for node in block.instructions} for block in function.blocks[1:]]
        return all(any(opcode in each for each in blocks) for opcode in ("load", "sext"))

    diamond = parse("""
        define i64 @f(ptr %p, i8 %x, i1 %c) {
          br i1 %c, label %left, label %right
        left:
          %v = load ptr, ptr %p
          %test = icmp eq ptr %v, %p
          br i1 %test, label %empty, label %join
        empty:
          br label %join
        join:
          ret i64 0
        right:
          %wide = sext i8 %x to i64
          ret i64 %wide
        }""")
    assert len(reduce(diamond, first(loads_and_extends_apart), 60).blocks) == 3


def test_a_call_is_never_replaced_by_its_callee():
    def returns_an_intrinsic(function):
        return "ret ptr @llvm" in print_module([function])

    masking = parse("""
        declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
        define ptr @f(ptr %p) {
          %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -8)
          ret ptr %q
        }""")
    assert body(reduce(masking, first(returns_an_intrinsic), 60)) == body(masking)
