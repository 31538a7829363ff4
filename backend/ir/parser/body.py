"""Read a defined function, block by block."""

from __future__ import annotations

from bisect import bisect_right

from backend.errors import InputError, UnsupportedError
from backend.ir.model import Block, Function, Instruction
from backend.ir.names import is_plain
from backend.ir.parser.instructions import FORMS, InstructionReader
from backend.ir.types import VOID
from backend.ir.typing_rules import type_error
from backend.ir.vocabulary import TERMINATORS, UNMODELLED_OPCODES


class BodyReader(InstructionReader):
    def function(self, token: str) -> Function:
        signature = self.own[token] = self.signature()
        self.expect("{")
        blocks = [self._block()]
        while self.peek() not in ("}", "uselistorder"):
            blocks.append(self._block())
        while self.accept("uselistorder"):
            self.at = self.tokens.index("}", self.at) + 1
        self.check_all_defined()
        outline = self.symbols.outline
        return Function(signature, blocks, outline.layout, outline.triple)

    def _block(self) -> Block:
        tokens = self.tokens
        block = self.define_block(f"%{self.take()[:-1]}" if self.peek()[-1:] == ":" else "")
        while True:
            at = self.at
            name, opcode = "", tokens[at]
            if tokens[at + 1] == "=" and opcode[0] == "%":
                name, opcode = opcode, tokens[at + 2]
                self.at = at + 3
            else:
                self.at = at + 1
            form = FORMS.get(opcode)
            if form is None:
                raise self._no_instruction(opcode, block)
            node = form(self, opcode)
            node.line = self.first_line + bisect_right(self.line_ends, at)
            if tokens[self.at] == ",":
                self._attachments(node)
            if node.type is not VOID:
                node = self.define(name, node)
            elif name:
                raise self.error(type_error(node) or f"{name} names an instruction with no result")
            block.instructions.append(node)
            if opcode in TERMINATORS:
                return block

    def _no_instruction(self, word: str, block: Block) -> InputError | UnsupportedError:
        if word in UNMODELLED_OPCODES:
            return UnsupportedError(word)
        if word == "}" or word[-1:] == ":":
            return self.error(f"block %{block.name} does not end with a terminator")
        return self.error(f"expected an instruction, found '{word[:40]}'")

    def _attachments(self, node: Instruction) -> None:
        attached = {}
        while self.accept(","):
            if self.peek()[:1] != "!" or not is_plain(self.peek()[1:]):
                raise self.expected("metadata")
            kind = self.take()[1:]
            attached[kind] = self.metadata()
        node.metadata = attached
