"""A pool of supervised workers on this machine."""

from __future__ import annotations

import select
import time
from collections import deque
from contextlib import suppress

from fuzzer.workers.pool import Ended, Event, InlinePool, Pool, Work, usable_cores
from fuzzer.workers.process import Worker

MEMORY_LIMIT = 2 << 30
"""A worker that holds more bytes is stopped, in the middle of its job."""
RENEWAL_SIZE, RENEWAL_SECONDS = 350 << 20, 120
"""A worker that is larger or older is replaced between jobs, so that no leak adds up. Hypothesis
never frees a few kilobytes of each run."""
WATCH_SECONDS = 0.5
SMALL_JOB_SECONDS = 0.3
"""Work that is done this soon gets one worker only: another would cost more than it saves."""


def open_pool(work: Work, jobs: int | None) -> Pool:
    """A pool of `jobs` workers, by default one for each usable core. 0 means this process."""
    return InlinePool(work) if jobs == 0 else LocalPool(work, jobs or usable_cores())


class LocalPool:
    """Workers are forked on demand, so `work` may hold anything. Jobs and answers are pickled."""

    def __init__(self, work: Work, size: int) -> None:
        self.size = size
        self._work = work
        self._waiting: deque[object] = deque()
        self._workers: list[Worker] = []
        self._worn: set[Worker] = set()
        self._started = self._watched = time.monotonic()

    def submit(self, job: object) -> None:
        self._waiting.append(job)

    def cancel(self, job: object) -> None:
        self._waiting = deque(each for each in self._waiting if each is not job)
        for worker in [each for each in self._workers if each.job is job]:
            self._retire(worker)

    def poll(self, seconds: float) -> list[Event]:
        self._dispatch()
        by_descriptor = {worker.connection.fileno(): worker for worker in self._workers}
        poller = select.poll()
        for descriptor in by_descriptor:
            poller.register(descriptor, select.POLLIN)
        ready = [by_descriptor[descriptor] for descriptor, _ in poller.poll(1000 * seconds)]
        events = [*map(self._receive, ready), *self._watch_workers()]
        return [(job, answer) for job, answer in events if job is not None]

    def close(self) -> None:
        self._waiting.clear()
        while self._workers:
            self._retire(self._workers[-1])

    def _dispatch(self) -> None:
        while self._waiting and (worker := self._idle_worker()):
            worker.job = self._waiting.popleft()
            with suppress(OSError):  # It has died, as reading from it will show.
                worker.connection.send(worker.job)

    def _idle_worker(self) -> Worker | None:
        for worker in self._workers:
            if worker.job is None:
                return worker
        small = time.monotonic() - self._started < SMALL_JOB_SECONDS
        if len(self._workers) >= (1 if small else self.size):
            return None
        self._workers.append(Worker(self._work))
        return self._workers[-1]

    def _receive(self, worker: Worker) -> Event:
        job = worker.job
        try:
            answer = worker.connection.recv()
        except (EOFError, OSError):
            return job, Ended(lost=self._retire(worker))
        if isinstance(answer, Ended):
            worker.job = None
            if worker in self._worn:
                self._retire(worker)
        return job, answer

    def _watch_workers(self) -> list[Event]:
        if time.monotonic() - self._watched < WATCH_SECONDS:
            return []
        self._watched = time.monotonic()
        events: list[Event] = []
        for worker in list(self._workers):
            held = worker.resident_bytes()
            if held > MEMORY_LIMIT:
                self._retire(worker)
                reason = f"the prover took over {MEMORY_LIMIT >> 20} MB and was stopped"
                events.append((worker.job, Ended(lost=reason)))
            elif held > RENEWAL_SIZE or self._watched - worker.born > RENEWAL_SECONDS:
                self._worn.add(worker)
        return events

    def _retire(self, worker: Worker) -> str:
        self._workers.remove(worker)
        self._worn.discard(worker)
        return worker.stop()
