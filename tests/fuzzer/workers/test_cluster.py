"""A real scheduler and real workers, on loopback."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
from distributed import LocalCluster

from backend.compiler import Options
from backend.errors import InputError
from fuzzer.campaign.observer import Observer
from fuzzer.campaign.plan import Plan
from fuzzer.campaign.run import run_campaign
from fuzzer.checking.examine import Setup
from fuzzer.findings import store
from smt.verdict import Status
from tests.fuzzer.commands import SPLIT, crashing_command, wait_for

WORKER = """
import asyncio, sys, distributed
{prelude}
async def serve():
    async with distributed.Worker(sys.argv[1], nthreads=1, host="127.0.0.1", dashboard_address=None,
                                  local_directory=sys.argv[2]) as worker:
        await worker.finished()
asyncio.run(serve())
"""
ANOTHER_BUILD = """
from backend.builtin.compiler import BuiltinCompiler
from backend.compiler import Identity
BuiltinCompiler.identity = property(lambda self: Identity("builtin", 22, "0", "another"))
"""


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


@contextmanager
def workers(cluster, folder, *preludes):
    with ExitStack() as stack:
        processes = []
        for prelude in preludes:
            script = WORKER.format(prelude=prelude)
            command = [sys.executable, "-c", script, cluster.scheduler_address, folder]
            process = stack.enter_context(subprocess.Popen(command))
            stack.callback(process.kill)
            processes.append(process)
        wait_for(lambda: len(cluster.scheduler.workers) == len(preludes))
        yield processes
    wait_for(lambda: not cluster.scheduler.workers)


class Assassin(Observer):
    """Kills one worker when both are in the middle of a batch."""

    def __init__(self, cluster, victim):
        self.scheduler, self.victim, self.notices = cluster.scheduler, victim, []

    def progress(self, summary):
        busy = [worker.processing for worker in self.scheduler.workers.values()]
        if summary.tally.total and all(busy):
            self.victim.kill()

    def notice(self, message):
        self.notices.append(message)


def test_a_killed_worker_costs_no_case(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("fuzzer.campaign.schedule.BATCH_SIZE", 8)
    setup = Setup(Options(command=crashing_command(tmp_path)))
    plan = Plan(setup, seconds=None, cases=160, seed=1, out=tmp_path / "crashes")
    plan = replace(plan, cluster=cluster.scheduler_address)
    with workers(cluster, tmp_path, "", "") as (victim, _):
        summary = run_campaign(plan, assassin := Assassin(cluster, victim))
        assert victim.poll() is not None
    assert any("lost worker" in notice for notice in assassin.notices)
    assert summary.tally.total == 160
    assert not summary.tally.own_bugs
    [entry] = summary.entries
    assert entry.hits == summary.tally.verdicts[Status.CRASHED]
    assert store.load(entry.path).instructions == 2


def test_a_worker_with_another_build_is_refused(cluster, tmp_path):
    plan = Plan(Setup(Options(passes=SPLIT)), cases=8, out=tmp_path)
    refusal = pytest.raises(InputError, match=r"refused.*\(another\)")
    with workers(cluster, tmp_path, ANOTHER_BUILD), refusal:
        run_campaign(replace(plan, cluster=cluster.scheduler_address))
