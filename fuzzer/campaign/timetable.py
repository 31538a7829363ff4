"""How a run's time is shared between new cases and shrinking, and when each must end."""

from __future__ import annotations

import time
from enum import IntEnum

LEAST_BUDGET, MOST_BUDGET = 10.0, 60.0
"""One failure is shrunk for a tenth of the run, within these seconds."""
GRACE_SECONDS = 3.0
"""How long shrinking may go on after the time is up."""
WIND_DOWN_SECONDS = 15.0
"""How long it may go on after the last of a fixed number of cases."""
UNEXPLAINED_SHARE = 0.4
REPEAT_SHARE = 0.05
"""How much of a run may go into shrinking what no finding explains, and into checking that
suspected repeats are repeats."""


class Urgency(IntEnum):
    """Why a failure would be shrunk, from the best reason down."""

    NEW_SYMPTOM = 0
    UNEXPLAINED = 1
    SUSPECTED_REPEAT = 2


class Timetable:
    def __init__(self, seconds: float | None) -> None:
        self._started = time.monotonic()
        self._budget = min(max(LEAST_BUDGET, (seconds or 0) / 10), MOST_BUDGET)
        self._cases_until = seconds or float("inf")
        self._shrink_until = self._cases_until + GRACE_SECONDS
        self._winding_down = False
        self._shrinks = 0
        self._shrink_seconds = 0.0

    @property
    def now(self) -> float:
        return time.monotonic() - self._started

    @property
    def takes_cases(self) -> bool:
        return self.now < self._cases_until

    @property
    def is_nearly_up(self) -> bool:
        return self.now > self._cases_until - GRACE_SECONDS

    @property
    def shrink_budget(self) -> float:
        """For a failure whose turn comes now. Not positive once all time is up."""
        return min(self._budget, self._shrink_until - self.now)

    def end_cases(self) -> None:
        self._cases_until = min(self._cases_until, self.now)

    def wind_down(self) -> None:
        """Every case has been judged."""
        self._winding_down = True
        self._shrink_until = min(self._shrink_until, self.now + WIND_DOWN_SECONDS)

    def charge(self, shrink_seconds: float) -> None:
        self._shrinks += 1
        self._shrink_seconds += shrink_seconds

    def affordable(self, workers: int, shrinking: int) -> Urgency:
        """The least reason that is enough to shrink one more failure now."""
        typical = self._shrink_seconds / max(1, self._shrinks)
        if self.now + typical > min(self._cases_until, self._shrink_until):
            return Urgency.NEW_SYMPTOM
        if self._winding_down:
            return Urgency.UNEXPLAINED
        share = (self._shrink_seconds + typical * shrinking) / (self.now * workers)
        if share < REPEAT_SHARE:
            return Urgency.SUSPECTED_REPEAT
        return Urgency.UNEXPLAINED if share < UNEXPLAINED_SHARE else Urgency.NEW_SYMPTOM
