"""What it takes to touch memory: bounds, a live object, and the promises of the function."""

from __future__ import annotations

from collections.abc import Iterator

from backend.errors import UnsupportedError
from backend.ir.model import Instruction
from smt import terms as bv
from smt.ir.aliasing import scopes_of, tagged_parts
from smt.ir.attributes import is_alive, object_behind
from smt.ir.behaviour import Access
from smt.ir.pointers import promised_not_to
from smt.ir.run import Run
from smt.memory import origin
from smt.memory.typed import Place
from smt.terms import Term
from smt.values import Scalar, scalar


def access(
    run: Run, instruction: Instruction, pointer: Scalar, size: Term, *, writes: bool
) -> Place:
    """Require that the bytes may be touched. An access of no bytes requires nothing."""
    outer, run.guard = run.guard, run.guard & bv.ne(size, 0)
    pointer = run.settled(run.observed("address", pointer))
    obj = object_behind(run, pointer)
    length = size.data if size.op == "const" and size.data else size
    if "volatile" in instruction.flags and not run.flat:
        # It may reach a device, which is no object.
        run.guard &= bv.ne(origin.object_of(pointer.origin or origin.nothing()), 0)
    run.require(run.objects.contains(obj, pointer.bits, length))
    alive = is_alive(run, obj)
    run.require(alive | origin.is_local(obj) if instruction.opcode == "load" else alive)
    run.learn_off_null(bv.ne(pointer.bits, 0))
    if run.state.given:
        pointer = _retraced(run, pointer, obj)
    if writes:
        run.require(~run.objects.readonly(obj))
    if run.promises:
        allowed = bv.all_of(kept_promises(run, pointer, obj, "write" if writes else "read"))
        if allowed is not bv.TRUE:
            run.require(allowed if writes else allowed | _was_written(run, pointer, obj, size))
    if run.state.unwritten:
        _note_initialization(run, pointer, size, writes)
    for offset, part, tag in tagged_parts(instruction, size):
        moved = Scalar(pointer.bits + offset, origin=pointer.origin) if offset else pointer
        scopes = scopes_of(run, instruction) if instruction.metadata else None
        run.seen.accesses.append(
            Access(
                instruction, run.running, moved, obj, part, writes, run.state.memory, tag, scopes
            )
        )
    run.guard = outer
    return Place(pointer.bits, obj)


def _retraced(run: Run, pointer: Scalar, obj: Term) -> Scalar:
    """A pointer that was made from a number may be based on any argument that has escaped."""
    assert pointer.origin
    known = origin.argument_of(pointer.origin)
    lost = origin.is_loose(pointer.origin) & bv.eq(known, 0)
    argument = bv.ite(lost, run.argument_behind(obj, run.state.given), known)
    return Scalar(pointer.bits, origin=origin.through(pointer.origin, argument))


def _was_written(run: Run, pointer: Scalar, obj: Term, size: Term) -> Term:
    """A function that promises not to read may still read what it wrote itself."""
    return bv.any_of(
        each.guard & bv.eq(each.obj, obj) & covers(each, pointer.bits, size)
        for each in run.seen.accesses
        if each.writes
    )


def covers(outer: Access, address: Term, size: Term) -> Term:
    return bv.ule(size, outer.size) & bv.ule(address - outer.pointer.bits, outer.size - size)


def kept_promises(run: Run, pointer: Scalar, obj: Term, mode: str) -> Iterator[Term]:
    """That the function's own attributes let it `read` or `write` through the pointer."""
    assert pointer.origin
    yield ~promised_not_to(run, mode, pointer)
    if f"{mode} other" in run.promises:
        unnoticed = origin.is_local(obj) | bv.any_of(
            bv.eq(obj, known.number) for known in run.objects.known.values() if known.readonly
        )
        yield bv.ne(origin.argument_of(pointer.origin), 0) | unnoticed


def _note_initialization(run: Run, pointer: Scalar, size: Term, writes: bool) -> None:
    """`initializes` must plainly hold: stores at constant offsets come before any read."""
    assert pointer.origin
    through = origin.argument_of(pointer.origin)
    for index in {index for index, _ in run.state.unwritten}:
        if bv.eq(through, index + 1) is bv.FALSE:
            continue
        offset = pointer.bits - scalar(run.world.arguments[index]).bits
        plain = offset.op == size.op == through.op == "const"
        start = bv.signed(offset.data, offset.width) if plain else 0
        touched = {
            (owner, at)
            for owner, at in run.state.unwritten
            if owner == index and (not plain or start <= at < start + size.data)
        }
        if touched and not writes:
            raise UnsupportedError("the attribute initializes, with a read that may come first")
        if plain:
            run.state.unwritten -= touched
