"""Calls to functions of which only the attributes are known."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import prod

from backend.errors import UnsupportedError
from backend.ir.model import Attributes, CallSite, Filler, Instruction, Signature
from backend.ir.types import VOID
from smt import terms as bv
from smt.ir import library
from smt.ir.attributes import constrained, is_aligned, is_dereferenceable, object_behind
from smt.ir.behaviour import Region
from smt.ir.constants import constant_value
from smt.ir.events import answer, event
from smt.ir.intrinsics import family_of
from smt.ir.memory import kept_promises
from smt.ir.pointers import doubt_capture, promised_not_to
from smt.ir.promises import MODES, promises
from smt.ir.run import Run, apply_semantics, semantics
from smt.memory import origin
from smt.memory.history import Clobber
from smt.terms import Term
from smt.values import Scalar, Value, lanewise, leaves, scalar

_PLACES = ("other", "inaccessible")
_INHERITED = frozenset(
    ("free", "synchronise", "recurse", *[f"{mode} {place}" for mode in MODES for place in _PLACES])
)
"""A function that promises not to do these must not have a callee do them."""

_NOT_DEEDS = frozenset(
    ("unwind", "diverge", "return", "idle", "misbehave", "read arguments", "write arguments")
)


@dataclass(frozen=True)
class _Pointer:
    """A pointer that a call passes."""

    index: int
    value: Scalar
    obj: Term
    modes: list[str]


def call(run: Run, instruction: Instruction, operands: list[Value]) -> Value:
    """`operands` are the arguments, then the callee if it is not a named function."""
    site, target = instruction.site or CallSite(), instruction.operands[-1]
    declared = target if isinstance(target, Signature) else None
    count = len(instruction.operands) - 1
    if declared and declared.name.startswith("llvm."):
        arguments = [_passed(run, operands[i], site, None, i) for i in range(count)]
        result = apply_semantics(run, instruction, arguments, f"llvm.{family_of(instruction)}")
        return constrained(run, result, site.result_attributes)
    if site.bundles:
        raise UnsupportedError(f'the operand bundle "{site.bundles[0][0]}"')
    if "musttail" in instruction.flags or instruction.metadata.keys() & {"tbaa", "tbaa.struct"}:
        raise UnsupportedError("a call with musttail or !tbaa")
    if declared and not _fits(instruction, declared):
        raise UnsupportedError("a call that does not fit its callee's type or convention")
    arguments = [_passed(run, operands[i], site, declared, i) for i in range(count)]
    result = None
    if declared and _is_library_call(site, declared) and not run.flat:
        result = _library_call(run, instruction, declared.name, arguments)
    if result is None:
        callee = scalar(constant_value(run, declared) if declared else operands[-1])
        result = _unknown_call(run, instruction, declared, run.settled(callee), arguments)
    if declared and _is_library_call(site, declared):
        result = constrained(run, result, library.result_attributes(declared.name))
    for attributes in (site.attributes, declared.attributes if declared else {}):
        if "allocsize" in attributes:
            _allocates(run, scalar(result), arguments, str(attributes["allocsize"]))
    result = constrained(run, result, declared.result_attributes if declared else {})
    return constrained(run, result, site.result_attributes)


def _library_call(run: Run, call: Instruction, name: str, arguments: list[Value]) -> Value | None:
    """Printing a literal is one event, whichever function does it, if its result is not used."""
    output = None if call in run.used else library.printed(run, name, arguments)
    if output is None:
        return library.computed(run, call, name, arguments)
    text, positions = output
    streams: list[Value] = [scalar(arguments[index]) for index in positions]
    operands = [*[call.operands[index] for index in positions], call.operands[-1]]
    plain = replace(call, type=VOID, operands=operands, flags=frozenset())
    run.doubt(f"the library function {name}")
    run.escape(streams)
    _noticed_call(run, plain, f"print {text!r}", None, streams, [], frozenset(["unwind"]), True)
    return constant_value(run, Filler(call.type, "zeroinitializer"))


def _allocates(run: Run, result: Scalar, arguments: list[Value], positions: str) -> None:
    """The result is null, or has as many bytes as these arguments multiply to."""
    factors = [scalar(arguments[int(index)]) for index in positions.split(",")]
    if all(factor.bits.op == "const" and factor.poison is bv.FALSE for factor in factors):
        size = prod(factor.bits.data for factor in factors)
        if size < 1 << run.objects.index_width - 1:
            constrained(run, result, {"dereferenceable_or_null": str(size)})


def assume_bundle(run: Run, name: str, operands: list[Value]) -> None:
    """What an operand bundle on `llvm.assume` asserts."""
    if name in ("ignore", "cold"):
        return
    if name not in ("nonnull", "noundef", "align", "dereferenceable"):
        raise UnsupportedError(f'the operand bundle "{name}"')
    subject, *details = (run.settled(leaf) for leaf in leaves(operands))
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


def _fits(instruction: Instruction, declared: Signature) -> bool:
    passed = [operand.type for operand in instruction.operands[:-1]]
    expected = [argument.type for argument in declared.arguments]
    conventions = [
        {word for word in words if word.endswith("cc") and word != "ccc"}
        for words in (instruction.flags, declared.keywords)
    ]
    return (
        instruction.type == declared.result
        and (passed[: len(expected)] if declared.variadic else passed) == expected
        and conventions[0] == conventions[1]
    )


def _attribute_sets(site: CallSite, declared: Signature | None, index: int) -> list[Attributes]:
    found = list(site.argument_attributes[index : index + 1])
    if declared and index < len(declared.arguments):
        found.append(declared.arguments[index].attributes)
        if _is_library_call(site, declared):
            type_ = declared.arguments[index].type
            found.append(library.argument_attributes(declared.name, index, type_))
    return found


def _is_library_call(site: CallSite, declared: Signature) -> bool:
    plain = "nobuiltin" in site.attributes or "nobuiltin" in declared.attributes
    own = not declared.keywords.isdisjoint(("internal", "private"))
    return (
        not own
        and library.is_library_function(declared.name)
        and (not plain or "builtin" in site.attributes)
    )


def _passed(
    run: Run, value: Value, site: CallSite, declared: Signature | None, index: int
) -> Value:
    sets = _attribute_sets(site, declared, index)
    value = lanewise(partial(run.observed, "argument"), value) if declared else value
    # The first round makes poison of what breaks any set. The second makes that undefined.
    for attributes in sets + sets[:-1]:
        value = constrained(run, value, attributes)
    if any("initializes" in each or "dead_on_unwind" in each for each in sets):
        run.doubt("a call with initializes or dead_on_unwind")
    return value


def _promises(instruction: Instruction, declared: Signature | None) -> frozenset[str]:
    site = instruction.site or CallSite()
    arguments = []
    for index, operand in enumerate(instruction.operands[:-1]):
        sets = _attribute_sets(site, declared, index)
        arguments.append((operand.type, {k: v for each in sets for k, v in each.items()}))
    found = promises(site.attributes, site.result_attributes, arguments)
    if declared:
        found |= promises(declared.attributes, declared.result_attributes, arguments)
        if _is_library_call(site, declared):
            found |= promises(library.function_attributes(declared.name), {}, arguments)
    ranges = (f"initializes {own['initializes']}" for _, own in arguments if "initializes" in own)
    return found.union(ranges)


def _unknown_call(
    run: Run,
    instruction: Instruction,
    declared: Signature | None,
    callee: Scalar,
    arguments: list[Value],
) -> Value:
    kept = _promises(instruction, declared)
    pointers = [
        _Pointer(index, leaf, object_behind(run, leaf), modes)
        for index, argument in enumerate(arguments)
        for modes in [[mode for mode in MODES if f"{mode} argument {index}" not in kept]]
        for leaf in leaves(argument)
        if leaf.origin and _is_pointer(instruction, index)
    ]
    run.require(bv.ne(callee.bits, 0) if not declared else bv.TRUE)
    _note_doubts(run, instruction, declared, kept)
    if run.state.unwritten and pointers:
        raise UnsupportedError("the attribute initializes, with a call that may come first")
    for pointer in pointers:
        if not {f"keep argument {pointer.index}", f"return argument {pointer.index}"} <= kept:
            run.escape(pointer.value)
            doubt_capture(run, pointer.value)
        if "read" in pointer.modes:
            run.escape(run.held_in(pointer.value))
    writes = any("write" in pointer.modes for pointer in pointers)
    writes |= any(f"write {place}" not in kept for place in _PLACES)
    quiet = not writes and {"unwind", "diverge"} <= kept and "return" not in kept
    if quiet and (run.flat or not declared):
        run.doubt("a call that may be moved or removed")
    if quiet and declared and not run.flat:
        result = _quiet_call(run, instruction, declared.name, arguments, pointers, kept)
    else:
        name = declared.name if declared else ""
        result = _noticed_call(run, instruction, name, callee, arguments, pointers, kept, writes)
    returned = (value for index, value in enumerate(arguments) if f"drop argument {index}" in kept)
    return next(returned, result)


def _is_pointer(instruction: Instruction, index: int) -> bool:
    return "ptr" in str(instruction.operands[index].type)


def _note_doubts(
    run: Run, instruction: Instruction, declared: Signature | None, kept: frozenset[str]
) -> None:
    site = instruction.site or CallSite()
    if declared and _is_library_call(site, declared):
        run.doubt(f"the library function {declared.name}")
    names = {*site.attributes, *(declared.attributes if declared else ())}
    if "alias result" in kept or names & {"allockind", "allocsize"}:
        run.doubt("a call that allocates")
    if any(promise.startswith("alias argument") for promise in run.promises):
        run.doubt("a call beside a noalias argument")


def _forbid_deeds(
    run: Run, pointers: list[_Pointer], kept: frozenset[str], does: Callable[[str], Term]
) -> None:
    """It is undefined for the callee to do what it, or the calling function, promises not to."""
    for deed in sorted((kept - _NOT_DEEDS) | (run.promises & _INHERITED)):
        run.require(~does(deed))
    for pointer in pointers if run.promises else ():
        for mode in pointer.modes:
            allowed = bv.all_of(kept_promises(run, pointer.value, pointer.obj, mode))
            run.require(allowed | ~does(f"{mode} argument {pointer.index}"))
        uncaptured = promised_not_to(run, "keep", pointer.value)
        run.require(~(uncaptured & does(f"keep argument {pointer.index}")))


def _quiet_call(
    run: Run,
    instruction: Instruction,
    name: str,
    arguments: list[Value],
    pointers: list[_Pointer],
    kept: frozenset[str],
) -> Value:
    """A call that only computes: equal questions get equal answers, so it may move or go."""
    run.seen.quiet_calls.append(instruction)
    question = [pointer.obj for pointer in pointers]
    for leaf in leaves(arguments):
        question += (bv.ite(leaf.poison, bv.like(leaf.bits, 0), leaf.bits), leaf.poison)
        unsettled = leaf.poison | run.choices.varies(leaf)
        run.doubt("poison or undef passed to a pure function", unsettled)
    if any(pointer.modes for pointer in pointers) or any(f"read {p}" not in kept for p in _PLACES):
        question.append(run.state.memory.version())
        run.doubt("a call that only reads memory")
    label = f"@{name}{[term.width for term in question]}"
    question = question or [bv.FALSE]
    _forbid_deeds(run, pointers, kept, lambda deed: bv.apply(f"does {deed} {label}", 1, *question))
    if "misbehave" not in kept:
        run.require(~bv.apply(f"does misbehave {label}", 1, *question))
    return answer(run, label, instruction.type, *question)


def _noticed_call(
    run: Run,
    instruction: Instruction,
    name: str,
    callee: Scalar | None,
    arguments: list[Value],
    pointers: list[_Pointer],
    kept: frozenset[str],
    writes: bool,
) -> Value:
    state, ordinal = run.state, run.state.calls
    _forbid_deeds(run, pointers, kept, lambda deed: bv.apply(f"does {deed}", 1, ordinal))
    other = [mode for mode in MODES if f"{mode} other" not in kept]
    escaped = [Region(bv.like(ordinal, local), when) for local, when in state.escaped.items()]
    passed = [Region(pointer.obj, ~pointer.value.poison) for pointer in pointers if pointer.modes]
    changed = [Region(pointer.obj) for pointer in pointers if "write" in pointer.modes]
    regions = passed + (escaped if other else [])
    if "tail" in instruction.flags:
        on_stack = bv.any_of(r.condition & origin.is_local(r.obj) for r in regions if r.obj)
        run.require(~on_stack | ~bv.apply("does use the stack", 1, ordinal))
        run.doubt("a tail call that could reach a local object", on_stack)
    if other or "unwind" not in kept:
        regions = [r for r in regions if r.obj and origin.is_local(r.obj) is not bv.FALSE]
        regions.append(Region(None))
    if "write" in other:
        changed += [Region(None), *escaped]
    result = event(
        run,
        instruction,
        arguments,
        instruction.type,
        kept,
        name=name,
        callee=callee,
        regions=regions,
        changes=changed,
    )
    if writes:
        state.memory = Clobber(state.memory, ordinal, _membership(run, changed), run.reachable())
    if "free" not in kept and writes:
        state.freeing_calls = state.calls
    return result


def _membership(run: Run, regions: list[Region]) -> Callable[[Term], Term]:
    def includes(obj: Term) -> Term:
        if obj.op == "const" and run.objects.readonly(obj) is bv.TRUE:
            return bv.FALSE
        return bv.any_of(
            [r.condition & bv.eq(obj, r.obj) if r.obj else ~origin.is_local(obj) for r in regions]
        )

    return includes
