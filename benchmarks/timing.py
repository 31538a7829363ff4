"""CPU time of whole processes, children included."""

import json
import re
import resource
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

PASSPROOF = str(Path(sys.executable).with_name("passproof"))
PEER_OPTIONS = ("--disable-undef-input", "--smt-to=3000")
BAD_USAGE = 2


class Run(NamedTuple):
    seconds: float
    """User and system time."""
    output: str
    status: int


def _seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(*command: object) -> Run:
    before = _seconds_of_children()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode == BAD_USAGE and command[0] == PASSPROOF:
        sys.exit(done.stderr)
    return Run(_seconds_of_children() - before, done.stdout, done.returncode)


def passproof(*arguments: object) -> tuple[float, dict[str, Any]]:
    seconds, output, _ = timed(PASSPROOF, *arguments, "--json", "--jobs", 1)
    return seconds, json.loads(output)


def undecided(counts: dict[str, int]) -> int:
    return counts.get("unknown", 0) + counts.get("unsupported", 0)


def alive2(peer: Path, source: Path, target: Path) -> tuple[float, dict[str, str]]:
    """Alive2's time, and its verdict on each function, in our words."""
    seconds, output, _ = timed(peer, *PEER_OPTIONS, source, target)
    verdicts = {}
    for report in output.split("-" * 40)[1:]:
        if name := re.search(r"^define .*?@([\w.]+)\(", report, re.MULTILINE):
            right, wrong = "seems to be correct" in report, "doesn't verify" in report
            verdicts[name[1]] = "proved" if right else "refuted" if wrong else "unknown"
    return seconds, verdicts
