"""A pointer's provenance, as one term: its object, the argument that it came through, and whether
it is loose. A loose pointer was rebuilt from an integer, and may reach any exposed object."""

from smt import terms as bv
from smt.terms import Term

OBJECT_WIDTH = 16
ARGUMENT_WIDTH = 7
WIDTH = OBJECT_WIDTH + ARGUMENT_WIDTH + 1

FIRST_LOCAL = 1 << (OBJECT_WIDTH - 1)
"""Objects are numbered: zero is none, and the function's stack objects have the top bit."""

EXTERNAL_WIDTH = OBJECT_WIDTH - 1
"""An unknown of this width, zero-extended, is any object but a local one."""


def numbered(number: int) -> Term:
    return bv.const(number, OBJECT_WIDTH)


def of_object(obj: Term, argument: int = 0) -> Term:
    """`argument` counts from one."""
    return bv.concat(bv.const(argument, WIDTH - OBJECT_WIDTH), bv.zext(obj, OBJECT_WIDTH))


def nothing() -> Term:
    return bv.const(0, WIDTH)


def loosened(origin: Term) -> Term:
    return bv.insert(origin, bv.TRUE, WIDTH - 1)


def through(origin: Term, argument: Term) -> Term:
    return bv.insert(origin, argument, OBJECT_WIDTH)


def object_of(origin: Term) -> Term:
    return bv.trunc(origin, OBJECT_WIDTH)


def argument_of(origin: Term) -> Term:
    return bv.extract(origin, OBJECT_WIDTH, ARGUMENT_WIDTH)


def is_loose(origin: Term) -> Term:
    return bv.sign_bit(origin)


def is_local(obj: Term) -> Term:
    return bv.sign_bit(obj)


def covers(target: Term, source: Term) -> Term:
    """Whether the target's provenance allows all that the source's does, at the same address."""
    if target is source:
        return bv.TRUE
    same = bv.eq(object_of(source), object_of(target)) | bv.eq(object_of(source), 0)
    return bv.ite(is_loose(source), is_loose(target), same)
