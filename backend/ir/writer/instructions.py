"""Write one instruction."""

from __future__ import annotations

from backend.ir.intrinsics import implied_operands
from backend.ir.model import Attributes, Block, CallSite, Instruction, Signature, Value
from backend.ir.names import quote
from backend.ir.types import VOID, PointerType, Type
from backend.ir.vocabulary import (
    FAST_MATH,
    FLAGS,
    FLOAT_OPERATIONS,
    INTEGER_OPERATIONS,
    ORDERINGS,
    PREDICATES,
    TAIL_MARKERS,
    TYPE_ATTRIBUTES,
)
from backend.ir.writer.values import ValueWriter

_PAIRS = INTEGER_OPERATIONS | FLOAT_OPERATIONS | set(PREDICATES)


class InstructionWriter(ValueWriter):
    result = ""
    """The text of the type that the current function returns."""

    def incoming(self, value: Value, source: Block, wanted: str) -> str:
        """A phi's value along one edge."""
        return self.value(value)

    def instruction(self, node: Instruction) -> str:
        if node.opcode == "call":
            text = self._call(node)
        else:
            text = f"{self.opening(node)} {self._operands(node)}".rstrip()
        if node.align:
            text += f", align {node.align}"
        if node.opcode == "alloca" and isinstance(node.type, PointerType) and node.type.space:
            text += f", addrspace({node.type.space})"
        for kind, attached in node.metadata.items():
            text += f", !{kind} {self.metadata(attached)}"
        return f"{self.locals[node]} = {text}" if node in self.locals else text

    def _operands(self, node: Instruction) -> str:
        operands = node.operands
        if node.opcode in _PAIRS:
            type_ = self.type_of(operands[0])
            return f"{self.typed(operands[0], type_)}, {self.converted(operands[1], type_)}"
        match node.opcode:
            case "load":
                return self._access(node, self.type_of(node), self.type_of(node))
            case "store":
                stored = self.type(operands[0].type)
                return self._access(node, stored, self.typed(operands[0], stored))
            case "alloca":
                return ", ".join([self.type(node.element or VOID), *map(self.typed, operands)])
            case "select":
                arms = [self.typed(arm, self.type_of(node)) for arm in operands[1:]]
                return ", ".join([self.typed(operands[0]), *arms])
            case "phi":
                return self._phi(node)
            case "ret":
                return self.typed(operands[0], self.result) if operands else "void"
            case "br" | "switch" | "indirectbr":
                return self._branch(node)
        return self.operand_list(node)

    def _access(self, node: Instruction, content: str, first: str) -> str:
        address = node.operands[-1]
        scope = node.flags - FLAGS[node.opcode] - ORDERINGS
        text = f"{first}, {self.typed(address, self.pointer_to(content, address.type))}"
        return " ".join([text, *scope, *node.flags & ORDERINGS])

    def _phi(self, node: Instruction) -> str:
        type_ = self.type_of(node)
        edges = [
            f"[ {self.incoming(value, source, type_)}, {self.locals[source]} ]"
            for value, source in zip(node.operands, node.blocks, strict=True)
        ]
        return f"{type_} {', '.join(edges)}"

    def _branch(self, node: Instruction) -> str:
        operands = [self.typed(operand) for operand in node.operands]
        labels = [f"label {self.locals[block]}" for block in node.blocks]
        if node.opcode == "br":
            return ", ".join(operands + labels)
        if node.opcode == "indirectbr":
            return f"{operands[0]}, [{', '.join(labels)}]"
        head, *cases = map(", ".join, zip(operands, labels, strict=True))
        return "\n    ".join([f"{head} [", *cases]) + "\n  ]"

    def parameter_type(self, type_: Type, attributes: Attributes) -> str:
        for name in TYPE_ATTRIBUTES.intersection(attributes):
            if not isinstance(pointee := attributes[name], str):
                return self.pointer_to(self.type(pointee), type_)
        return self.type(type_)

    def _call(self, node: Instruction) -> str:
        *passed, callee = node.operands
        site = node.site or CallSite()
        passing = site.argument_attributes or ({},) * len(passed)
        if isinstance(callee, Signature):
            implied = implied_operands(callee.name, len(passed), self.release)
            passed, passing = [*implied, *passed], ({},) * len(implied) + passing
        types = list(map(self.parameter_type, [value.type for value in passed], passing))
        arguments = [
            " ".join([type_, *self.attributes(attributes), self.converted(value, type_)])
            for type_, attributes, value in zip(types, passing, passed, strict=True)
        ]
        variadic = site.fixed_arguments is not None
        result = self.type(node.type)
        parameters = [*types[: site.fixed_arguments], "..."] if variadic else types
        stated = f"{result} ({', '.join(parameters)})"
        called = self.converted(callee, self.pointer_to(stated, callee.type))
        bundles = [f"{quote(tag)}({', '.join(map(self.typed, vs))})" for tag, vs in site.bundles]
        words = [
            *node.flags & TAIL_MARKERS,
            self.opening(node),
            *node.flags - TAIL_MARKERS - FAST_MATH,
            *self.attributes(site.result_attributes),
            *address_space(callee.type),
            stated if variadic else result,
            f"{called}({', '.join(arguments)})",
            *self.attributes(site.attributes),
            *[f"[ {', '.join(bundles)} ]"] * bool(bundles),
        ]
        return " ".join(words)


def address_space(type_: Type) -> list[str]:
    return [f"addrspace({type_.space})"] if isinstance(type_, PointerType) and type_.space else []
