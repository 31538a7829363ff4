"""Live progress on standard error: one line on a terminal, a line now and then in a log."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Callable

TERMINAL_SECONDS = 0.25
LOG_SECONDS = 5.0
CLEAR_LINE = "\r\x1b[K"


class StatusLine:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._interval = TERMINAL_SECONDS if self._live else LOG_SECONDS
        self._due = time.monotonic() + self._interval

    def update(self, describe: Callable[[], str]) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self._interval
        if self._live:
            self._write(describe()[: shutil.get_terminal_size().columns - 1])
        else:
            self.say(describe())

    def say(self, text: str) -> None:
        """Print text that stays."""
        self._write(f"{text}\n")

    def close(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        print(CLEAR_LINE * self._live + text, end="", file=sys.stderr, flush=True)
