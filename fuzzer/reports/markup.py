"""Keep a user's text as text in Markdown and XML."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """XML has no way to write control characters, nor UTF-8 a name's stray bytes."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def code(text: object) -> str:
    """A Markdown code span. Unlike escapes, it also stops `@name` and `#1` from becoming links."""
    line = " ".join(printable(str(text)).split())
    ticks = _fence(line, 1)
    padding = " " * ("`" in line)
    return f"{ticks}{padding}{line}{padding}{ticks}" if line else ""


def block(lines: Iterable[str], language: str = "text") -> list[str]:
    text = printable("\n".join(lines)).rstrip("\n")
    return [_fence(text, 3) + language, text, _fence(text, 3)]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Numbers are plain, and every other cell is a code span."""
    cells = [
        [f"{each:,}" if isinstance(each, int) else _cell(each) for each in row] for row in rows
    ]
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)]


def _cell(text: object) -> str:
    """A table is cut at its bars before its code spans are read."""
    return re.sub(r"(\\*)\|", r"\1\1\\|", code(text))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
