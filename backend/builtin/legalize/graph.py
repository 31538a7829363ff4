"""The legal operations on whole 32- and 64-bit registers, in blocks."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(eq=False, slots=True)
class Node:
    """One operation. Besides the binary ones of the IR, `umulh` and `smulh`, these exist:

    constant        `number`, signed
    argument        arrives in the register `word`, extended from `number` bits if that is set
    phi             one operand for each of `blocks`
    trunc, zext     between 64 and 32 bits
    sext            from the low `number` bits
    insert          the first operand, with its low `number` bits taken from the second
    set, choose     compare two operands by the predicate `word`; give 1 or 0, or one of two more
    load, sload     `number` bits, zero- or sign-extended
    store           `number` bits of the second operand, at the first
    udot, sdot      the dot product of pairs of words of bytes, in both halves of the result
    branch          compare as `set` does, and go to one of two `blocks`
    jump, trap, ret the result of a `ret`, if any, leaves in the register `word`
    """

    op: str
    size: int
    operands: tuple[Node, ...]
    block: Block
    number: int = 0
    word: str = ""
    blocks: tuple[Block, ...] = ()
    unsigned_bits: int = 64
    """The register is known to hold the zero-extension of that many bits."""
    signed_bits: int = 64
    volatile: bool = False

    @property
    def constant(self) -> int | None:
        return self.number if self.op == "constant" else None


@dataclass(eq=False, slots=True)
class Block:
    nodes: list[Node] = field(default_factory=list)


class Graph:
    """Blocks in an order in which definitions come before uses, but for those of phis."""

    def __init__(self, insert_widths: frozenset[int]) -> None:
        self.insert_widths = insert_widths
        self.blocks: list[Block] = []
        self._known: dict[tuple[object, ...], Node] = {}

    def enter(self, block: Block) -> None:
        self.blocks.append(block)
        self._known = {}

    def append(
        self, op: str, size: int, operands: tuple[Node, ...] = (), number: int = 0, word: str = ""
    ) -> Node:
        block = self.blocks[-1]
        node = Node(op, size, operands, block, number, word)
        _note_extension(node)
        block.nodes.append(node)
        return node

    def pure(
        self, op: str, size: int, operands: tuple[Node, ...] = (), number: int = 0, word: str = ""
    ) -> Node:
        """An operation with no effect, which one block needs only once."""
        key = (op, size, operands, number, word)
        if key not in self._known:
            self._known[key] = self.append(op, size, operands, number, word)
        return self._known[key]


def _note_extension(node: Node) -> None:
    unsigned = signed = node.size
    match node.op:
        case "constant":
            unsigned = node.number.bit_length() if node.number >= 0 else unsigned
        case "load":
            unsigned = node.number
        case "sext" | "sload":
            signed = node.number
        case "set":
            unsigned = 1
        case "zext" | "and":
            unsigned = min([operand.unsigned_bits for operand in node.operands])
        case "lshr" if node.operands[1].constant is not None:
            unsigned = max(node.operands[0].unsigned_bits - node.operands[1].number, 0)
        case "ashr" if node.operands[1].constant is not None:
            signed = max(node.operands[0].signed_bits - node.operands[1].number, 1)
        case "trunc":
            unsigned = min(node.operands[0].unsigned_bits, unsigned)
            signed = min(node.operands[0].signed_bits, signed)
    node.unsigned_bits, node.signed_bits = unsigned, min(signed, unsigned + 1)
