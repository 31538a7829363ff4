"""Write for the releases before opaque pointers, as a front end of their time would have.

Each pointer gets its natural pointee, and a `bitcast` appears only where a use wants another.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from backend.ir.model import (
    Aggregate,
    Argument,
    Block,
    Constant,
    Filler,
    Function,
    Global,
    Instruction,
    Opaque,
    Signature,
    Value,
)
from backend.ir.types import PointerType, Type, VectorType, scalar_of
from backend.ir.typing_rules import indexed_type
from backend.ir.vocabulary import TYPE_ATTRIBUTES
from backend.ir.writer.module import ModuleWriter

_FREE_TO_CHOOSE = ("inttoptr", "bitcast", "addrspacecast", "phi", "select")


class TypedPointerWriter(ModuleWriter):
    def __init__(self, release: int) -> None:
        super().__init__(release)
        self._pointees: dict[Value, str] = {}
        self._called: set[str] = set()
        self._casts: list[str] = []
        self._edge_casts: dict[Block, dict[tuple[Value, str], str]] = defaultdict(dict)
        self._cast_names = (f"%cast.{number}" for number in count())
        self._taken: set[str] = set()

    def module(self, functions: Sequence[Function]) -> str:
        self._called = _functions_referred_to(functions)
        for function in functions:
            self._choose_pointees(function)
        return super().module(functions)

    def _choose_pointees(self, function: Function) -> None:
        """A pointer with no pointee of its own takes that of its first use."""
        signature = function.signature
        free: set[Value] = {
            node for node in function.instructions() if node.opcode in _FREE_TO_CHOOSE
        }
        if signature.name not in self._called:
            free.update(a for a in signature.arguments if not TYPE_ATTRIBUTES & set(a.attributes))
        for node in function.instructions():
            match node.opcode, node.operands:
                case "load", [address]:
                    pointee = node.type
                case "store", [stored, address]:
                    pointee = stored.type
                case "getelementptr", [address, *_] if node.element:
                    pointee = node.element
                case _:
                    continue
            if address in free:
                self._pointees.setdefault(address, self.type(pointee))
        for node in function.instructions():
            if node.opcode in ("phi", "select"):
                for inherited in filter(None, map(self._pointee, node.operands)):
                    self._pointees.setdefault(node, inherited)

    def _pointee(self, value: Value) -> str:
        if isinstance(value, Global):
            return self.type(value.content)
        if isinstance(value, Signature):
            value = self.as_declared(value) if value.name.startswith("llvm.") else value
            types = [self.parameter_type(a.type, a.attributes) for a in value.arguments]
            return f"{self.type(value.result)} ({', '.join(types + ['...'] * value.variadic)})"
        if isinstance(value, Instruction) and value.element:
            return self.type(indexed_type(value.element, value.operands[2:]) or value.element)
        return self._pointees.get(value, "")

    def type(self, type_: Type) -> str:
        if isinstance(type_, PointerType):
            return self.pointer_to("i8", type_)
        return super().type(type_)

    def pointer_to(self, pointee: str, pointer: Type) -> str:
        if isinstance(pointer, VectorType):
            return f"<{pointer.count} x {self.pointer_to(pointee, pointer.element)}>"
        assert isinstance(pointer, PointerType)
        return f"{pointee} addrspace({pointer.space})*" if pointer.space else f"{pointee}*"

    def type_of(self, value: Value) -> str:
        if isinstance(scalar_of(value.type), PointerType) and (pointee := self._pointee(value)):
            return self.pointer_to(pointee, value.type)
        if isinstance(value, Argument):
            return self.parameter_type(value.type, value.attributes)
        return self.type(value.type)

    def result_of(self, function: Function) -> str:
        if function.signature.name not in self._called:
            for block in function.blocks:
                last = block.instructions[-1]
                if last.opcode == "ret" and last.operands:
                    return self.type_of(last.operands[0])
        return super().result_of(function)

    def converted(self, value: Value, wanted: str) -> str:
        assembly = isinstance(value, Opaque) and value.text.startswith("asm")
        if assembly or isinstance(value, Constant | Filler) or self.type_of(value) == wanted:
            return self.value(value)
        conversion = f"{self.typed(value)} to {wanted}"
        if value not in self.locals:
            return f"bitcast ({conversion})"
        name = self._cast_name()
        self._casts.append(f"{name} = bitcast {conversion}")
        return name

    def _cast_name(self) -> str:
        self._taken = self._taken or set(self.locals.values())
        return next(name for name in self._cast_names if name not in self._taken)

    def incoming(self, value: Value, source: Block, wanted: str) -> str:
        if value not in self.locals or self.type_of(value) == wanted:
            return self.converted(value, wanted)
        return self._edge_casts[source].setdefault((value, wanted), self._cast_name())

    def bodies(self, function: Function) -> list[list[str]]:
        bodies = [self._with_casts(block) for block in function.blocks]
        for block, body in zip(function.blocks, bodies, strict=True):
            for (value, wanted), name in self._edge_casts[block].items():
                body.insert(-1, f"{name} = bitcast {self.typed(value)} to {wanted}")
        return bodies

    def _with_casts(self, block: Block) -> list[str]:
        lines = self._casts = []
        for node in block.instructions:
            lines.append(self.instruction(node))
        return lines


def _functions_referred_to(functions: Sequence[Function]) -> set[str]:
    """These keep plain `i8*` in their signatures, since their users must agree on the types."""
    work = [use for each in functions for node in each.instructions() for use in node.uses()]
    seen: set[Value] = set()
    while work:
        value = work.pop()
        if isinstance(value, Aggregate):
            work += value.members
        elif isinstance(value, Global | Signature | Instruction) and value not in seen:
            seen.add(value)
            if isinstance(value, Instruction):
                work += value.operands
            elif isinstance(value, Global) and value.initializer:
                work.append(value.initializer)
    return {value.name for value in seen if isinstance(value, Signature)}
