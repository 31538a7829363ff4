"""A pool on Dask distributed. Each thread of a Dask worker drives one supervised local worker."""

from __future__ import annotations

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from backend.errors import InputError
from fuzzer.workers.local import LocalPool
from fuzzer.workers.pool import Ended, Event, Work, answers_to

CONNECT_SECONDS = 10
CENSUS_SECONDS = 1.0
ATTEMPTS = 4
"""A job is given up once this many Dask workers have died under it."""

_thread = threading.local()


def _run_supervised(work: Work, job: object) -> list[object]:
    """On a Dask worker: every answer to a job."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    if getattr(_thread, "work", None) != work:
        _thread.work, _thread.pool = work, LocalPool(work, 1)
    # Dask cannot stop a thread, so it only marks a task that nobody waits for.
    return answers_to(_thread.pool, job, given_up=lambda: task.state == "cancelled")


@dataclass
class _Attempt:
    job: object
    number: int = 1
    address: str = ""


class ClusterPool:
    """Admits only the Dask workers that answer the `admission` job as this machine does."""

    def __init__(
        self, address: str, work: Work, admission: object, notice: Callable[[str], None]
    ) -> None:
        self._work = work
        self._admission = admission
        self._notice = notice
        self._expected = [*work(admission), Ended()]
        self._client = _connect(address)
        self._threads: dict[str, int] = {}
        self._admitted: dict[str, bool] = {}
        self._free: Counter[str] = Counter()
        self._waiting: deque[_Attempt] = deque()
        self._running: dict[Any, _Attempt] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._counted = 0.0
        self.size = 0
        self._take_census()
        if not self._threads:
            notice(f"waiting for workers to join {address}")

    def submit(self, job: object) -> None:
        self._waiting.append(_Attempt(job))

    def cancel(self, job: object) -> None:
        self._waiting = deque(each for each in self._waiting if each.job is not job)
        for future in [key for key, each in self._running.items() if each.job is job]:
            self._withdraw(future)

    def poll(self, seconds: float) -> list[Event]:
        events = self._take_census()
        connected = self._client.status == "running"
        while connected and self._waiting and (address := next(iter(+self._free), None)):
            self._send(self._waiting.popleft(), address)
        with suppress(Empty):
            events += self._collect(self._finished.get(timeout=seconds))
        return events

    def close(self) -> None:
        self._client.close(timeout=1)

    def _send(self, attempt: _Attempt, address: str) -> None:
        attempt.address = address
        self._free[address] -= 1
        future = self._client.submit(
            _run_supervised, self._work, attempt.job, workers=[address], pure=False
        )
        self._running[future] = attempt
        future.add_done_callback(self._finished.put)

    def _withdraw(self, future: Any) -> _Attempt:
        """Forget a future. Dask drops a task that nobody waits for."""
        attempt = self._running.pop(future)
        self._free[attempt.address] += 1
        future.release()
        return attempt

    def _collect(self, future: Any) -> list[Event]:
        if future not in self._running:
            return []
        try:
            answers = future.result(timeout=CENSUS_SECONDS)
        except Exception as error:
            if self._running[future].job is not self._admission:
                return self._retry(self._withdraw(future), repr(error))
            answers = [Ended(lost=repr(error))]
        attempt = self._withdraw(future)
        if attempt.job is self._admission:
            self._admit(attempt.address, answers)
            return []
        return [(attempt.job, answer) for answer in answers]

    def _retry(self, attempt: _Attempt, cause: str) -> list[Event]:
        if attempt.number == ATTEMPTS:
            return [(attempt.job, Ended(lost=f"it failed on {ATTEMPTS} Dask workers: {cause}"))]
        self._waiting.append(_Attempt(attempt.job, attempt.number + 1))
        return []

    def _admit(self, address: str, answers: list[Any]) -> None:
        self._admitted[address] = answers == self._expected
        if self._admitted[address]:
            self._free[address] = self._threads[address]
            self.size += self._threads[address]
            return
        end = answers[-1]
        problem = end.lost or end.bad_input or end.own_bug
        problem = problem or f"it has {answers[0]}, and this machine has {self._expected[0]}"
        self._notice(f"refused worker {address}: {problem}")
        if not any(self._admitted.get(each, True) for each in self._threads):
            raise InputError(f"every worker of the cluster was refused. The last: {problem}")

    def _take_census(self) -> list[Event]:
        """Test the workers that have joined, and run again what those that left had."""
        if time.monotonic() - self._counted < CENSUS_SECONDS:
            return []
        self._counted = time.monotonic()
        try:
            threads = self._client.nthreads(callback_timeout=CENSUS_SECONDS / 2)
        except (OSError, RuntimeError, AttributeError):  # The last: a closed client has no peer.
            if self._client.status == "closed":
                raise InputError("lost the Dask scheduler") from None
            return []
        before, self._threads = self._threads, threads
        for address in threads.keys() - before.keys():
            self._send(_Attempt(self._admission), address)
        events = []
        for address in before.keys() - threads.keys():
            self._notice(f"lost worker {address}: its batches will run again")
            for future in [key for key, each in self._running.items() if each.address == address]:
                if (attempt := self._withdraw(future)).job is not self._admission:
                    events += self._retry(attempt, "the worker died")
            del self._free[address]
            self.size -= before[address] * self._admitted.pop(address, False)
        return events


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask: pip install 'passproof[cluster]'") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
