import os
import signal
import subprocess
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from backend.errors import InputError
from fuzzer.workers import local
from fuzzer.workers import pool as pools
from fuzzer.workers.local import open_pool
from fuzzer.workers.pool import Ended
from fuzzer.workers.process import watchdog
from tests.fuzzer.commands import is_alive, wait_for


def work(job):
    yield os.getpid()
    match job:
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            with watchdog(0.05):
                sum(range(10**18))  # One call into C, which no Python handler can interrupt.
        case "eat":
            held = b"x" * (80 << 20)
            time.sleep(60)
            yield len(held)
        case "raise":
            raise KeyError("ours")
        case "refuse":
            raise InputError("theirs")
        case "spawn":
            yield subprocess.Popen(["sleep", "60"]).pid
            time.sleep(60)


answers_to = partial(pools.answers_to, given_up=lambda: False)


@pytest.fixture
def pool():
    with closing(open_pool(work, 2)) as pool:
        yield pool


@pytest.mark.parametrize(("job", "words"), [("die", "died"), ("hang", "hung"), ("eat", "MB")])
def test_a_lost_worker_costs_only_its_job(pool, monkeypatch, job, words):
    idle = psutil.Process(answers_to(pool, "fine")[0]).memory_info().rss
    monkeypatch.setattr(local, "MEMORY_LIMIT", idle + (40 << 20))
    first, end = answers_to(pool, job)
    assert words in end.lost
    second, end = answers_to(pool, "fine")
    assert end == Ended()
    assert second != first
    assert not psutil.pid_exists(first)


@pytest.mark.parametrize("jobs", [0, 1])
def test_our_bugs_and_bad_input_are_told_apart(jobs):
    with closing(open_pool(work, jobs)) as pool:
        assert "KeyError: 'ours'" in answers_to(pool, "raise")[-1].own_bug
        worker, end = answers_to(pool, "refuse")
    assert end == Ended(bad_input="theirs")
    assert (worker == os.getpid()) == (jobs == 0)


@pytest.mark.parametrize("limit", ["RENEWAL_SIZE", "RENEWAL_SECONDS"])
def test_a_grown_or_old_worker_is_replaced_between_jobs(pool, monkeypatch, limit):
    assert answers_to(pool, "fine") == answers_to(pool, "fine")
    monkeypatch.setattr(local, limit, 0)
    monkeypatch.setattr(local, "WATCH_SECONDS", 0)
    first, second = answers_to(pool, "fine"), answers_to(pool, "fine")
    assert first[0] != second[0]
    assert first[1] == second[1] == Ended()


@pytest.mark.parametrize(("small_seconds", "workers"), [(1000, 1), (0, 2)])
def test_only_a_job_that_lasts_gets_a_second_worker(pool, monkeypatch, small_seconds, workers):
    monkeypatch.setattr(local, "SMALL_JOB_SECONDS", small_seconds)
    answers = []
    for _ in range(4):
        pool.submit("fine")
    while len(answers) < 8:
        answers += [answer for _, answer in pool.poll(0.05)]
    assert len(set(answers) - {Ended()}) == workers


def test_cancelling_ends_what_the_job_started(pool):
    job, answers = "spawn", []
    pool.submit(job)
    while len(answers) < 2:
        answers += [psutil.Process(pid) for _, pid in pool.poll(0.05)]
    pool.cancel(job)
    wait_for(lambda: not any(map(is_alive, answers)), 10)
    assert pool.poll(0) == []
