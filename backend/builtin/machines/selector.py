"""The rules that a target gives to instruction selection, and what they build with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from backend.builtin.legalize.graph import Node
from backend.builtin.machines.model import Machine
from backend.mir.model import Function, Instruction, Label, Operand, Register, Word


class Address(NamedTuple):
    """`base + (scaled << shift) + offset`."""

    base: Node
    offset: int = 0
    scaled: Node | None = None
    shift: int = 0


def _addresses(node: Node) -> Iterator[Address]:
    """The ways to see a node as an address, those that fold the most first."""
    bases = [(node, 0)]
    if node.op == "add" and node.operands[1].constant is not None:
        bases.insert(0, (node.operands[0], node.operands[1].number))
    for base, offset in bases:
        if base.op == "add":
            start, index = base.operands
            if index.op == "shl" and index.operands[1].constant is not None:
                yield Address(start, offset, index.operands[0], index.operands[1].number)
            yield Address(start, offset, index)
        yield Address(base, offset)


class Selector(ABC):
    """Nodes are selected last to first, so one that every user has folded is never selected."""

    def __init__(self, machine: Machine, function: Function) -> None:
        self.machine = machine
        self.function = function
        self.registers: dict[Node, Register] = {}
        self.code: list[Instruction] = []

    def use(self, node: Node) -> Register:
        """Ask for the node's value in a register."""
        if node not in self.registers:
            self.registers[node] = self.new(node.size)
        return self.registers[node]

    def new(self, width: int) -> Register:
        return self.function.new_register(self.machine.classes[width])

    def emit(self, opcode: str, result: Register, *inputs: Operand) -> Register:
        self.code.append(self.machine.build(opcode, result, *inputs))
        return result

    def do(self, opcode: str, *inputs: Operand) -> None:
        self.code.append(self.machine.build(opcode, None, *inputs))

    def index(self, width: int) -> Word:
        return Word(f"%subreg.{self.machine.subregisters[width]}")

    def low_part(self, node: Node, width: int) -> Register:
        if width == node.size:
            return self.use(node)
        return self.emit("EXTRACT_SUBREG", self.new(width), self.use(node), self.index(width))

    def any_extend(self, result: Register, node: Node) -> Register:
        """32 bits in a 64-bit register, with junk above them."""
        rest = self.emit("IMPLICIT_DEF", self.new(64))
        return self.emit("INSERT_SUBREG", result, rest, self.use(node), self.index(32))

    def whole(self, node: Node) -> Register:
        return self.use(node) if node.size == 64 else self.any_extend(self.new(64), node)

    def address(self, access: Node) -> Address:
        size = access.number // 8
        return next(a for a in _addresses(access.operands[0]) if self.can_fold(a, size))

    @abstractmethod
    def can_fold(self, address: Address, size: int) -> bool: ...

    @abstractmethod
    def constant(self, result: Register, node: Node) -> None: ...

    @abstractmethod
    def binary(self, result: Register, node: Node) -> None: ...

    @abstractmethod
    def sign_extend(self, result: Register, node: Node) -> None: ...

    @abstractmethod
    def compare(self, node: Node) -> int:
        """Set the flags, and give the condition code. Its lowest bit inverts it."""

    @abstractmethod
    def set(self, result: Register, condition: int) -> None: ...

    @abstractmethod
    def choose(self, result: Register, condition: int, if_true: Node, if_false: Node) -> None: ...

    @abstractmethod
    def load(self, result: Register, node: Node) -> None: ...

    @abstractmethod
    def store(self, node: Node) -> None: ...

    @abstractmethod
    def jump(self, label: Label, condition: int | None = None) -> None: ...

    @abstractmethod
    def leave(self, results: list[Register]) -> None: ...

    @abstractmethod
    def trap(self) -> None: ...

    def dot_product(self, result: Register, node: Node) -> None:
        """Only a machine with a vector class is asked."""
        raise NotImplementedError
