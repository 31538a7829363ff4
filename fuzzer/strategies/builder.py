"""A function under construction. Every operand it offers is in scope and of the right type."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from backend.ir.model import (
    Argument,
    Block,
    CallSite,
    Constant,
    Filler,
    Instruction,
    Signature,
    Value,
)
from backend.ir.types import I1, I8, I16, I32, I64, PTR, VOID, IntType, Type, scalar_of
from backend.releases import has
from fuzzer.strategies import constants
from fuzzer.strategies.dice import Dice
from fuzzer.strategies.features import Shape
from fuzzer.strategies.recipe import Recipe

P = ParamSpec("P")
T = TypeVar("T")
Method = Callable[Concatenate["Builder", P], T]

_MOST_INTEGER_ARGUMENTS = 4
_MOST_POINTER_ARGUMENTS = 2
ODD_WIDTHS = (24, 3, 2, 5, 7, 11, 12, 17, 31, 33, 48, 63)
_WRAP = (("nsw", ""), ("nuw", ""))
_FLAGS: dict[str, tuple[tuple[str, str], ...]] = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), _WRAP),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), (("exact", ""),)),
    "or": (("disjoint", "disjoint"),),
    "zext": (("nneg", "nneg"),),
    "icmp": (("samesign", "samesign"),),
    "trunc": (("nsw", "trunc-flags"), ("nuw", "trunc-flags")),
    "getelementptr": (("inbounds", ""), ("nuw", "gep-flags"), ("nusw", "gep-flags")),
}
"""The flags of each opcode, with what a release must have to read them. Newer ones are rarer."""


def width_of(value: Value) -> int:
    return cast(IntType, scalar_of(value.type)).width


@cache
def _declaration(name: str, result: Type, parameters: tuple[Type, ...]) -> Signature:
    return Signature(name, result, [Argument(type_, "") for type_ in parameters])


def _reads(count: int) -> Callable[[Method[P, T]], Method[P, T]]:
    """Spend the same bytes whatever is in scope, so that deleting a step upsets no later one."""

    def decorate(method: Method[P, T]) -> Method[P, T]:
        @wraps(method)
        def with_own_dice(b: Builder, /, *arguments: P.args, **keywords: P.kwargs) -> T:
            outer, b.dice = b.dice, b.dice.split(count)
            result = method(b, *arguments, **keywords)
            b.dice = outer
            return result

        return with_own_dice

    return decorate


class Builder:
    def __init__(
        self, recipe: Recipe, menu: Sequence[Shape], dice: Dice, steps: Iterable[bytes]
    ) -> None:
        self.recipe = recipe
        self.dice = dice
        self.arguments: list[Argument] = []
        self.unlisted: list[Argument] = []
        self.block = Block("entry")
        self.blocks = [self.block]
        self.visible: list[Value] = []
        """The instructions that dominate the end of the current block, oldest first."""
        self.unused: set[Value] = set()
        self.shared: set[Value] = set()
        """Values that still count as unused after their next use, and so get two users."""
        self.exits: list[tuple[Block, list[Value]]] = []
        """Blocks that return early, with what they see. They wait for the result's type."""
        self.numbers: list[int] = []
        self._menu = menu
        self._steps = iter(steps)
        self._spent: set[str] = set()
        self._names = 0
        self.types = self._palette()

    def _palette(self) -> list[IntType]:
        types = [type_ for type_ in (I32, I64, I8, I16, I1, IntType(128)) if self.on(str(type_))]
        if self.on("odd-widths"):
            types += [IntType(self.dice.choice(ODD_WIDTHS))] * max(len(types), 1)
        return types or [I32]

    def on(self, trait: str) -> bool:
        return trait not in self.recipe.without

    def sometimes(self, trait: str, probability: float) -> bool:
        return self.dice.chance(probability) and self.on(trait)

    def has(self, feature: str) -> bool:
        return has(self.recipe.release, feature)

    def once(self, allowance: str) -> bool:
        """True only the first time in a function, for what is harmful when repeated."""
        first = allowance not in self._spent
        self._spent.add(allowance)
        return first

    # Shapes

    def advance(self, count: int) -> None:
        """Build the next `count` steps. An empty step keeps its place, so the others stay put."""
        outer = self.dice
        for _, step in zip(range(count), self._steps, strict=False):
            self.dice = Dice(step)
            if self.dice.chance(0.9) and self._menu:
                shape = self.dice.choice(self._menu)
                subject, afterwards = self._subject(shape), self.dice.split(4)
                shape.build(self, subject)
                self.dice = afterwards
                self._frame_result()
        self.dice = outer

    def _frame_result(self) -> None:
        """Any shape is also seen under an extension, and with a second user."""
        result = self.visible[-1] if self.visible else None
        if result and result in self.unused:
            if self.sometimes("shared-results", 0.25):
                self.shared.add(result)
            narrow = isinstance(result.type, IntType) and result.type.width < 64
            if self.sometimes("extended-results", 0.5) and narrow:
                self.resize(result, I64, "sext" if self.dice.chance(0.3) else "zext")

    @_reads(9)
    def _subject(self, shape: Shape) -> Value:
        if shape.subject == "pointer":
            return self.pointer()
        if self.sometimes("constant-subjects", 0.3):
            return self.constant(self.dice.choice(self.types))
        if self.sometimes("truncated-subjects", 0.4):
            return self.resize(self.variable(I64), I32)
        return self.integer()

    def link(self, value: Value, times: int = 1) -> Value:
        """Any short step from this integer to another."""
        if links := [shape for shape in self._menu if shape.link]:
            shape = self.dice.choice(links)
            for _ in range(times):
                value = cast(Value, shape.build(self, value))
        return value

    # Operands

    @_reads(4)
    def _pick(self, fits: Callable[[Type], bool], fresh: Type, besides: Value | None) -> Value:
        """Mostly the newest value that nothing uses yet, so that shapes form chains."""
        values: list[Value] = [*self.arguments, *self.visible]
        known = [value for value in reversed(values) if value is not besides and fits(value.type)]
        waiting = [value for value in known if value in self.unused]
        roll = self.dice.below(10)
        if waiting and roll < 7:
            return waiting[0]
        if known and (roll < 3 or roll > 7 or not self.has_room(fresh)):
            return self.dice.early(known)
        return self.argument(fresh)

    def integer(self, besides: Value | None = None) -> Value:
        least = 1 if self.on("i1") else 2
        fresh = self.dice.choice(self.types)
        return self._pick(
            lambda type_: isinstance(type_, IntType) and type_.width >= least, fresh, besides
        )

    def pointer(self) -> Value:
        return self.variable(PTR)

    def variable(self, type_: Type, besides: Value | None = None) -> Value:
        return self._pick(lambda other: other == type_, type_, besides)

    def partner(self, value: Value, constant: float = 0.4) -> Value:
        """A second operand for `value`: a constant, or if possible some other value."""
        if self.sometimes("undef", 0.02 if self.recipe.machine else 0.15):
            return Filler(value.type, "undef")
        if not self.dice.chance(1 - constant):
            return self.constant(value.type)
        return value if self.dice.chance(0.04) else self.variable(value.type, besides=value)

    def has_room(self, type_: Type) -> bool:
        """Whether another argument of this kind still travels in a register on every target."""
        is_pointer = type_ == PTR
        alike = sum((argument.type == PTR) == is_pointer for argument in self.arguments)
        return alike < (_MOST_POINTER_ARGUMENTS if is_pointer else _MOST_INTEGER_ARGUMENTS)

    def argument(self, type_: Type) -> Value:
        """A new argument or, with no room for one, an old one cast to the type."""
        if isinstance(type_, IntType) and not self.has_room(type_):
            integers = [old for old in self.arguments if isinstance(old.type, IntType)]
            return (
                self.resize(self.dice.choice(integers), type_) if integers else self.number(type_)
            )
        attributes = self.extension_attributes(type_)
        if self.sometimes("defined-arguments", 0.7) and self.has("noundef"):
            attributes["noundef"] = ""
        self.arguments.append(Argument(type_, f"a{len(self.arguments)}", attributes))
        return self.arguments[-1]

    def unlisted_argument(self, type_: Type) -> Argument:
        """An argument that no other shape will pick."""
        self.unlisted.append(Argument(type_, f"extra{len(self.unlisted)}"))
        return self.unlisted[-1]

    def extension_attributes(self, type_: Type) -> dict[str, str]:
        if type_ in (I1, I8, I16, I32) and self.sometimes("extended-arguments", 0.7):
            return {self.dice.choice(("zeroext", "signext")): ""}
        return {}

    def number(self, type_: Type, number: int = 0) -> Constant:
        """This very number, which later constants may echo."""
        if not isinstance(type_, IntType):
            return Constant(type_, 0)
        self.numbers.append(number)
        return Constant(type_, number % (1 << type_.width))

    def _echo(self, likely: bool) -> int | None:
        """An earlier number, mostly the last. Rewrites wait for constants that fit each other."""
        chance = 0.85 if likely else 0.5 if self.on("echoes") else 0.15
        if self.dice.chance(chance) and self.numbers:
            return self.numbers[-1] if likely else self.dice.early(self.numbers[::-1])
        return None

    @_reads(6)
    def constant(self, type_: Type, echo: bool = False) -> Constant:
        width = type_.width if isinstance(type_, IntType) else 1
        if (seen := self._echo(echo)) is None:
            return self.number(type_, constants.number(self.dice, width))
        return self.number(type_, constants.number_like(self.dice, width, seen))

    @_reads(4)
    def amount(self, value: Value, echo: bool = False) -> Constant:
        if (seen := self._echo(echo)) is None:
            return self.number(value.type, constants.amount(self.dice, width_of(value)))
        return self.number(value.type, constants.amount_like(self.dice, width_of(value), seen))

    def flags(self, opcode: str) -> frozenset[str]:
        if not self.on("flags"):
            return frozenset()
        likely = 0.65 if self.on("dense-flags") else 0.35
        flags = {
            flag
            for flag, needs in _FLAGS.get(opcode, ())
            if self.dice.chance(likely / 2.5 if needs else likely)
            and (not needs or self.has(needs))
        }
        return frozenset(flags - {"nusw"} if "inbounds" in flags else flags)

    # Instructions

    def _use(self, value: Value) -> Value:
        """A function gets one `undef`: the prover must choose a value for each."""
        if isinstance(value, Filler) and not self.once("undef"):
            return self.constant(value.type)
        if value in self.shared:
            self.shared.remove(value)
        else:
            self.unused.discard(value)
        return value

    def emit(self, opcode: str, type_: Type, *operands: Value, **details: Any) -> Instruction:
        instruction = Instruction(opcode, type_, list(map(self._use, operands)), **details)
        self.block.instructions.append(instruction)
        if type_ is not VOID:
            self._names += 1
            instruction.name = f"v{self._names}"
            self.visible.append(instruction)
            self.unused.add(instruction)
        return instruction

    def plain(self, opcode: str, left: Value, right: Value | int) -> Instruction:
        """A binary operation with no flags."""
        right = self.number(left.type, right) if isinstance(right, int) else right
        return self.emit(opcode, left.type, left, right)

    def flagged(self, opcode: str, left: Value, right: Value | int) -> Instruction:
        """Flags on constants, and `nuw` with a huge one, would mostly just make poison."""
        instruction = self.plain(opcode, left, right)
        known = [each.value for each in instruction.operands if isinstance(each, Constant)]
        if len(known) < 2:
            instruction.flags = self.flags(opcode)
        if self.dice.chance(0.7) and known and known[0] >> width_of(left) - 1:
            instruction.flags -= {"nuw", "disjoint"}
        return instruction

    def icmp(self, predicate: str, left: Value, right: Value) -> Instruction:
        return self.emit("icmp", I1, left, right, predicate=predicate)

    def select(self, condition: Value, chosen: Value, otherwise: Value) -> Instruction:
        return self.emit("select", chosen.type, condition, chosen, otherwise)

    def resize(self, value: Value, type_: IntType, extension: str = "") -> Value:
        drawn = self.dice.choice(("zext", "sext"))
        if width_of(value) == type_.width:
            return value
        if width_of(value) > type_.width:
            return self.emit("trunc", type_, value)
        return self.emit(extension or drawn, type_, value)

    def call(self, name: str, result: Type, *arguments: Value) -> Instruction:
        callee = _declaration(name, result, tuple(argument.type for argument in arguments))
        site = CallSite(tuple({} for _ in arguments))
        return self.emit("call", result, *arguments, callee, site=site)

    def intrinsic(self, name: str, first: Value, *others: Value) -> Instruction:
        return self.call(f"llvm.{name}.{first.type}", first.type, first, *others)

    def new_block(self) -> Block:
        self._names += 1
        return Block(f"b{self._names}")

    def enter(self, block: Block) -> None:
        self.block = block
        self.blocks.append(block)
