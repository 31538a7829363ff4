"""Attributes and metadata that constrain one value: an argument, a result, or what a load gives."""

from __future__ import annotations

from collections.abc import Iterable

from backend.errors import UnsupportedError
from backend.ir.model import Attributes, Constant, Instruction, Metadata
from smt import terms as bv
from smt.ir.run import Run
from smt.memory import origin
from smt.terms import Term
from smt.values import Scalar, Value, lanewise

CONVENTION = frozenset(("signext", "zeroext", "noext", "inreg", "sret", "byval"))
"""They say how a value is passed, so caller and callee must agree on them."""

_KNOWN = CONVENTION | frozenset(
    """
    noundef range nonnull align dereferenceable dereferenceable_or_null writable immarg
    nocapture captures readnone readonly writeonly noalias nofree returned initializes
    allocptr allocalign dead_on_unwind dead_on_return
    """.split()
)

_HINTS = frozenset(
    """
    annotation srcloc prof nontemporal unpredictable llvm.loop irr_loop DIAssignID nosanitize
    make.implicit heapallocsite inline_history pcsections amdgpu.uniform
    """.split()
)
ALIASING = frozenset(("tbaa", "tbaa.struct", "alias.scope", "noalias"))
_AS_ATTRIBUTE = ("nonnull", "noundef", "align", "dereferenceable", "dereferenceable_or_null")


def constrained(run: Run, value: Value, attributes: Attributes) -> Value:
    """The value under its attributes. What breaks one is poison, or undefined with `noundef`."""
    if not attributes:
        return value
    for name in attributes:
        if name not in _KNOWN and name[0] != '"':
            raise UnsupportedError(f"the attribute {name}")
    return lanewise(lambda leaf: _constrain(run, leaf, attributes), value)


def annotated(run: Run, instruction: Instruction, value: Value) -> Value:
    """An instruction's result under its metadata."""
    attributes: dict[str, str] = {}
    for kind, node in instruction.metadata.items():
        if kind == "range":
            limits = numbers_in(node)
            pairs = list(zip(limits[::2], limits[1::2], strict=False))
            value = lanewise(lambda leaf, pairs=pairs: _within(leaf, pairs), value)
        elif kind in _AS_ATTRIBUTE:
            attributes[kind] = "".join(map(str, numbers_in(node)[:1]))
        elif kind not in _HINTS and kind not in ALIASING and kind != "invariant.load":
            raise UnsupportedError(f"the metadata !{kind}")
    return constrained(run, value, attributes)


def numbers_in(node: Metadata) -> list[int]:
    return [item.value for item in node.items if isinstance(item, Constant)]


def is_aligned(address: Term, align: int) -> Term:
    return bv.eq(address & (align - 1), 0) if align > 1 else bv.TRUE


def is_null(run: Run, pointer: Scalar) -> Term:
    obj = pointer.origin and origin.object_of(pointer.origin)
    known = obj is not None and obj.op == "const" and obj.data and not run.objects.foreign
    if obj and known and run.objects.spans(obj, pointer.bits) is bv.TRUE:
        return bv.FALSE
    return bv.eq(pointer.bits, 0)


def is_dereferenceable(run: Run, pointer: Scalar, size: Term | int) -> Term:
    obj = object_behind(run, pointer)
    return run.objects.contains(obj, pointer.bits, size) & is_alive(run, obj)


def object_behind(run: Run, pointer: Scalar, *, or_past_end: bool = False) -> Term:
    """The object that the pointer is based on. For a loose one, that which holds its address."""
    assert pointer.origin
    obj, loose = origin.object_of(pointer.origin), origin.is_loose(pointer.origin)
    if run.objects.null_is_valid:
        loose |= bv.eq(obj, 0)
    if loose is bv.FALSE:
        return obj
    holds = run.objects.spans if or_past_end else run.objects.contains
    found = run.objects.owner(pointer.bits)
    for number, escaped in run.state.escaped.items():
        local = bv.like(obj, number)
        found = bv.ite(escaped & holds(local, pointer.bits), local, found)
    return bv.ite(loose & ~holds(obj, pointer.bits), found, obj)


def is_alive(run: Run, obj: Term) -> Term:
    state = run.state
    if obj.op == "const" and obj.data in state.live:
        return state.live[obj.data]
    alive = ~run.objects.dead(obj) & ~bv.ult(run.objects.freed_by(obj) - 1, state.freeing_calls)
    if origin.is_local(obj) is bv.FALSE:
        return alive
    return alive & bv.all_of(bv.ne(obj, number) | live for number, live in state.live.items())


def promised_size(run: Run, attributes: Attributes) -> int:
    """How many bytes can be read through a pointer with these attributes."""
    result = attributes.get("sret", "")
    room = 0 if isinstance(result, str) else run.layout.store_size(result)
    return max(room, int(str(attributes.get("dereferenceable", 0))))


def _constrain(run: Run, value: Scalar, attributes: Attributes) -> Scalar:
    if "range" in attributes:
        low, high = str(attributes["range"]).split(maxsplit=1)[1].split(",")
        value = _within(value, [(_integer(low), _integer(high))])
    if "nonnull" in attributes:
        value = value.poisoned_if(is_null(run, value))
    if "align" in attributes:
        value = value.poisoned_if(~is_aligned(value.bits, int(str(attributes["align"]))))
    if not attributes.keys().isdisjoint(("noundef", "dereferenceable", "dereferenceable_or_null")):
        value = run.settled(value)
    if size := promised_size(run, attributes):
        value = run.settled(value)
        run.require(is_dereferenceable(run, value, size))
        run.learn_off_null(bv.ne(value.bits, 0))
        if "writable" in attributes:
            run.require(~run.objects.readonly(object_behind(run, value)))
    if size := int(str(attributes.get("dereferenceable_or_null", 0))):
        run.require(bv.eq(value.bits, 0) | is_dereferenceable(run, value, size))
    return value


def _integer(text: str) -> int:
    return int(text.replace("true", "1").replace("false", "0"))


def _within(value: Scalar, ranges: Iterable[tuple[int, int]]) -> Scalar:
    inside = bv.any_of(bv.ult(value.bits - low, high - low) for low, high in ranges)
    return value.poisoned_if(~inside)
