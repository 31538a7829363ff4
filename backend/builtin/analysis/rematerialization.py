"""Whether a value can be computed again where it is needed, instead of copied or spilled.

Two things must hold. The instruction is *cheap*: no dearer than a move, as the target's hook says
from its operands. And it is *rematerializable* at the new place: it defines exactly one live
register, has no other effect there, and its inputs hold the same values.
"""

from backend.builtin.analysis.liveness import Liveness
from backend.builtin.context import Context, Fault
from backend.mir.model import Instruction, Register

FLAGS_CLOBBERED = Fault(
    "remat-clobbers-flags",
    "register-coalescer",
    "subreg",
    "x86_64",
    "the zeroing xor, which sets the flags, is recomputed between a compare and its user",
)
STALE_INPUT = Fault(
    "remat-stale-input",
    "register-coalescer",
    "subreg",
    "x86_64",
    "a value is recomputed from an input that was overwritten meanwhile",
)


class Rematerializer:
    def __init__(self, liveness: Liveness, context: Context) -> None:
        self.liveness = liveness
        self.context = context
        self.writers: dict[str, list[Instruction]] = {}
        self.readers: dict[str, list[Instruction]] = {}
        self.places: dict[Instruction, tuple[int, int]] = {}
        for block in liveness.function.blocks:
            for index, instruction in enumerate(block.instructions):
                self.places[instruction] = block.number, index
                effect = liveness.effects[instruction]
                for whole, _ in effect.writes:
                    self.writers.setdefault(whole, []).append(instruction)
                for whole in effect.inputs:
                    self.readers.setdefault(whole, []).append(instruction)

    def cheap(self, name: str) -> Instruction | None:
        """What to repeat for a virtual register, if it has one definition and that is cheap."""
        writers = self.writers.get(name, ())
        if name[0] != "%" or len(writers) != 1:
            return None
        return self.liveness.machine.cheap_form(writers[0], self.context)

    def can_repeat(self, name: str, before: Instruction) -> bool:
        """Whether the register's cheap definition is rematerializable before that instruction."""
        [definition] = self.writers[name]
        _, *others = definition.defs()
        harmless = not any(self.liveness.is_live_before(other.name, before) for other in others)
        unchanged = all(self._keeps_value(use, definition, before) for use in definition.uses())
        return self.context.requires(harmless, unless=FLAGS_CLOBBERED) and self.context.requires(
            unchanged, unless=STALE_INPUT
        )

    def pays(self, name: str, before: Instruction) -> bool:
        """Whether no more is live for it: the definition only moves, or its inputs are there."""
        inputs = self.writers[name][0].uses()
        only_moves = len(self.readers[name]) == 1
        return only_moves or all(self.liveness.is_live_before(use.name, before) for use in inputs)

    def _keeps_value(self, register: Register, start: Instruction, end: Instruction) -> bool:
        writers = self.writers.get(self.liveness.whole(register.name), [])
        first, last = self.places[start], self.places[end]
        if first[0] == last[0] and first < last:
            return not any(first <= self.places[writer] < last for writer in writers)
        # A sole definition comes before `start` on every path, as `start` comes before `end`.
        return register.virtual and len(writers) == 1
