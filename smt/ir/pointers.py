"""Address arithmetic, and the casts between pointers and integers."""

from __future__ import annotations

from collections.abc import Iterator

from backend.ir.layout import DataLayout
from backend.ir.model import Instruction
from backend.ir.types import ArrayType, StructType, Type, VectorType, scalar_of
from smt import terms as bv
from smt.ir.attributes import object_behind
from smt.ir.promises import CAPTURES
from smt.ir.run import Run, semantics
from smt.memory import origin
from smt.terms import Term
from smt.values import Scalar, Value, lanewise
from smt.world import scalar_width


def promised_not_to(run: Run, deed: str, pointer: Scalar) -> Term:
    """Whether the pointer came through an argument with which the function will not do this."""
    if not pointer.origin or not run.promises:
        return bv.FALSE
    return bv.any_of(
        bv.eq(origin.argument_of(pointer.origin), index + 1)
        for index in range(len(run.function.signature.arguments))
        if f"{deed} argument {index}" in run.promises
    )


def must_not_leak(run: Run, pointer: Scalar) -> Term:
    return bv.any_of([promised_not_to(run, deed, pointer) for deed in CAPTURES])


def doubt_capture(run: Run, pointer: Scalar) -> None:
    """Passes take a pointer that may be captured for one that is."""
    run.doubt(
        "a captures(none) argument that may be captured", promised_not_to(run, "keep", pointer)
    )


@semantics("getelementptr")
def element_pointer(run: Run, instruction: Instruction, base: Value, *indices: Value) -> Value:
    return lanewise(lambda *lane: _element_pointer(run, instruction, *lane), base, *indices)


def _element_pointer(run: Run, gep: Instruction, base: Scalar, *indices: Scalar) -> Scalar:
    assert gep.element
    width, inbounds = run.objects.index_width, "inbounds" in gep.flags
    signs = [sign for sign, flag in (("s", "nusw"), ("u", "nuw")) if flag in gep.flags]
    poison = [base.poison, *[index.poison for index in indices]]
    start, total = bv.trunc(base.bits, width), bv.const(0, width)
    addresses = [base.bits]
    for index, stride in _steps(run.layout, gep.element, [index.bits for index in indices]):
        scaled = bv.sext(index, width) * stride
        if inbounds:
            # Inside one object nothing wraps, but for a step backwards, which `nuw` forbids.
            poison += _scaling_wraps("s", index, stride, width)
            if "u" in signs and (stride or index.width > width):
                poison.append(bv.sign_bit(index))
        for sign in () if inbounds else signs:
            poison += _scaling_wraps(sign, index, stride, width)
            poison += _step_wraps(sign, start + total, total, scaled)
        total += scaled
        addresses.append(bv.insert(base.bits, start + total, 0))
    based_on = base.origin
    assert based_on
    if inbounds:
        moves = bv.any_of([bv.ne(index.bits, 0) for index in indices])
        if moves is not bv.FALSE:
            obj = object_behind(run, base, or_past_end=True)
            poison.append(moves & ~bv.all_of([run.objects.spans(obj, at) for at in addresses]))
            # A loose pointer stays with the object that it was found to be in.
            found = moves & origin.is_loose(based_on)
            run.doubt("inbounds on a pointer made from an integer", found & poison[-1])
            based_on = bv.ite(found, bv.insert(based_on, obj, 0), based_on)
            if run.guide:
                off_null = bv.ne(base.bits, 0) & bv.ne(addresses[-1], 0)
                stays = bv.eq(base.bits, addresses[-1])
                run.learn_off_null(bv.any_of([*poison, stays, off_null]))
    return Scalar(addresses[-1], bv.any_of(poison), based_on)


def _steps(layout: DataLayout, type_: Type, indices: list[Term]) -> Iterator[tuple[Term, int]]:
    """Each index with the bytes that it counts. A field's index becomes its offset."""
    if indices:
        yield indices[0], layout.alloc_size(type_)
    for index in indices[1:]:
        if isinstance(type_, StructType):
            yield bv.const(layout.field_offsets(type_)[index.data], layout.index_width()), 1
            type_ = type_.fields[index.data]
        else:
            assert isinstance(type_, ArrayType | VectorType)
            size = layout.store_size if isinstance(type_, VectorType) else layout.alloc_size
            type_ = type_.element
            yield index, size(type_)


def _scaling_wraps(sign: str, index: Term, stride: int, width: int) -> Iterator[Term]:
    fitted = bv.sext(index, width)
    if index.width > width:
        yield bv.ne(bv.extend(fitted, index.width, sign == "s"), index)
    if stride > 1:
        yield bv.overflows(f"{sign}mul", fitted, stride)


def _step_wraps(sign: str, address: Term, total: Term, step: Term) -> Iterator[Term]:
    yield bv.overflows(f"{sign}add", total, step)
    carries = bv.overflows("uadd", address, step)
    yield carries if sign == "u" else carries ^ bv.sign_bit(step)


@semantics("ptrtoint", "ptrtoaddr")
def to_integer(run: Run, instruction: Instruction, value: Value) -> Value:
    width = scalar_width(scalar_of(instruction.type), run.layout)
    exposes = instruction.opcode == "ptrtoint"

    def lane(pointer: Scalar) -> Scalar:
        assert pointer.origin
        run.seen.compared.append(pointer.origin)
        deeds = CAPTURES if exposes else ("compare", "test")
        run.seen.leaks += [(deed, pointer.origin) for deed in deeds]
        if exposes:
            run.escape(pointer)
            doubt_capture(run, pointer)
        return Scalar(
            bv.zext(pointer.bits, width), pointer.poison, pointer.origin if exposes else None
        )

    return lanewise(lane, value)


@semantics("inttoptr")
def to_pointer(run: Run, instruction: Instruction, value: Value) -> Value:
    width = scalar_width(scalar_of(instruction.type), run.layout)

    def lane(number: Scalar) -> Scalar:
        based_on = number.origin or origin.loosened(origin.nothing())
        return Scalar(bv.zext(number.bits, width), number.poison, based_on)

    return lanewise(lane, value)


@semantics("llvm.ptrmask")
def mask_pointer(_: Run, instruction: Instruction, value: Value, masks: Value) -> Value:
    def lane(pointer: Scalar, mask: Scalar) -> Scalar:
        low = bv.trunc(pointer.bits, mask.bits.width) & mask.bits
        return Scalar(bv.insert(pointer.bits, low, 0), pointer.poison | mask.poison, pointer.origin)

    return lanewise(lane, value, masks)
