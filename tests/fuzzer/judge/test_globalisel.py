"""Whole functions through GlobalISel and AArch64's vector unit, on real llc."""

from pathlib import Path

import pytest

from backend.compiler import Options
from backend.compilers import open_compiler
from backend.ir.listing import ModuleText
from backend.reading import read_module
from fuzzer.judge import Settings, judge

CASES = Path(__file__).parent / "cases"
GLOBAL = ("-global-isel",)


def judged(llvm, module, target="aarch64", **options):
    compiler = open_compiler(Options(llvm=llvm, target=target, **options))
    return [judge(trace, compiler, Settings()) for trace in compiler.compile(module)]


def assert_all_proved(results, through):
    assert {each.function: each.status for each in results if each.status != "proved"} == {}
    assert through in {step.pass_name for each in results for step in each.steps}


@pytest.mark.parametrize("level", [0, 2])
def test_generic_code_is_proved_for_aarch64(llvm, level):
    results = judged(llvm, read_module(CASES / "generic.ll"), level=level, arguments=GLOBAL)
    assert_all_proved(results, through="legalizer")


@pytest.mark.parametrize(
    ("target", "model"), [("x86_64", "static"), ("riscv64", "static"), ("riscv64", "pic")]
)
def test_generic_code_is_proved_for_the_other_targets(llvm22, target, model):
    arguments = (*GLOBAL, f"-relocation-model={model}")
    results = judged(llvm22, read_module(CASES / "generic.ll"), target, arguments=arguments)
    assert_all_proved(results, through="irtranslator")


@pytest.mark.parametrize("features", ["-mattr=+neon", "-mattr=+dotprod"])
@pytest.mark.parametrize(("selector", "through"), [((), "isel"), (GLOBAL, "legalizer")])
def test_vector_code_is_proved(llvm, features, selector, through):
    module = read_module(CASES / "aarch64_vectors.ll")
    assert_all_proved(judged(llvm, module, arguments=(*selector, features)), through)


ODD_ROTATION = """
define i11 @f(i11 %v, i11 %n) {
  %r = call i11 @llvm.fshr.i11(i11 %v, i11 %v, i11 %n)
  ret i11 %r
}
declare i11 @llvm.fshr.i11(i11, i11, i11)
"""
EMPTY_BITFIELD = """
define i64 @f(i8 %b) {
  %z = zext i8 %b to i64
  %r = lshr i64 %z, 8
  ret i64 %r
}
"""
FROZEN_TRUNCATION = """
define i64 @f(i64 %wide, i64 %k) {
  %low = trunc i64 %wide to i32
  %held = freeze i32 %low
  %z = zext i32 %held to i64
  %r = xor i64 %z, %k
  ret i64 %r
}
"""


@pytest.mark.parametrize(
    ("text", "guilty"),
    [
        (ODD_ROTATION, "legalizer"),
        (EMPTY_BITFIELD, "aarch64-postlegalizer-combiner"),
        (FROZEN_TRUNCATION, "instruction-select"),
    ],
)
def test_a_bug_of_llvm_14_is_blamed_on_its_pass_and_cleared_on_22(llvm14, llvm22, text, guilty):
    (old,), (new,) = (judged(llvm, ModuleText(text), arguments=GLOBAL) for llvm in (llvm14, llvm22))
    assert (old.status, old.blame.step.pass_name, old.blame.executed) == ("refuted", guilty, True)
    assert new.status == "proved"
