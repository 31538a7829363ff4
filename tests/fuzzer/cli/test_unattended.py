"""Real processes, real signals."""

import json
import os
import shlex
import signal
import sys

import psutil
import pytest

from fuzzer.findings import store
from tests.fuzzer.commands import (
    FAULTY,
    HUNT,
    WRAPPING_INDEX,
    is_alive,
    passproof,
    started,
    wait_for,
    written,
)

# Once a finding is saved, the prover sticks in one call into C, as a solver does.
STUCK_PROVER = """
import glob, pathlib
from fuzzer.checking import examine
judge = examine.judge
def stuck(*arguments):
    if glob.glob({out!r} + "/*/finding.json"):
        pathlib.Path({flag!r}).touch()
        sum(range(10**18))
    return judge(*arguments)
examine.judge = stuck
"""
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""


def sleeping_compiler(flag):
    script = f"import pathlib, time; pathlib.Path({str(flag)!r}).touch(); time.sleep(600)"
    return shlex.join([sys.executable, "-c", script]) + " {input} {output}"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_the_middle_of_a_proof_leaves_whole_findings_and_no_child(tmp_path, number):
    out, flag = tmp_path / "crashes", tmp_path / "stuck"
    prelude = STUCK_PROVER.format(out=str(out), flag=str(flag))
    with started(*HUNT, "--json", "--out", out, prelude=prelude) as process:
        wait_for(flag.exists)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        stdout, stderr = process.communicate(timeout=30)
    assert children
    wait_for(lambda: not any(map(is_alive, children)), 10)
    saved = {str(path) for path in out.iterdir() if store.load(path)}
    assert saved
    assert "Traceback" not in stderr
    if number != signal.SIGKILL:
        summary = json.loads(stdout)
        assert (process.returncode, summary["interrupted"]) == (1, True)
        assert {finding["path"] for finding in summary["findings"]} == saved


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_while_a_compiler_runs_ends_the_compiler(tmp_path, number):
    flag, path = tmp_path / "running", written(tmp_path, WRAPPING_INDEX)
    with started("check", path, "--command", sleeping_compiler(flag), "--json") as process:
        wait_for(flag.exists)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        stdout, _ = process.communicate(timeout=10)
    assert len(children) > 1
    wait_for(lambda: not any(map(is_alive, children)), 10)
    if number == signal.SIGINT:
        assert process.returncode == 3
        assert json.loads(stdout)["results"][0]["reason"] == "interrupted"


def test_two_runs_share_a_folder(tmp_path):
    arguments = *HUNT, "--json", "--max-findings", 1, "--out", tmp_path
    with started(*arguments) as one, started(*arguments) as other:
        summaries = [json.loads(each.communicate(timeout=120)[0]) for each in (one, other)]
    reported = {finding["path"] for summary in summaries for finding in summary["findings"]}
    assert reported
    assert reported == {str(path) for path in tmp_path.iterdir() if store.load(path)}


def test_a_full_disk_prints_the_finding_and_leaves_nothing_half_written(tmp_path):
    arguments = *HUNT, "--json", "--max-findings", 1, "--out", tmp_path
    with started(*arguments, prelude=FULL_DISK) as process:
        stdout, stderr = process.communicate(timeout=120)
    finding = json.loads(stdout)["findings"][0]
    assert (process.returncode, finding["path"]) == (1, None)
    assert f"cannot save in {tmp_path}" in stderr
    assert os.listdir(tmp_path) == []
    assert passproof("check", written(tmp_path, finding["case"]), *FAULTY).status == 1


def test_a_folder_that_cannot_be_written_prints_the_finding(tmp_path):
    out = tmp_path / "crashes"
    if os.geteuid() == 0:  # No mode stops root, but a file in the folder's place does.
        out.touch()
    else:
        out.mkdir(mode=0o555)
    ran = passproof(*HUNT, "--max-findings", 1, "--out", out)
    assert ran.status == 1
    assert "cannot save" in ran.err
    assert "The case:" in ran.out


def test_ctrl_c_during_start_up_prints_no_traceback():
    prelude = "import signal, typer\ntyper.Typer = lambda **_: signal.raise_signal(signal.SIGINT)"
    with started("fuzz", prelude=prelude) as process:
        assert (process.communicate(timeout=30), process.returncode) == (("", ""), 130)
