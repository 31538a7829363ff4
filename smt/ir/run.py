"""One side of a proof as it runs: the state on the current path, and what has been seen so far."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, TypeVar

from backend.errors import UnsupportedError
from backend.ir import model
from backend.ir.model import Argument, Function, Instruction
from smt import terms as bv
from smt.choices import Choices
from smt.ir.behaviour import Behaviour, Doubt
from smt.ir.promises import promises_of
from smt.memory import origin
from smt.memory.history import Memory, merged
from smt.memory.objects import CALL_WIDTH
from smt.terms import Term
from smt.values import Scalar, Value, choose, leaves
from smt.world import World

Semantics = TypeVar("Semantics", bound=Callable[..., Value])

POISONING_FAST_MATH = frozenset(("fast", "nnan", "ninf", "nsz"))
"""They can make poison of a float that is merely passed on."""

INSTRUCTIONS: dict[str, Callable[..., Value]] = {}
"""By opcode, or by `llvm.` and an intrinsic's family. Each takes the run, the instruction, and
the values of its operands."""


def semantics(*names: str) -> Callable[[Semantics], Semantics]:
    def register(function: Semantics) -> Semantics:
        INSTRUCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


def apply_semantics(
    run: Run, instruction: Instruction, operands: list[Value], name: str = ""
) -> Value:
    name = name or instruction.opcode
    if name not in INSTRUCTIONS:
        raise UnsupportedError(name)
    if not instruction.flags.isdisjoint(POISONING_FAST_MATH):
        raise UnsupportedError("fast-math flags")
    return INSTRUCTIONS[name](run, instruction, *operands)


@dataclass(slots=True)
class State:
    """The dictionaries, but for `values`, are replaced and never changed."""

    values: dict[Instruction | Argument, Value]
    memory: Memory
    calls: Term
    """The number of events so far."""
    freeing_calls: Term
    """That number as it stood after the last call that may free memory."""
    passed: frozenset[Term] = frozenset()
    """Earlier values of `calls` on every path to here."""
    live: dict[int, Term] = field(default_factory=dict)
    escaped: dict[int, Term] = field(default_factory=dict)
    """The local objects that callees may know."""
    given: dict[int, Term] = field(default_factory=dict)
    """The same for the arguments of which the function promises something, counted from one."""
    unwritten: frozenset[tuple[int, int]] = frozenset()
    """The bytes that `initializes` promises, by argument and offset, which may be unwritten."""

    def merged(self, condition: Term, other: State) -> State:
        def either(mine: dict[int, Term], theirs: dict[int, Term]) -> dict[int, Term]:
            return {
                key: bv.ite(condition, mine.get(key, bv.FALSE), theirs.get(key, bv.FALSE))
                for key in mine | theirs
            }

        return State(
            {
                key: choose(condition, value, other.values[key])
                for key, value in self.values.items()
                if key in other.values
            },
            merged(condition, self.memory, other.memory),
            bv.ite(condition, self.calls, other.calls),
            bv.ite(condition, self.freeing_calls, other.freeing_calls),
            self.passed & other.passed,
            either(self.live, other.live),
            either(self.escaped, other.escaped),
            either(self.given, other.given),
            self.unwritten | other.unwritten,
        )

    def with_values(self, values: dict[Instruction | Argument, Value]) -> State:
        return replace(self, values=values)


class Guide(Protocol):
    """Looks on while a function runs."""

    def observe(self, run: Run, role: str, value: Scalar) -> Scalar:
        """Sees each value that is made use of, and may put another in its place."""

    def settles(self, run: Run, condition: Term) -> bool:
        """Sees each requirement, and may show that it need not be stated."""

    def learn(self, run: Run, fact: Term) -> None:
        """Sees what follows from the requirements and the world's axioms."""


class Run:
    def __init__(
        self,
        function: Function,
        world: World,
        side: str,
        *,
        flat: bool = False,
        guide: Guide | None = None,
    ) -> None:
        """With `flat`, volatile accesses are plain ones, as they are in machine code."""
        if flat and any(world.spaces):
            raise UnsupportedError(f"address space {max(world.spaces)}")
        if flat and world.objects.null_is_valid:
            raise UnsupportedError("the attribute null_pointer_is_valid")
        self.function = function
        self.layout = function.layout
        self.world = world
        self.objects = world.objects
        self.flat = flat
        self.guide = guide
        self.choices = Choices(side)
        self.seen = Behaviour(function, self.choices, world.memory)
        self.promises = promises_of(function.signature)
        self.guard = bv.TRUE
        none = bv.const(0, CALL_WIDTH)
        self.state = State({}, world.memory, none, none)
        self.instruction: Instruction | None = None
        self.addresses: dict[model.Value, Value] = {}
        self.scoped: set[model.Value] = set()
        self.handed_on: set[model.Value] = set()
        self.tables: dict[int, Callable[[], Memory]] = {}
        """The contents of the constant globals, by object."""
        self.views: defaultdict[object, dict[Memory, Memory]] = defaultdict(dict)
        """Each state of memory as the loads with one `!tbaa` tag see it."""
        self.allocations: Counter[Hashable] = Counter()
        self.declarations: Counter[object] = Counter()
        """How often each alias scope has been declared."""
        self.kept: list[tuple[Term, Term]] = []
        """The addresses and objects where a pointer that must not be captured may be stored."""
        self._holds: defaultdict[int, list[Scalar]] = defaultdict(list)

    @property
    def running(self) -> Term:
        """Whether execution gets here: this path is taken, and every call so far has returned."""
        if self.state.calls.op == "const" and not self.state.calls.data:
            return self.guard
        return self.guard & bv.ule(self.state.calls, self.world.returning_calls)

    @cached_property
    def used(self) -> set[model.Value]:
        uses = (use for instruction in self.function.instructions() for use in instruction.uses())
        return {use for use in uses if isinstance(use, Instruction)}

    @cached_property
    def _restricted(self) -> dict[int, Term]:
        """The arguments for which it matters what is based on them, each with its object."""
        numbers = {promise.rpartition(" argument ")[2] for promise in self.promises}
        every = not self.promises.isdisjoint(("read other", "write other"))
        return {
            index + 1: origin.object_of(value.origin)
            for index, argument in enumerate(self.function.signature.arguments)
            if isinstance(value := self.state.values.get(argument), Scalar) and value.origin
            if every or str(index) in numbers
        }

    def visit(self, instruction: Instruction) -> None:
        """Passes renumber unnamed values, so their place is known by the path condition."""
        self.instruction, name = instruction, instruction.name
        unnamed = not name or name.isdigit()
        self.choices.place = f"{instruction.opcode} {self.guard.serial}" if unnamed else name

    def observed(self, role: str, value: Scalar) -> Scalar:
        return self.guide.observe(self, role, value) if self.guide else value

    def require(self, condition: Term) -> None:
        """Behaviour is undefined if execution gets here and the condition is false."""
        if condition is not bv.TRUE and not (self.guide and self.guide.settles(self, condition)):
            running = self.running
            condition = condition if running is bv.TRUE else ~running | condition
            self.seen.requirements.append((condition, self.instruction))

    def learn_off_null(self, fact: Term) -> None:
        """Tell the guide what follows because no object lies at null."""
        if self.guide and not self.objects.null_is_valid:
            self.guide.learn(self, fact)

    def doubt(self, reason: str, condition: Term = bv.TRUE) -> None:
        if condition is not bv.FALSE:
            self.seen.doubts.append(Doubt(self.running & condition, reason))

    def settled(self, value: Scalar) -> Scalar:
        """The value, which must be neither poison nor `undef`."""
        if self.choices.varies(value):
            value, again = (self.choices.use(value, frozen=True) for _ in range(2))
            self.require(bv.eq(value.bits, again.bits))
        if value.poison is bv.FALSE:
            return value
        self.require(~value.poison)
        return Scalar(value.bits, bv.FALSE, value.origin)

    def locals_behind(self, pointer: Scalar) -> dict[int, Term]:
        """The local objects that the value may be based on, each with its condition."""
        obj = pointer.origin and origin.object_of(pointer.origin)
        if obj is None or origin.is_local(obj) is bv.FALSE:
            return {}
        conditions = {number: bv.eq(obj, number) for number in self.seen.locals}
        return {number: when for number, when in conditions.items() if when is not bv.FALSE}

    def escape(self, value: Value) -> None:
        """From now on, callees may know the objects that the value is based on."""
        for leaf in leaves(value):
            for number in self._restricted if self.promises else ():
                based = bv.eq(origin.argument_of(leaf.origin or origin.nothing()), number)
                if (given := self.state.given.get(number, bv.FALSE) | based) is not bv.FALSE:
                    self.state.given = self.state.given | {number: given}
            for number, condition in self.locals_behind(leaf).items():
                self.seen.exposed[number] = None
                before = self.state.escaped.get(number, bv.FALSE)
                if before | condition is not before:
                    self.state.escaped = self.state.escaped | {number: before | condition}
                    self.escape(self.held_in(leaf))

    def keep_in(self, container: Scalar, value: Value) -> None:
        """The value is stored: it escapes, at once or with the local object that now holds it."""
        places = self.locals_behind(container)
        if list(places.values()) == [bv.TRUE] and self.state.escaped.keys().isdisjoint(places):
            self._holds[next(iter(places))] += [leaf for leaf in leaves(value) if leaf.origin]
        else:
            self.escape(value)

    def held_in(self, container: Scalar) -> Value:
        """The pointers that may have been stored in a local object."""
        return [held for number in self.locals_behind(container) for held in self._holds[number]]

    def reachable(self) -> Callable[[Term], Term]:
        """Turns any number into the origin of a pointer that is external, or has escaped by now."""
        escaped, given = self.state.escaped, self.state.given

        def narrow(number: Term) -> Term:
            obj = bv.zext(bv.trunc(number, origin.EXTERNAL_WIDTH), origin.OBJECT_WIDTH)
            for local, condition in escaped.items():
                obj = bv.ite(condition & bv.eq(number, local), bv.like(obj, local), obj)
            return origin.through(origin.of_object(obj), self.argument_behind(obj, given))

        return narrow

    def argument_behind(self, obj: Term, given: dict[int, Term]) -> Term:
        """A pointer that comes back from outside may be based on an argument that went there."""
        argument = bv.const(0, origin.ARGUMENT_WIDTH)
        for number, condition in given.items():
            based = bv.eq(obj, self._restricted[number]) & bv.apply(f"based on {number}", 1, obj)
            argument = bv.ite(condition & based, bv.like(argument, number), argument)
        return argument
