import json
import shutil
from pathlib import Path

import pytest

from backend.compiler import Options
from backend.compilers import open_compiler
from fuzzer.findings import store
from fuzzer.findings.record import FORMAT, to_record
from tests.fuzzer.commands import SPLIT, WRAPPING_INDEX, passproof, written
from tests.fuzzer.saved import FORMATS, edit


@pytest.fixture
def finding(tmp_path):
    return Path(shutil.copytree(FORMATS / str(FORMAT), tmp_path / "crashes" / "one"))


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_finding_of_every_format_replays(version):
    ran = passproof("replay", FORMATS / str(version), "--json")
    [result] = ran.json["results"]
    assert ran.status == 1
    assert (result["function"], result["verdict"], result["pass"]) == ("f", "refuted", SPLIT)


def test_saving_and_loading_lose_nothing(finding, tmp_path):
    loaded = store.load(finding)
    assert store.load(store.save(tmp_path / "copy", loaded)) == loaded
    assert json.loads(json.dumps(to_record(loaded))) == json.loads(
        (finding / "finding.json").read_text()
    )


def link_outside(finding):
    (finding / "case.ll").rename(finding.parent.parent / "outside.ll")
    (finding / "case.ll").symlink_to(finding.parent.parent / "outside.ll")


DAMAGE = {
    "cut short": lambda path: (path / "finding.json").write_text('{"format": 1,'),
    "a list": lambda path: (path / "finding.json").write_text("[]"),
    "too deep": lambda path: (path / "finding.json").write_text("[" * 100_000),
    "not text": lambda path: (path / "finding.json").write_bytes(b"\xff\xfe"),
    "no record": lambda path: (path / "finding.json").unlink(),
    "no case": lambda path: (path / "case.ll").unlink(),
    "an empty case": lambda path: (path / "case.ll").write_text(""),
    "a broken case": lambda path: (path / "case.ll").write_text("define i8 @f() {\n  what\n}"),
    "a link": link_outside,
    "a later format": lambda path: edit(path, format=FORMAT + 1),
    "a wrong type": lambda path: edit(path, options={"arguments": [1]}),
    "an unknown kind": lambda path: edit(path, kind="odd"),
    "a bad date": lambda path: edit(path, found="yesterday"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=list(DAMAGE))
def test_a_damaged_finding_does_not_stop_the_others(finding, damage):
    shutil.copytree(finding, finding.parent / "two")
    damage(finding)
    ran = passproof("replay", finding.parent, "--json")
    assert ran.status == 2
    assert ran.json["counts"]["refuted"] == len(ran.json["results"]) == 1
    assert str(finding) in ran.err
    assert "BUG" not in ran.err


@pytest.fixture
def trap(tmp_path):
    """A folder with an `opt` that leaves a mark if it is ever run."""
    for tool in ("opt", "llc"):
        written(tmp_path, f"#!/bin/sh\ntouch {tmp_path}/ran\n", tool).chmod(0o755)
    yield tmp_path
    assert not (tmp_path / "ran").exists()


def test_a_findings_command_is_never_run(finding, trap):
    command = f"{trap}/opt {{input}} {{output}}"
    edit(finding, options={"command": command, "llvm": str(trap)})
    assert passproof("replay", finding).status == 1
    edit(finding, compiler={"kind": "command"})
    ran = passproof("replay", finding)
    assert ran.status == 2
    assert "--command" in ran.err


def test_another_build_must_not_make_a_bug_look_fixed(finding, trap):
    elsewhere = {"kind": "llvm", "release": 22, "version": str(trap), "fingerprint": str(trap)}
    edit(finding, compiler=elsewhere, options={"llvm": str(trap), "inject": None})
    ran = passproof("replay", finding)
    assert ran.status == 2
    assert "--llvm" in ran.err


def test_the_same_build_is_found_again(finding, llvm22):
    edit(finding, compiler=vars(open_compiler(Options(llvm22)).identity), options={"inject": None})
    assert passproof("replay", finding).status == 0


@pytest.mark.parametrize(
    "options",
    [
        {"arguments": ["-load-pass-plugin=./plugin.so"]},
        {"arguments": ["-pass-remarks-output=written"]},
        {"arguments": ["@more-arguments"]},
        {"passes": "dot-cfg"},
    ],
)
def test_what_loads_code_or_writes_files_is_refused(finding, llvm22, options, monkeypatch):
    monkeypatch.chdir(finding.parent)
    edit(finding, options=options)
    ran = passproof("replay", finding, "--llvm", llvm22)
    assert ran.status == 2
    assert "If you trust it" in ran.err
    assert list(finding.parent.iterdir()) == [finding]


def test_the_user_may_give_what_a_finding_may_not(finding, llvm22):
    argument = f"-pass-remarks-output={finding.parent}/remarks"
    edit(finding, options={"arguments": [argument]})
    assert passproof("replay", finding, "--llvm", llvm22, f"--llvm-arg={argument}").status == 0
    assert (finding.parent / "remarks").exists()


@pytest.mark.parametrize(
    ("arguments", "status"), [((), 1), (("--inject", "none"), 0), (("--llvm", "unbuilt"), 125)]
)
def test_the_statuses_of_git_bisect(finding, arguments, status):
    assert passproof("replay", finding, "--bisect", *arguments).status == status


@pytest.mark.parametrize(("add", "status"), [("add", 0), ("add nsw", 1)])
def test_the_statuses_of_llvm_reduce(finding, tmp_path, add, status):
    candidate = written(tmp_path, WRAPPING_INDEX.replace("add", add))
    assert passproof("replay", finding, "--interesting", candidate).status == status
