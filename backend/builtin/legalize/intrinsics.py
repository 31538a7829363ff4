"""The integer intrinsics, in plain operations that a solver finds easy."""

from collections.abc import Callable
from functools import partial

from backend.builtin.legalize.integers import Int, ones, regroup


def _pick(predicate: str, x: Int, y: Int) -> Int:
    return x.compare(predicate, y).choose(x, y)


def _abs(x: Int, _: Int) -> Int:
    return x.compare("slt", 0).choose(x.like(0) - x, x)


def _three_way(sign: str, x: Int, y: Int) -> Int:
    return x.compare(f"{sign}gt", y).zext(32) - x.compare(f"{sign}lt", y).zext(32)


def _steps(width: int) -> list[int]:
    """1, 2, 4... below the width."""
    return [1 << power for power in range((width - 1).bit_length())]


def _even_fields(step: int) -> int:
    """The lower half of every group of `2 * step` bits."""
    return ones(64) // ((1 << step) + 1)


def _ctpop(x: Int) -> Int:
    counts = x.zext(x.node.size)
    for step in _steps(x.width):
        counts = (counts & _even_fields(step)) + (counts >> step & _even_fields(step))
    return counts.trunc(x.width)


def _bitreverse(x: Int) -> Int:
    width = 1 << (x.width - 1).bit_length()
    bits = x.zext(width)
    for step in _steps(width):
        bits = (bits & _even_fields(step)) << step | bits >> step & _even_fields(step)
    return (bits >> width - x.width).trunc(x.width)


def _bswap(x: Int) -> Int:
    return regroup(regroup([x], [8] * (x.width // 8))[::-1], [x.width])[0]


def _count_zeros(leading: bool, x: Int, _: Int) -> Int:
    """A binary search: shift out each run of zeros at the end in question."""
    count, rest = x.like(0), x
    for step in reversed(_steps(x.width)):
        end = rest >> x.width - step if leading else rest & ones(step)
        empty = end.compare("eq", 0)
        count = empty.choose(count + step, count)
        rest = empty.choose(rest << step if leading else rest >> step, rest)
    return x.compare("eq", 0).choose(x.like(x.width), count)


def _funnel(left: bool, high: Int, low: Int, amount: Int) -> Int:
    width = high.width
    if amount.node.constant is not None:
        count = (amount.node.number & ones(width)) % width
        up = count if left else width - count
        return (high if left else low) if count == 0 else high << up | low >> width - up
    amount = amount & width - 1 if width.bit_count() == 1 else amount.binary("urem", width)
    # The other side moves in two steps, since a shift by the whole width is not defined.
    other = high.like(width - 1) - amount
    return high << amount | low >> 1 >> other if left else high << 1 << other | low >> amount


def _overflows(op: str, signed: bool, x: Int, y: Int) -> Int:
    result = x.binary(op, y)
    if op == "mul":
        return _product_overflows(signed, x, y)
    if not signed:
        return result.compare("ult", x) if op == "add" else x.compare("ult", y)
    return ((result ^ x) & (result ^ y if op == "add" else x ^ y)).compare("slt", 0)


def _product_overflows(signed: bool, x: Int, y: Int) -> Int:
    wide = min(2 * x.width, 64)
    left, right = x.extend(wide, signed), y.extend(wide, signed)
    product = left * right
    too_wide = product.trunc(x.width).extend(wide, signed).compare("ne", product)
    if x.width <= 32:
        return too_wide
    high = left.binary("smulh" if signed else "umulh", right)
    spills = high.compare("ne", product.binary("ashr", 63) if signed else 0)
    return spills if x.width == 64 else spills | too_wide


def _saturate(op: str, signed: bool, x: Int, y: Int) -> Int:
    result = x.binary(op, y)
    if op == "shl":
        overflows = result.binary("ashr" if signed else "lshr", y).compare("ne", x)
    else:
        overflows = _overflows(op, signed, x, y)
    if signed:
        limit = x.binary("ashr", x.width - 1) ^ ones(x.width - 1)
    else:
        limit = x.like(0 if op == "sub" else -1)
    return overflows.choose(limit, result)


_SIGNS = (("s", True), ("u", False))

LANEWISE: dict[str, Callable[..., Int]] = {
    "smin": partial(_pick, "slt"),
    "smax": partial(_pick, "sgt"),
    "umin": partial(_pick, "ult"),
    "umax": partial(_pick, "ugt"),
    "abs": _abs,
    "scmp": partial(_three_way, "s"),
    "ucmp": partial(_three_way, "u"),
    "ctpop": _ctpop,
    "ctlz": partial(_count_zeros, True),
    "cttz": partial(_count_zeros, False),
    "bitreverse": _bitreverse,
    "bswap": _bswap,
    "fshl": partial(_funnel, True),
    "fshr": partial(_funnel, False),
    "expect": lambda x, _: x,
    **{
        f"{letter}{op}.sat": partial(_saturate, op, signed)
        for op in ("add", "sub", "shl")
        for letter, signed in _SIGNS
    },
}
"""The result may have another width than the call's, and is then sign-extended or truncated."""

WITH_OVERFLOW: dict[str, tuple[str, Callable[[Int, Int], Int]]] = {
    f"{letter}{op}.with.overflow": (op, partial(_overflows, op, signed))
    for op in ("add", "sub", "mul")
    for letter, signed in _SIGNS
}


def combine(op: str, x: Int, y: Int) -> Int:
    """One step of `vector.reduce.OP`."""
    return LANEWISE[op](x, y) if op in LANEWISE else x.binary(op, y)
