"""The `call` instruction: to an intrinsic, to the C library, or to an unknown function."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from math import prod

from backend.errors import UnsupportedError
from backend.ir.model import Attributes, Filler, Instruction
from backend.ir.types import VOID
from smt import terms as bv
from smt.ir import library
from smt.ir.access import access
from smt.ir.attributes import ALIASING, annotated, constrained, is_aligned, is_dereferenceable
from smt.ir.behaviour import Access
from smt.ir.callees import UnknownCall
from smt.ir.constants import constant_value
from smt.ir.events import event
from smt.ir.intrinsics import family_of
from smt.ir.run import Run, apply_semantics, semantics
from smt.ir.site import Site
from smt.ir.stack import by_value, copied_size
from smt.values import Scalar, Value, lanewise, leaves, scalar


def call(run: Run, instruction: Instruction, operands: list[Value]) -> Value:
    """`operands` are the arguments, then the callee if it is not a named function."""
    site = Site(instruction, run.function.signature.attributes)
    arguments = [_passed(run, site, index, operands[index]) for index in range(len(site.operands))]
    earlier = len(run.seen.accesses)
    if site.is_intrinsic:
        result = apply_semantics(run, instruction, arguments, f"llvm.{family_of(instruction)}")
    else:
        _check_supported(site)
        known = _library_call(run, site, arguments) if site.is_library and not run.flat else None
        result = _unknown_call(run, site, arguments, operands) if known is None else known
    for made in run.seen.accesses[earlier:]:
        _check_allowed(run, site, arguments, made)
    for attributes in site.attributes:
        run.require(bv.const("noreturn" not in attributes, 1))
        if "allocsize" in attributes:
            _allocates(run, scalar(result), arguments, str(attributes["allocsize"]))
    if instruction.metadata:
        result = annotated(run, instruction, result)
    return _under_all(run, result, site.result_attributes)


def assume_bundle(run: Run, name: str, operands: list[Value]) -> None:
    """What an operand bundle on `llvm.assume` asserts."""
    if name in ("ignore", "cold"):
        return
    if name not in ("nonnull", "noundef", "align", "dereferenceable"):
        raise UnsupportedError(f'the operand bundle "{name}"')
    settled = [run.settled(leaf) for leaf in leaves(operands)]
    if name == "noundef":
        return
    subject, *details = settled
    numbers = [bv.sext(detail.bits, subject.bits.width) for detail in details]
    if name == "nonnull":
        run.require(bv.ne(subject.bits, 0))
    elif name == "dereferenceable":
        run.require(bv.eq(numbers[0], 0) | is_dereferenceable(run, subject, numbers[0]))
    elif name == "align":
        if numbers[0].op != "const" or numbers[0].data.bit_count() != 1:
            raise UnsupportedError("an assumed alignment that is not a constant power of two")
        address = subject.bits - numbers[1] if numbers[1:] else subject.bits
        run.require(is_aligned(address, numbers[0].data))


@semantics("llvm.trap", "llvm.ubsantrap")
def trap(run: Run, instruction: Instruction, *_: Value) -> Value:
    return event(run, instruction, [], VOID, frozenset(("unwind", "return")), name="llvm.trap")


def _check_supported(site: Site) -> None:
    if site.own.bundles:
        raise UnsupportedError(f'the operand bundle "{site.own.bundles[0][0]}"')
    if "musttail" in site.instruction.flags:
        raise UnsupportedError("musttail")
    if kinds := site.instruction.metadata.keys() & ALIASING:
        raise UnsupportedError(f"!{min(kinds)} on a call")
    if not site.fits_callee():
        raise UnsupportedError("a call that does not fit its callee's type or convention")


def _check_allowed(run: Run, site: Site, arguments: list[Value], made: Access) -> None:
    """A call whose meaning we know must still keep to its attributes."""
    mode, promises = "write" if made.writes else "read", site.promises()
    forbidden = [
        f"{mode} argument {index}" in promises
        for index, each in enumerate(arguments)
        if isinstance(each, Scalar) and each.bits is made.pointer.bits
    ]
    if forbidden and all(forbidden):
        run.require(~made.guard)


def _under_all(run: Run, value: Value, sets: list[Attributes]) -> Value:
    """The first round makes poison of what breaks any set. The second makes that undefined."""
    for attributes in sets + sets[:-1]:
        value = constrained(run, value, attributes)
    return value


def _passed(run: Run, site: Site, index: int, value: Value) -> Value:
    sets = site.argument_attributes(index)
    if site.declared:
        value = lanewise(partial(run.observed, "argument"), value)
    for name in ("initializes", "dead_on_unwind", "dead_on_return"):
        if any(name in each for each in sets):
            run.doubt(f"a call with {name}")
    value = _under_all(run, value, sets)
    if copied := next((each for each in sets if "byval" in each), None):
        size = copied_size(run, copied)
        place = access(run, site.instruction, scalar(value), size, writes=False)
        copy = by_value(run, f"byval({index}) of @{site.name}", copied, place)
        run.keep_in(copy, run.held_in(scalar(value)))
        return copy
    return value


def _library_call(run: Run, site: Site, arguments: list[Value]) -> Value | None:
    """Printing a literal is one event, whichever function does it, if its result is not used."""
    instruction = site.instruction
    output = None if instruction in run.used else library.printed(run, site.name, arguments)
    if output is None:
        return library.computed(run, instruction, site.name, arguments)
    text, positions = output
    operands = [instruction.operands[index] for index in (*positions, -1)]
    plain = replace(instruction, type=VOID, operands=operands, flags=frozenset())
    run.doubt(f"the library function {site.name}")
    streams = [arguments[index] for index in positions]
    promises = frozenset(each for each in site.promises() if "argument" not in each)
    UnknownCall(run, plain, streams, promises).make(f"print {text!r}")
    return constant_value(run, Filler(instruction.type, "zeroinitializer"))


def _unknown_call(run: Run, site: Site, arguments: list[Value], operands: list[Value]) -> Value:
    if site.declared:
        callee = scalar(constant_value(run, site.declared))
    else:
        callee = run.settled(scalar(operands[-1]))
        run.require(bv.ne(callee.bits, 0))
    promises = site.promises()
    if site.is_library:
        run.doubt(f"the library function {site.name}")
    if "alias result" in promises or site.has("allockind", "allocsize"):
        run.doubt("a call that allocates")
    if any(promise.startswith("alias argument") for promise in run.promises):
        run.doubt("a call beside a noalias argument")
    result = UnknownCall(run, site.instruction, arguments, promises).make(site.name, callee)
    if site.is_library and not run.flat:
        return library.refined(run, site.instruction, site.name, arguments, result)
    return result


def _allocates(run: Run, result: Scalar, arguments: list[Value], positions: str) -> None:
    """The result is null, or has as many bytes as these arguments multiply to."""
    factors = [scalar(arguments[int(index)]) for index in positions.split(",")]
    if all(factor.bits.op == "const" and factor.poison is bv.FALSE for factor in factors):
        size = prod(factor.bits.data for factor in factors)
        if size < 1 << run.objects.index_width - 1:
            constrained(run, result, {"dereferenceable_or_null": str(size)})
