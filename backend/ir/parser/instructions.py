"""Read one instruction: a method for each form that the text can take."""

from __future__ import annotations

from collections.abc import Callable

from backend.ir.intrinsics import current_name
from backend.ir.model import (
    Argument,
    Attributes,
    Block,
    CallSite,
    Instruction,
    Metadata,
    Opaque,
    Signature,
    Value,
)
from backend.ir.names import quote, unquote
from backend.ir.parser.locals import LocalReader
from backend.ir.types import I1, METADATA, PTR, VOID, PointerType, Type, with_lanes_of
from backend.ir.typing_rules import result_type
from backend.ir.vocabulary import (
    CASTS,
    FLAGS,
    FLOAT_OPERATIONS,
    INTEGER_OPERATIONS,
    ORDERINGS,
    PREDICATES,
    TAIL_MARKERS,
)

_WITH_INDICES = ("extractvalue", "insertvalue")
_ASSEMBLY_MARKS = ("sideeffect", "alignstack", "inteldialect", "unwind")


class InstructionReader(LocalReader):
    def _more(self) -> bool:
        """Take a comma, unless metadata follows it."""
        at = self.at
        if self.tokens[at] == "," and self.tokens[at + 1][:1] != "!":
            self.at = at + 1
            return True
        return False

    def _pair(self) -> list[Value]:
        type_ = self.type()
        left = self.value(type_)
        self.expect(",")
        return [left, self.value(type_)]

    def binary(self, opcode: str) -> Instruction:
        flags = self.flags(opcode)
        operands = self._pair()
        return Instruction(opcode, operands[0].type, operands, "", flags)

    def compare(self, opcode: str) -> Instruction:
        flags = self.flags(opcode)
        predicate = self.predicate(opcode)
        operands = self._pair()
        type_ = with_lanes_of(operands[0].type, I1)
        return Instruction(opcode, type_, operands, "", flags, [], predicate)

    def cast(self, opcode: str) -> Instruction:
        flags = self.flags(opcode)
        source = self.value(self.type())
        self.expect("to")
        return Instruction(opcode, self.type(), [source], "", flags)

    def plain(self, opcode: str) -> Instruction:
        """Typed operands, and then indices."""
        node = Instruction(opcode, VOID, [], "", self.flags(opcode))
        if opcode == "getelementptr":
            node.element = self.value_type()
            self.expect(",")
        node.operands.append(self.value(self.type()))
        while self._more():
            if opcode in _WITH_INDICES and self.peek().isdigit():
                node.indices += (self.number(),)
            else:
                node.operands.append(self.value(self.type()))
        node.type = result_type(node)
        return node

    def access(self, opcode: str) -> Instruction:
        node = Instruction(opcode, VOID, [], "", self.flags(opcode))
        if opcode == "load":
            node.type = self.value_type()
        else:
            node.operands.append(self.typed_value())
        self.expect(",")
        node.operands.append(self.typed_value())
        if "atomic" in node.flags:
            if self.accept("syncscope"):
                node.flags |= {f"syncscope({self.group_text()})"}
            if self.peek() not in ORDERINGS:
                raise self.expected("an atomic ordering")
            node.flags |= {self.take()}
        if self._more():
            self.expect("align")
            node.align = self.alignment()
        return node

    def alloca(self, opcode: str) -> Instruction:
        node = Instruction(opcode, PTR, [], "", self.flags(opcode), element=self.value_type())
        while self._more():
            if self.accept("align"):
                node.align = self.alignment()
            elif self.peek() == "addrspace":
                node.type = PointerType(self.address_space())
            else:
                node.operands.append(self.typed_value())
        return node

    def phi(self, opcode: str) -> Instruction:
        flags = self.flags(opcode)
        node = Instruction(opcode, self.value_type(), [], "", flags)
        more = self.peek() == "["
        while more:
            self.expect("[")
            node.operands.append(self.value(node.type))
            self.expect(",")
            node.blocks.append(self.block())
            self.expect("]")
            more = self._more()
        return node

    def _label(self) -> Block:
        self.expect("label")
        return self.block()

    def ret(self, opcode: str) -> Instruction:
        type_ = self.type()
        return Instruction(opcode, VOID, [] if type_ is VOID else [self.value(type_)])

    def br(self, opcode: str) -> Instruction:
        node = Instruction(opcode, VOID, [])
        if self.peek() != "label":
            node.operands.append(self.typed_value())
            self.expect(",")
            node.blocks.append(self._label())
            self.expect(",")
        node.blocks.append(self._label())
        return node

    def switch(self, opcode: str) -> Instruction:
        node = Instruction(opcode, VOID, [self.typed_value()])
        self.expect(",")
        node.blocks.append(self._label())
        self.expect("[")
        while not self.accept("]"):
            node.operands.append(self.typed_constant())
            self.expect(",")
            node.blocks.append(self._label())
        return node

    def indirectbr(self, opcode: str) -> Instruction:
        address = self.typed_value()
        self.expect(",")
        return Instruction(opcode, VOID, [address], blocks=self.listed("[", self._label))

    def unreachable(self, opcode: str) -> Instruction:
        return Instruction(opcode, VOID, [])

    def call(self, opening: str) -> Instruction:
        if opening != "call":
            self.expect("call")
        flags = self.flags("call") | self.calling_convention() | ({opening} - {"call"})
        result_attributes = self.attributes()
        callee_type = self.pointer_type()
        result = self.type()
        stated = self.listed("(", self._stated_parameter) if self.peek() == "(" else None
        callee = self._callee(callee_type)
        passed = [each for each in self.listed("(", self._passed) if each]
        operands = [value for value, _ in passed]
        fixed = self._fixed_arguments(stated, operands)
        if isinstance(callee, str):
            callee = self._undeclared_intrinsic(callee, result, operands[:fixed], fixed is not None)
        attributes = self.attributes()
        bundles = tuple(self.listed("[", self._bundle)) if self.peek() == "[" else ()
        passing = tuple(each for _, each in passed)
        site = CallSite(passing, attributes, result_attributes, bundles, fixed)
        return Instruction("call", result, [*operands, callee], "", flags, site=site)

    def _stated_parameter(self) -> Type | None:
        return None if self.accept("...") else self.value_type()

    def _fixed_arguments(self, stated: list[Type | None] | None, passed: list[Value]) -> int | None:
        if stated is None:
            return None
        fixed = len(stated) - 1 if stated and stated[-1] is None else None
        if stated[:fixed] != [value.type for value in passed[:fixed]]:
            raise self.error("the arguments do not match the call's function type")
        return fixed

    def _callee(self, type_: Type) -> Value | str:
        """The called value, or the name of an intrinsic that has no declaration."""
        token = self.peek()
        if self.accept("asm"):
            marks = [self.take() for mark in _ASSEMBLY_MARKS if self.peek() == mark]
            code = quote(self.string())
            self.expect(",")
            return Opaque(type_, " ".join(["asm", *marks, f"{code}, {quote(self.string())}"]))
        if token[:1] == "@" and token in self.symbols.outline.entities:
            return self.global_value(self.take())
        if token.startswith("@llvm."):
            return current_name(unquote(self.take()[1:]))
        return self.value(type_)

    def _undeclared_intrinsic(
        self, name: str, result: Type, passed: list[Value], variadic: bool
    ) -> Signature:
        arguments = [Argument(value.type, "") for value in passed]
        key = (name, result, *(value.type for value in passed))
        declaration = Signature(name, result, arguments, variadic=variadic)
        return self.symbols.intrinsics.setdefault(key, declaration)

    def _passed(self) -> tuple[Value, Attributes] | None:
        if self.accept("..."):
            return None
        type_ = self.value_type()
        attributes = self.attributes()
        if type_ is not METADATA:
            return self.value(type_), attributes
        start = self.at
        item = self.metadata_item() if self.peek()[:1] == "!" else self.typed_value()
        node = item if isinstance(item, Metadata) else None
        return Opaque(type_, " ".join(self.tokens[start : self.at]), node), attributes

    def _bundle(self) -> tuple[str, tuple[Value, ...]]:
        return self.string(), tuple(self.listed("(", self.typed_value))


FORMS: dict[str, Callable[[InstructionReader, str], Instruction]] = {
    **dict.fromkeys(FLAGS, InstructionReader.plain),
    **dict.fromkeys(INTEGER_OPERATIONS | FLOAT_OPERATIONS, InstructionReader.binary),
    **dict.fromkeys(PREDICATES, InstructionReader.compare),
    **dict.fromkeys(CASTS, InstructionReader.cast),
    **dict.fromkeys(["load", "store"], InstructionReader.access),
    **dict.fromkeys(["call", *TAIL_MARKERS], InstructionReader.call),
    "alloca": InstructionReader.alloca,
    "phi": InstructionReader.phi,
    "ret": InstructionReader.ret,
    "br": InstructionReader.br,
    "switch": InstructionReader.switch,
    "indirectbr": InstructionReader.indirectbr,
    "unreachable": InstructionReader.unreachable,
}
