"""Functions of hundreds of instructions are decided, whether they are right or wrong."""

from random import Random

import pytest

from backend.compiler import Options
from backend.ir.listing import ModuleText
from benchmarks.shapes import SHAPES, function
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
