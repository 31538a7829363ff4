"""How a command ends: what it prints, and its exit status."""

import json
import sys
from enum import IntEnum


class ExitStatus(IntEnum):
    FINE = 0
    WRONG = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def complain(message: str) -> None:
    print(f"passproof: {message}", file=sys.stderr)


def print_json(report: dict[str, object]) -> None:
    print(json.dumps(report, indent=2 if sys.stdout.isatty() else None))
