"""Coverage without instrumentation: what a stock compiler's own output says about a case."""

from __future__ import annotations

import re
from functools import lru_cache
from zlib import crc32

from backend.compiler import Trace
from backend.ir.model import Filler, Function, Instruction
from backend.ir.types import IntType, VectorType

_RESULT = r"(?:%([a-z]{2,})[-\w.]* = |.*? = )?"
_MODIFIERS = r"(?:(?:nsw|nuw|exact|disjoint|frame-setup|frame-destroy|tail) )*"
_OPERATION = re.compile(rf"{_RESULT}{_MODIFIERS}(?:call .*@(llvm\.[a-z]+)|([A-Za-z_]\w*))")
_SLOT = re.compile(r"^\d+B\t|\b(?:killed|dead|renamable) ", re.MULTILINE)
_UNDEF_BURDEN, _WIDE_BURDEN, _LOOP_FACTOR = 10, 3, 1.5


def _placed_lines(text: str) -> set[tuple[str, str]]:
    """Each instruction with the label of its block, so that one that only moved counts too."""
    lines, label = set(), ""
    for line in _SLOT.sub("\t", text).splitlines()[1:]:
        if line[:1] in (" ", "\t"):
            lines.add((label, line.strip()))
        elif line:
            label = line.partition(":")[0]
    return lines


@lru_cache(maxsize=4096)
def _form(line: str) -> str:
    """The opcode, and the word in the result's name: passes name values after the rewrite."""
    match = _OPERATION.match(line)
    return " ".join(filter(None, match.groups())) if match else ""


def patterns_of(trace: Trace) -> set[int]:
    """Numbers for what each pass removed, made and moved. They are the same in every process."""
    patterns = set()
    before = _placed_lines(trace.source.text) if trace.snapshots else set()
    for snapshot in trace.snapshots:
        after = _placed_lines(snapshot.code.text)
        old, new = {line for _, line in before - after}, {line for _, line in after - before}
        removed, made = set(map(_form, old - new)), set(map(_form, new - old))
        changes = {
            "removed": removed - made,
            "made": made - removed,
            "altered": made & removed,
            "moved": set(map(_form, old & new)),
        }
        patterns.add(snapshot.pass_name)
        for change, forms in changes.items():
            patterns.update(f"{snapshot.pass_name} {change} {form}" for form in forms)
        before = after
    return {crc32(pattern.encode(errors="replace")) for pattern in patterns}


def _burden(node: Instruction) -> int:
    type_ = node.type
    if any(isinstance(operand, Filler) for operand in node.operands):
        return _UNDEF_BURDEN
    if isinstance(type_, VectorType) or (isinstance(type_, IntType) and type_.width > 64):
        return _WIDE_BURDEN
    return max(1, len(node.blocks))


def burden_of(function: Function) -> float:
    """How costly a case looks to prove, in plain instructions. A clock would not be repeatable."""
    places = {block: place for place, block in enumerate(function.blocks)}
    loops = any(places[after] <= places[block] for block in places for after in block.successors)
    return sum(map(_burden, function.instructions())) * (_LOOP_FACTOR if loops else 1)
