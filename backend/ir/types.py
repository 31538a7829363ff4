"""The types of LLVM IR. Typed pointers are read as opaque ones: the pointee has no meaning."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class IntType:
    width: int

    def __str__(self) -> str:
        return f"i{self.width}"


@dataclass(frozen=True, slots=True)
class FloatType:
    name: str
    width: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class PointerType:
    space: int = 0

    def __str__(self) -> str:
        return f"ptr addrspace({self.space})" if self.space else "ptr"


@dataclass(frozen=True, slots=True)
class VectorType:
    count: int
    element: Type

    def __str__(self) -> str:
        return f"<{self.count} x {self.element}>"


@dataclass(frozen=True, slots=True)
class ArrayType:
    count: int
    element: Type

    def __str__(self) -> str:
        return f"[{self.count} x {self.element}]"


@dataclass(frozen=True, slots=True)
class StructType:
    fields: tuple[Type, ...]
    packed: bool = False
    name: str = field(default="", compare=False)

    def __str__(self) -> str:
        body = f"{{ {', '.join(map(str, self.fields))} }}" if self.fields else "{}"
        return f"<{body}>" if self.packed else body


@dataclass(frozen=True, slots=True)
class OtherType:
    """A type with no bits of its own here: void, a token, an opaque struct, a scalable vector."""

    text: str

    def __str__(self) -> str:
        return self.text


Type = IntType | FloatType | PointerType | VectorType | ArrayType | StructType | OtherType

VOID = OtherType("void")
METADATA = OtherType("metadata")
PTR = PointerType()
I1, I8, I16, I32, I64 = map(IntType, (1, 8, 16, 32, 64))


def scalar_of(type_: Type) -> Type:
    """The type of one lane of a vector, or else the type itself."""
    return type_.element if isinstance(type_, VectorType) else type_


def members_of(type_: Type) -> tuple[Type, ...]:
    """The types of the lanes, elements or fields."""
    if isinstance(type_, VectorType | ArrayType):
        return (type_.element,) * type_.count
    return type_.fields if isinstance(type_, StructType) else ()


def with_lanes_of(shape: Type, scalar: Type) -> Type:
    """`scalar`, as a vector if `shape` is one."""
    return VectorType(shape.count, scalar) if isinstance(shape, VectorType) else scalar


def member_at(type_: Type, index: int) -> Type | None:
    """The type of one field or element, if there is one."""
    if isinstance(type_, StructType):
        return type_.fields[index] if 0 <= index < len(type_.fields) else None
    if isinstance(type_, ArrayType | VectorType) and 0 <= index < type_.count:
        return type_.element
    return None


def pointer_leaves(type_: Type) -> list[bool]:
    """For each scalar in a value of the type, whether it is a pointer."""
    if isinstance(type_, IntType | FloatType | PointerType):
        return [isinstance(type_, PointerType)]
    return [leaf for member in members_of(type_) for leaf in pointer_leaves(member)]
