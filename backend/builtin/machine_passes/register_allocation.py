"""Gives each virtual register a physical one, and spills until all fit."""

from itertools import count

from backend.builtin.analysis.liveness import Interference, Liveness
from backend.builtin.context import Context
from backend.builtin.machine_passes.spilling import Spiller
from backend.builtin.machines.model import Machine, is_identity, register_at
from backend.mir.model import Function, Register

_OPEN_ROUNDS = 4
"""Spill code displaces other values, which are spilled in turn. After so many rounds of that, the
first registers are kept for spill code alone."""


def allocate_registers(function: Function, machine: Machine, context: Context) -> None:
    available = machine.allocation_order
    if context.registers is not None:
        available = available[: max(context.registers, machine.fewest_registers)]
    liveness = Liveness(function, machine)
    spiller = Spiller(liveness, context)
    candidates = _densest_first(function)
    for round_ in count():
        assignment = _Assignment(liveness)
        for name in spiller.temporaries:
            if not assignment.place(name, available):
                raise RuntimeError(f"no register is left for {name}, which cannot be spilled")
        shared = available if round_ < _OPEN_ROUNDS else available[machine.fewest_registers :]
        homeless = [name for name in candidates if not assignment.place(name, shared)]
        if not homeless:
            break
        candidates = [name for name in candidates if name in assignment.homes]
        spiller.evict(homeless)
        liveness.update()
    _rewrite(function, machine, assignment.homes)


def _densest_first(function: Function) -> list[str]:
    """To spill a short range with many uses costs the most and frees the least."""
    places: dict[str, list[int]] = {}
    for position, instruction in enumerate(function.instructions()):
        for operand in instruction.operands:
            if type(operand) is Register and operand.name[0] == "%":
                places.setdefault(operand.name, []).append(position)
    spacing = {name: (each[-1] - each[0] + 1) / len(each) for name, each in places.items()}
    return sorted(spacing, key=spacing.__getitem__)


class _Assignment:
    def __init__(self, liveness: Liveness) -> None:
        self.homes: dict[str, str] = {}
        self._function, self._machine = liveness.function, liveness.machine
        self._interference = Interference(liveness)
        self._partners: dict[str, list[str]] = {}
        for move in self._function.instructions():
            if move.opcode == "COPY":
                one, other = (liveness.whole(register_at(move, side).name) for side in (0, 1))
                self._partners.setdefault(one, []).append(other)
                self._partners.setdefault(other, []).append(one)

    def place(self, name: str, general: tuple[str, ...]) -> bool:
        """In the first free register, or better, in one that makes a copy needless."""
        is_vector = self._machine.is_vector(Register(name), self._function)
        order = self._machine.vector_order if is_vector else general
        wishes = [self.homes.get(partner, partner) for partner in self._partners.get(name, ())]
        for home in (*[wish for wish in wishes if wish in order], *order):
            if not self._interference.between(name, home):
                self._interference.merge(home, name)
                self.homes[name] = home
                return True
        return False


def _rewrite(function: Function, machine: Machine, homes: dict[str, str]) -> None:
    def physical(old: Register) -> Register:
        if old.name not in homes:
            return old
        name = machine.part(homes[old.name], machine.width(old, function)).name
        return Register(name, "", old.flags - {"undef"} if old.sub else old.flags, old.tied)

    for block in function.blocks:
        code = [each.with_registers(physical) for each in block.instructions]
        block.instructions = [each for each in code if not is_identity(each)]
    function.classes.clear()
    function.properties |= {"NoVRegs"}
