"""Stores at constant distances read as one, and still give the bytes that were written last."""

import random

from smt import terms as bv
from smt.machine.frame import flat_object
from smt.memory.history import Memory, Plane
from smt.memory.writes import Store
from smt.values import Scalar


def byte_at_probe(stores):
    memory = Memory()
    for address, value in stores:
        memory = Store(memory, bv.TRUE, address, flat_object(), Scalar(value))
    return memory.read(Plane.BITS, bv.var("probe", 64), flat_object())


def test_a_store_split_into_bytes_in_any_order_gives_the_same_term():
    pointer, value = bv.var("p", 64), bv.var("x", 64)
    pieces = [(pointer + at, byte) for at, byte in enumerate(bv.split(value, 8))]
    random.Random(0).shuffle(pieces)
    assert byte_at_probe(pieces) is byte_at_probe([(pointer, value)])


def test_stores_that_later_ones_hide_leave_no_trace():
    pointer, old, new = bv.var("p", 64), bv.var("old", 32), bv.var("new", 32)
    hidden = [(pointer, old), (pointer + 2, old), (pointer + 8, new), (pointer, new)]
    shown = [(pointer + 8, new), (pointer, new), (pointer + 4, bv.extract(old, 16, 16))]
    assert byte_at_probe(hidden) is byte_at_probe(shown)


def test_overlapping_and_aliasing_stores_leave_the_last_byte():
    rng = random.Random(0)
    for _ in range(60):
        bases = {"p": rng.choice((0, 100)), "q": rng.choice((3, 100))}
        stores, expected = [], {}
        for _ in range(6):
            base, start = rng.choice("pppq"), rng.randrange(-8, 8)
            data = rng.randbytes(rng.choice((1, 2, 3, 8)))
            value = bv.const(int.from_bytes(data, "little"), 8 * len(data))
            stores.append((bv.var(base, 64) + start, value))
            expected |= dict(enumerate(data, bases[base] + start))
        byte = byte_at_probe(stores)
        for address in range(min(expected) - 1, max(expected) + 2):
            model = bv.Assignment(bases | {"probe": address % (1 << 64)})
            assert model[byte] == expected.get(address, 0)
