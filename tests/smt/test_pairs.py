"""Each file in pairs/ holds @src_NAME and @tgt_NAME, under a comment that gives the verdict."""

import re
import textwrap
from pathlib import Path

import pytest

from backend.ir.listing import ModuleText
from backend.reading import read_module
from smt.prover import Prover
from smt.verdict import Limits

PAIR = re.compile(r"^; expect: (.+)\ndefine [^@]*@src_(\w+)", re.MULTILINE)
CASES = [
    pytest.param(path, name, expected, id=f"{path.stem}-{name}")
    for path in sorted(Path(__file__).with_name("pairs").glob("*.ll"))
    for expected, name in PAIR.findall(path.read_text())
]


def pair(path, name):
    definitions = read_module(path).definitions
    return definitions[f"src_{name}"].function, definitions[f"tgt_{name}"].function


@pytest.mark.parametrize(("path", "name", "expected"), CASES)
def test_verdict(path, name, expected):
    source, target = pair(path, name)
    verdict = Prover(source, Limits(timeout=30)).check(target)
    assert f"{verdict.status} {verdict.kind or verdict.reason}".startswith(expected)


@pytest.mark.parametrize(("path", "name", "expected"), CASES)
def test_seals_never_give_the_opposite_verdict(monkeypatch, path, name, expected):
    monkeypatch.setattr("smt.ir.sealing.LONG_CHAIN", 0)
    monkeypatch.setattr("smt.ir.sealing.SHALLOW", 0)
    source, target = pair(path, name)
    status = Prover(source, Limits(timeout=30)).check(target).status
    assert status == "unsupported" or expected.startswith(status)


@pytest.mark.parametrize(("path", "name", "expected"), CASES)
def test_no_function_is_refuted_by_itself(path, name, expected):
    for function in pair(path, name):
        assert Prover(function, Limits(timeout=30)).check(function).status != "refuted"


def test_every_source_has_its_expectation():
    folder = Path(__file__).with_name("pairs")
    assert len(CASES) == sum(path.read_text().count(" @src_") for path in folder.glob("*.ll"))


def test_what_a_pass_learns_from_a_callees_body_is_no_alarm():
    module = """
        define {} i8 @one() {{
          ret i8 1
        }}
        define i8 @f() {{
          %v = call i8 @one()
          ret i8 %v
        }}"""
    source, target = (
        ModuleText(textwrap.dedent(module.format(attribute))).definitions["f"].function
        for attribute in ("", "range(i8 1, 2)")
    )
    assert "inferred from its body" in Prover(source, Limits()).check(target).reason
