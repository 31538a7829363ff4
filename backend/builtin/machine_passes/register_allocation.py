"""Gives each virtual register a physical one, and spills until all fit."""

from backend.builtin.analysis.liveness import Interference, Liveness
from backend.builtin.context import Context
from backend.builtin.machine_passes.spilling import Spiller
from backend.builtin.machines.model import Machine, is_identity, register_at
from backend.mir.model import Function, Register


def allocate_registers(function: Function, machine: Machine, context: Context) -> None:
    available = machine.allocation_order
    if context.registers is not None:
        available = available[: max(context.registers, machine.fewest_registers)]
    liveness = Liveness(function, machine)
    spiller = Spiller(liveness, context)
    while True:
        homes, homeless = _assign(liveness, available, spiller.temporaries)
        if not homeless:
            break
        spiller.evict(homeless)
        liveness.update()
    _rewrite(function, machine, homes)


def _priorities(liveness: Liveness, temporaries: set[str]) -> list[str]:
    """First what cannot be spilled, in order. Then the registers with the most uses for the
    length of their range, since spilling those costs the most and frees the least."""
    ranges: dict[str, list[int]] = {}
    for position, instruction in enumerate(liveness.function.instructions()):
        for operand in instruction.operands:
            if type(operand) is Register and operand.name[0] == "%":
                ranges.setdefault(operand.name, []).append(position)

    def sparseness(name: str) -> float:
        places = ranges[name]
        return 0 if name in temporaries else (places[-1] - places[0] + 1) / len(places)

    return sorted(ranges, key=sparseness)


def _assign(
    liveness: Liveness, available: tuple[str, ...], temporaries: set[str]
) -> tuple[dict[str, str], list[str]]:
    function, machine = liveness.function, liveness.machine
    interference = Interference(liveness)
    partners: dict[str, list[str]] = {}
    for move in function.instructions():
        if move.opcode == "COPY":
            one, other = (liveness.whole(register_at(move, side).name) for side in (0, 1))
            partners.setdefault(one, []).append(other)
            partners.setdefault(other, []).append(one)
    homes: dict[str, str] = {}
    homeless = []
    for name in _priorities(liveness, temporaries):
        order = machine.vector_order if machine.is_vector(Register(name), function) else available
        wishes = [homes.get(partner, partner) for partner in partners.get(name, ())]
        for home in (*[wish for wish in wishes if wish in order], *order):
            if not interference.between(name, home):
                interference.merge(home, name)
                homes[name] = home
                break
        else:
            if name in temporaries:
                raise RuntimeError(f"no register is left for {name}, which cannot be spilled")
            homeless.append(name)
    return homes, homeless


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
