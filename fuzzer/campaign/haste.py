"""A short budget first. One case in fifty is hard, and would take nine tenths of a run's time."""

from __future__ import annotations

import time
from dataclasses import replace

from fuzzer.checking.examine import Compiled, Outcome
from smt.verdict import Status

FIRST_TIMEOUT = 0.25
RETRY_SHARE = 0.2
"""How much of a worker's CPU time may go into second tries, with the full budget."""

_retry_seconds = 0.0


def hasty_outcome(compiled: Compiled) -> Outcome:
    global _retry_seconds
    timeout = compiled.setup.settings.limits.timeout
    outcome = replace(compiled, setup=compiled.setup.with_timeout(FIRST_TIMEOUT)).outcome()
    started = time.process_time()
    undecided = Status.UNKNOWN in (outcome.result.status, outcome.baseline)
    affordable = _retry_seconds + timeout <= RETRY_SHARE * started
    # What the baseline makes of a failure decides whether the run fails, so that is never skipped.
    if undecided and (affordable or outcome.fails):
        outcome = compiled.outcome()
        _retry_seconds += time.process_time() - started
    return outcome
