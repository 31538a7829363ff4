"""Promote extensions until they meet a load, or until several addresses can share one.

Selection sees one block at a time, so an extension folds into a load only from that load's block.
"""

from __future__ import annotations

from backend.builtin.context import Context
from backend.builtin.ir_passes.integers import width_of
from backend.builtin.ir_passes.promotion import (
    CONSTANT_SIGN,
    EXTENSIONS,
    MAY_WRAP,
    ROLLBACK_FLAG,
    ROLLBACK_OPERAND,
    Promoter,
    ext_fault,
)
from backend.ir.cfg import reverse_postorder
from backend.ir.model import Argument, Function, Instruction, Value
from backend.ir.types import IntType, Type

MERGED_SIGNS = ext_fault("ext-merged-signs", "a zext is merged with a sext of the same load")
FAULTS = (MAY_WRAP, CONSTANT_SIGN, ROLLBACK_FLAG, ROLLBACK_OPERAND, MERGED_SIGNS)

STRESS = "stress-cgp-ext-ld-promotion"
DISABLE = "disable-cgp-ext-ld-promotion"
SWITCHES = (STRESS, DISABLE)

_MAX_DEPTH = 16
_MAX_DEBT = 1
"""Speculation may run this many instructions into the red: a load can pay for one."""

Head = tuple[Value, str, Type]
"""The value at the top of a chain, and how it is extended."""


def run(function: Function, context: Context) -> bool:
    extensions = [
        node
        for block in reverse_postorder(function)
        for node in block.instructions
        if node.opcode in EXTENSIONS and isinstance(node.type, IntType)
    ]
    if not extensions:
        return False
    mover = _Mover(function, context)
    for extension in extensions:
        mover.optimize(extension)
    return mover.edits.touched


def _load_under(extension: Instruction) -> Instruction | None:
    source = extension.operands[0]
    return source if isinstance(source, Instruction) and source.opcode == "load" else None


class _Mover(Promoter):
    def __init__(self, function: Function, context: Context) -> None:
        super().__init__(function, context)
        self._stress = context.has_switch(STRESS)
        self._max_depth = 0 if context.has_switch(DISABLE) else _MAX_DEPTH
        self._index_type = IntType(function.layout.index_width())
        self._waiting: dict[Head, list[Instruction]] = {}
        """The heads of address chains, each with the extensions that wait for a partner."""

    def optimize(self, extension: Instruction) -> None:
        if extension not in self.edits.homes or self.is_bundled(extension):
            return
        feeds_address = self._max_depth > 0 and self._feeds_address(extension)
        moved = self._promote([extension], debt=0, depth=self._max_depth)
        heads = [(each.operands[0], each.opcode, each.type) for each in moved]
        if loaded := list(filter(self._forms_extending_load, moved)):
            self._commit(loaded)
        elif feeds_address and any(head in self._waiting for head in heads):
            self._commit(moved)
            for head in heads:
                partners, self._waiting[head] = self._waiting.get(head, []), []
                for partner in partners:
                    if partner in self.edits.homes:
                        self._commit(self._promote([partner], debt=0, depth=self._max_depth))
        else:
            self.edits.roll_back()
            if feeds_address:
                self._waiting.update({head: [extension] for head in heads})

    def _promote(self, extensions: list[Instruction], debt: int, depth: int) -> list[Instruction]:
        """Move each extension up as far as pays, and list those that moved profitably."""
        moved = []
        for extension in extensions:
            last_good, legal = self.edits.mark(), self._is_legal(extension)
            step = self.step(extension) if depth else None
            profitable = []
            if step and (self._stress or (legal and debt + step.cost <= _MAX_DEBT)):
                higher = self._promote(step.extensions, max(debt + step.cost, 0), depth - 1)
                pays = self._stress or step.cost <= 0
                profitable = [each for each in higher if pays or self._load_pays_for(each)]
                if not step.extensions:
                    continue
            if not profitable:
                self.edits.roll_back(last_good)
            moved += profitable or [extension]
        return moved

    def _is_legal(self, extension: Instruction) -> bool:
        return width_of(extension) in self.context.costs.legal_widths

    def _load_pays_for(self, extension: Instruction) -> bool:
        """The narrow value is needed no more once all of a load's users are one extension."""
        load = _load_under(extension)
        return load is not None and all(
            (user.opcode, user.type) == (extension.opcode, extension.type)
            for user in self.edits.users[load]
        )

    def _forms_extending_load(self, extension: Instruction) -> bool:
        load = _load_under(extension)
        costs = self.context.costs
        return load is not None and costs.has_extending_load(width_of(load), width_of(extension))

    def _feeds_address(self, extension: Instruction) -> bool:
        users = self.edits.users[extension]
        is_index = any(user.opcode == "getelementptr" for user in users)
        return is_index and extension.type == self._index_type

    def _commit(self, extensions: list[Instruction]) -> None:
        for extension in extensions:
            if extension in self.edits.homes:
                self._share(extension)
        self.edits.commit()

    def _share(self, extension: Instruction) -> None:
        """Put an extension right after its source, where it serves for all its twins."""
        edits, source = self.edits, extension.operands[0]
        if not isinstance(source, Argument | Instruction) or not source.name:
            return
        twins = [user for user in edits.users[source] if self._are_twins(extension, user)]
        apart = isinstance(source, Instruction) and edits.homes[source] != edits.homes[extension]
        if twins or apart:
            edits.remove(extension)
            edits.insert_after(source, extension)
        for twin in twins:
            edits.set(extension, "flags", extension.flags & twin.flags)
            edits.redirect(twin, extension)
            edits.remove(twin)

    def _are_twins(self, extension: Instruction, other: Instruction) -> bool:
        if other is extension or other.opcode not in EXTENSIONS or other.type != extension.type:
            return False
        same_sign = other.opcode == extension.opcode
        if _load_under(extension):
            same_sign = self.context.requires(same_sign, unless=MERGED_SIGNS)
        return same_sign and not self.is_bundled(other)
