import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from fuzzer.checking import examine, pairs
from smt.verdict import Status, Verdict
from tests.fuzzer.commands import passproof, written


def function(name, *body):
    return f"define i8 @{name}(i8 %x) {{\n" + "".join(f"  {line}\n" for line in body) + "}\n"


DOUBLE = "%y = add i8 %x, %x", "ret i8 %y"
SHIFT = "%y = shl i8 %x, 1", "ret i8 %y"
TRIPLE = "%y = mul i8 %x, 3", "ret i8 %y"


def pair(folder, source, target):
    return written(folder, function("src", *source) + function("tgt", *target))


def three_pairs(folder):
    source = written(folder, "".join(function(name, *DOUBLE) for name in "abc"), "source.ll")
    return source, written(folder, "".join(function(name, *SHIFT) for name in "cba"), "target.ll")


def test_a_proof(tmp_path):
    ran = passproof("prove", pair(tmp_path, DOUBLE, SHIFT), "--json")
    assert ran.status == 0
    assert ran.json["counts"]["proved"] == 1
    [result] = ran.json["results"]
    assert (result["function"], result["verdict"], result["changed"]) == ("src", "proved", True)


def test_a_refutation_shows_both_sides_and_where_they_part(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    path = pair(tmp_path, DOUBLE, TRIPLE)
    ran = passproof("prove", path)
    assert ran.status == 1
    [line] = [line for line in ran.out.splitlines() if "add i8" in line]
    assert "mul i8" in line
    assert line.count("<--") == 2
    assert "first differs  %y was" in ran.out
    [result] = passproof("prove", path, "--json").json["results"]
    assert result["kind"] == "value"
    assert result["witness"]["expected"] != result["witness"]["seen"]


def test_a_narrow_terminal_gets_one_side_under_the_other(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    out = passproof("prove", pair(tmp_path, DOUBLE, TRIPLE)).out
    assert "|" not in out
    assert out.index("add i8") < out.index("target") < out.index("mul i8")


def test_modules_are_paired_by_name(tmp_path):
    results = passproof("prove", *three_pairs(tmp_path), "--json").json["results"]
    assert [(each["function"], each["verdict"]) for each in results] == [
        (name, "proved") for name in "abc"
    ]


def test_suffixes_pair_up_within_a_file(tmp_path):
    bodies = {"src_a": DOUBLE, "src_b": DOUBLE, "tgt_b": TRIPLE, "tgt_a": SHIFT}
    path = written(tmp_path, "".join(function(name, *body) for name, body in bodies.items()))
    results = passproof("prove", path, "--json").json["results"]
    assert [each["verdict"] for each in results] == ["proved", "refuted"]


def test_a_vacuous_source_is_said_beside_its_verdict(tmp_path):
    path = pair(tmp_path, ("%y = udiv i8 %x, 0", "ret i8 %y"), TRIPLE)
    assert "@src: proved (vacuous" in passproof("prove", path).out


def test_a_loop_bound_is_said_beside_its_verdict(tmp_path):
    def loop(step):
        head = "br label %a", "a:", "br label %loop", "loop:", "%i = phi i8 [0, %a], [%n, %loop]"
        tail = "%c = icmp ult i8 %n, %x", "br i1 %c, label %loop, label %end", "end:", "ret i8 %n"
        return *head, f"%n = {step}", *tail

    path = pair(tmp_path, loop("add i8 %i, 1"), loop("sub i8 %i, -1"))
    ran = passproof("prove", path, "--unroll", 3)
    assert ran.status == 0
    assert "@src: bounded (each loop goes round again at most 3 times)" in ran.out


def test_an_unsupported_construct_is_counted_by_name(tmp_path):
    assembly = '%y = call i8 asm "nop", "=r"()', "ret i8 %y"
    ran = passproof("prove", pair(tmp_path, assembly, DOUBLE), "--json")
    assert ran.status == 3
    assert ran.json["unsupported"] == {ran.json["results"][0]["reason"]: 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (function("src", "%y = add i8 %x, %nope", "ret i8 %y") + function("tgt", *SHIFT), ":2:"),
        (function("src", *DOUBLE), "defines no @tgt"),
        (function("other", *DOUBLE), "defines no @src"),
        ("\0\1 not IR", ":1:"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, text, message):
    ran = passproof("prove", written(tmp_path, text))
    assert (ran.status, ran.out) == (2, "")
    assert "input.ll" in ran.err
    assert message in ran.err


@pytest.mark.parametrize("extra", [("--timeout", "0"), ("--timeout", "nan"), ("--nope",), ("x",)])
def test_bad_usage(tmp_path, extra):
    assert passproof("prove", pair(tmp_path, DOUBLE, SHIFT), *extra).status == 2


def hang():
    sum(range(10**18))


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(
    ("trouble", "reason"), [(lambda: 1 / 0, "passproof bug"), (die, "died"), (hang, "hung")]
)
def test_trouble_on_one_function_is_no_proof_and_spares_the_rest(
    tmp_path, monkeypatch, trouble, reason
):
    judge_pair = pairs.judge_pair

    def troubled(source, target, settings):
        if source.name != "b":
            return judge_pair(source, target, settings)
        if trouble is hang:
            signal.setitimer(signal.ITIMER_REAL, signal.getitimer(signal.ITIMER_REAL)[0] / 1000)
        return trouble()

    monkeypatch.setattr(pairs, "judge_pair", troubled)
    monkeypatch.setattr(pairs, "SHARES", 1)
    ran = passproof("prove", *three_pairs(tmp_path), "--json")
    assert ran.status == 3
    assert [each["verdict"] for each in ran.json["results"]] == ["proved", "unknown", "proved"]
    assert reason in ran.json["results"][1]["reason"]
    assert ("PASSPROOF BUG" in ran.err) == (reason == "passproof bug")


def test_the_audit_catches_a_wrong_proof(tmp_path, monkeypatch):
    judge_pair = pairs.judge_pair

    def unsound(source, target, settings):
        result = judge_pair(source, target, settings)
        proof = examine.Step("", Verdict(Status.PROVED))
        lie = replace(result, status=Status.PROVED, steps=(proof,), blame=None)
        return result if settings.limits.plain else lie

    assert passproof("prove", pair(tmp_path, DOUBLE, SHIFT), "--audit").status == 0
    monkeypatch.setattr(pairs, "judge_pair", unsound)
    path = pair(tmp_path, DOUBLE, TRIPLE)
    assert passproof("prove", path).status == 0
    ran = passproof("prove", path, "--audit")
    assert ran.status == 3
    assert "the audit failed" in ran.err


@pytest.mark.parametrize("command", ["--help", "prove"])
def test_start_up_loads_nothing_heavy(tmp_path, command):
    arguments = [command, str(pair(tmp_path, DOUBLE, SHIFT)), "--jobs", "0"]
    script = f"import sys, fuzzer.cli; fuzzer.cli.run({arguments}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "typer" in loaded
    heavy = {"hypothesis", "z3", "rich", "pydantic", "llvmlite", "unicorn", "backend.builtin"}
    assert not heavy & loaded
