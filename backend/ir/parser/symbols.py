"""What a module's functions refer to, read on first use and then shared among them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from backend.ir.intrinsics import current_name
from backend.ir.limits import MAX_NESTING, MAX_TYPE_PARTS
from backend.ir.model import Attributes, Constant, Global, Metadata, Signature
from backend.ir.names import unquote
from backend.ir.parser.cursor import Cursor
from backend.ir.parser.headers import HeaderReader
from backend.ir.parser.outline import Outline
from backend.ir.parser.tokens import spaced
from backend.ir.types import ArrayType, OtherType, StructType, Type


class Symbols:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.scalars: dict[tuple[str, int], Constant] = {}
        self.intrinsics: dict[tuple[str | Type, ...], Signature] = {}
        self._types: dict[str, Type] = {}
        self._groups: dict[str, Attributes] = {}
        self._globals: dict[str, Global | Signature] = {}
        self._nodes: dict[str, Metadata] = {}
        self._labels: dict[str, set[str]] = {}
        self._unfinished: list[Callable[[], None]] = []

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Initializers and metadata form long chains and cycles, so they are filled in last."""
        known_globals, known_nodes = len(self._globals), len(self._nodes)
        try:
            yield
            while self._unfinished:
                self._unfinished.pop()()
        except BaseException:
            self._unfinished.clear()
            while len(self._globals) > known_globals:
                self._globals.popitem()
            while len(self._nodes) > known_nodes:
                self._nodes.popitem()
            raise

    def _reader(self, token: str, user: Cursor | None) -> HeaderReader:
        if user and token not in self.outline.entities:
            raise user.error(f"{token} is not defined")
        entity = self.outline.entities[token]
        return HeaderReader(entity.head, entity.line, self)

    def check(self, token: str) -> None:
        """Read one entity for its errors alone."""
        user = self._reader(token, None)
        with self.reading():
            if token[0] == "@":
                self.global_value(token, user)
            elif token[0] == "%":
                self.named_type(token, user)
            elif token[0] == "#":
                self.attribute_group(token)
            elif token[0] == "!":
                self.metadata(token, user)
            else:
                user.comdat()

    def named_type(self, token: str, user: Cursor) -> Type:
        if token not in self._types:
            reader = self._reader(token, user)
            reader.depth = user.depth
            reader.at = 2
            reader.expect("type")
            type_ = OtherType("opaque") if reader.accept("opaque") else reader.value_type()
            reader.expect_end()
            if isinstance(type_, StructType):
                type_ = replace(type_, name=unquote(token[1:]))
            _check_size(type_, reader)
            self._types[token] = type_
        return self._types[token]

    def attribute_group(self, token: str) -> Attributes:
        """LLVM takes a group that is not defined for an empty one."""
        if token not in self._groups:
            defined = token in self.outline.entities
            self._groups[token] = self._reader(token, None).attribute_group() if defined else {}
        return self._groups[token]

    def global_value(self, token: str, user: Cursor) -> Global | Signature:
        if token not in self._globals:
            reader = self._reader(token, user)
            if reader.peek() == token:
                variable = self._globals[token] = reader.variable_head()
                self._unfinished.append(lambda: reader.variable_tail(variable))
            else:
                signature = self._globals[token] = reader.signature()
                signature.name = current_name(signature.name)
                reader.expect_end()
        return self._globals[token]

    def has_block(self, function: str, label: str) -> bool:
        """Old releases print no label for a numbered block, so any number may be one."""
        entity = self.outline.entities.get(function)
        if entity is None or not entity.body_at:
            return False
        if function not in self._labels:
            self._labels[function] = {
                word for word in spaced(entity.text).split() if word[-1] == ":"
            }
        return label[1:].isdigit() or f"{label[1:]}:" in self._labels[function]

    def metadata(self, token: str, user: Cursor) -> Metadata:
        if token not in self._nodes:
            reader = self._reader(token, user)
            node = self._nodes[token] = Metadata([])
            self._unfinished.append(lambda: reader.fill_node(node))
        return self._nodes[token]


def _check_size(type_: Type, reader: Cursor) -> None:
    """Named types that hold one another can be far deeper and larger than their text."""
    level, parts = [type_], 0
    for _ in range(MAX_NESTING):
        parts += len(level)
        if parts > MAX_TYPE_PARTS:
            raise reader.error(f"this type has more parts than the limit of {MAX_TYPE_PARTS}")
        level = [
            *(each.element for each in level if isinstance(each, ArrayType)),
            *(part for each in level if isinstance(each, StructType) for part in each.fields),
        ]
        if not level:
            return
    raise reader.error(f"nested deeper than the limit of {MAX_NESTING}")
