import json
import os
import signal
from pathlib import Path

import pytest

from backend.ir.listing import ModuleText
from backend.reading import read_module
from fuzzer.campaign import haste, schedule
from fuzzer.checking import examine
from fuzzer.judge import Blame, Result, Step
from smt.verdict import Kind, Status, Verdict
from tests.fuzzer.commands import HUNT, SPLIT, crashing_command, passproof

CLEAN = ("fuzz", "--focus", "gep", "--seed", 1, "--passes", SPLIT, "--timeout", 0.02, "--json")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(schedule, "BATCH_SIZE", 8)


def test_a_fault_is_found_shrunk_saved_and_replayed():
    ran = passproof(*HUNT, "--max-findings", 1, "--json")
    assert ran.status == 1
    finding = ran.json["findings"][0]
    assert (finding["pass"], finding["shrunk"]) == (SPLIT, True)
    assert finding["instructions"] <= 12
    assert sum(each["hits"] for each in ran.json["findings"]) == ran.json["counts"]["refuted"]
    path = Path(finding["path"])
    assert set(os.listdir(path)) == {"after.ll", "before.ll", "case.ll", "finding.json", "run.json"}
    assert list(read_module(path / "case.ll").definitions) == ["f"]
    assert json.loads((path / "finding.json").read_text())["seed"] == 1
    assert passproof("replay").status == 1
    assert passproof("replay", "--inject", "none").status == 0

    saved = sorted(os.listdir("crashes"))
    again = passproof(*HUNT, "--max-findings", 1, "--json").json["findings"][0]
    assert (again["path"], again["known"]) == (finding["path"], True)
    assert sorted(os.listdir("crashes")) == saved


def test_the_cases_depend_on_the_seed_and_not_on_the_workers(monkeypatch):
    monkeypatch.setattr("fuzzer.workers.local.SMALL_JOB_SECONDS", 0)

    def cases(*arguments):
        ran = passproof(*CLEAN, "--cases", 100, "--save-cases", "cases.ll", *arguments)
        assert (ran.status, ran.json["cases"], ran.json["findings"]) == (0, 100, [])
        assert ran.json["passes"][SPLIT]["changed"] >= ran.json["changed"] > 0
        return read_module("cases.ll")

    alone = cases("--jobs", 1)
    assert list(alone.definitions) == [f"f{number}" for number in range(100)]
    assert cases("--jobs", 3).text == alone.text
    assert not os.path.exists("crashes")


@pytest.mark.parametrize("target", ["x86_64", "riscv64"])
def test_generate_writes_for_the_target(target):
    assert ModuleText(passproof("generate", "--target", target).out).triple.startswith(target)


def test_generate_follows_its_seed():
    first, same, other = (passproof("generate", "--cases", 9, "--seed", n).out for n in (1, 1, 2))
    assert len(ModuleText(first).definitions) == 9
    assert first == same
    assert first.partition("\n")[2] != other.partition("\n")[2]


@pytest.mark.parametrize("trouble", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)])
def test_trouble_on_one_case_does_not_end_the_run(monkeypatch, trouble):
    def proved(trace):
        return Result(trace.source.name, Status.PROVED)

    monkeypatch.setattr(
        examine,
        "judge",
        lambda trace, *_: trouble() if trace.source.name == "f3" else proved(trace),
    )
    ran = passproof(*CLEAN, "--cases", 16)
    assert (ran.json["cases"], ran.json["counts"]["unknown"]) == (16, 1)
    assert ("PASSPROOF BUG" in ran.err) == bool(ran.json["own_bugs"])


def test_a_run_that_decides_nothing_is_no_success(monkeypatch):
    monkeypatch.setattr(examine, "judge", lambda *_: 1 / 0)
    ran = passproof(*CLEAN, "--cases", 8)
    assert ran.status == 3
    [bug] = ran.json["own_bugs"]
    assert bug["hits"] == 8
    assert "ZeroDivisionError" in bug["evidence"]
    assert bug["function"].startswith("define")


@pytest.mark.parametrize(
    "arguments",
    [("--focus", "nope"), ("--llvm", "nope"), ("--target", "nope"), ("--save-cases", "nope/a.ll")],
)
def test_bad_usage_is_named(arguments):
    ran = passproof("fuzz", "--cases", 8, *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert "nope" in ran.err


def test_a_hard_case_gets_the_full_budget_only_while_the_run_can_afford_it(monkeypatch):
    def slow_judge(trace, _, settings):
        enough = settings.limits.timeout > haste.FIRST_TIMEOUT
        return Result(trace.source.name, Status.PROVED if enough else Status.UNKNOWN)

    def proved(*arguments):
        ran = passproof("fuzz", "--cases", 8, "--passes", SPLIT, "--json", *arguments)
        return ran.json["counts"]["proved"]

    monkeypatch.setattr(examine, "judge", slow_judge)
    assert (proved(), proved("--timeout", 3)) == (0, 8)
    monkeypatch.setattr(haste, "RETRY_SHARE", 10**6)
    assert proved() == 8


def test_haste_does_not_blame_a_pass_for_an_undecided_earlier_one(monkeypatch):
    def slow_judge(trace, _, settings):
        enough = settings.limits.timeout > haste.FIRST_TIMEOUT
        step = Step("first" if enough else "second", Verdict(Status.REFUTED, Kind.VALUE))
        blame = Blame(step, suspects=() if enough else ("first",))
        return Result(trace.source.name, Status.REFUTED, (step,), blame)

    monkeypatch.setattr(examine, "judge", slow_judge)
    ran = passproof("fuzz", "--cases", 1, "--passes", SPLIT, "--json")
    assert [finding["pass"] for finding in ran.json["findings"]] == ["first"]


def test_a_bug_in_the_coordinator_accuses_no_compiler(monkeypatch):
    monkeypatch.setattr(schedule.Schedule, "next_batch", lambda _: 1 / 0)
    ran = passproof(*CLEAN)
    assert ran.status == 3
    assert "PASSPROOF BUG" in ran.err


def test_a_crash_is_one_shrunk_finding_and_spares_the_other_cases(tmp_path):
    command = crashing_command(tmp_path)
    ran = passproof("fuzz", "--command", command, "--cases", 24, "--seed", 1, "--json")
    [finding] = ran.json["findings"]
    assert (ran.status, finding["kind"], finding["instructions"]) == (1, "crashed", 2)
    assert finding["hits"] == ran.json["counts"]["crashed"] == 24 - ran.json["counts"]["proved"]
    assert ran.json["counts"]["proved"] > 0
    assert passproof("replay").status == 2
    assert passproof("replay", "--command", command).status == 1


@pytest.mark.parametrize("command", ["faults", "generate"])
def test_every_command_takes_the_common_options(command):
    assert passproof(command, "--json", "--jobs", 1, "--timeout", 1).json
