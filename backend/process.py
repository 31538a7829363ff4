"""Children with limits on time, memory and output, which never outlive this process."""

from __future__ import annotations

import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from backend.errors import InputError

MEMORY_LIMIT = 4 << 30
OUTPUT_LIMIT = 256 << 20
WALL_SECONDS_PER_CPU_SECOND = 3

# The guard leads the child's process group, and waits on a pipe whose other end only we hold.
# However we end, the kernel closes that pipe. No text from outside reaches this script.
_GUARD = ("/bin/sh", "-c", "read line; kill -s KILL 0")


@dataclass(frozen=True)
class Outcome:
    status: int
    """The exit status, or minus the signal that ended the child."""
    stdout: bytes
    stderr: str
    timed_out: bool = False

    @property
    def hit_limit(self) -> bool:
        return self.timed_out or self.status == -signal.SIGXFSZ

    @property
    def ending(self) -> str:
        """How the child ended, as a phrase."""
        if self.timed_out:
            return "ran past its time limit"
        if self.hit_limit:
            return "wrote more than its output limit"
        if self.status < 0:
            return f"died: {signal.strsignal(-self.status)}"
        return f"exited with status {self.status}"


def run(
    command: Sequence[str],
    stdin: bytes = b"",
    *,
    seconds: int = 10,
    memory: int = MEMORY_LIMIT,
    output: int = OUTPUT_LIMIT,
) -> Outcome:
    """Run `command` to its end, for at most `seconds` of CPU time."""
    with _scratch_file() as source, _scratch_file() as stdout, _scratch_file() as stderr:
        source.write(stdin)
        source.seek(0)
        with _spawn(command, source, stdout, stderr) as child:
            _limit(child, resource.RLIMIT_CPU, seconds)
            _limit(child, resource.RLIMIT_AS, memory)
            _limit(child, resource.RLIMIT_FSIZE, output)
            _limit(child, resource.RLIMIT_CORE, 0)
            with _deadline(child, seconds * WALL_SECONDS_PER_CPU_SECOND) as expired:
                status = child.wait()
        timed_out = expired.is_set() or status == -signal.SIGXCPU
        return Outcome(status, _read(stdout), _read(stderr).decode(errors="replace"), timed_out)


@contextmanager
def _spawn(
    command: Sequence[str],
    stdin: IO[bytes],
    stdout: IO[bytes],
    stderr: IO[bytes],
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a child. It ends with the block, and so does whatever it started."""
    with subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0) as guard:
        try:
            child = subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=stderr, process_group=guard.pid
            )
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from error
        with child:
            try:
                yield child
            finally:
                child.kill()
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(guard.pid, signal.SIGKILL)


@contextmanager
def _deadline(child: subprocess.Popen[bytes], seconds: float) -> Iterator[threading.Event]:
    """Kill `child` if the block lasts longer than `seconds`. The event tells whether it did."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        child.kill()

    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    try:
        yield expired
    finally:
        timer.cancel()


def _scratch_file() -> IO[bytes]:
    """A nameless file. LLVM writes its dumps a word at a time, which costs least in memory."""
    if sys.platform == "linux":
        return open(os.memfd_create("passproof"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def _limit(child: subprocess.Popen[bytes], kind: int, soft: int) -> None:
    # Set from outside, because a hook between fork and exec would copy our address space.
    if sys.platform == "linux":
        with suppress(ProcessLookupError):
            _, hard = resource.prlimit(child.pid, kind)
            lowest = soft if hard == resource.RLIM_INFINITY else min(soft, hard)
            resource.prlimit(child.pid, kind, (lowest, hard))
