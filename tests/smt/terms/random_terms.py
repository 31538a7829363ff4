"""Random terms, drawn so that rules find something to do: few leaves, much sharing."""

from smt import terms as bv
from smt.terms.core import substitute
from smt.terms.meaning import OVERFLOWS

WIDTHS = (1, 2, 3, 4, 6)
BINARY = ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")
DIVISIONS = ("udiv", "urem", "sdiv", "srem")


def idioms(rng, a, b):
    """Shapes that chance would seldom build."""
    divide = rng.choice([bv.udiv, bv.sdiv])
    low, resized = rng.randrange(a.width), (rng.choice(WIDTHS), rng.random() < 0.5)
    return [
        lambda: a - divide(a, b) * b,
        lambda: bv.extend(divide(a, b), *resized) * bv.extend(b, *resized),
        lambda: bv.sign_bit(a - b) ^ bv.overflows("ssub", a, b),
        lambda: ~bv.compare(rng.choice(["ult", "slt"]), a, b) & bv.ne(a, b),
        lambda: bv.ite(bv.eq(a, b), a, b),
        lambda: bv.eq((a + 1) * b, a * b + b),
        lambda: bv.eq(bv.concat(a, b), bv.concat(a, ~a)),
        lambda: bv.eq(a ^ b, 0),
        lambda: bv.insert(a, bv.extract(a, low, a.width - low), low),
        lambda: bv.concat(bv.ashr(a, a.width - 1), a),
        lambda: bv.fshl(a, b, low),
        lambda: bv.lshr(bv.shl(bv.sext(a, a.width + 3), 3), 1),
        lambda: bv.concat(bv.zext(a, a.width + 2) + 1, b),
        lambda: substitute(a + b * 3, {b: a - 1}),
        lambda: bv.ult(a, b) & ~(rng.choice([bv.ult(a, b), bv.ule(b, a)]) & bv.slt(a, b)),
    ]


def quotients(rng):
    """A byte divided as compilers do it, with multipliers that are right or nearly so."""
    x, d = bv.var("x8", 8), rng.choice([3, 5, 6, 7, 10, 14, 19])
    shift = rng.randrange(7, 13)
    multiplier = (1 << shift) // d + rng.choice([0, 1, 1, 1, 2])
    unsigned, signed = bv.zext(x, 24), bv.sext(x, 24)
    high = bv.extract(unsigned * (multiplier & 255), 8, 8)
    floor = bv.ashr(signed * multiplier * rng.choice([1, 1, -1]), shift)
    return [
        bv.lshr(unsigned * multiplier, shift),
        bv.lshr(floor, rng.choice([1, 2, 9])),
        bv.lshr(bv.lshr(x - high, 1) + high, 2),
        bv.extract(signed * bv.signed(multiplier & 255, 8), 8, 8) + x,
        bv.udiv(bv.lshr(bv.udiv(x, d), 1), 3),
        bv.sdiv(signed, rng.choice([-d, 200])),
        bv.zext(bv.zext(x, 64) * (1 << 60), 72),
    ]


def lanes(rng):
    """What vector instructions leave: counts of bytes, widened products, and blends."""
    a, b = bv.var("x3", 3), bv.var("y3", 3)
    mask = bv.sext(bv.ult(a, b), 3)
    return [
        bv.popcount(bv.var("x16", 16)),
        bv.extend(bv.zext(a, 7) * bv.zext(b, 7), 10, rng.random() < 0.5),
        mask & a | ~mask & b,
    ]


def halves(rng):
    """The top of a product of numbers that take two registers of 3 bits."""
    width = rng.choice([4, 5, 6])
    a, b = (bv.extend(random_term(rng, 2), width, rng.random() < 0.5) for _ in "ab")
    return bv.extract(a * b, 3, width - 3)


def random_term(rng, steps):
    pool = [bv.var(f"{name}{width}", width) for name in "xy" for width in rng.sample(WIDTHS, 2)]

    def operand(width):
        if rng.random() < 0.3:
            return bv.const(rng.choice([0, 1, -1, 1 << (width - 1), rng.getrandbits(width)]), width)
        return bv.extend(rng.choice(pool[-5:]), width, rng.random() < 0.5)

    for _ in range(steps):
        width = rng.choice([*WIDTHS, pool[-1].width, pool[-1].width])
        pool.append(_step(rng, operand(width), operand(width), operand(1)))
        if pool[-1].width > max(WIDTHS):
            pool.append(bv.extract(pool[-1], rng.randrange(2), max(WIDTHS)))
    return pool[-1]


def _step(rng, a, b, condition):
    low = rng.randrange(a.width)
    return rng.choice(
        [
            *[lambda: a.combine(rng.choice(BINARY), b)] * 5,
            lambda: a.combine(rng.choice(DIVISIONS), b),
            lambda: a.combine(rng.choice(["eq", "eq", "ult", "slt"]), b, 1),
            lambda: a.combine(rng.choice(list(OVERFLOWS)), b, 1),
            lambda: bv.ite(condition, a, b),
            lambda: bv.extract(a, low, rng.randint(1, a.width - low)),
            lambda: bv.concat(a, rng.choice([b, condition])),
            lambda: rng.choice([bv.popcount, bv.clz, bv.ctz, bv.sealed, bv.Term.__invert__])(a),
            rng.choice(idioms(rng, a, b)),
        ]
    )()
