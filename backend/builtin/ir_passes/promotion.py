"""One step of promotion: move an extension up through the instruction that feeds it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from backend.builtin.context import Context, Fault
from backend.builtin.ir_passes.integers import cast_constant, width_of
from backend.builtin.ir_passes.transaction import Transaction
from backend.ir.edit import FreshNames
from backend.ir.model import Constant, Function, Instruction, Value

EXTENSIONS = ("sext", "zext")


def ext_fault(name: str, description: str) -> Fault:
    return Fault(name, "codegenprepare", "ext", "aarch64", description)


MAY_WRAP = ext_fault("ext-may-wrap", "an extension is promoted through arithmetic that may wrap")
CONSTANT_SIGN = ext_fault("ext-constant-sign", "a constant operand is extended with the wrong sign")
ROLLBACK_FLAG = ext_fault(
    "ext-rollback-flag", "a rollback leaves the wide instruction's flags on the narrow one"
)
ROLLBACK_OPERAND = ext_fault(
    "ext-rollback-operand", "a rollback leaves an extension on the operand of the cast it absorbed"
)

_WRAPPING = ("add", "sub", "mul", "shl")
_NO_WRAP = {"sext": "nsw", "zext": "nuw"}
_COMMUTING = {"sext": ("and", "or", "xor", "ashr"), "zext": ("and", "or", "xor", "lshr")}
_WIDE_FLAGS = {"sext": frozenset(["nsw"]), "zext": frozenset(["nuw", "nsw"])}
"""What fits the narrow type unsigned also fits the wide type signed."""


@dataclass(frozen=True)
class Step:
    extensions: list[Instruction]
    """Those that now stand one level higher."""
    cost: int
    """Of the instructions created, less that of those removed."""


class Promoter:
    def __init__(self, function: Function, context: Context) -> None:
        self.context = context
        self.edits = Transaction(function)
        self._names = FreshNames(function)
        self._widened: dict[Value, tuple[str, int] | None] = {}
        """Each widened instruction, with the extension and the width that it stands for."""

    def step(self, extension: Instruction) -> Step | None:
        """Promote by one level, where that keeps the meaning."""
        source = extension.operands[0]
        if not isinstance(source, Instruction) or source not in self.edits.homes:
            return None
        if self.is_bundled(source):
            return None
        if self._absorbs(extension, source):
            return self._absorb(extension, source)
        return self._widen(extension, source) if self._commutes(extension, source) else None

    def is_bundled(self, node: Instruction) -> bool:
        """Operand bundles are left as they are."""
        return any(user.site and user.site.bundles for user in self.edits.users[node])

    def _cost(self, cast: Instruction) -> int:
        widths, costs = (width_of(cast.operands[0]), width_of(cast)), self.context.costs
        if cast.opcode == "trunc":
            return int(not costs.is_free_trunc(*widths))
        return int(not (cast.opcode == "zext" and costs.is_free_zext(*widths)))

    def _absorbs(self, extension: Instruction, cast: Instruction) -> bool:
        if cast.opcode != "trunc":
            return cast.opcode in ("zext", extension.opcode)
        wide = cast.operands[0]
        origin = self._widened.get(wide)
        if isinstance(wide, Instruction) and wide.opcode in EXTENSIONS:
            origin = wide.opcode, width_of(wide.operands[0])
        # The trunc must cut off only bits that the same kind of extension made.
        return (
            origin is not None
            and origin[0] == extension.opcode
            and origin[1] <= width_of(cast)
            and width_of(wide) <= width_of(extension)
        )

    def _absorb(self, extension: Instruction, cast: Instruction) -> Step:
        edits, source = self.edits, cast.operands[0]
        saved = self._cost(extension)
        remaining = [extension] if source.type != extension.type else []
        if remaining:
            edits.set_operand(extension, 0, source)
            if self.context.injects(ROLLBACK_OPERAND):
                edits.forget_last()
            edits.set(extension, "flags", frozenset())
            if cast.opcode == "zext":
                edits.set(extension, "opcode", "zext")
        else:
            edits.redirect(extension, source)
            edits.remove(extension)
        if not edits.users[cast]:
            saved += self._cost(cast)
            edits.remove(cast)
        return Step(remaining, sum(map(self._cost, remaining)) - saved)

    def _commutes(self, extension: Instruction, node: Instruction) -> bool:
        if node.opcode in _WRAPPING:
            cannot_wrap = _NO_WRAP[extension.opcode] in node.flags
            return self.context.requires(cannot_wrap, unless=MAY_WRAP)
        return node.opcode in _COMMUTING[extension.opcode]

    def _widen(self, extension: Instruction, node: Instruction) -> Step:
        edits, kind, narrow = self.edits, extension.opcode, node.type
        saved = self._cost(extension)
        edits.on_rollback(partial(self._widened.update, {node: self._widened.get(node)}))
        self._widened[node] = kind, width_of(node)
        truncs = []
        if len(edits.users[node]) > 1:
            truncs.append(Instruction("trunc", narrow, [node], self._names("narrow")))
            edits.insert_after(node, truncs[0])
            edits.redirect(node, truncs[0], but=[extension, *truncs])
        edits.set(node, "type", extension.type)
        if node.opcode in _WRAPPING:
            edits.set(node, "flags", _WIDE_FLAGS[kind])
            if self.context.injects(ROLLBACK_FLAG):
                edits.forget_last()
        edits.redirect(extension, node)
        edits.remove(extension)
        extensions = self._extend_operands(node, kind)
        return Step(extensions, sum(map(self._cost, extensions + truncs)) - saved)

    def _extend_operands(self, node: Instruction, kind: str) -> list[Instruction]:
        created: dict[Value, Instruction] = {}
        for at, operand in enumerate(list(node.operands)):
            if isinstance(operand, Constant):
                signed = (kind == "sext") != self.context.injects(CONSTANT_SIGN)
                wide = cast_constant(operand, "sext" if signed else "zext", width_of(node))
                self.edits.set_operand(node, at, wide)
                continue
            if operand not in created:
                created[operand] = Instruction(kind, node.type, [operand], self._names("wide"))
                self.edits.insert_before(node, created[operand])
            self.edits.set_operand(node, at, created[operand])
        return list(created.values())
