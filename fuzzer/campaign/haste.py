"""A short budget first. One case in fifty is hard, and would take nine tenths of a run's time."""

from __future__ import annotations

import time
from dataclasses import replace

from fuzzer.checking.examine import Compiled, Outcome
from smt.verdict import Status

FIRST_TIMEOUT = 0.25
RETRY_SHARE = 0.2
"""How much of a worker's CPU time may go into second tries, with the full budget."""
FRUITLESS_FACTOR = 8
"""A second try that decides nothing counts this many times, since the next is likely no better."""

_retry_seconds = 0.0


def hasty_outcome(compiled: Compiled) -> Outcome:
    global _retry_seconds
    timeout = compiled.setup.settings.limits.timeout
    outcome = replace(compiled, setup=compiled.setup.hasty(FIRST_TIMEOUT)).outcome()
    started = time.process_time()
    affordable = _retry_seconds + timeout <= RETRY_SHARE * started
    if _is_doubtful_failure(outcome) or (affordable and outcome.result.status is Status.UNKNOWN):
        outcome = compiled.outcome()
        fruitless = outcome.result.status is Status.UNKNOWN
        _retry_seconds += (time.process_time() - started) * (FRUITLESS_FACTOR if fruitless else 1)
    return outcome


def _is_doubtful_failure(outcome: Outcome) -> bool:
    """With more time, an earlier pass may take the blame, or the baseline may be wrong too."""
    blame = outcome.result.blame
    return outcome.fails and bool((blame and blame.suspects) or outcome.baseline is Status.UNKNOWN)
