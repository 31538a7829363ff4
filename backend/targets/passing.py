"""Where a calling convention puts each scalar of the arguments and of the result."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import NamedTuple

from backend.errors import UnsupportedError
from backend.ir.types import (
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
from backend.targets.model import Convention

_OTHER_WAYS = ("byval", "inalloca", "preallocated", "inreg", "nest", "swiftself", "swifterror")


class Location(NamedTuple):
    """`width` bits from bit `low` of a register, or else of the stack slot at `offset`, which
    counts from the first stack argument."""

    register: str
    offset: int
    low: int
    width: int


class Passing(NamedTuple):
    """One scalar: it is extended to fill its locations, the least significant first.
    All other bits of those registers and slots are junk."""

    locations: tuple[Location, ...]
    signed: bool = False

    @property
    def width(self) -> int:
        return sum(location.width for location in self.locations)


def pass_arguments(
    convention: Convention, arguments: Iterable[tuple[Type, Container[str]]]
) -> list[list[Passing]]:
    """For each type with its attributes: its scalars (lanes, elements, fields) in order."""
    assigner = _Assigner(convention, for_result=False)
    return [assigner.assign(type_, attributes) for type_, attributes in arguments]


def pass_result(convention: Convention, type_: Type, attributes: Container[str]) -> list[Passing]:
    return [] if type_ == VOID else _Assigner(convention, for_result=True).assign(type_, attributes)


class _Assigner:
    def __init__(self, convention: Convention, *, for_result: bool) -> None:
        self.convention = convention
        self.for_result = for_result
        self.general = [*(convention.results if for_result else convention.arguments)]
        self.vector = [*(convention.vector_results if for_result else convention.vector_arguments)]
        self.stack = 0

    def assign(self, type_: Type, attributes: Container[str]) -> list[Passing]:
        for way in _OTHER_WAYS:
            if way in attributes:
                raise UnsupportedError(f"passing a `{way}` argument")
        if "sret" in attributes and self.convention.indirect_result:
            return [Passing((Location(self.convention.indirect_result, 0, 0, 64),))]
        if type_ == IntType(1) and "signext" not in attributes and "zeroext" not in attributes:
            return [Passing(self._integer(self.convention.bool_width))]
        return self._value(type_, attributes)

    def _value(self, type_: Type, attributes: Container[str] = ()) -> list[Passing]:
        match type_:
            case IntType(width) if width <= 128:
                extended = "signext" in attributes or "zeroext" in attributes
                locations = self._integer(self._extension(width) if extended else width)
                return [Passing(locations, "signext" in attributes)]
            case PointerType(0):
                return [Passing(self._integer(64))]
            case FloatType("float" | "double", width) if self.vector:
                return [Passing((Location(self.vector.pop(0), 0, 0, width),))]
            case VectorType() if self.convention.short_vectors != "scalarize":
                return self._lanes(type_)
            case VectorType() | ArrayType() | StructType():
                before = self.stack
                members = [part for member in members_of(type_) for part in self._value(member)]
                if self.stack == before or isinstance(type_, StructType):
                    return members
        raise UnsupportedError(f"passing {type_} in this position")

    def _extension(self, width: int) -> int:
        if self.for_result and width in self.convention.result_extensions:
            return self.convention.result_extensions[width]
        if not self.general and width in self.convention.stack_extensions:
            return self.convention.stack_extensions[width]
        return max(self.convention.extends_to, 1 << (width - 1).bit_length())

    def _integer(self, width: int) -> tuple[Location, ...]:
        if width <= 64:
            return (self._word(width),)
        if self.convention.even_pairs and len(self.general) % 2:
            self.general.pop(0)
        elif (
            len(self.general) < 2 and not self.convention.even_pairs | self.convention.splits_pairs
        ):
            # Releases disagree on where it goes.
            raise UnsupportedError(f"passing i{width} on the stack")
        if not self.general:
            self.stack += self.stack % 16
        return self._word(64), self._word(width - 64)

    def _word(self, width: int) -> Location:
        if self.general:
            return Location(self.general.pop(0), 0, 0, width)
        if self.for_result:
            raise UnsupportedError("a result too large for the registers")
        self.stack += 8
        return Location("", self.stack - 8, 0, width)

    def _lanes(self, type_: VectorType) -> list[Passing]:
        width = 64 if type_.element == PointerType() else getattr(type_.element, "width", 0)
        promotes = self.convention.short_vectors == "promote"
        stride = max(width, 8, 64 // type_.count) if promotes else width
        registers = -(-type_.count * stride // 128)
        regular = type_.count.bit_count() == 1 and stride in (8, 16, 32, 64)
        single = type_.count == 1 and not (promotes and width == 64)
        # How x86 passes more than 128 bits depends on the subtarget.
        if not regular or single or registers > (len(self.vector) if promotes else 1):
            raise UnsupportedError(f"passing {type_}")
        if not self.vector or (stride != width and not isinstance(type_.element, IntType)):
            raise UnsupportedError(f"passing {type_} in this position")
        names = [self.vector.pop(0) for _ in range(registers)]
        starts = range(0, type_.count * stride, stride)
        return [Passing((Location(names[at // 128], 0, at % 128, width),)) for at in starts]
