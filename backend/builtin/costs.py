"""What the IR passes ask of a target: which addresses, loads and casts come for free."""

from collections.abc import Callable
from dataclasses import dataclass

_LOAD_WIDTHS = (8, 16, 32)


@dataclass(frozen=True)
class Costs:
    legal_widths: tuple[int, ...]
    """The integer widths that the target computes in."""
    can_address: Callable[[int, int], bool]
    """Whether one instruction reaches `base + offset`, given the offset and the bytes accessed."""

    def has_extending_load(self, memory_width: int, result_width: int) -> bool:
        """Whether one instruction loads and extends, with either sign."""
        fits = memory_width in _LOAD_WIDTHS and memory_width < result_width
        return fits and result_width in self.legal_widths

    def is_free_zext(self, from_width: int, to_width: int) -> bool:
        """A 32-bit instruction clears the upper half by itself."""
        return (from_width, to_width) == (32, 64)

    def is_free_trunc(self, from_width: int, to_width: int) -> bool:
        """The narrow value is just the low part of the same register."""
        return to_width < from_width <= max(self.legal_widths)


def is_unscaled_offset(offset: int) -> bool:
    return -256 <= offset < 256


def is_scaled_offset(offset: int, size: int) -> bool:
    return size in (1, 2, 4, 8, 16) and offset % size == 0 and 0 <= offset // size < 4096


AARCH64 = Costs(
    (32, 64), lambda offset, size: is_unscaled_offset(offset) or is_scaled_offset(offset, size)
)
X86_64 = Costs((8, 16, 32, 64), lambda offset, _: -(2**31) <= offset < 2**31)
GENERIC = Costs((32, 64), lambda offset, _: is_unscaled_offset(offset))
"""For IR passes on a triple that the code generator does not know."""
