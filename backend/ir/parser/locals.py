"""The names inside one function: its values and blocks, which may be used before they appear."""

from __future__ import annotations

from collections.abc import Container
from typing import TYPE_CHECKING

from backend.ir.model import Argument, Block, Instruction, Signature, Value
from backend.ir.names import unquote
from backend.ir.parser.headers import HeaderReader
from backend.ir.types import Type

if TYPE_CHECKING:
    from backend.ir.parser.symbols import Symbols


class LocalReader(HeaderReader):
    def __init__(self, text: str, first_line: int, symbols: Symbols) -> None:
        super().__init__(text, first_line, symbols)
        self.values: dict[str, Argument | Instruction] = {}
        self.blocks: dict[str, Block] = {}
        self.awaited: dict[str, int] = {}
        """Names used but not yet defined, each with the place of its first use."""
        self.next_number = 0
        self.own: dict[str, Signature] = {}

    def global_value(self, token: str) -> Value:
        return self.own.get(token) or super().global_value(token)

    def typed_value(self) -> Value:
        return self.value(self.value_type())

    def value(self, type_: Type) -> Value:
        token = self.tokens[self.at]
        value = self.values.get(token)
        if value is None:
            if token[:1] != "%":
                return self.constant(type_)
            value = self.values[token] = Instruction("", type_, [])
            self._await(token, self.blocks)
        self.at += 1
        if value.type is not type_ and value.type != type_:
            raise self.error(f"{token} has type {value.type}, not {type_}")
        return value

    def block(self) -> Block:
        token = self.peek()
        if token not in self.blocks:
            if token[:1] != "%":
                raise self.expected("a label")
            self.blocks[token] = Block(unquote(token[1:]))
            self._await(token, self.values)
        self.at += 1
        return self.blocks[token]

    def _await(self, token: str, other_kind: Container[str]) -> None:
        self.awaited[token] = self.at
        if token in other_kind:
            self.at += 1
            raise self.error(f"{token} is used both as a value and as a label")

    def _claim(self, token: str) -> str:
        """The token under which a definition goes. One with no name takes the next number."""
        token = token or f"%{self.next_number}"
        if token[1:].isdigit():
            if len(token) > 11 or int(token[1:]) < self.next_number:
                raise self.error(f"{token[:20]} is out of order: the next is %{self.next_number}")
            self.next_number = int(token[1:]) + 1
        elif token in ("%", '%""'):
            raise self.error("expected a name after '%'")
        if (token in self.values or token in self.blocks) and self.awaited.pop(token, None) is None:
            raise self.error(f"{token} is defined twice")
        return token

    def name_argument(self, argument: Argument, token: str) -> None:
        token = self._claim(token)
        argument.name = unquote(token[1:])
        self.values[token] = argument

    def define_block(self, token: str) -> Block:
        token = self._claim(token)
        if token in self.values:
            raise self.error(f"{token} is a label, but is used as a value")
        return self.blocks.setdefault(token, Block(unquote(token[1:])))

    def define(self, token: str, node: Instruction) -> Instruction:
        """Name an instruction. The stand-in that earlier uses hold becomes that instruction."""
        if token >= "%A" and token not in self.values and token not in self.blocks:
            # Most names are new, unquoted and no numbers.
            node.name = token[1:]
            self.values[token] = node
            return node
        token = self._claim(token)
        node.name = unquote(token[1:])
        if token in self.blocks:
            raise self.error(f"{token} is a value, but is used as a label")
        stand_in = self.values.setdefault(token, node)
        if stand_in is node or not isinstance(stand_in, Instruction):
            return node
        if stand_in.type != node.type:
            raise self.error(f"{token} has type {node.type}, but is used as {stand_in.type}")
        for slot in Instruction.__slots__:
            setattr(stand_in, slot, getattr(node, slot))
        return stand_in

    def check_all_defined(self) -> None:
        for token, at in self.awaited.items():
            self.at = at + 1
            raise self.error(f"{token} is not defined")
