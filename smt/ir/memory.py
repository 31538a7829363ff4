"""Loads, stores, and the intrinsics that copy and fill memory."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import count, islice

from backend.errors import UnsupportedError
from backend.ir.model import Instruction
from backend.ir.types import VOID, PointerType, Type, members_of
from smt import terms as bv
from smt.ir.access import access
from smt.ir.aggregates import reinterpreted
from smt.ir.aliasing import mark_writes, seen_by, tag_of
from smt.ir.attributes import is_aligned, is_alive
from smt.ir.events import volatile_event
from smt.ir.intrinsics import family_of
from smt.ir.pointers import must_not_leak
from smt.ir.promises import CAPTURES
from smt.ir.run import Run, semantics
from smt.memory import origin, typed
from smt.memory.history import Memory, Plane, merged
from smt.memory.typed import Place
from smt.memory.writes import Copy, Source, Store
from smt.terms import Term
from smt.values import Scalar, Value, lanewise, leaves, members, scalar
from smt.world import scalar_width

SHORT_COPY = 8
"""Passes turn a copy of so few constant bytes into a store, and so do we."""


@semantics("load")
def load(run: Run, instruction: Instruction, pointer: Value) -> Value:
    place = _typed_access(run, instruction, scalar(pointer), instruction.type, writes=False)
    if "volatile" in instruction.flags and not run.flat:
        return volatile_event(run, instruction, instruction.type, [pointer])
    memory = contents(run, place.obj)
    if not run.flat and (tag := tag_of(instruction)):
        memory = seen_by(tag, memory, run.views[tag])
    value, dead = _read(run, memory, place, instruction.type), _is_dead_local(run, place.obj)
    return value if dead is bv.FALSE else lanewise(lambda leaf: leaf.poisoned_if(dead), value)


def _is_dead_local(run: Run, obj: Term) -> Term:
    """To load from a stack object outside its lifetime gives poison. It is not undefined."""
    local = origin.is_local(obj)
    return local if local is bv.FALSE else local & ~is_alive(run, obj)


@semantics("store")
def store(run: Run, instruction: Instruction, value: Value, pointer: Value) -> Value:
    type_, value = instruction.operands[0].type, lanewise(partial(run.observed, "stored"), value)
    place = _typed_access(run, instruction, scalar(pointer), type_, writes=True)
    if "volatile" in instruction.flags and not run.flat:
        volatile_event(run, instruction, VOID, [pointer, value])
    for leaf in leaves(value):
        if leaf.origin and origin.is_local(place.obj) is bv.TRUE:
            run.seen.compared.append(leaf.origin)
            run.seen.leaks += [(deed, leaf.origin) for deed in CAPTURES]
        elif leaf.origin and run.promises and must_not_leak(run, leaf) is not bv.FALSE:
            run.seen.leaks.append(("read back", leaf.origin))
            size = run.layout.store_size(type_)
            starts = range(0, size, min(size, run.objects.width // 8))
            run.kept += [(place.address + start, place.obj) for start in starts]
    run.keep_in(scalar(pointer), value)
    before = run.state.memory
    after = written(run, before, place, type_, value)
    run.state.memory = mark_writes(after, before, tag_of(instruction))
    return []


@semantics("llvm.memset", "llvm.memset.inline")
def fill(run: Run, call: Instruction, to: Value, byte: Value, length: Value, flag: Value) -> Value:
    size = _length(run, length, flag)
    place = access(run, call, scalar(to), size, writes=True)
    value = Scalar(scalar(byte).bits, scalar(byte).poison)
    if run.choices.varies(value):
        run.doubt("a memset of undef")
    state = run.state
    state.memory = Store(state.memory, run.running, place.address, place.obj, value, repeat=size)
    return []


@semantics("llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove")
def copy(run: Run, call: Instruction, to: Value, src: Value, length: Value, flag: Value) -> Value:
    size = _length(run, length, flag)
    copy_bytes(run, call, scalar(to), scalar(src), size, may_overlap=family_of(call) == "memmove")
    return []


def copy_bytes(
    run: Run,
    call: Instruction,
    to: Scalar,
    source: Scalar,
    size: Term,
    *,
    may_overlap: bool = False,
) -> None:
    start = access(run, call, source, size, writes=False)
    place = access(run, call, to, size, writes=True)
    constant = start.obj.op == "const" and start.obj.data in run.tables
    if not may_overlap and not constant:
        gap = place.address - start.address
        apart = bv.eq(gap, 0) | bv.ule(size, gap) & bv.ule(size, -gap)
        # External objects lie apart anyway, and machine code knows nothing but addresses.
        external = (origin.is_local(place.obj) | origin.is_local(start.obj)) is bv.FALSE
        run.require(apart if run.flat and external else apart | bv.ne(place.obj, start.obj))
    run.keep_in(to, run.held_in(source))
    state, memory = run.state, contents(run, start.obj)
    if constant and size.op == "const" and 0 < size.data <= SHORT_COPY:
        text = list(islice(constant_bytes(memory, start), size.data))
        if len(text) == size.data:
            bits = Scalar(bv.const(int.from_bytes(text, "little"), 8 * size.data))
            state.memory = Store(state.memory, run.running, place.address, place.obj, bits)
            return
    original = Source(memory, start.address, start.obj)
    state.memory = Copy(state.memory, run.running, place.address, place.obj, size, original)


def constant_bytes(memory: Memory, start: Place) -> Iterator[int]:
    """The bytes from here on, for as long as they are plain numbers."""
    for offset in count():
        bits, *flags = (memory.read(plane, start.address + offset, start.obj) for plane in Plane)
        if bits.op != "const" or any(flag.op != "const" or flag.data for flag in flags):
            return
        yield bits.data


def written(run: Run, memory: Memory, place: Place, type_: Type, value: Value) -> Memory:
    """Memory with a value of the type in it. Padding becomes `undef`."""
    if packed := typed.packed_as(type_, run.layout):
        type_, value = packed, reinterpreted(value, packed, run.layout)
    if isinstance(value, Scalar):
        if run.choices.is_undef(value) and value.bits.width % 8 == 0:
            return typed.store_undef(memory, run.running, place, value.bits.width // 8)
        value = value if isinstance(type_, PointerType) else Scalar(value.bits, value.poison)
        return typed.store_scalar(memory, run.running, place, value, run.layout)
    size = run.layout.store_size(type_)
    if sum(run.layout.store_size(member) for member in members_of(type_)) < size:
        memory = typed.store_undef(memory, run.running, place, size)
    places = typed.member_offsets(type_, run.layout)
    for (offset, member), part in zip(places, members(value), strict=True):
        memory = written(run, memory, place.plus(offset), member, part)
    return memory


def _read(run: Run, memory: Memory, place: Place, type_: Type) -> Value:
    if packed := typed.packed_as(type_, run.layout):
        return reinterpreted(_read(run, memory, place, packed), type_, run.layout)
    if scalar_width(type_, run.layout):
        return typed.load_scalar(memory, place, type_, run.layout, run.choices.undef)
    places = typed.member_offsets(type_, run.layout)
    return [_read(run, memory, place.plus(offset), member) for offset, member in places]


def contents(run: Run, obj: Term) -> Memory:
    """Where to read the object: a constant global has a memory of its own."""
    if obj.op == "const":
        return run.tables[obj.data]() if obj.data in run.tables else run.state.memory
    if obj.op == "ite" and run.tables:
        return merged(obj.args[0], *[contents(run, arm) for arm in obj.args[1:]])
    return run.state.memory


def _length(run: Run, length: Value, volatile: Value) -> Term:
    if scalar(volatile).bits is not bv.FALSE and not run.flat:
        raise UnsupportedError("a volatile memory intrinsic")
    bits = run.settled(run.observed("length", scalar(length))).bits
    size = bv.zext(bits, run.objects.width)
    run.require(bv.eq(bv.zext(size, bits.width), bits))
    return size


def _typed_access(
    run: Run, instruction: Instruction, pointer: Scalar, type_: Type, *, writes: bool
) -> Place:
    if "atomic" in instruction.flags:
        raise UnsupportedError(f"atomic {instruction.opcode}")
    scalar_width(instruction.operands[-1].type, run.layout)  # It refuses an odd address space.
    size = bv.like(pointer.bits, run.layout.store_size(type_))
    place = access(run, instruction, pointer, size, writes=writes)
    run.require(is_aligned(place.address, instruction.align or run.layout.alignment(type_)))
    return place
