"""The inputs that both sides of a proof share: arguments, objects, and what callees do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count
from random import Random

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.layout import DataLayout
from backend.ir.model import Function, Global, Signature
from backend.ir.types import (
    VOID,
    FloatType,
    IntType,
    OtherType,
    PointerType,
    Type,
    members_of,
    scalar_of,
)
from smt import terms as bv
from smt.memory import origin
from smt.memory.history import Memory, Plane
from smt.memory.objects import CALL_WIDTH, Known, Objects
from smt.terms import Assignment, Term
from smt.terms.core import subterms
from smt.values import Scalar, Value, leaves

MAX_LEAVES = 4096
"""The scalars in one value."""

Leaf = Callable[[int, int, bool], Scalar]


def scalar_width(type_: Type, layout: DataLayout) -> int:
    """The bits of a scalar, or zero for a vector, an array, a struct or void."""
    if isinstance(type_, IntType | FloatType):
        return type_.width
    if isinstance(type_, PointerType):
        if type_.space and not _is_ordinary(type_.space, layout):
            raise UnsupportedError(f"address space {type_.space}")
        return layout.pointer_width()
    if isinstance(type_, OtherType) and type_ != VOID:
        raise UnsupportedError(f"the type {type_}")
    return 0


def _is_ordinary(space: int, layout: DataLayout) -> bool:
    """Whether pointers in this address space are numbers like those in the default one."""
    widths = [(layout.pointer_width(each), layout.index_width(each)) for each in (space, 0)]
    return widths[0] == widths[1] and space not in layout.non_integral_spaces


def _spaces_in(function: Function) -> set[int]:
    values: list[model.Value] = [*function.signature.arguments]
    for instruction in function.instructions():
        values += (instruction, *instruction.operands)
    types = (v.type for v in values if not isinstance(v.type, IntType) and type(v) is not Signature)
    return {lane.space for lane in map(scalar_of, types) if isinstance(lane, PointerType)}


def value_of(type_: Type, layout: DataLayout, leaf: Leaf) -> Value:
    """A value of the type. `leaf` takes each scalar's number and width, and if it is a pointer."""
    return _build(type_, layout, leaf, count())


def _build(type_: Type, layout: DataLayout, leaf: Leaf, numbers: Iterator[int]) -> Value:
    width = scalar_width(type_, layout)
    number = next(numbers) if width else 0
    if max(number, getattr(type_, "count", 0)) > MAX_LEAVES:
        raise UnsupportedError(f"a value of over {MAX_LEAVES} scalars")
    if width:
        return leaf(number, width, isinstance(type_, PointerType))
    return [_build(each, layout, leaf, numbers) for each in members_of(type_)]


def allows_null(function: Function) -> bool:
    attributes = function.signature.attributes
    return "null_pointer_is_valid" in attributes or (
        attributes.get('"null-pointer-is-valid"') == "true"
    )


class World:
    def __init__(self, source: Function) -> None:
        self.layout = source.layout
        self.signature = source.signature
        self.spaces = _spaces_in(source)
        """The address spaces in use. They share one memory, so any two pointers may alias."""
        self.objects = Objects(source.layout, allows_null(source), any(self.spaces))
        self.memory = Memory()
        self.arguments = [self._argument(index) for index in range(len(self.signature.arguments))]
        self.globals: dict[str, tuple[Global | Signature, Known]] = {}
        self.locals: dict[Hashable, Known] = {}
        """By a key that tells which stack objects of the two sides correspond."""
        self.labels: defaultdict[str, int] = defaultdict(count().__next__)
        """The numbers of the blocks that an `indirectbr` can reach."""
        self.returning_calls = ~bv.var("halting", CALL_WIDTH)
        """So many calls return. The next one, if there is one, unwinds or never ends."""
        self.unwinds = bv.var("unwinds", 1)
        self.lazy_facts: list[Callable[[Assignment], Iterator[Term]]] = []
        """Facts that are too many to state at once: each gives those that a model may break."""

    def axioms(self, formula: Term) -> list[Term]:
        """What holds of every world, as far as the formula can depend on it."""
        return list(self.objects.axioms(self.objects.mentioned(subterms([formula]))))

    def broken_axioms(self, formula: Term, model: Assignment) -> list[Term]:
        """The axioms and lemmas that show the model to be no real world."""
        objects = self.objects.mentioned(subterms([formula]))
        found = [*self.objects.axioms(objects), *self.objects.lemmas(objects, model)]
        found += [fact for more in self.lazy_facts for fact in more(model)]
        return [axiom for axiom in found if not model[axiom]]

    def sample(self, rng: Random, numbers: Sequence[int] = ()) -> Assignment:
        """Random inputs, often these numbers. Pointers lie amid big objects, so accesses work."""
        objects, width = self.objects, self.objects.width
        room = 1 << min(objects.index_width - 2, width * 5 // 8)
        places: defaultdict[int, int] = defaultdict(count(2 * room, 2 * room).__next__)
        magnitude = rng.choice((2, 4, 6, 12, 28, 128))
        model = Assignment()
        for number, known in objects.known.items():
            model.define(known.slot, (), places[number] // known.align)
        pointers = [leaf for value in self.arguments for leaf in leaves(value) if leaf.origin]
        for index, pointer in enumerate(pointers):
            number = len(objects.known) + 1 + rng.choice((index, index, 0))
            name, offset = pointer.bits.data, room // 2 + 16 * rng.randrange(4)
            model.variables |= {name: places[number] + offset, f"{name} offset": offset}
            model.variables[f"{name} object"] = number

        def draw(unknown: Term, args: tuple[int, ...]) -> int:
            name = unknown.data
            if name in ("base", "size"):
                return args[0] and (places[args[0]] if name == "base" else room)
            if name == "owner":
                return next((n for n, at in places.items() if 0 <= args[0] - at < room), 0)
            if name.endswith(("poison", "halting", "dead", "readonly", "freed by")):
                return 0
            if name.endswith(Plane.BITS.value) and magnitude < 8:
                return rng.getrandbits(magnitude) if args[-1] % 4 == 0 else 0
            if name.startswith("does"):
                return 0
            if numbers and rng.getrandbits(1):
                return rng.choice(numbers) + rng.choice((0, 0, 1, -1))
            return _number(rng, unknown.width, magnitude)

        model.draw = draw
        return model

    def _argument(self, index: int) -> Value:
        argument = self.signature.arguments[index]
        defined = "noundef" in argument.attributes

        def leaf(number: int, width: int, is_pointer: bool) -> Scalar:
            name = f"argument {index}.{number}"
            value = Scalar(
                bv.var(name, width), bv.FALSE if defined else bv.var(f"{name} poison", 1)
            )
            if is_pointer:
                if index + 1 >> origin.ARGUMENT_WIDTH:
                    raise UnsupportedError(f"a pointer as argument {index + 1}")
                obj = bv.var(f"{name} object", origin.EXTERNAL_WIDTH)
                value.origin = origin.of_object(obj, index + 1)
                offset = bv.var(f"{name} offset", width)
                self.objects.anchor(origin.object_of(value.origin), value.bits, offset)
            return value

        return value_of(argument.type, self.layout, leaf)


def _number(rng: Random, width: int, magnitude: int) -> int:
    """Mostly numbers of the given size, and now and then a boundary."""
    roll = rng.random()
    if roll < 0.02 * magnitude**0.5:
        return (1 << rng.choice((0, width - 1, rng.randrange(width)))) - rng.getrandbits(1)
    value = rng.getrandbits(min(width, magnitude))
    return ~value if roll > 0.8 else value
