"""Runs opt and llc on one module, and tells the user's mistakes from the compiler's."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from backend import process
from backend.batches import RunFailedError, seconds_for
from backend.compiler import Crash, Identity, Trace
from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.ir.names import target_lines
from backend.llvm.names import todays_name
from backend.process import Outcome

_CAUSE = re.compile(
    r"\*\*\* Bad machine code: .*|LLVM ERROR: .*|Assertion `.*|UNREACHABLE .*|error: \S.*"
)
_RUNNING = re.compile(r"""Running pass(?: '(.+?)' on| "(.+?)" on|: (\w+))""")
_INVALID = re.compile(
    r'Bad machine code|Broken (?:function|module) found(?: after pass "?(\w+))?|module is broken'
)
_POSITION = re.compile(r"<(?:stdin|string)>:(\d+):\d+: (?:error: )?(.*)")
_TOOL_PREFIX = re.compile(r"^(?:.*\b(?:opt|llc): |error: |LLVM ERROR: )+")
_NOISE = re.compile(r"PLEASE submit|Stack dump|\*\*\* IR |WARNING: failed to create target")


class Tools(Hashable, Protocol):
    @property
    def release(self) -> int: ...

    @property
    def identity(self) -> Identity: ...

    def command(self, tool: str) -> list[str]:
        """What starts `opt` or `llc`."""


class UnreadableError(InputError):
    """This release does not accept the module."""


def run_tool(tools: Tools, tool: str, arguments: Sequence[str], text: str) -> Outcome:
    stdin = text.encode(errors="surrogateescape")
    command = [*tools.command(tool), "-disable-symbolication", *arguments]
    return process.run(command, stdin, seconds=seconds_for(len(stdin)))


def output_of(outcome: Outcome) -> str:
    return outcome.stdout.decode(errors="surrogateescape")


@dataclass
class Driver:
    tools: Tools
    module: ModuleText
    reading: tuple[str, ...]
    """The arguments that decide how the module reads, before any pass runs."""
    arguments: tuple[str, ...]
    """The user's other arguments."""
    _accepted: set[tuple[str, ...]] = field(default_factory=set)

    @property
    def header(self) -> str:
        """A module for the same target with nothing in it."""
        return "\n".join([*target_lines(self.module.triple, self.module.layout.text), ""])

    def run(self, tool: str, arguments: Sequence[str], text: str, functions: int = 1) -> Outcome:
        """Only a crash on a single function comes back as a failed outcome."""
        arguments = (*self.reading, *self.arguments, *arguments)
        outcome = run_tool(self.tools, tool, arguments, text)
        if outcome.status:
            if arguments not in self._accepted:
                self._check_module()
                if (empty := run_tool(self.tools, tool, arguments, self.header)).status:
                    raise rejection(self.tools, empty)
                self._accepted.add(arguments)
            if functions > 1:
                raise RunFailedError(outcome)
        return outcome

    def reprinted(self, text: str) -> ModuleText:
        """The module as this release prints it, which is what tells whether a pass changed it."""
        outcome = run_tool(self.tools, "opt", (*self.reading, "-S"), text)
        if outcome.status:
            raise unreadable(self.tools, outcome, self.module.text, self.module.origin)
        return ModuleText(output_of(outcome), "LLVM's output")

    def _check_module(self) -> None:
        if not self._accepted:
            self.reprinted(self.module.text)


def rejection(tools: Tools, outcome: Outcome) -> InputError:
    return InputError(f"LLVM {tools.release} rejects the options: {_reason_for_refusal(outcome)}")


def unreadable(tools: Tools, outcome: Outcome, text: str, origin: str) -> UnreadableError:
    if found := _POSITION.search(outcome.stderr):
        place, cause = f"{origin}:{found[1]}", found[2]
    else:
        # The verifier gives no position, but quotes the instruction.
        quoted = re.search(r"^  (\S.*?)(?:, align \d+)?$", outcome.stderr, re.M)
        at = text.find(quoted[1]) if quoted else -1
        line = text.count("\n", 0, at) + 1
        place, cause = f"{origin}:{line}" if at >= 0 else origin, _reason_for_refusal(outcome)
    return UnreadableError(f"{place}: LLVM {tools.release} rejects it: {cause}")


def _reason_for_refusal(outcome: Outcome) -> str:
    errors = [found[0] for found in _CAUSE.finditer(outcome.stderr)]
    lines = [line for line in outcome.stderr.split("\n") if line.strip() and not _NOISE.match(line)]
    complaint = lines[0] if lines and "broken" in outcome.stderr else [*errors, *lines, ""][0]
    return _TOOL_PREFIX.sub("", complaint).partition("  Try: ")[0] or f"it {outcome.ending}"


def complaint_of(outcome: Outcome) -> str:
    """Why a compiler died, in one line."""
    cause = _CAUSE.search(outcome.stderr)
    if cause is None or outcome.hit_limit:
        return f"the compiler {outcome.ending}"
    return cause[0].strip("* ").removeprefix("LLVM ERROR: ")


def failed_trace(
    trace: Trace, outcome: Outcome, suspect: str, without_dumps: Callable[[], Outcome]
) -> Trace:
    """End the trace of a run that failed. `suspect` is blamed if LLVM names no pass."""
    if outcome.hit_limit and not without_dumps().status:
        return Trace(trace.source, unsupported="a function too large to show after each pass")
    snapshots = trace.snapshots
    if invalid := _INVALID.search(outcome.stderr):
        last = snapshots[-1].pass_name if snapshots else suspect
        suspect = todays_name(invalid[1]) if invalid[1] else last
        snapshots = snapshots[:-1] if suspect == last else snapshots
    elif running := list(_RUNNING.finditer(outcome.stderr)):
        suspect = todays_name(running[-1][running[-1].lastindex or 0])
    return Trace(trace.source, snapshots, Crash(suspect, complaint_of(outcome)))
