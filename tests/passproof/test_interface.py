import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis.errors import FailedHealthCheck, Unsatisfiable

import passproof
from passproof import (
    InputError,
    RefinementError,
    UndecidedError,
    assert_refines,
    functions,
    ir,
    parse,
    prove,
    testing,
)

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"
SEEDED = settings(derandomize=True, database=None, max_examples=25, phases=[Phase.generate])

DOUBLE = "define i8 @f(i8 %x) {\n  %y = add i8 %x, %x\n  ret i8 %y\n}\n"
FLOAT = "define float @f(float %x) {\n  %y = fadd float %x, %x\n  ret float %y\n}\n"
LOOP = """define i8 @f(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}
"""


@pytest.fixture(scope="module")
def example():
    names = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1], names)
    return names


def test_the_manuals_right_pass_is_proved(example):
    SEEDED(example["test_drop_flags"])()


@pytest.mark.parametrize("name", ["test_assume_inbounds", "test_extend_with_zeros"])
def test_the_manuals_wrong_passes_are_caught(example, name):
    with pytest.raises(RefinementError) as caught:
        settings(SEEDED, max_examples=100)(example[name])()
    assert caught.value.proof.witness.expected in str(caught.value)


def test_the_manuals_session_is_true():
    outcome = doctest.testfile(str(MANUAL), module_relative=False)
    assert outcome.attempted and not outcome.failed


def subtract(function):
    next(function.instructions()).opcode = "sub"
    return function


@pytest.mark.parametrize("form", [lambda f: f, str, ir.clone])
def test_a_pass_that_works_in_place_is_judged_against_the_original(form):
    function = parse(DOUBLE)
    with pytest.raises(RefinementError):
        assert_refines(function, form(subtract(function)))


def test_a_plain_function_that_may_have_changed_in_place_is_refused():
    function = ir.clone(parse(DOUBLE))
    assert prove(function, subtract(ir.clone(function))).verdict == "refuted"
    with pytest.raises(InputError, match="one object"):
        prove(function, subtract(function))


def test_a_pass_that_returns_nothing_or_invalid_code_fails():
    with pytest.raises(TypeError, match="must still return"):
        assert_refines(DOUBLE, None)
    with pytest.raises(InputError, match="<target>:3"):
        assert_refines(DOUBLE, DOUBLE.replace("ret i8 %y", "ret i8 %z"))
    with pytest.raises(InputError, match="no @f"):
        assert_refines(DOUBLE, "")


def test_the_worst_of_several_functions_counts():
    other = DOUBLE.replace("@f", "@g")
    proof = prove(DOUBLE + other, other.replace("add", "or") + DOUBLE)
    assert (proof.verdict, proof.function, bool(proof)) == ("refuted", "g", False)


def test_only_proved_is_true():
    proof = prove(LOOP, LOOP.replace("ult i8 %next, %n", "ugt i8 %n, %next"))
    assert (proof.verdict, bool(proof)) == ("bounded", False)


@pytest.mark.parametrize("discard", [False, True])
def test_an_undecided_proof_fails(discard):
    with pytest.raises(UndecidedError, match="unsupported"):
        assert_refines(FLOAT, FLOAT.replace("fadd", "fmul"), discard_undecided=discard)


def test_discarding_every_example_is_loud_and_fails():
    @SEEDED
    @given(functions())
    def test(_):
        assert_refines(FLOAT, FLOAT.replace("fadd", "fmul"), discard_undecided=True)

    with pytest.warns(match="undecided"), pytest.raises((FailedHealthCheck, Unsatisfiable)):
        test()


def test_a_slow_proof_does_not_break_the_deadline(monkeypatch):
    real, lost = testing.time.perf_counter, [0]

    def slow(*pair, **limits):
        lost[0] += 3600
        return prove(*pair, **limits)

    monkeypatch.setattr(testing.time, "perf_counter", lambda: real() + lost[0])
    monkeypatch.setattr(testing, "prove", slow)

    @settings(SEEDED, max_examples=3, deadline=600_000, suppress_health_check=())
    @given(functions())
    def test(function):
        assert_refines(function, function)

    test()
    assert lost[0]


@SEEDED
@given(functions(release=11))
def test_a_specimen_prints_as_the_code_that_makes_it(function):
    assert " ptr " not in str(function)
    assert prove(function, eval(repr(function))).verdict != "refuted"


def test_every_public_name_is_there():
    assert all(getattr(passproof, name) for name in passproof.__all__)


def test_the_module_runs_the_command_line_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "passproof", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "nightly" in ran.stdout
    assert not re.search(r"\b(hypothesis|z3|jinja2|llvmlite|unicorn)\b", ran.stderr)
