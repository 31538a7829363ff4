"""CPU time of whole processes, children included."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

PASSPROOF = str(Path(sys.executable).with_name("passproof"))
PEER_OPTIONS = ("--disable-undef-input", "--smt-to=3000")


def timed(*command: object) -> tuple[float, str]:
    """The user and system seconds that a command took, and what it printed."""
    before = os.times()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    after = os.times()
    user, system = after.children_user, after.children_system
    return user - before.children_user + system - before.children_system, done.stdout


def passproof(*arguments: object) -> tuple[float, dict[str, Any]]:
    seconds, output = timed(PASSPROOF, *arguments, "--json", "--jobs", 1)
    return seconds, json.loads(output)


def undecided(counts: dict[str, int]) -> int:
    return counts.get("unknown", 0) + counts.get("unsupported", 0)


def alive2(peer: Path, source: Path, target: Path) -> tuple[float, dict[str, str]]:
    """Alive2's time, and its verdict on each function, in our words."""
    seconds, output = timed(peer, *PEER_OPTIONS, source, target)
    verdicts = {}
    for report in output.split("-" * 40)[1:]:
        if name := re.search(r"^define .*?@([\w.]+)\(", report, re.MULTILINE):
            right, wrong = "seems to be correct" in report, "doesn't verify" in report
            verdicts[name[1]] = "proved" if right else "refuted" if wrong else "unknown"
    return seconds, verdicts
