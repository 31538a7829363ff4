"""Edits to a function that can be taken back."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from typing import Literal

from backend.ir.edit import homes, users
from backend.ir.model import Argument, Block, Function, Instruction, Value


class Transaction:
    """Keeps `users` and `homes` true through every edit and every rollback."""

    def __init__(self, function: Function) -> None:
        self.users = users(function)
        self.homes = homes(function)
        self.touched = False
        self._entry = function.blocks[0]
        self._undo: list[Callable[[], object]] = []

    def mark(self) -> int:
        return len(self._undo)

    def roll_back(self, mark: int = 0) -> None:
        while len(self._undo) > mark:
            self._undo.pop()()

    def commit(self) -> None:
        self._undo.clear()

    def on_rollback(self, undo: Callable[[], object]) -> None:
        self.touched = True
        self._undo.append(undo)

    def forget_last(self) -> None:
        """Let the last edit outlive a rollback."""
        self._undo.pop()

    def set(
        self, node: Instruction, attribute: Literal["opcode", "type", "flags"], value: object
    ) -> None:
        self.on_rollback(partial(setattr, node, attribute, getattr(node, attribute)))
        setattr(node, attribute, value)

    def set_operand(self, node: Instruction, at: int, value: Value) -> None:
        self.on_rollback(partial(self._set_operand, node, at, node.operands[at]))
        self._set_operand(node, at, value)

    def redirect(self, old: Value, new: Value, but: Collection[Instruction] = ()) -> None:
        """Replace the uses of a value."""
        for user in list(self.users[old]):
            if user not in but:
                self.set_operand(user, user.operands.index(old), new)

    def insert_before(self, anchor: Instruction, node: Instruction) -> None:
        block = self.homes[anchor]
        self._insert(block, block.instructions.index(anchor), node)

    def insert_after(self, definition: Instruction | Argument, node: Instruction) -> None:
        """At the first place where the value is at hand and the node may stand."""
        if isinstance(definition, Argument):
            block, at = self._entry, 0
        else:
            block = self.homes[definition]
            at = block.instructions.index(definition) + 1
        while block.instructions[at].opcode == "phi":
            at += 1
        self._insert(block, at, node)

    def remove(self, node: Instruction) -> None:
        self.on_rollback(partial(self._link, *self._unlink(node), node))

    def _insert(self, block: Block, at: int, node: Instruction) -> None:
        self._link(block, at, node)
        self.on_rollback(partial(self._unlink, node))

    def _set_operand(self, node: Instruction, at: int, value: Value) -> None:
        self._drop_use(node, node.operands[at])
        node.operands[at] = value
        self._add_use(node, value)

    def _link(self, block: Block, at: int, node: Instruction) -> None:
        block.instructions.insert(at, node)
        self.homes[node] = block
        for operand in node.operands:
            self._add_use(node, operand)

    def _unlink(self, node: Instruction) -> tuple[Block, int]:
        block = self.homes.pop(node)
        at = block.instructions.index(node)
        del block.instructions[at]
        for operand in node.operands:
            self._drop_use(node, operand)
        return block, at

    def _add_use(self, user: Instruction, value: Value) -> None:
        if isinstance(value, Instruction | Argument):
            self.users[value].append(user)

    def _drop_use(self, user: Instruction, value: Value) -> None:
        if isinstance(value, Instruction | Argument):
            self.users[value].remove(user)
