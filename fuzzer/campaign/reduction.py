"""`reduce`: a small finding from a user's own failing file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

from backend.errors import InputError
from backend.ir.listing import ModuleText
from fuzzer.campaign.minimize import minimize
from fuzzer.checking.examine import Setup
from fuzzer.findings.finding import Finding
from fuzzer.judge import Blame
from fuzzer.workers.interrupt import stop_request
from fuzzer.workers.local import open_pool
from fuzzer.workers.pool import Ended, answers_to


def reduce_function(
    setup: Setup, module: ModuleText, name: str, blame: Blame, seconds: float, jobs: int | None
) -> Finding:
    """The smallest form of a failing function that the time, or an interrupt, allows."""

    def work(_: object) -> Iterator[Finding]:
        if (finding := minimize(setup, module.definitions[name].parse(), blame, seconds)) is None:
            raise InputError(f"@{name} fails only within {module.origin}, and not on its own")
        yield finding

    with stop_request() as stop, closing(open_pool(work, jobs)) as pool:
        *answers, end = answers_to(pool, name, given_up=stop.is_set)
    assert isinstance(end, Ended)
    if end.own_bug:
        raise RuntimeError(end.own_bug)
    findings = [answer for answer in answers if isinstance(answer, Finding)]
    if end.bad_input or not findings:
        raise InputError(end.bad_input or f"cannot reduce @{name}: {end.lost}")
    return findings[-1]
