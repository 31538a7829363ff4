"""Functions of hundreds of instructions are decided, whether they are right or wrong."""

from random import Random

import pytest

from backend.compiler import Options
from backend.ir.listing import ModuleText
from benchmarks.shapes import SHAPES, arithmetic, function
from fuzzer.checking.examine import Setup, compile_module
from fuzzer.judge import Settings
from smt.prover import Prover
from smt.verdict import Limits
from tests.smt.test_folding import folded

PATIENT = Limits(timeout=30)


@pytest.fixture(params=SHAPES, ids=lambda shape: shape.__name__)
def text(request):
    return function("f", request.param, 400, Random(0))


def verdict(source, target):
    source, target = (ModuleText(each).definitions["f"].function for each in (source, target))
    return Prover(source, PATIENT).check(target).status


def test_an_optimized_function_is_proved(text):
    assert verdict(text, folded(text)) == "proved"


def test_one_wrong_instruction_in_the_middle_is_refuted(text):
    head, tail = text[: len(text) // 2], text[len(text) // 2 :]
    assert verdict(text, folded(head + tail.replace("= add i32", "= sub i32", 1))) == "refuted"


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
def test_every_machine_pass_is_proved(text, target):
    setup = Setup(Options(target=target), Settings(PATIENT))
    [compiled] = compile_module(setup, ModuleText(text))
    assert compiled.outcome().result.status == "proved"


@pytest.mark.parametrize("target", ["aarch64", "x86_64", "riscv64"])
def test_a_long_chain_may_end_in_a_table(llvm22, target):
    head, _, last = function("f", arithmetic, 150, Random(0)).rpartition("ret i32 ")
    entries = ", ".join(f"i8 {37 * index % 128}" for index in range(256))
    text = f"""@table = constant [256 x i8] [{entries}]
        {head}%byte = trunc i32 {last.split()[0]} to i8
        %index = zext i8 %byte to i64
        %place = getelementptr i8, ptr @table, i64 %index
        %entry8 = load i8, ptr %place
        %r = zext i8 %entry8 to i32
        ret i32 %r
    }}"""
    setup = Setup(Options(llvm=llvm22, target=target), Settings(Limits(timeout=4)))
    [compiled] = compile_module(setup, ModuleText(text))
    assert compiled.outcome().result.status == "proved"
