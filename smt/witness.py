"""A counterexample in words: the inputs, each value, and the first place where the sides part."""

from __future__ import annotations

from collections.abc import Iterator

from backend.ir.model import Instruction
from backend.ir.types import VOID, IntType, PointerType, Type, VectorType, members_of
from smt import terms as bv
from smt.ir.behaviour import Behaviour
from smt.memory import origin
from smt.memory.history import Plane
from smt.terms import Assignment, Term
from smt.values import Scalar, Value, leaves
from smt.verdict import Witness
from smt.world import World

MAX_SHOWN_BYTES = 32


class Describer:
    def __init__(self, world: World, model: Assignment) -> None:
        self.world = world
        self.model = model
        self._names = {number: known.label for number, known in world.objects.known.items()}
        for argument, value in zip(world.signature.arguments, world.arguments, strict=True):
            for leaf in leaves(value):
                if leaf.origin and not model[leaf.poison]:
                    number = model[origin.object_of(leaf.origin)]
                    self._names.setdefault(number, f"obj({argument.name})")

    def witness(
        self, source: Behaviour, target: Behaviour | None, words: tuple[str, str]
    ) -> Witness:
        old, new = self.values(source), self.values(target) if target else {}
        parting = (
            name for name, value in new.items() if old.get(name, "poison") not in (value, "poison")
        )
        named = next((name for name in parting if not name[1:].isdigit()), "")
        return Witness(dict(self.inputs(source)), *words, old, new, named)

    def value(self, value: Value, type_: Type) -> str:
        if isinstance(value, list):
            parts = ", ".join(map(self.value, value, members_of(type_)))
            return f"<{parts}>" if isinstance(type_, VectorType) else f"{{{parts}}}"
        if self.model[value.poison]:
            return "poison"
        if isinstance(type_, PointerType) and value.origin:
            loose = " (from an integer)" if self.model[origin.is_loose(value.origin)] else ""
            return self.pointer(value.bits, origin.object_of(value.origin)) + loose
        bits = self.model[value.bits]
        return _number(bits, value.bits.width) if isinstance(type_, IntType) else hex(bits)

    def pointer(self, address: Term, obj: Term) -> str:
        if not self.model[obj]:
            return hex(self.model[address]) if self.model[address] else "null"
        offset = bv.signed(self.model[address - self.world.objects.base(obj)], address.width)
        return self._name(obj) + (f"{offset:+}" if abs(offset) < 1 << 20 else f"{offset:+#x}")

    def byte(self, byte: Scalar, with_origin: bool) -> str:
        if self.model[byte.poison]:
            return "poison"
        text = f"{self.model[byte.bits]:#04x}"
        if with_origin and byte.origin and self.model[obj := origin.object_of(byte.origin)]:
            return f"{text}, part of a pointer into {self._name(obj)}"
        return text

    def undefined_behaviour(self, behaviour: Behaviour) -> str:
        broken = (place for condition, place in behaviour.requirements if not self.model[condition])
        return f"undefined behaviour {_place(next(broken))}"

    def values(self, behaviour: Behaviour) -> dict[str, str]:
        """What each instruction gave the last time that it ran."""
        return {
            f"%{instruction.name}": self.value(value, instruction.type)
            for guard, instruction, value in behaviour.trace
            if instruction.type != VOID and self.model[guard]
        }

    def inputs(self, source: Behaviour) -> Iterator[tuple[str, str]]:
        world, model = self.world, self.model
        for argument, value in zip(world.signature.arguments, world.arguments, strict=True):
            yield f"%{argument.name}", self.value(value, argument.type)
        accesses = [access for access in source.accesses if model[access.guard]]
        pointers = (leaf for leaf in leaves(world.arguments) if not model[leaf.poison])
        objects = [origin.object_of(leaf.origin) for leaf in pointers if leaf.origin]
        for obj in objects + [access.obj for access in accesses]:
            if model[obj] and model[obj] not in world.objects.known:
                yield self._name(obj), self._extent(obj)
        for access in sorted(accesses, key=lambda each: model[each.size]):  # The longest stays.
            if not access.writes and not model[origin.is_local(access.obj)]:
                start, size = access.pointer.bits, min(model[access.size], MAX_SHOWN_BYTES)
                contents = " ".join(
                    self._initial_byte(start + at, access.obj) for at in range(size)
                )
                known = world.objects.known.get(model[access.obj])
                if not (known and known.readonly):
                    yield f"bytes at {self.pointer(start, access.obj)}", contents
        for call in source.calls:
            if model[call.guard] and model[bv.eq(call.ordinal, world.returning_calls)]:
                ending = "unwinds" if model[world.unwinds] else "never returns"
                yield f"call {model[call.ordinal] + 1}, of @{call.name}", ending

    def _name(self, obj: Term) -> str:
        return self._names.get(self.model[obj], f"obj#{self.model[obj]}")

    def _extent(self, obj: Term) -> str:
        objects, model = self.world.objects, self.model
        notes = (("freed", objects.dead(obj)), ("read-only", objects.readonly(obj)))
        extent = f"{model[objects.size(obj)]} bytes at {model[objects.base(obj)]:#x}"
        return ", ".join([extent, *[note for note, holds in notes if model[holds]]])

    def _initial_byte(self, address: Term, obj: Term) -> str:
        poison, bits = (self.world.memory.read(p, address, obj) for p in (Plane.POISON, Plane.BITS))
        return "poison" if self.model[poison] else f"{self.model[bits]:02x}"


def _number(bits: int, width: int) -> str:
    if width == 1:
        return "true" if bits else "false"
    value = bv.signed(bits, width)
    return str(value) if abs(value) < 1 << 20 else f"{value} ({bits:#x})"


def _place(instruction: Instruction | None) -> str:
    if instruction is None:
        return "on entry: an argument breaks its attributes"
    if instruction.name and instruction.type != VOID:
        return f"at %{instruction.name} = {instruction.opcode}"
    return f"at a {instruction.opcode}" if instruction.opcode != "unreachable" else "at unreachable"
