"""What every pool offers: jobs go in, and what the work yields comes back as events."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from backend.errors import InputError

POLL_SECONDS = 0.1
"""How long a coordinator waits for events before it looks at the signals and the clock again."""
INTERRUPTED = "interrupted"

Work = Callable[[Any], Iterable[object]]
"""Does one job, and yields each part of the answer as soon as it has it."""


@dataclass(frozen=True)
class Ended:
    """The last event of every job. With no field set, the job ran to its end."""

    lost: str = ""
    """Why its process was stopped, or how it died."""
    bad_input: str = ""
    own_bug: str = ""
    """The traceback of an exception in our own code."""


Event = tuple[Any, object]
"""A job, and something that it yielded."""


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many jobs can run at once."""

    def submit(self, job: object) -> None: ...

    def cancel(self, job: object) -> None:
        """Stop a job at once. No further event of it arrives."""

    def poll(self, seconds: float) -> list[Event]:
        """Wait at most this long for events."""

    def close(self) -> None: ...


def answers_to(pool: Pool, job: object, given_up: Callable[[], bool]) -> list[object]:
    """Run one job on an idle pool. The last answer says how it ended."""
    pool.submit(job)
    answers: list[object] = []
    while not (answers and isinstance(answers[-1], Ended)):
        if given_up():
            pool.cancel(job)
            return [*answers, Ended(lost=INTERRUPTED)]
        answers += [answer for _, answer in pool.poll(POLL_SECONDS)]
    return answers


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def perform(work: Work, job: object) -> Iterator[object]:
    """What a job yields, and then how it ended."""
    try:
        yield from work(job)
    except InputError as error:
        yield Ended(bad_input=str(error))
    except Exception:
        yield Ended(own_bug=current_traceback())
    else:
        yield Ended()


def current_traceback() -> str:
    import traceback

    return traceback.format_exc(limit=-12)


class InlinePool:
    """Runs jobs in the caller's process, with no limits: for debuggers and profilers."""

    size = 1

    def __init__(self, work: Work) -> None:
        self._work = work
        self._jobs: deque[tuple[object, Iterator[object]]] = deque()

    def submit(self, job: object) -> None:
        self._jobs.append((job, perform(self._work, job)))

    def cancel(self, job: object) -> None:
        self._jobs = deque(each for each in self._jobs if each[0] is not job)

    def poll(self, seconds: float) -> list[Event]:
        if not self._jobs:
            return []
        job, answers = self._jobs[0]
        answer = next(answers)
        if isinstance(answer, Ended):
            self._jobs.popleft()
        return [(job, answer)]

    def close(self) -> None:
        self._jobs.clear()
