"""What a build says about a target. Each question costs a process, and is asked once."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from backend.errors import InputError
from backend.ir.names import target_lines
from backend.llvm.driver import Driver, Tools, output_of, rejection, run_tool
from backend.llvm.dumps import split_dumps
from backend.llvm.names import todays_name
from backend.releases import has

# The loop makes the loop passes show themselves.
_SAMPLE = """
define void @sample(i1 %again) {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
"""
_IGNORED_SETTING = re.compile(r"'.*' is not a recognized (?:feature|processor) for this target")


class Step(NamedTuple):
    name: str
    pass_id: str
    """What this release calls the pass on its command line. Some passes have no such name."""
    on_machine_code: bool


class Pipeline(NamedTuple):
    steps: tuple[Step, ...]
    """The passes that can be dumped, in order."""
    ids: frozenset[str] = frozenset()
    """Of all passes, analyses too."""


@cache
def target_layout(tools: Tools, triple: str, settings: tuple[str, ...] = ()) -> str | None:
    """The data layout of `triple`, if the build knows that target."""
    header = "\n".join(target_lines(triple, ""))
    outcome = run_tool(tools, "llc", [*settings, "-stop-after=codegenprepare"], header)
    if ignored := _IGNORED_SETTING.search(outcome.stderr):
        raise InputError(f"LLVM {tools.release}, {triple}: {ignored[0]}")
    layout = re.search(r'target datalayout = "(.*)"', output_of(outcome))
    return layout[1] if layout else None


def llc_pipeline(driver: Driver, arguments: Sequence[str]) -> Pipeline:
    """What llc runs with these arguments."""
    given = (*driver.reading, *driver.arguments, *arguments)
    return _llc_pipeline(driver.tools, driver.module.triple, given)


def llc_runs(driver: Driver, name: str, arguments: Sequence[str]) -> bool:
    return any(step.name == name for step in llc_pipeline(driver, arguments).steps)


@cache
def _llc_pipeline(tools: Tools, triple: str, arguments: tuple[str, ...]) -> Pipeline:
    asking = [*arguments, "-print-after-all", "-debug-pass=Arguments"]
    outcome = run_tool(tools, "llc", asking, "\n".join([*target_lines(triple, ""), _SAMPLE]))
    listed = " ".join(re.findall(r"^Pass Arguments: (.*)", outcome.stderr, re.M))
    if not listed:
        raise rejection(tools, outcome)
    words = [word[1:] for word in listed.split()]
    if not has(tools.release, "print-after-any-pass"):
        manual = output_of(run_tool(tools, "llc", ["-help-hidden"], ""))
        words = [word for word in words if f" ={word} " in manual]
    ids = {todays_name(word): word for word in words}
    steps = tuple(
        Step(dump.pass_name, ids.get(dump.pass_name, ""), dump.scope == "machine")
        for dump in split_dumps(outcome.stderr)
    )
    return Pipeline(steps, frozenset(words))
