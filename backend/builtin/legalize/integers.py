"""Integers of 1 to 64 bits, each in the low bits of a register, with junk above it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from backend.builtin.legalize.graph import Graph, Node
from backend.ir.vocabulary import SHIFTS

_COMMUTATIVE = frozenset({"add", "mul", "and", "or", "xor"})
_ZERO_IS_NEUTRAL = frozenset({"add", "or", "xor", *SHIFTS})
_READS_UPPER_BITS = {
    **dict.fromkeys(("lshr", "udiv", "urem"), False),
    **dict.fromkeys(("ashr", "sdiv", "srem"), True),
}
"""The operations in whose result junk would show, and whether they are signed."""


def register_size(width: int) -> int:
    return 32 if width <= 32 else 64


def ones(width: int) -> int:
    return (1 << width) - 1


def to_signed(value: int, width: int) -> int:
    half = 1 << (width - 1)
    return (value + half) % (2 * half) - half


def constant(graph: Graph, value: int, width: int) -> Int:
    node = graph.pure("constant", register_size(width), (), to_signed(value, width))
    return Int(graph, node, width)


@dataclass(slots=True)
class Int:
    """Each operation adds its nodes to the graph's last block."""

    graph: Graph
    node: Node
    width: int

    def like(self, value: Int | int) -> Int:
        return value if isinstance(value, Int) else constant(self.graph, value, self.width)

    def _made(self, op: str, width: int, *operands: Node, number: int = 0, word: str = "") -> Int:
        node = self.graph.pure(op, register_size(width), operands, number, word)
        return Int(self.graph, node, width)

    def trunc(self, width: int) -> Int:
        if self.node.constant is not None:
            return constant(self.graph, self.node.number, width)
        if register_size(width) < self.node.size:
            return self._made("trunc", width, self.node)
        return Int(self.graph, self.node, width)

    def zext(self, width: int) -> Int:
        """To that width, by extending or truncating."""
        if width <= self.width:
            return self if width == self.width else self.trunc(width)
        if self.node.constant is not None:
            return constant(self.graph, self.node.number & ones(self.width), width)
        whole = Int(self.graph, self.node, self.node.size)
        if self.node.unsigned_bits > self.width:
            whole &= ones(self.width)
        if width > whole.width:
            return self._made("zext", width, whole.node)
        return Int(self.graph, whole.node, width)

    def sext(self, width: int) -> Int:
        if width <= self.width or self.node.constant is not None:
            return self.trunc(width)
        whole = Int(self.graph, self.node, self.node.size)
        if self.node.signed_bits > self.width:
            if self.width in (8, 16):
                return self._made("sext", width, self.node, number=self.width)
            spare = whole.width - self.width
            whole = (whole << spare).binary("ashr", spare)
        if width > whole.width:
            return self._made("sext", width, whole.node, number=32)
        return Int(self.graph, whole.node, width)

    def extend(self, width: int, signed: bool) -> Int:
        return self.sext(width) if signed else self.zext(width)

    def clean(self, signed: bool) -> Node:
        """The whole register, with an extension in place of the junk."""
        return self.extend(self.node.size, signed).node

    def binary(self, op: str, operand: Int | int) -> Int:
        other = self.like(operand)
        if op in _COMMUTATIVE and self.node.constant is not None and other.node.constant is None:
            return other.binary(op, self)
        if other.node.constant is not None:
            number = other.node.number & ones(self.width)
            if number == 0 and op in _ZERO_IS_NEUTRAL:
                return self
            if op == "sub":
                return self + -number
            if op == "mul" and number.bit_count() == 1:
                return self << number.bit_length() - 1
            if op in SHIFTS and number >= self.width:
                return self.like(0)
        if op == "or" and (merged := self._insert(other) or other._insert(self)):
            return merged
        signed = _READS_UPPER_BITS.get(op)
        left = self.node if signed is None else self.clean(signed)
        if op in SHIFTS:
            # The hardware reads only five or six bits of the amount.
            right = other.node if self.width >= 5 else other.clean(signed=False)
        else:
            right = other.node if signed is None else other.clean(signed)
        return self._made(op, self.width, left, right)

    def _insert(self, low: Int) -> Int | None:
        """`x & ~mask | low`, where the mask is a subregister that `low` fits in."""
        if self.node.op != "and" or (kept := self.node.operands[1].constant) is None:
            return None
        mask = ~kept & ones(self.width)
        bits, part = mask.bit_length(), low.node
        fits = part.unsigned_bits <= bits < self.width
        if not fits or mask != ones(bits) or bits not in self.graph.insert_widths:
            return None
        while part.op == "zext" or (part.op == "and" and part.operands[1].constant == mask):
            part = part.operands[0]
        return self._made("insert", self.width, self.node.operands[0], part, number=bits)

    def __add__(self, other: Int | int) -> Int:
        return self.binary("add", other)

    def __sub__(self, other: Int | int) -> Int:
        return self.binary("sub", other)

    def __mul__(self, other: Int | int) -> Int:
        return self.binary("mul", other)

    def __and__(self, other: Int | int) -> Int:
        return self.binary("and", other)

    def __or__(self, other: Int | int) -> Int:
        return self.binary("or", other)

    def __xor__(self, other: Int | int) -> Int:
        return self.binary("xor", other)

    def __lshift__(self, other: Int | int) -> Int:
        return self.binary("shl", other)

    def __rshift__(self, other: Int | int) -> Int:
        return self.binary("lshr", other)

    def compare(self, predicate: str, other: Int | int) -> Int:
        signed = predicate[0] == "s"
        left, right = self.clean(signed), self.like(other).clean(signed)
        return self._made("set", 1, left, right, word=predicate)

    def as_comparison(self) -> Node:
        """The `set` that gives this `i1`. Whoever needs the flags repeats its comparison."""
        return self.node if self.node.op == "set" else self.compare("ne", 0).node

    def choose(self, if_true: Int, if_false: Int | int) -> Int:
        test = self.as_comparison()
        arms = if_true.node, if_true.like(if_false).node
        return self._made("choose", if_true.width, *test.operands, *arms, word=test.word)


def regroup(parts: Sequence[Int], widths: Iterable[int]) -> list[Int]:
    """The same bits, least significant first, cut to other widths. Zeros follow the last part."""
    results: list[Int] = []
    index = taken = 0
    for width in widths:
        slices, filled = [], 0
        while filled < width and index < len(parts):
            part = parts[index]
            count = min(width - filled, part.width - taken)
            whole = Int(part.graph, part.node, part.node.size)
            slices.append((whole >> taken).trunc(count).zext(width) << filled)
            filled, taken = filled + count, taken + count
            if taken == part.width:
                index, taken = index + 1, 0
        results.append(reduce(or_, slices))
    return results
