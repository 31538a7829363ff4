"""Write types, constants, attributes and metadata, and note what the module must then define."""

from __future__ import annotations

import re

from backend.errors import InputError
from backend.ir.floats import float_text
from backend.ir.intrinsics import name_for
from backend.ir.model import (
    Aggregate,
    Attributes,
    Block,
    Constant,
    Filler,
    Global,
    Instruction,
    Metadata,
    Opaque,
    Signature,
    Value,
)
from backend.ir.names import escape, quote, spell, unquote
from backend.ir.types import (
    I8,
    ArrayType,
    FloatType,
    IntType,
    OtherType,
    StructType,
    Type,
    VectorType,
)
from backend.ir.vocabulary import ATTRIBUTES, CASTS, FLAG_ORDER
from backend.releases import FIRST_RELEASE, has

_FLAG_FEATURES = {
    ("trunc", "nuw"): "trunc-flags",
    ("trunc", "nsw"): "trunc-flags",
    ("getelementptr", "nuw"): "gep-flags",
    ("getelementptr", "nusw"): "gep-flags",
}
_OLDER_SPELLINGS: dict[tuple[str, Type | str], str] = {
    ("captures", "none"): "nocapture",
    ("memory", "none"): "readnone",
    ("memory", "read"): "readonly",
    ("memory", "write"): "writeonly",
    ("memory", "argmem: readwrite"): "argmemonly",
    ("memory", "argmem: read"): "argmemonly readonly",
    ("memory", "argmem: write"): "argmemonly writeonly",
    ("memory", "inaccessiblemem: readwrite"): "inaccessiblememonly",
}
_BLOCK_ADDRESS = re.compile(r"blockaddress\(@(\S+), %(\S+)\)")


class ValueWriter:
    def __init__(self, release: int) -> None:
        self.release = release
        self.locals: dict[Value | Block, str] = {}
        self.labels: dict[tuple[str, str], str] = {}
        """By function and block, the labels that were renumbered."""
        self.symbols: dict[str, Global | Signature] = {}
        self.unwritten: list[Global | Signature] = []
        self.named_types: dict[str, str] = {}
        self.groups: dict[str, str] = {}
        self.nodes: dict[Metadata, int] = {}
        self.unwritten_nodes: list[Metadata] = []

    def require(self, feature: str, wording: str = "") -> None:
        if feature in FIRST_RELEASE and not has(self.release, feature):
            raise InputError(
                f"LLVM {self.release} does not read '{wording or feature}', "
                f"which came with LLVM {FIRST_RELEASE[feature]}"
            )

    def type(self, type_: Type) -> str:
        if isinstance(type_, IntType):
            return f"i{type_.width}"
        if isinstance(type_, VectorType):
            return f"<{type_.count} x {self.type(type_.element)}>"
        if isinstance(type_, ArrayType):
            return f"[{type_.count} x {self.type(type_.element)}]"
        if isinstance(type_, StructType):
            body = _braced(type_, [self.type(each) for each in type_.fields])
            return self._named(type_.name, body) if type_.name else body
        if isinstance(type_, OtherType) and type_.text == "opaque":
            return self._named("opaque", "opaque")
        return str(type_)

    def _named(self, name: str, body: str) -> str:
        while self.named_types.setdefault(f"%{spell(name)}", body) != body:
            name += ".other"
        return f"%{spell(name)}"

    def type_of(self, value: Value) -> str:
        return self.type(value.type)

    def pointer_to(self, pointee: str, pointer: Type) -> str:
        """The text of a pointer type, or a vector of them, where the pointee may matter."""
        return self.type(pointer)

    def converted(self, value: Value, wanted: str) -> str:
        """A value where the text of its type must be `wanted`."""
        return self.value(value)

    def typed(self, value: Value, wanted: str = "") -> str:
        wanted = wanted or self.type_of(value)
        return f"{wanted} {self.converted(value, wanted)}"

    def value(self, value: Value) -> str:
        match value:
            case Constant(type=IntType(width=width)):
                return str(value.signed) if width > 1 else "true" if value.value else "false"
            case Constant(type=FloatType() as type_):
                return float_text(value.value, type_)
            case Constant():
                return "null"
            case Filler():
                self.require(value.word)
                return value.word
            case Aggregate():
                return self._aggregate(value)
            case Opaque():
                return self._opaque(value)
            case Global() | Signature():
                return self.symbol(value)
        if value in self.locals:
            return self.locals[value]
        if isinstance(value, Instruction) and not value.name:
            return self._expression(value)
        raise InputError(f"%{value.name} is not in the function")

    def symbol(self, symbol: Global | Signature) -> str:
        if symbol.name not in self.symbols:
            self.symbols[symbol.name] = symbol
            self.unwritten.append(symbol)
        return f"@{spell(name_for(symbol.name, self.release))}"

    def _opaque(self, value: Opaque) -> str:
        if value.node:
            return self.metadata(value.node)
        if address := _BLOCK_ADDRESS.fullmatch(value.text):
            function, block = map(unquote, address.groups())
            label = self.labels.get((function, block), f"%{address[2]}")
            return f"blockaddress(@{spell(function)}, {label})"
        return value.text

    def _aggregate(self, value: Aggregate) -> str:
        type_ = value.type
        if isinstance(type_, ArrayType) and type_.element == I8:
            data = bytes(each.value for each in value.members if isinstance(each, Constant))
            if len(data) == type_.count:
                return f'c"{escape(data)}"'
        members = [self.typed(each, self.type(each.type)) for each in value.members]
        if isinstance(type_, StructType):
            return _braced(type_, members)
        return ("<{}>" if isinstance(type_, VectorType) else "[{}]").format(", ".join(members))

    def opening(self, node: Instruction) -> str:
        """The opcode with its flags and predicate."""
        if node.opcode in FIRST_RELEASE:
            self.require(node.opcode)
        words = [node.opcode]
        if node.flags:
            for flag in node.flags:
                self.require(_FLAG_FEATURES.get((node.opcode, flag), flag), f"{node.opcode} {flag}")
            words += [flag for flag in FLAG_ORDER if flag in node.flags]
        return " ".join([*words, node.predicate] if node.predicate else words)

    def operand_list(self, node: Instruction) -> str:
        """Each operand with its type, as in constant expressions and most instructions."""
        if node.opcode in CASTS:
            return f"{self.typed(node.operands[0])} to {self.type_of(node)}"
        if node.element is None:
            words = [self.typed(each, self.type(each.type)) for each in node.operands]
            return ", ".join([*words, *map(str, node.indices)])
        base, *indices = node.operands
        element = self.type(node.element)
        address = self.typed(base, self.pointer_to(element, base.type))
        return ", ".join([element, address, *map(self.typed, indices)])

    def _expression(self, node: Instruction) -> str:
        ranges = "".join(f" {flag}" for flag in node.flags if flag.startswith("inrange("))
        return f"{self.opening(node)}{ranges} ({self.operand_list(node)})"

    def attributes(self, attributes: Attributes) -> list[str]:
        words = [self._attribute(name, argument) for name, argument in attributes.items()]
        if all(name in ATTRIBUTES or name[0] == '"' for name in attributes):
            return words
        # A newer LLVM's attribute is read back only from a group.
        group = re.sub(r"\balignstack\((\d+)\)", r"alignstack=\1", " ".join(words))
        return [self.groups.setdefault(group, f"#{len(self.groups)}")]

    def _attribute(self, name: str, argument: Type | str) -> str:
        if (name, argument) in _OLDER_SPELLINGS and not has(self.release, name):
            return _OLDER_SPELLINGS[name, argument]
        self.require(name)
        if not isinstance(argument, str):
            return f"{name}({self.type(argument)})"
        if not argument:
            return name
        if name[0] == '"':
            return f"{name}={quote(argument)}"
        return f"align {argument}" if name == "align" else f"{name}({argument})"

    def metadata(self, item: Metadata | Value | str | None) -> str:
        if isinstance(item, Metadata):
            if item not in self.nodes:
                self.nodes[item] = len(self.nodes)
                self.unwritten_nodes.append(item)
            return f"!{self.nodes[item]}"
        if isinstance(item, str):
            return f"!{quote(item)}"
        return "null" if item is None else self.typed(item)


def _braced(type_: StructType, parts: list[str]) -> str:
    body = f"{{ {', '.join(parts)} }}" if parts else "{}"
    return f"<{body}>" if type_.packed else body
