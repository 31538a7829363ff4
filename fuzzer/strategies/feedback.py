"""Coverage without instrumentation: what a stock compiler's own output says about a case."""

from __future__ import annotations

import re
from collections import Counter
from zlib import crc32

from backend.compiler import Trace

_INCIDENTAL = re.compile(
    r";.*|::.*|[%$@][-\w.]+|-?\b\d\w*|\b(?:killed|dead|renamable) |^\S+:$", re.M
)


def _forms(text: str) -> Counter[str]:
    """The lines of a function less their names and numbers: opcodes, flags and types remain."""
    return Counter(map(str.strip, _INCIDENTAL.sub("", text).splitlines()[1:]))


def patterns_of(trace: Trace) -> set[int]:
    """A number for each pass that fired, and for each form of instruction that it made or removed.

    The numbers are the same in every process.
    """
    patterns = set()
    before = _forms(trace.source.text) if trace.snapshots else Counter()
    for snapshot in trace.snapshots:
        after = _forms(snapshot.code.text)
        patterns.add(snapshot.pass_name)
        patterns.update(f"{snapshot.pass_name}+{form}" for form in after - before)
        patterns.update(f"{snapshot.pass_name}-{form}" for form in before - after)
        before = after
    return {crc32(pattern.encode(errors="replace")) for pattern in patterns}
