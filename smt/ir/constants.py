"""The values of constants, globals among them."""

from __future__ import annotations

from functools import cache

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.model import Aggregate, Constant, Filler, Global, Instruction, Opaque, Signature
from backend.ir.types import I8, ArrayType, OtherType, PointerType
from smt import terms as bv
from smt.ir.attributes import is_aligned
from smt.ir.memory import written
from smt.ir.run import Run, apply_semantics
from smt.memory import origin
from smt.memory.history import Memory, Text
from smt.memory.objects import Known
from smt.memory.typed import Place
from smt.memory.writes import Store
from smt.values import Scalar, Value
from smt.world import scalar_width, value_of

INTERPOSABLE = frozenset(("weak", "linkonce", "common", "externally_initialized"))
"""Another definition may take such a global's place, so its initializer says nothing."""

_DEFINED_ELSEWHERE_TOO = frozenset(("weak_odr", "linkonce_odr", "available_externally"))

LARGE_GLOBAL = 16
"""A global of more bytes than this is aligned to as many."""


def constant_value(run: Run, constant: model.Value) -> Value:
    match constant:
        case Constant(type_, number):
            bits = bv.const(number, scalar_width(type_, run.layout))
            return Scalar(
                bits, bv.FALSE, origin.nothing() if isinstance(type_, PointerType) else None
            )
        case Filler(type_, word):
            return value_of(type_, run.layout, lambda _, *leaf: _filler(run, word, *leaf))
        case Aggregate(members=parts):
            return [constant_value(run, part) for part in parts]
        case Instruction(operands=operands):
            return apply_semantics(run, constant, [constant_value(run, each) for each in operands])
        case Global() | Signature():
            if constant not in run.addresses:
                run.addresses[constant] = _address(run, constant)
            return run.addresses[constant]
    assert isinstance(constant, Opaque)
    if constant.node:
        return []
    raise UnsupportedError(f"the operand {constant.text.split()[0].partition('(')[0]}")


def _filler(run: Run, word: str, width: int, is_pointer: bool) -> Scalar:
    bits = run.choices.undef(width) if word == "undef" else bv.const(0, width)
    return Scalar(bits, bv.const(word == "poison", 1), origin.nothing() if is_pointer else None)


def _address(run: Run, symbol: Global | Signature) -> Value:
    scalar_width(symbol.type, run.layout)
    if unknown := symbol.keywords & {"extern_weak", "ifunc"}:
        raise UnsupportedError(f"an {min(unknown)} symbol")
    if isinstance(symbol, Global) and "alias" in symbol.keywords:
        if symbol.keywords & INTERPOSABLE or not symbol.initializer:
            raise UnsupportedError("an alias that may be replaced")
        return constant_value(run, symbol.initializer)
    if symbol.name not in run.world.globals:
        run.world.globals[symbol.name] = (symbol, _place(run, symbol))
    first, known = run.world.globals[symbol.name]
    if first is not symbol and _definition(first) != _definition(symbol):
        raise UnsupportedError(f"a change to the global @{symbol.name}")
    if isinstance(symbol, Global):
        _realign(run, symbol, known)
        if known.readonly and _is_definitive(symbol):
            run.tables[known.number.data] = cache(lambda: _initial_contents(run, symbol, known))
    return Scalar(known.base, bv.FALSE, origin.of_object(known.number))


def _is_definitive(variable: Global) -> bool:
    return variable.initializer is not None and not variable.keywords & INTERPOSABLE


def _alignment(run: Run, variable: Global) -> int:
    """Where none is given, a module gives its own globals more than their type needs."""
    if variable.align or isinstance(variable.content, OtherType):
        return variable.align or 1
    if not _is_definitive(variable) or variable.keywords & _DEFINED_ELSEWHERE_TOO:
        return run.layout.alignment(variable.content)
    is_large = run.layout.store_size(variable.content) > LARGE_GLOBAL
    return max(run.layout.preferred_alignment(variable.content), LARGE_GLOBAL if is_large else 1)


def _place(run: Run, symbol: Global | Signature) -> Known:
    objects, label = run.objects, f"@{symbol.name}"
    merges = "unnamed_addr" in symbol.keywords
    if isinstance(symbol, Signature):
        return objects.add(label, bv.const(1, objects.width), 1, readonly=True, overlap=merges)
    sized = not isinstance(symbol.content, OtherType)
    size = bv.const(run.layout.alloc_size(symbol.content) if sized else 0, objects.width)
    if not _is_definitive(symbol):
        # The real definition may be larger than its declaration.
        size += bv.zext(bv.var(f"{label} excess", objects.index_width // 2), objects.width)
    readonly = "constant" in symbol.keywords
    align = _alignment(run, symbol)
    return objects.add(label, size, align, readonly=readonly, overlap=merges and readonly)


def _realign(run: Run, variable: Global, known: Known) -> None:
    """A module may align its own globals more strictly, since it places them."""
    align = _alignment(run, variable)
    if align < known.align or (align > known.align and not _is_definitive(variable)):
        raise UnsupportedError(f"a change to the alignment of @{variable.name}")
    run.seen.assumed.append(is_aligned(known.base, align))


def _definition(symbol: Global | Signature) -> object:
    if isinstance(symbol, Signature):
        return None
    constant = "constant" in symbol.keywords
    contents = _spelling(symbol.initializer) if constant else None
    return symbol.content, constant, _is_definitive(symbol), contents


def _spelling(constant: model.Value | None) -> object:
    """Equal for equal constants of two modules."""
    match constant:
        case Global(name=name) | Signature(name=name):
            return name
        case Aggregate(members=parts):
            return [_spelling(part) for part in parts]
        case Instruction(opcode, type_, operands, flags=flags, element=element):
            return opcode, type_, flags, element, [_spelling(each) for each in operands]
    return constant


def _initial_contents(run: Run, variable: Global, known: Known) -> Memory:
    assert variable.initializer
    if variable.initializer == Filler(variable.content, "zeroinitializer"):
        zero = Scalar(bv.const(0, 8))
        return Store(Memory(), bv.TRUE, known.base, known.number, zero, repeat=known.size)
    if isinstance(variable.initializer, Aggregate) and isinstance(variable.content, ArrayType):
        numbers = [
            each.value for each in variable.initializer.members if isinstance(each, Constant)
        ]
        if variable.content.element == I8 and len(numbers) == variable.content.count:
            return Text(known.base, bytes(numbers))
    value = constant_value(run, variable.initializer)
    return written(run, Memory(), Place(known.base, known.number), variable.content, value)
