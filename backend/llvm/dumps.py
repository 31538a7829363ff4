"""Cuts what LLVM's -print-* options write into dumps."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from backend.llvm.names import todays_name

Moment = Literal["before", "after"]
Scope = Literal["module", "function", "machine", "none"]

_HEADER = re.compile(r"\*\*\* ((?:IR (?:Dump|Pass|Deleted)|Final LLVM Code) .*) \*\*\*.*\n?")
_EVENT = re.compile(
    r"IR (?:Dump (Before|After)|Pass) (.*?)"
    r"(?: on .*?)?( invalidated| \(invalidated\))?"
)
_NOTHING_PRINTED = ("because no change", " ignored", " filtered out")
_DIAGNOSTIC = re.compile(
    r"^(?:(?:warning|remark|note|error|LLVM ERROR): \S|PLEASE submit|Stack dump|'.*' is not a "
    r"|(?:Running|Invalidating|Clearing|Skipping|Starting|Finished|Verifying) )",
    re.M,
)
_MACHINE_START, _MACHINE_END = "# Machine code for function ", "\n# End machine code"


class Dump(NamedTuple):
    moment: Moment
    pass_name: str
    """Empty for the compiler's input, and for the input of instruction selection."""
    scope: Scope
    """`none` where a pass ran on a loop, or deleted what it ran on, and the rest is not shown."""
    text: str
    beyond_function: bool = False
    """The pass ran on a module, or on a part of the call graph."""


def split_dumps(stderr: str) -> Iterator[Dump]:
    pieces = _HEADER.split(stderr)
    for header, text in zip(pieces[1::2], pieces[2::2], strict=True):
        if header.endswith(_NOTHING_PRINTED) or "PassManager<" in header:
            continue
        event = _EVENT.fullmatch(header)
        moment: Moment = "after" if event and event[1] != "Before" else "before"
        beyond = " on [module]" in header or " on (" in header
        yield Dump(moment, todays_name(event[2]) if event else "", *_content(text), beyond)


def _content(text: str) -> tuple[Scope, str]:
    if text.startswith(_MACHINE_START):
        end = text.find(_MACHINE_END)
        return ("machine", text[: end + 1]) if end >= 0 else ("none", "")
    if text.lstrip().startswith("; ModuleID"):
        diagnostic = _DIAGNOSTIC.search(text)
        return "module", text[: diagnostic.start()] if diagnostic else text.removesuffix("# ")
    end = text.rfind("\n}\n")
    return ("function", text[: end + 3]) if end >= 0 else ("none", "")


def machine_function_name(text: str) -> str:
    return text[len(_MACHINE_START) : text.index("\n")].rpartition(":")[0]
