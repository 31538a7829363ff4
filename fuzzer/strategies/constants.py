"""The numbers on which rewrites turn: boundaries, masks, and relatives of numbers already used."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fuzzer.strategies.dice import Dice

_GOLDEN = 0x9E3779B97F4A7C15F39CC0605CEDC835


def part_width(dice: Dice, width: int) -> int:
    """The width of a byte, halfword or word inside `width` bits, or of all of them."""
    return dice.choice([part for part in (8, 16, 32) if part < width] or [width])


def small(dice: Dice, width: int) -> int:
    return dice.early((1, 2, 3, 4, 5, 7, 8, 12, 16, 25, 40, 63, 100))


def negative(dice: Dice, width: int) -> int:
    return -small(dice, width)


def extreme(dice: Dice, width: int) -> int:
    minimum = 1 << width - 1
    return dice.choice((0, 0, -1, minimum, minimum, minimum - 1, minimum + small(dice, width)))


def power(dice: Dice, width: int) -> int:
    return 1 << dice.below(width)


def narrow_boundary(dice: Dice, width: int) -> int:
    edge = 1 << part_width(dice, width) - dice.below(2)
    return dice.choice((edge - 1, edge, -edge, edge + small(dice, width)))


def shifted_immediate(dice: Dice, width: int) -> int:
    return dice.choice((1, 2, 17, 4095, -1, -3)) << (12 if width > 16 else width // 2)


def scattered(dice: Dice, width: int) -> int:
    return dice.below(1 << 16) * _GOLDEN % (1 << dice.choice((part_width(dice, width), width)))


def mask(dice: Dice, width: int) -> int:
    """A run of ones, or of zeros."""
    ones = (1 << (1 + dice.below(width) if dice.chance(0.4) else part_width(dice, width))) - 1
    field = ones << amount(dice, width)
    return dice.choice((ones, ones, ones, ones, ~ones, field, field, ~field))


_KINDS: Sequence[Callable[[Dice, int], int]] = (
    *(small,) * 6,
    *(negative,) * 3,
    *(extreme,) * 3,
    *(power, mask, narrow_boundary, narrow_boundary, shifted_immediate, scattered),
)


def number(dice: Dice, width: int) -> int:
    return dice.choice(_KINDS)(dice, width)


def amount(dice: Dice, width: int) -> int:
    """A shift amount below `width`."""
    part, anywhere = part_width(dice, width), dice.below(width)
    options = (1, 2, 3, part, width - part, width // 2, width - 1, anywhere, anywhere)
    return dice.choice(options) % width


def number_like(dice: Dice, width: int, seen: int) -> int:
    return dice.choice((seen, seen, seen, -seen, -seen, seen + 1, ~seen, 1 << seen % width))


def amount_like(dice: Dice, width: int, seen: int) -> int:
    bits = (seen - 1).bit_length()
    return dice.choice((seen, width - seen, bits, width - bits)) % width
