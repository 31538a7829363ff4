"""The text of a machine function, which is parsed only when a proof needs it."""

from __future__ import annotations

import re
from functools import cached_property

from backend.errors import InputError
from backend.mir.model import Function
from backend.mir.parser import DUMP_HEADER, YAML_NAME, parse_function
from backend.mir.printer import print_function
from backend.releases import LATEST
from backend.targets import target_of

_BOOKKEEPING = re.compile(
    r"^(?:\d+B)?[ \t]+|^(?:#|Function Live Ins|save|restore).*|; predecessors.*|liveins:.*"
    r"|(?:killed|dead|renamable) |\(0x[0-9a-f]{8}\)(?:;.*)?",
    re.M,
)


class MachineListing:
    """One function: a dump from `# Machine code for function` on, or a YAML document."""

    def __init__(
        self, text: str, triple: str, origin: str = "<text>", line: int = 1, release: int = LATEST
    ) -> None:
        self.text = text
        self.triple = triple
        self.origin = origin
        self.line = line
        self.release = release

    @staticmethod
    def of(function: Function) -> MachineListing:
        """A snapshot of a function, which the caller may go on changing."""
        return _Built(function.copy())

    @cached_property
    def name(self) -> str:
        if header := DUMP_HEADER.search(self.text):
            return header[1]
        if field := YAML_NAME.search(self.text):
            return field[2]
        raise InputError(f"{self.origin}:{self.line}: the machine function has no name")

    @cached_property
    def function(self) -> Function:
        function = parse_function(self.text, target_of(self.triple), self.origin, self.line)
        function.release = self.release
        return function

    @cached_property
    def code(self) -> str:
        """The text without slot indexes, liveness and branch weights, for comparing and showing."""
        lines = filter(None, _BOOKKEEPING.sub("", self.text).split("\n"))
        return "\n".join([line if line.startswith("bb.") else f"  {line}" for line in lines])

    def same_as(self, other: object) -> bool:
        return isinstance(other, MachineListing) and (
            self.text == other.text or self.code == other.code
        )


class _Built(MachineListing):
    """Starts from the function, and is printed only when someone asks."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.name = function.name
        self.triple = function.target.triple

    @cached_property
    def text(self) -> str:  # type: ignore[override]
        return print_function(self.function)


def split_mir(
    text: str, triple: str, origin: str = "<text>", release: int = LATEST
) -> tuple[str, list[MachineListing]]:
    """The IR module of a .mir file, which may be empty, and its machine functions."""
    module, functions, line = "", [], 1
    for document in re.split(r"^---", text, flags=re.M):
        first, _, rest = document.partition("\n")
        if first.strip().startswith("|"):
            module = re.sub(r"^(?:  |\.\.\.$|#.*)", "", rest, flags=re.M)
        elif YAML_NAME.search(rest):
            functions.append(MachineListing(rest, triple, origin, line + 1, release))
        line += document.count("\n")
    return module, functions
