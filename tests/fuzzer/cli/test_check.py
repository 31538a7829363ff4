import subprocess

import pytest

from tests.fuzzer.commands import FAULTY, SPLIT, WRAPPING_INDEX, passproof, written

EXTEND = """define i64 @f(i64 %x, i64 %y) {
  %low = trunc i64 %x to i32
  %wide = zext i32 %low to i64
  %mixed = xor i64 %wide, %y
  ret i64 %mixed
}
"""
ZEXT_OF_TRUNC = """target triple = "nvptx64-nvidia-cuda"

define i8* @f(i8* %base, i64 %n) {
  %sum = add nuw i64 %n, 13
  %cut = trunc i64 %sum to i16
  %wide = zext i16 %cut to i64
  %at = getelementptr i8, i8* %base, i64 %wide
  ret i8* %at
}
"""
"""LLVM 22 splits this index wrongly."""


@pytest.fixture
def wrapping(tmp_path):
    return written(tmp_path, WRAPPING_INDEX, "a file.ll")


def test_a_fault_is_blamed_on_its_pass(wrapping):
    assert passproof("check", wrapping, "--passes", SPLIT).status == 0
    ran = passproof("check", wrapping, *FAULTY, "--json")
    [result] = ran.json["results"]
    assert ran.status == 1
    assert (result["function"], result["verdict"], result["pass"]) == ("index", "refuted", SPLIT)
    assert ran.json["passes"][SPLIT]["refuted"] == 1


def test_only_the_named_pass_is_judged(wrapping):
    ran = passproof("check", wrapping, *FAULTY, "--only-pass", "codegenprepare")
    assert ran.status == 0
    assert "Nothing was judged" in ran.out


def test_a_run_that_changes_nothing_says_so(tmp_path):
    path = written(tmp_path, "define void @f() {\n  ret void\n}\n")
    assert "Nothing changed" in passproof("check", path, "--passes", SPLIT).out
    assert "optnone" in passproof("check", path, "--passes", SPLIT, "--json").json["note"]


def test_results_keep_their_order_whatever_the_workers(tmp_path, monkeypatch):
    monkeypatch.setattr("fuzzer.workers.local.SMALL_JOB_SECONDS", 0)
    body = WRAPPING_INDEX[WRAPPING_INDEX.index("define") :].replace("add i32", "add nsw i32")
    path = written(tmp_path, "".join(body.replace("@index", f"@g{n}") for n in range(25)))
    results = passproof("check", path, "--passes", SPLIT, "--jobs", 3, "--json").json["results"]
    assert [each["function"] for each in results] == [f"g{n}" for n in range(25)]


def test_a_machine_fault_is_shown_with_what_execution_says(tmp_path):
    path = written(tmp_path, EXTEND)
    faults = passproof("faults", "--json").json["faults"]
    names = [each["name"] for each in faults if each["focus"] == "subreg"]
    runs = (passproof("check", path, "--inject", name) for name in names)
    ran = next(ran for ran in runs if ran.status == 1)
    assert "final code" in ran.out


def test_bitcode(llvm22, wrapping, tmp_path):
    subprocess.run([f"{llvm22}/opt", wrapping, "-o", tmp_path / "a.bc"], check=True)
    assert passproof("check", tmp_path / "a.bc", *FAULTY).status == 1


def test_a_mir_file(llvm22, tmp_path):
    command = [f"{llvm22}/llc", "-mtriple=aarch64", "-stop-before=register-coalescer"]
    subprocess.run([*command, written(tmp_path, EXTEND), "-o", tmp_path / "a.mir"], check=True)
    arguments = "check", tmp_path / "a.mir", "--passes", "register-coalescer"
    ran = passproof(*arguments, "--llvm", llvm22, "--json")
    assert ran.json["passes"]["register-coalescer"]["proved"] == 1
    assert passproof(*arguments[:2]).status == 2
    untidy = "\ufeff" + (tmp_path / "a.mir").read_text().replace("\n", "  \r\n").rstrip()
    path = written(tmp_path, untidy, "AN EDITED.MIR")
    again = passproof("check", path, *arguments[2:], "--llvm", llvm22, "--json")
    assert again.json["passes"] == ran.json["passes"]


def test_what_the_baseline_gets_wrong_too_does_not_fail(llvm22, tmp_path):
    path = written(tmp_path, ZEXT_OF_TRUNC)
    arguments = "check", path, "--llvm", llvm22, "--passes", SPLIT, "--json"
    assert passproof(*arguments).status == 1
    ran = passproof(*arguments, "--baseline", llvm22)
    assert ran.status == 0
    assert ran.json["baseline"] == {"differing": 0, "inherited": 1}


def test_what_the_baseline_gets_right_fails(llvm22, wrapping):
    ran = passproof("check", wrapping, *FAULTY, "--baseline", llvm22, "--json")
    assert ran.status == 1
    assert ran.json["baseline"] == {"differing": 1, "inherited": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("--inject", "nope"), "nope"), (("--passes", "nope"), "nope"), (("gone.ll",), "gone.ll")],
)
def test_bad_usage_is_named(wrapping, arguments, message):
    ran = passproof("check", wrapping, *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_compile_prints_assembly_or_a_snapshot(tmp_path):
    path = written(tmp_path, EXTEND)
    assert "eor" in passproof("compile", path).out
    assert "; @f after isel" in passproof("compile", path, "--after", "isel").out
    ran = passproof("compile", path, "--after", "nope")
    assert ran.status == 2
    assert "isel" in ran.err


def test_reduce_leaves_only_what_the_bug_needs(wrapping, tmp_path):
    ran = passproof("reduce", wrapping, *FAULTY, "--out", tmp_path / "out")
    assert ran.status == 1
    assert "getelementptr" in ran.out
    assert "mul" not in ran.out
    assert passproof("check", written(tmp_path, ran.out), *FAULTY).status == 1
    assert passproof("replay", tmp_path / "out").status == 1
    assert passproof("reduce", wrapping, "--passes", SPLIT).status == 0
