"""One forked worker. A solver may crash, hang or eat memory in it, and the run goes on.

`multiprocessing.Process` will not do: a Dask worker may not start one, and it outlives `kill -9`.
"""

from __future__ import annotations

import fcntl
import gc
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn

from fuzzer.workers.pool import Work, perform

AT_WORK, AT_REST = 500_000, 5_000
"""New objects before a garbage collection. Between two answers most have gone by themselves, and
no proof's budget pays for the pause."""

_parent: Connection | None = None
"""Set in a worker only."""


def hand_over(answer: object) -> None:
    """In a worker, send the best answer so far, in case the job is stopped before its end."""
    if _parent:
        _parent.send(answer)


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """In a worker, have the kernel end the process after this long, even inside a solver."""
    if _parent is None:
        yield
        return
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class Worker:
    """The parent's handle on a worker, which leads a process group that holds its compilers."""

    def __init__(self, work: Work) -> None:
        self.job: object = None
        self.born = time.monotonic()
        self.connection, theirs = Pipe()
        lifeline, self._lifeline = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            _serve(work, theirs, lifeline)
        theirs.close()
        os.close(lifeline)

    def resident_bytes(self) -> int:
        import psutil

        return psutil.Process(self.pid).memory_info().rss

    def stop(self) -> str:
        """End the worker and its children, and say how it ended."""
        for kill in (os.kill, os.killpg):
            with suppress(ProcessLookupError, PermissionError):
                kill(self.pid, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        self.connection.close()
        os.close(self._lifeline)
        if code == -signal.SIGALRM:
            return "the prover hung and was stopped"
        cause = signal.strsignal(-code) if code < 0 else f"status {code}"
        return f"the worker process died ({cause})"


def _serve(work: Work, connection: Connection, lifeline: int) -> NoReturn:
    global _parent
    _parent = connection
    try:
        _detach(connection.fileno(), lifeline)
        while True:
            for answer in perform(work, connection.recv()):
                gc.set_threshold(AT_REST)
                connection.send(answer)
                gc.set_threshold(AT_WORK)
    finally:
        os._exit(1)


def _detach(connection: int, lifeline: int) -> None:
    gc.freeze()
    gc.set_threshold(AT_WORK)
    os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGIO):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(2, 1)  # Standard output is the report's alone.
    for inherited in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, connection, lifeline}:
        with suppress(OSError):
            os.close(inherited)
    # When the parent dies, this pipe closes and the kernel sends the whole group a fatal SIGIO.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
