"""What is exported is run: by lit, with the real opt, llc and FileCheck."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fuzzer.export.lit import _checks
from tests.fuzzer.commands import SPLIT, crashing_command, passproof, written
from tests.fuzzer.saved import copied, edit, reduced

NARROW_INDEX = """@g = global [9 x i8] zeroinitializer
define ptr @f(i32 %x, ptr %p) {
  store i8 1, ptr @g
  %i = add i32 %x, 1
  %q = getelementptr inbounds i8, ptr %p, i32 %i
  ret ptr %q
}
"""
ADDED_ZERO = """define i64 @f(i64 %wide, i1 %more) {
entry:
  %low = trunc i64 %wide to i32
  br label %head
head:
  %zero = phi i32 [ 0, %entry ], [ %still, %head ]
  %same = add i32 %low, %zero
  %z = zext i32 %same to i64
  %still = and i32 %zero, %zero
  br i1 %more, label %head, label %done
done:
  ret i64 %z
}
"""
LIT_CONFIG = """import lit.formats
config.name, config.suffixes = "exported", [".ll", ".mir"]
config.test_format = lit.formats.ShTest()
"""


@pytest.fixture
def export(tmp_path):
    def run(finding, *arguments):
        ran = passproof("export", finding, "--out", tmp_path / "out", "--json", *arguments)
        assert ran.status == 0, ran.err
        written(tmp_path / "out", LIT_CONFIG, "lit.cfg")
        return {Path(each).name: Path(each) for each in ran.json["files"]}

    return run


def passes(test, tools=""):
    path = os.pathsep.join((tools, str(Path(sys.executable).parent), os.environ["PATH"]))
    command = [sys.executable, "-c", "from lit.main import main; main()", "-j1", "-v", test]
    ran = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert "Total Discovered Tests: 1" in ran.stdout, ran.stderr
    return ran.returncode == 0


def test_an_ir_finding_narrows_to_its_pass_and_its_checks_can_fail(export, tmp_path, llvm22):
    files = export(reduced(tmp_path, NARROW_INDEX, "--llvm", llvm22, "--passes", f"dce,{SPLIT}"))
    test, text = files["test.ll"], files["test.ll"].read_text()
    assert f"-passes={SPLIT} " in text
    assert passes(test, llvm22)
    test.write_text(text.replace(f"-passes={SPLIT} ", "-passes=verify "))
    assert not passes(test, llvm22)

    assert passproof("prove", files["pair.ll"]).status == 1
    subprocess.run([f"{llvm22}/opt", "-disable-output", files["pair.ll"]], check=True)
    assert f"-passes={SPLIT} < case.ll" in files["report.md"].read_text()


def test_a_machine_finding_gives_a_mir_file_that_shows_it(export, tmp_path, llvm22):
    files = export(reduced(tmp_path, ADDED_ZERO, "--llvm", llvm22, "--target", "x86_64"))
    assert set(files) == {"test.ll", "test.mir", "report.md"}
    assert passes(files["test.ll"], llvm22)
    assert passes(files["test.mir"], llvm22)
    assert "-run-pass=peephole-opt" in files["test.mir"].read_text()


def test_gep_splitting_before_the_code_generator_is_in_the_run_line(export, tmp_path, llvm22):
    compiler = "--llvm", llvm22, "--split-geps", "--target", "x86_64"
    test = export(reduced(tmp_path, NARROW_INDEX, *compiler))["test.ll"]
    assert f"-passes={SPLIT} " in test.read_text()
    assert passes(test, llvm22)


def test_a_finding_of_the_bundled_llvm_runs_on_an_installed_one(export, tmp_path, llvm22):
    files = export(reduced(tmp_path, ADDED_ZERO, "--llvm", "bundled", "--target", "x86_64"))
    assert passes(files["test.ll"], llvm22)


def test_a_build_that_is_right_gives_a_regression_test(export, tmp_path, llvm22):
    files = export(copied(tmp_path), "--llvm", llvm22)
    assert set(files) == {"test.ll"}
    assert "FIXME" not in files["test.ll"].read_text()
    assert passes(files["test.ll"], llvm22)


def test_without_llvm_the_test_runs_passproof_and_fails_until_the_fix(export, tmp_path):
    test = export(copied(tmp_path))["test.ll"]
    assert not passes(test)
    test.write_text(test.read_text().replace("--inject=gep-sext-without-nsw", ""))
    assert passes(test)


def test_a_crash_of_a_users_command_needs_that_command_again(export, tmp_path):
    command = "--command", crashing_command(tmp_path)
    text = "define i8 @f(i8 %x) {\n %y = mul i8 %x, %x\n ret i8 %y\n}\n"
    finding = reduced(tmp_path, text, *command)
    assert passproof("export", finding, "--out", tmp_path / "out").status == 2
    files = export(finding, *command)
    assert "# Crash in" in files["report.md"].read_text()
    assert not passes(files["test.ll"])


def test_names_and_comments_never_become_commands(export, tmp_path, llvm22):
    mark = tmp_path / "ran"
    name = f'%"RUN: touch {mark} [[x]] {{{{y}}}} ``` %s"'
    finding = copied(tmp_path, options={"inject": None})
    written(finding, f"; RUN: touch {mark}\n" + NARROW_INDEX.replace("%x", name), "case.ll")
    files = export(finding, "--llvm", llvm22)
    assert passes(files["test.ll"], llvm22)
    assert "````llvm" in files["report.md"].read_text()

    edit(finding, options={"arguments": [f"-pass-remarks-output={mark}"]})
    assert passproof("export", finding, "--llvm", llvm22, "--out", tmp_path).status == 2
    assert not mark.exists()


def test_a_blank_line_breaks_the_run_of_adjacent_checks():
    assert _checks("f:\n\ta\n\n b  c\n") == ["CHECK-LABEL: f:", "CHECK-NEXT: a", "CHECK: b c"]


def test_bisect_tells_the_wrong_releases_from_the_right(tmp_path, llvm14, llvm22):
    finding = reduced(tmp_path, ADDED_ZERO, "--llvm", llvm22, "--target", "x86_64")
    ran = passproof("bisect", finding, "--llvm", llvm22, "--llvm", llvm14, "--json")
    assert (ran.status, ran.json["right"], ran.json["wrong"]) == (1, [14], [22])
    ran = passproof("bisect", finding, "--llvm", llvm14)
    assert (ran.status, ran.out.splitlines()[-1]) == (0, "Right on 14.")
    edit(finding, options={"arguments": ["-load=./plugin.so"]})
    ran = passproof("bisect", finding, "--llvm", llvm22, "--json")
    assert (ran.status, ran.json["undecided"]) == (3, [22])
