"""What a function of which only the attributes are known may do."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from backend.errors import UnsupportedError
from backend.ir.model import Instruction
from backend.ir.types import VOID, pointer_leaves
from smt import terms as bv
from smt.ir.access import kept_promises
from smt.ir.attributes import object_behind
from smt.ir.behaviour import Region
from smt.ir.events import answer, event
from smt.ir.pointers import doubt_capture, promised_not_to
from smt.ir.promises import CAPTURES, MODES
from smt.ir.run import Run
from smt.memory import origin
from smt.memory.history import Clobber, Memory, merged, without
from smt.memory.typed import Place, store_undef
from smt.terms import Term
from smt.values import Scalar, Value, leaves

_PLACES = ("other", "inaccessible")
_INHERITED = frozenset(
    ("free", "synchronise", "recurse", *[f"{mode} {place}" for mode in MODES for place in _PLACES])
)
"""A function that promises not to do these must not have a callee do them."""

_CHECKED_ELSEWHERE = frozenset(
    ("unwind", "diverge", "return", "idle", "misbehave", "read arguments", "write arguments")
)


_LIMITS = ("keep", "keep writable", "return", "share")
"""Promises that limit where a pointer's provenance can go."""


@dataclass(frozen=True)
class _Pointer:
    """A pointer that the call passes, and whether the callee may `read` and `write` through it."""

    index: int
    value: Scalar
    obj: Term
    modes: list[str]


class UnknownCall:
    def __init__(
        self, run: Run, instruction: Instruction, arguments: list[Value], promises: frozenset[str]
    ) -> None:
        self.run = run
        self.instruction = instruction
        self.arguments = arguments
        self.promises = promises
        self.pointers = [
            _Pointer(index, leaf, object_behind(run, leaf), self._modes(f"argument {index}"))
            for index, (operand, value) in enumerate(
                zip(instruction.operands, arguments, strict=False)
            )
            for leaf, is_pointer in zip(leaves(value), pointer_leaves(operand.type), strict=True)
            if is_pointer
        ]

    def make(self, name: str, callee: Scalar | None = None) -> Value:
        run, promises = self.run, self.promises
        self._hand_over()
        quiet = not self._may("write") and {"unwind", "diverge"} <= promises
        quiet &= "return" not in promises
        if quiet and name and not run.flat:
            result = self._computed(name)
        else:
            run.doubt("a call that may be moved or removed", bv.const(quiet, 1))
            result = self._noticed(name, callee)
        returned = (a for i, a in enumerate(self.arguments) if f"drop argument {i}" in promises)
        return next(returned, result)

    def _modes(self, place: str) -> list[str]:
        return [mode for mode in MODES if f"{mode} {place}" not in self.promises]

    def _may(self, mode: str) -> bool:
        everywhere = [*map(self._modes, _PLACES), *[pointer.modes for pointer in self.pointers]]
        return any(mode in modes for modes in everywhere)

    @property
    def _is_mute(self) -> bool:
        """Whether it has no way to pass on what it is given."""
        return self.instruction.type == VOID and not self._may("write")

    def _hand_over(self) -> None:
        run = self.run
        if run.state.unwritten and self.pointers:
            raise UnsupportedError("the attribute initializes, with a call that may come first")
        for pointer in self.pointers:
            deeds = {d for d in _LIMITS if f"{d} argument {pointer.index}" in self.promises}
            if not (self._is_mute or "share" in deeds or deeds >= {"keep", "return"}):
                run.escape(pointer.value)
                doubt_capture(run, pointer.value)
                partly = origin.is_local(pointer.obj) & bool(deeds)
                run.doubt("a stack object that a callee captures only in part", partly)
            if "read" in pointer.modes:
                run.escape(run.held_in(pointer.value))

    def _forbid(self, does: Callable[[str], Term]) -> None:
        """It is undefined for the callee to do what it, or its caller, promises not to."""
        run = self.run
        for deed in sorted((self.promises - _CHECKED_ELSEWHERE) | self._inherited()):
            run.require(~does(deed))
        modes = self._modes("other")
        for number, given in run.state.given.items():
            for deed in (*modes, *CAPTURES) if modes else ():
                if f"{deed} argument {number - 1}" in run.promises:
                    run.require(~(given & does(f"{deed} escaped argument {number}")))
        for pointer in self.pointers if run.promises else ():
            for mode in pointer.modes:
                allowed = bv.all_of(kept_promises(run, pointer.value, pointer.obj, mode))
                run.require(allowed | ~does(f"{mode} argument {pointer.index}"))
            for deed in () if self._is_mute else CAPTURES:
                promised = promised_not_to(run, deed, pointer.value)
                run.require(~(promised & does(f"{deed} argument {pointer.index}")))

    def _inherited(self) -> frozenset[str]:
        """The caller's promises, but for those that the callee's own make sure of."""
        needless = {"recurse"} if "call back" in self.promises else set()
        outside = [p.modes for p in self.pointers if origin.is_local(p.obj) is not bv.TRUE]
        modes = {mode for each in (*outside, *map(self._modes, _PLACES)) for mode in each}
        if "write" not in modes:
            needless |= {"free"} if modes else {"free", "synchronise"}
        return self.run.promises & (_INHERITED - needless)

    def _readable(self) -> Memory:
        """Memory less the stack objects that the callee cannot reach, and those that are gone."""
        run, known = self.run, self.run.objects.known
        passed = (number for each in self.pointers for number in run.locals_behind(each.value))
        reached = {*run.state.escaped, *passed}
        hidden = {known[number].number for number in run.seen.locals if number not in reached}
        memory = without(run.state.memory, lambda write: write.obj in hidden, {})
        for number in sorted(reached):
            if (alive := run.state.live.get(number, bv.TRUE)) is not bv.TRUE:
                place = Place(known[number].base, known[number].number)
                memory = merged(
                    alive, memory, store_undef(memory, ~alive, place, known[number].size)
                )
        return memory

    def _computed(self, name: str) -> Value:
        """A call that only computes: equal questions get equal answers, so it may move or go."""
        run = self.run
        run.seen.quiet_calls.append(self.instruction)
        question = [bv.FALSE, *[pointer.obj for pointer in self.pointers]]
        for leaf in leaves(self.arguments):
            question += (bv.ite(leaf.poison, bv.like(leaf.bits, 0), leaf.bits), leaf.poison)
            unsettled = leaf.poison | run.choices.varies(leaf)
            run.doubt("poison or undef passed to a pure function", unsettled)
        if self._may("read"):
            question.append(self._readable().version())
            run.doubt("a call that only reads memory")
        label = f"@{name}{[term.width for term in question]}"
        self._forbid(lambda deed: bv.apply(f"does {deed} {label}", 1, *question))
        if "misbehave" not in self.promises:
            run.require(~bv.apply(f"does misbehave {label}", 1, *question))
        return answer(run, label, self.instruction.type, *question)

    def _noticed(self, name: str, callee: Scalar | None) -> Value:
        run, state, ordinal = self.run, self.run.state, self.run.state.calls
        self._forbid(lambda deed: bv.apply(f"does {deed}", 1, ordinal))
        escaped = [Region(origin.numbered(local), when) for local, when in state.escaped.items()]
        changes = [Region(pointer.obj) for pointer in self.pointers if "write" in pointer.modes]
        if "write" in self._modes("other"):
            changes += [Region(None), *escaped]
        result = event(
            run,
            self.instruction,
            self.arguments,
            self.instruction.type,
            self.promises,
            name=name,
            callee=callee,
            regions=self._visible(escaped),
            changes=changes,
        )
        if self._may("write"):
            state.memory = Clobber(state.memory, ordinal, self._within(changes), run.reachable())
            if "free" not in self.promises:
                state.freeing_calls = state.calls
        return result

    def _visible(self, escaped: list[Region]) -> list[Region]:
        """What the callee can see. If it unwinds, all external memory is seen after it."""
        run, sees_all = self.run, bool(self._modes("other"))
        regions = [Region(each.obj, ~each.value.poison) for each in self.pointers if each.modes]
        if sees_all:
            regions += escaped
        local = [r for r in regions if r.obj and origin.is_local(r.obj) is not bv.FALSE]
        if "tail" in self.instruction.flags:
            copies = [p.obj for p in self.pointers if f"share argument {p.index}" in self.promises]
            shared = [(r.condition, r.obj) for r in local if r.obj and r.obj not in copies]
            on_stack = bv.any_of(when & origin.is_local(obj) for when, obj in shared)
            run.require(~on_stack | ~bv.apply("does use the stack", 1, run.state.calls))
            run.doubt("a tail call that could reach a local object", on_stack)
        return [*local, Region(None)] if sees_all or "unwind" not in self.promises else regions

    def _within(self, regions: list[Region]) -> Callable[[Term], Term]:
        def includes(obj: Term) -> Term:
            if obj.op == "const" and self.run.objects.readonly(obj) is bv.TRUE:
                return bv.FALSE
            external = ~origin.is_local(obj)
            return bv.any_of(
                [r.condition & bv.eq(obj, r.obj) if r.obj else external for r in regions]
            )

        return includes
