import pytest
from llvmlite import binding

from backend.errors import InputError
from backend.ir.printer import print_module
from backend.ir.verifier import verify
from fuzzer.shrinking import shrink
from fuzzer.strategies import Recipe, draw_batch, read_corpus
from tests.fuzzer.strategies.cases import body

SUM = """
%pair = type { i8, i32 }
@cell = global i32 0

define internal i32 @f0(ptr %0, i32 %n) {
entry:
  %more = icmp sgt i32 %n, 0
  br i1 %more, label %step, label %done
step:
  %less = sub nsw i32 %n, 1
  %at = getelementptr inbounds %pair, ptr %0, i32 %less, i32 1
  %1 = load i32, ptr %at, align 4
  %rest = call i32 @f0(ptr @cell, i32 %less)
  %sum = add i32 %1, %rest
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %sum, %step ]
  ret i32 %result
}
"""
OTHER = """
@cell = global i8 0

define i8 @g(i8 %v1) {
  %a1 = load i8, ptr @cell
  %r = udiv i8 %a1, %v1
  ret i8 %r
}
"""


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "deeper").mkdir()
    (tmp_path / "deeper" / "sum.ll").write_text(SUM)
    (tmp_path / "other.ll").write_text(OTHER)
    (tmp_path / "empty.ll").write_text("declare void @h()\n")
    return Recipe(corpus=read_corpus(tmp_path))


@pytest.mark.parametrize("seed", [0, 1])
def test_mutants_are_valid_together_and_varied(recipe, seed):
    mutants = draw_batch(recipe, seed, 200)
    for mutant in mutants:
        verify(mutant)
    binding.parse_assembly(print_module(mutants)).verify()
    assert len({tuple(body(mutant)) for mutant in mutants}) > 130


def test_a_mutant_shrinks_toward_its_original(recipe):
    mutants = draw_batch(recipe, 1, 16)
    index = max(range(16), key=lambda at: len(body(mutants[at])))
    assert len(body(mutants[index])) > 4
    assert len(body(shrink(recipe, 1, index, lambda candidates: 0, 60))) == 3


def test_a_corpus_with_nothing_to_mutate_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no \.ll file here"):
        read_corpus(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        read_corpus(tmp_path / "missing")
    (tmp_path / "bad.ll").write_text("define i8 @f() {\n  ret i8 %nowhere\n}\n")
    with pytest.raises(InputError, match=r"bad\.ll:2"):
        read_corpus(tmp_path)
