"""Frees registers for the allocator: a value is computed again at each use, or kept in a slot."""

from backend.builtin.analysis.liveness import Liveness
from backend.builtin.analysis.rematerialization import Rematerializer
from backend.builtin.context import Context, Fault
from backend.builtin.machines.model import register_at
from backend.mir.model import FrameObject, Instruction, Register, Symbol

NARROW_SPILL = Fault(
    "spill-only-subregister",
    "regalloc",
    "subreg",
    "aarch64",
    "only the 32-bit subregister of a 64-bit register is spilled",
)


class Spiller:
    def __init__(self, liveness: Liveness, context: Context) -> None:
        self.liveness = liveness
        self.function = liveness.function
        self.machine = liveness.machine
        self.context = context
        self.temporaries: list[str] = []
        """Registers that live across one instruction. Spilling them again would gain nothing."""
        self._recipes: dict[str, Instruction] = {}
        self._slots: dict[str, Symbol] = {}

    def evict(self, names: list[str]) -> None:
        values = Rematerializer(self.liveness, self.context)
        self._recipes = self._find_recipes(names, values)
        for name in names:
            if name not in self._recipes:
                size = self._width(name) // 8
                self._slots[name] = self.function.new_frame_object(FrameObject(size, size))
        needless = {values.writers[name][0] for name in self._recipes}
        for block in self.function.blocks:
            kept = [each for each in block.instructions if each not in needless]
            block.instructions = [new for old in kept for new in self._rewrite(old)]

    def _find_recipes(self, names: list[str], values: Rematerializer) -> dict[str, Instruction]:
        unavailable = {*self.temporaries, *names}
        return {
            name: recipe
            for name in names
            if (recipe := values.cheap(name))
            and unavailable.isdisjoint([use.name for use in recipe.uses()])
            and all(
                values.can_repeat(name, reader) and values.pays(name, reader)
                for reader in values.readers.get(name, ())
            )
        }

    def _width(self, name: str) -> int:
        return self.machine.width(Register(name), self.function)

    def _rewrite(self, instruction: Instruction) -> list[Instruction]:
        slots, recipes = self._slots, self._recipes
        evicted = [r for r in instruction.registers() if r.name in slots or r.name in recipes]
        if not evicted:
            return [instruction]
        if (
            instruction.opcode == "COPY"
            and len(evicted) == 1
            and (folded := self._fold(instruction))
        ):
            return [folded]
        before, after, stand_ins = [], [], {}
        for name in dict.fromkeys(register.name for register in evicted):
            stand_in = stand_ins[name] = self.function.new_register(self.function.classes[name])
            self.temporaries.append(stand_in.name)
            operands = [register for register in evicted if register.name == name]
            if any(map(self._reads, operands)):
                before.append(self._restore(name, stand_in))
            after += [self._save(name, stand_in) for each in operands if each.is_def]
        renamed = instruction.with_registers(
            lambda old: old._replace(name=stand_ins.get(old.name, old).name)
        )
        return [*before, renamed, *after]

    def _reads(self, operand: Register) -> bool:
        """A write that keeps the rest of its register reads that rest."""
        return not operand.is_def or (bool(operand.sub) and "undef" not in operand.flags)

    def _restore(self, name: str, into: Register) -> Instruction:
        if recipe := self._recipes.get(name):
            return recipe.with_operand(0, register_at(recipe, 0)._replace(name=into.name))
        return self.machine.reload(into, self._slots[name], self._width(name))

    def _save(self, name: str, source: Register) -> Instruction:
        if self.context.injects(NARROW_SPILL) and source.virtual and self._width(name) == 64:
            source = Register(source.name, self.machine.subregisters[32])
        width = self.machine.width(source, self.function)
        return self.machine.spill(source, self._slots[name], width)

    def _fold(self, move: Instruction) -> Instruction | None:
        """A copy out of a slot is just the load, and a copy into one is just the store."""
        result, source = register_at(move, 0), register_at(move, 1)
        if any(self.machine.is_vector(side, self.function) for side in (result, source)):
            return None
        if source.name in self._slots:
            width = self.machine.width(source, self.function)
            return self.machine.reload(result, self._slots[source.name], width)
        if result.name in self._slots and not result.sub:
            return self._save(result.name, source)
        return None
