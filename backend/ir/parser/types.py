"""Read types and attributes."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from backend.errors import UnsupportedError
from backend.ir.floats import FLOAT_TYPES
from backend.ir.limits import MAX_INTEGER_WIDTH, MAX_LANES
from backend.ir.model import Attributes
from backend.ir.names import quote
from backend.ir.parser.cursor import CLOSERS, Cursor
from backend.ir.types import (
    I1,
    I8,
    I16,
    I32,
    I64,
    METADATA,
    PTR,
    VOID,
    ArrayType,
    FloatType,
    IntType,
    OtherType,
    PointerType,
    StructType,
    Type,
    VectorType,
)
from backend.ir.vocabulary import ATTRIBUTE_ARGUMENTS, ATTRIBUTES, TYPE_ATTRIBUTES

if TYPE_CHECKING:
    from backend.ir.parser.symbols import Symbols

_WORD_TYPES: dict[str, Type] = {
    **FLOAT_TYPES,
    **{str(type_): type_ for type_ in (I1, I8, I16, I32, I64, PTR, VOID, METADATA)},
    **{word: OtherType(word) for word in ("label", "token", "x86_mmx", "x86_amx")},
}
_SUFFIXES = frozenset(["*", "(", "addrspace"])
_INTEGER = re.compile(r"i[1-9][0-9]*")
_COUNT_AND_X = re.compile(r"[0-9]{1,20}x")
_WITH_ARGUMENT = TYPE_ATTRIBUTES | set(ATTRIBUTE_ARGUMENTS)
_SYMBOLIC_SPACES = ('"A"', '"G"', '"P"')


class TypeReader(Cursor):
    def __init__(self, text: str, first_line: int, symbols: Symbols) -> None:
        super().__init__(text, symbols.outline.origin, first_line)
        self.symbols = symbols

    def type(self) -> Type:
        at = self.at
        type_ = _WORD_TYPES.get(self.tokens[at])
        if type_ is not None and self.tokens[at + 1] not in _SUFFIXES:
            self.at = at + 1
            return type_
        return self._pointer() or self.nested(self._plain_type)

    def _pointer(self) -> PointerType | None:
        """Read a pointer type, if one comes next. A pointee is skipped: it may refer to itself."""
        start, first = self.at, self.peek()
        if first in CLOSERS:
            self.at = self.group_end(start)
        elif first in _WORD_TYPES or first[:1] == "%" or _INTEGER.fullmatch(first):
            self.at += 1
        else:
            return None
        pointer = PointerType(self.address_space()) if first == "ptr" else None
        end = self.at if pointer else start
        while self.peek() in _SUFFIXES:
            if self.peek() == "(":
                self.at = self.group_end(self.at)
            space = self.address_space()
            if not self.accept("*"):
                break
            pointer, end = PointerType(space), self.at
        self.at = end
        return PTR if pointer == PTR else pointer

    def address_space(self) -> int:
        if not self.accept("addrspace"):
            return 0
        self.expect("(")
        if self.peek() in _SYMBOLIC_SPACES:
            stated = re.search(rf"\b{self.string()}(\d+)", self.symbols.outline.layout.text)
            space = int(stated[1]) if stated else 0
        else:
            space = self.number()
        self.expect(")")
        return space

    def _plain_type(self) -> Type:
        token = self.peek()
        if token == "{" or (token == "<" and self.tokens[self.at + 1] == "{"):
            return self._struct()
        if token in ("[", "<"):
            return self._sequence(self.take())
        if token[:1] == "%":
            return self.symbols.named_type(self.take(), self)
        if self.accept("target"):
            return OtherType(f"target({self.group_text()})")
        if token not in _WORD_TYPES:
            if not _INTEGER.fullmatch(token):
                raise self.expected("a type")
            if len(token) > 9 or int(token[1:]) > MAX_INTEGER_WIDTH:
                self.at += 1
                raise self.error(f"{token[:20]} is wider than the limit of i{MAX_INTEGER_WIDTH}")
            _WORD_TYPES[token] = IntType(int(token[1:]))
        return _WORD_TYPES[self.take()]

    def _struct(self) -> StructType:
        packed = self.accept("<")
        fields = tuple(self.listed("{", self.value_type))
        if packed:
            self.expect(">")
        return StructType(fields, packed)

    def _sequence(self, opener: str) -> Type:
        scalable = opener == "<" and self.accept("vscale")
        if scalable:
            self.expect("x")
        if _COUNT_AND_X.fullmatch(self.peek()):
            count = int(self.take()[:-1])
        else:
            count = self.number()
            self.expect("x")
        element = self.value_type()
        self.expect(CLOSERS[opener])
        if opener == "[":
            return ArrayType(count, element)
        if not isinstance(element, IntType | FloatType | PointerType):
            raise self.error(f"a vector cannot hold {element}")
        if not 0 < count <= MAX_LANES:
            raise self.error(f"a vector has from 1 to the limit of {MAX_LANES} lanes, not {count}")
        if scalable:
            raise UnsupportedError("scalable vector")
        return VectorType(count, element)

    def value_type(self) -> Type:
        type_ = self.type()
        if type_ is VOID:
            raise self.error("void is only the result of a function")
        return type_

    def attributes(self) -> Attributes:
        found: dict[str, Type | str] = {}
        while True:
            token = self.tokens[self.at]
            if token in ATTRIBUTES:
                self.at += 1
                found[token] = self._attribute_argument(token) if token in _WITH_ARGUMENT else ""
            elif token[:1] == "#":
                found.update(self.symbols.attribute_group(self.take()))
            elif token[:1] == '"' and token[-1] == '"':
                name = quote(self.string())
                found[name] = self.string() if self.accept("=") else ""
            else:
                return found

    def _attribute_argument(self, name: str) -> Type | str:
        argument = ""
        if self.peek() != "(":
            if self.accept("=") or name == "align":
                argument = str(self.alignment())
        elif read := _ARGUMENT_READERS.get(name):
            self.at += 1
            found = read(self)
            self.expect(")")
            return str(found) if isinstance(found, int) else found
        else:
            argument = self.group_text()
        if not re.fullmatch(ATTRIBUTE_ARGUMENTS.get(name, ""), argument):
            raise self.error(f"'{argument[:40]}' is not an argument of {name}")
        return argument

    def alignment(self) -> int:
        alignment = self.number()
        if alignment.bit_count() != 1 or alignment > 2**32:
            raise self.error(f"alignment {alignment} is not a power of two up to 2^32")
        return alignment

    def integer(self) -> int:
        token = self.peek()
        if len(token) <= MAX_INTEGER_WIDTH // 3:
            if token.removeprefix("-").isdigit():
                return int(self.take())
            if re.fullmatch("[us]0x[0-9A-Fa-f]+", token):
                bits = int(self.take()[3:], 16)
                return bits - (1 << bits.bit_length()) if token[0] == "s" and bits else bits
        raise self.expected("an integer")

    def _range(self) -> str:
        type_ = self.type()
        if not isinstance(type_, IntType):
            raise self.error(f"a range is of integers, not of {type_}")
        low = self.integer()
        self.expect(",")
        return f"{type_} {low}, {self.integer()}"


_ARGUMENT_READERS: dict[str, Callable[[TypeReader], Type | str | int]] = {
    **dict.fromkeys(TYPE_ATTRIBUTES, TypeReader.value_type),
    "align": TypeReader.alignment,
    "dereferenceable": TypeReader.number,
    "dereferenceable_or_null": TypeReader.number,
    "range": TypeReader._range,
}
