"""Read constants, constant expressions and metadata."""

from __future__ import annotations

from backend.ir.floats import float_bits
from backend.ir.model import Aggregate, Constant, Filler, Instruction, Metadata, Opaque, Value
from backend.ir.names import string_bytes, unquote
from backend.ir.parser.types import TypeReader
from backend.ir.types import (
    I1,
    I8,
    VOID,
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    members_of,
)
from backend.ir.typing_rules import result_type, type_error
from backend.ir.vocabulary import CASTS, FLAGS, PREDICATES

NO_FLAGS = frozenset[str]()
_FILLERS = ("undef", "poison", "zeroinitializer")
_BYTES = tuple(Constant(I8, byte) for byte in range(256))


class ValueReader(TypeReader):
    def typed_constant(self) -> Value:
        return self.constant(self.value_type())

    def constant(self, type_: Type) -> Value:
        token = self.tokens[self.at]
        # A cached constant keeps its type alive, so the id stays that type's own.
        known = self.symbols.scalars.get((token, id(type_)))
        if known is not None:
            self.at += 1
            return known
        if token in _FILLERS:
            return Filler(type_, self.take())
        if token[:1] == "@":
            value: Value = self.global_value(self.take())
        elif token in FLAGS:
            value = self.nested(self._expression)
        elif token == "blockaddress":
            return self._block_address(type_)
        elif token == "ptrauth":
            return Opaque(type_, f"{self.take()}({self.group_text()})")
        elif token in ("dso_local_equivalent", "no_cfi"):
            return Opaque(type_, f"{self.take()} {self.take()}")
        elif isinstance(type_, VectorType | ArrayType | StructType):
            return self.nested(lambda: self._aggregate(type_))
        elif isinstance(type_, IntType | FloatType | PointerType):
            value = self.symbols.scalars[token, id(type_)] = Constant(type_, self._bits(type_))
        else:
            self.expect("none")
            return Opaque(type_, "none")
        if value.type != type_:
            raise self.error(f"{token} has type {value.type}, not {type_}")
        return value

    def global_value(self, token: str) -> Value:
        return self.symbols.global_value(token, self)

    def _block_address(self, type_: Type) -> Opaque:
        self.take()
        match self.listed("(", self.take):
            case [function, label] if isinstance(type_, PointerType) and label[0] == "%":
                if self.symbols.has_block(function, label):
                    return Opaque(type_, f"blockaddress({function}, {label})")
        raise self.error("a blockaddress is a pointer to a block of a defined function")

    def _bits(self, type_: IntType | FloatType | PointerType) -> int:
        token = self.peek()
        bits = None
        if isinstance(type_, FloatType):
            bits = float_bits(token, type_)
        elif isinstance(type_, PointerType):
            bits = 0 if token == "null" else None
        elif type_ == I1 and token in ("true", "false"):
            bits = int(token == "true")
        elif token[-1:].isdigit() or token[1:3] == "0x":
            return self.integer() % (1 << type_.width)
        if bits is None:
            raise self.expected(f"a value of type {type_}")
        self.at += 1
        return bits

    def _aggregate(self, type_: VectorType | ArrayType | StructType) -> Aggregate:
        members: list[Value]
        if isinstance(type_, StructType):
            if type_.packed:
                self.expect("<")
            members = self.listed("{", self.typed_constant)
            if type_.packed:
                self.expect(">")
        elif isinstance(type_, VectorType):
            if self.accept("splat"):
                members = self.listed("(", self.typed_constant)[:2] * type_.count
            else:
                members = self.listed("<", self.typed_constant)
        elif self.peek()[:2] == 'c"':
            members = [_BYTES[byte] for byte in string_bytes(self.take()[1:])]
        else:
            members = self.listed("[", self.typed_constant)
        count = len(type_.fields) if isinstance(type_, StructType) else type_.count
        if len(members) != count or tuple(each.type for each in members) != members_of(type_):
            raise self.error(f"this constant does not have type {type_}")
        return Aggregate(type_, tuple(members))

    def flags(self, opcode: str) -> frozenset[str]:
        allowed, tokens = FLAGS[opcode], self.tokens
        start = at = self.at
        while tokens[at] in allowed:
            at += 1
        if at == start:
            return NO_FLAGS
        self.at = at
        return frozenset(tokens[start:at])

    def predicate(self, opcode: str) -> str:
        if self.peek() not in PREDICATES[opcode]:
            raise self.expected(f"a predicate of {opcode}")
        return self.take()

    def _expression(self) -> Value:
        opcode = self.take()
        node = Instruction(opcode, VOID, [], flags=self.flags(opcode))
        if opcode in PREDICATES:
            node.predicate = self.predicate(opcode)
        if self.accept("inrange"):
            node.flags |= {f"inrange({self.group_text()})"}
        self.expect("(")
        if opcode == "getelementptr":
            node.element = self.value_type()
            self.expect(",")
        node.operands.append(self.typed_constant())
        while self.accept(","):
            if self.accept("inrange"):
                node.flags |= {"inrange"}
            if self.peek().isdigit():
                node.indices += (self.number(),)
            else:
                node.operands.append(self.typed_constant())
        if opcode in CASTS:
            self.expect("to")
        node.type = self.value_type() if opcode in CASTS else result_type(node)
        self.expect(")")
        if node.type is VOID or type_error(node):
            raise self.error(type_error(node) or f"{opcode} is not a constant expression")
        changes_only_pointee = opcode == "bitcast" and node.type == node.operands[0].type
        return node.operands[0] if changes_only_pointee else node

    def metadata(self) -> Metadata:
        """A reference to a node, or a node in place."""
        self.accept("distinct")
        token = self.peek()
        if self.accept("!"):
            return Metadata(self.nested(lambda: self.listed("{", self.metadata_item)))
        if token[:1] != "!":
            raise self.expected("metadata")
        self.at += 1
        if token[1:].isdigit():
            return self.symbols.metadata(token, self)
        self.group_text()
        return Metadata([])

    def metadata_item(self) -> Metadata | Value | str | None:
        token = self.peek()
        if self.accept("null"):
            return None
        if token[:2] == '!"':
            return unquote(self.take()[1:])
        return self.metadata() if token[:1] == "!" else self.typed_constant()
