"""Each machine fault miscompiles the case of its name, and the prover blames its pass."""

from pathlib import Path

import pytest

from backend.builtin.compiler import BuiltinCompiler
from backend.builtin.faults import FAULTS
from backend.builtin.machine_passes import MACHINE_FAULTS
from backend.compiler import Options
from backend.reading import read_module
from fuzzer.judge import Settings, judge
from smt.verdict import Status
from tests.backend.builtin.codegen.compiling import TARGETS
from tests.backend.builtin.codegen.emulation import Emulation

each_fault = pytest.mark.parametrize("fault", MACHINE_FAULTS, ids=lambda fault: fault.name)


def case_of(fault):
    return read_module(Path(__file__).parent / "faults" / f"{fault.name}.ll")


def judged(fault, **options):
    compiler = BuiltinCompiler(Options(**options))
    [trace] = compiler.compile(case_of(fault))
    return judge(trace, compiler, Settings())


def test_names_are_unique():
    assert len({fault.name for fault in FAULTS}) == len(FAULTS)


@each_fault
def test_the_final_code_goes_wrong(fault, llvm22):
    emulation = Emulation(case_of(fault), Options(target=fault.target, inject=fault.name), llvm22)
    with pytest.raises(AssertionError):
        emulation.compare("f", 32)


@each_fault
def test_object_code_confirms_the_witness(fault, llvm22):
    assert judged(fault, inject=fault.name).blame.executed


@each_fault
def test_the_prover_blames_the_pass(fault):
    result = judged(fault, inject=fault.name)
    assert result.status == Status.REFUTED
    assert result.blame.step.pass_name == fault.pass_name


@each_fault
@pytest.mark.parametrize("target", TARGETS)
def test_the_case_is_proved_without_the_fault(fault, target):
    assert judged(fault, target=target).status == Status.PROVED
