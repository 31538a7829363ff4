"""Split each GEP into its variable part and one constant byte offset.

Neighbouring accesses then share the variable part, and the offset folds into an addressing mode.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import Literal

from backend.builtin.context import Context
from backend.builtin.ir_passes.index_sums import (
    ANY_OR,
    EXTENDED_TRUNC,
    PASS_NAME,
    SEXT_WITHOUT_NSW,
    ZEXT_WITHOUT_NUW,
    Term,
    gep_fault,
    index_sum,
)
from backend.ir.cfg import reverse_postorder
from backend.ir.edit import FreshNames, remove_dead_code, substitute
from backend.ir.layout import DataLayout
from backend.ir.model import Constant, Function, Instruction, Value
from backend.ir.types import I8, ArrayType, IntType, PointerType, StructType, Type
from backend.ir.typing_rules import field_number, indexed_type

FIELD_AS_ELEMENT = gep_fault(
    "gep-field-as-element", "a field's offset is counted as if the struct were an array of it"
)
INBOUNDS_KEPT = gep_fault(
    "gep-inbounds-kept", "the split GEPs stay inbounds, though the first may leave the object"
)
FAULTS = (
    SEXT_WITHOUT_NSW,
    ZEXT_WITHOUT_NUW,
    ANY_OR,
    EXTENDED_TRUNC,
    FIELD_AS_ELEMENT,
    INBOUNDS_KEPT,
)

Form = Literal["typed", "bytes", "arithmetic"]
FORMS: dict[str, Form] = {
    PASS_NAME: "typed",
    f"{PASS_NAME}<lower-gep>": "bytes",
    f"{PASS_NAME}<lower-arithmetic>": "arithmetic",
}


@dataclass(frozen=True)
class Step:
    """What one index adds to the address: `terms * stride + offset` bytes."""

    index: Value
    terms: tuple[Term, ...]
    stride: int
    offset: int
    is_field: bool


def run(function: Function, context: Context, form: Form) -> bool:
    names = FreshNames(function)
    replacements: dict[Value, Value] = {}
    for block in reverse_postorder(function):
        body: list[Instruction] = []
        for node in block.instructions:
            body.append(node)
            if _has_variable_index(node):
                splitter = _Splitter(node, function.layout, context, names)
                if (address := splitter.split(form)) is not None:
                    replacements[node] = address
                    body[-1:] = splitter.emitted
        block.instructions = body
    if replacements:
        for node in function.instructions():
            substitute(node, replacements)
        remove_dead_code(function)
    return bool(replacements)


def _has_variable_index(node: Instruction) -> bool:
    return (
        node.opcode == "getelementptr"
        and isinstance(node.type, PointerType)
        and not all(isinstance(index, Constant) for index in node.operands[1:])
    )


class _Splitter:
    def __init__(
        self, gep: Instruction, layout: DataLayout, context: Context, names: FreshNames
    ) -> None:
        assert isinstance(gep.type, PointerType)
        assert gep.element is not None
        self.gep, self.element, self.space = gep, gep.element, gep.type.space
        self.layout, self.context, self.names = layout, context, names
        self.integer = IntType(layout.index_width(self.space))
        self.emitted: list[Instruction] = []

    def split(self, form: Form) -> Value | None:
        """The same address in two parts, or None where that does not pay."""
        steps = self._walk()
        # A typed GEP needs its fields to reach a variable index, so those stay in it.
        kept = steps[: max((at + 1 for at, step in enumerate(steps) if step.terms), default=0)]
        staying = sum(step.offset for step in kept if step.is_field and form == "typed")
        offset = self._constant(sum(step.offset for step in steps) - staying)
        if not offset.value:
            return None
        if form == "typed":
            if not self.context.costs.can_address(offset.signed, steps[-1].stride):
                return None
            indices = [step.index if step.is_field else self._total(step.terms) for step in kept]
            base = self.gep.operands[0]
            return self._gep(I8, self._gep(self.element, base, indices) if kept else base, [offset])
        parts = [*(self._bytes(step) for step in steps if step.terms and step.stride), offset]
        if form == "arithmetic" and self._address_is_an_integer():
            return self._add_as_integers(parts)
        return reduce(lambda base, part: self._gep(I8, base, [part]), parts, self.gep.operands[0])

    def _walk(self) -> list[Step]:
        """Indices are told apart by the type that they index, not by being constant."""
        steps = []
        outer: Type | None = ArrayType(0, self.element)
        for index in self.gep.operands[1:]:
            inner = indexed_type(outer, [index])
            assert inner is not None
            stride = self.layout.alloc_size(inner)
            if isinstance(outer, StructType):
                number = field_number(index) or 0
                offset = self.layout.field_offsets(outer)[number]
                if self.context.injects(FIELD_AS_ELEMENT):
                    offset = number * stride
                steps.append(Step(index, (), stride, offset, is_field=True))
            else:
                found = index_sum(index, self.integer.width, self.context)
                steps.append(Step(index, found.terms, stride, found.constant * stride, False))
            outer = inner
        return steps

    def _address_is_an_integer(self) -> bool:
        return (
            self.layout.pointer_width(self.space) == self.integer.width
            and self.space not in self.layout.non_integral_spaces
        )

    def _constant(self, number: int) -> Constant:
        return Constant(self.integer, number % (1 << self.integer.width))

    def _emit(self, opcode: str, type_: Type, *operands: Value) -> Instruction:
        self.emitted.append(Instruction(opcode, type_, list(operands), self.names("split")))
        return self.emitted[-1]

    def _gep(self, element: Type, base: Value, indices: list[Value]) -> Value:
        """The pointer halfway may lie outside the object, so neither half keeps a flag."""
        gep = self._emit("getelementptr", self.gep.type, base, *indices)
        gep.element = element
        if self.context.injects(INBOUNDS_KEPT):
            gep.flags = self.gep.flags
        return gep

    def _total(self, terms: tuple[Term, ...]) -> Value:
        total: Value | None = None
        for term in sorted(terms, key=lambda term: term.negated):
            value = term.value
            for opcode, width in term.casts:
                value = self._emit(opcode, IntType(width), value)
            if term.negated:
                total = self._emit("sub", self.integer, total or self._constant(0), value)
            else:
                total = self._emit("add", self.integer, total, value) if total else value
        return total or self._constant(0)

    def _bytes(self, step: Step) -> Value:
        total, stride = self._total(step.terms), self._constant(step.stride)
        if stride.value == 1:
            return total
        if stride.value.bit_count() == 1:
            amount = self._constant(stride.value.bit_length() - 1)
            return self._emit("shl", self.integer, total, amount)
        return self._emit("mul", self.integer, total, stride)

    def _add_as_integers(self, parts: list[Value]) -> Value:
        address = self._emit("ptrtoint", self.integer, self.gep.operands[0])
        for part in parts:
            address = self._emit("add", self.integer, address, part)
        return self._emit("inttoptr", self.gep.type, address)
