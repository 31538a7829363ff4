"""Ctrl-C and SIGTERM as a request to stop, so that a run still ends with its summary."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Request(threading.Event):
    def __call__(self, *_: object) -> None:
        self.set()


@contextmanager
def stop_request() -> Iterator[threading.Event]:
    """An event that either signal sets. Nested blocks share it, so one signal ends them all."""
    in_main = threading.current_thread() is threading.main_thread()
    outer = signal.getsignal(signal.SIGINT) if in_main else None
    requested = outer if isinstance(outer, _Request) else _Request()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()  # No other thread takes signals.
    previous = {number: signal.signal(number, requested) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
