"""Removes copies: by giving both sides one register, or else by computing the value again."""

from backend.builtin.analysis.liveness import ALL_LANES, UPPER_HALF, Interference, Liveness
from backend.builtin.analysis.rematerialization import Rematerializer
from backend.builtin.context import Context, Fault
from backend.builtin.machines.model import Machine, copy, is_identity, register_at
from backend.mir.model import Function, Instruction, Register

MOVE_IS_COPY = Fault(
    "zeroing-move-coalesced",
    "register-coalescer",
    "subreg",
    "x86_64",
    "the 32-bit move that clears the upper half is taken for a copy, and coalesced away",
)
ONE_LANE_CHECKED = Fault(
    "interference-in-one-subregister",
    "register-coalescer",
    "subreg",
    "x86_64",
    "two live values are merged because only their upper halves were checked for interference",
)


def coalesce(function: Function, machine: Machine, context: Context) -> None:
    if context.injects(MOVE_IS_COPY):
        for block in function.blocks:
            for index, move in enumerate(block.instructions):
                if source := machine.zeroing_move_source(move):
                    block.instructions[index] = copy(register_at(move, 0), source)
    liveness = Liveness(function, machine)
    if leaders := _join(liveness, context):
        _rename(function, machine, leaders)
        liveness.update()
    _recompute(liveness, context)


def _copies(function: Function) -> list[tuple[Instruction, Register, Register]]:
    return [
        (each, register_at(each, 0), register_at(each, 1))
        for each in function.instructions()
        if each.opcode == "COPY"
    ]


def _join(liveness: Liveness, context: Context) -> dict[str, str]:
    """For each register that gives way, the one that takes its values: the wider of the two.
    Every subregister is a low part, so the lanes of both sides of a copy always line up."""
    function, machine = liveness.function, liveness.machine
    lanes = UPPER_HALF if context.injects(ONE_LANE_CHECKED) else ALL_LANES
    interference = Interference(liveness, lanes)
    values = Rematerializer(liveness, context)
    leaders: dict[str, str] = {}

    def leader(name: str) -> str:
        while name in leaders:
            leaders[name] = leaders.get(leaders[name], leaders[name])
            name = leaders[name]
        return name

    for _, result, source in _copies(function):
        if not (result.virtual and source.virtual) or _is_better_recomputed(source, values):
            continue
        sides = Register(leader(result.name)), Register(leader(source.name))
        narrow, wide = sorted(sides, key=lambda side: machine.width(side, function))
        same_bank = machine.is_vector(narrow, function) == machine.is_vector(wide, function)
        if narrow != wide and same_bank and not interference.between(narrow.name, wide.name):
            interference.merge(wide.name, narrow.name)
            leaders[narrow.name] = wide.name
    return {name: leader(name) for name in leaders}


def _is_better_recomputed(source: Register, values: Rematerializer) -> bool:
    """Where that costs no instruction, it keeps the value out of a long live range."""
    definition = values.cheap(source.name)
    if definition is None or source.sub:
        return False
    return not definition.uses() or len(values.readers[source.name]) == 1


def _rename(function: Function, machine: Machine, leaders: dict[str, str]) -> None:
    def renamed(old: Register) -> Register:
        if old.name not in leaders:
            return old
        name, width = leaders[old.name], machine.width(old, function)
        if width == machine.width(Register(name), function):
            return Register(name, "", old.flags, old.tied)
        part = Register(name, machine.subregisters[width], old.flags, old.tied)
        # A write that does not merge does not read the rest.
        clears = old.is_def and width not in machine.target.merging_widths
        return part.marked("undef") if clears else part

    for block in function.blocks:
        code = [each.with_registers(renamed) for each in block.instructions]
        block.instructions = [each for each in code if not is_identity(each)]


def _recompute(liveness: Liveness, context: Context) -> None:
    function, machine = liveness.function, liveness.machine
    values = Rematerializer(liveness, context)
    replacements: dict[Instruction, Instruction] = {}
    sources = set()
    for move, result, source in _copies(function):
        definition = values.cheap(source.name)
        if definition is None or not values.can_repeat(source.name, move):
            continue
        width = machine.width(register_at(definition, 0), function)
        fits = width == machine.width(result, function) and not machine.is_vector(result, function)
        if fits and values.pays(source.name, move):
            replacements[move] = definition.with_operand(0, result)
            sources.add(source.name)
    if not replacements:
        return
    for block in function.blocks:
        block.instructions = [replacements.get(each, each) for each in block.instructions]
    unused = sources - {use.name for each in function.instructions() for use in each.uses()}
    dead = {values.writers[name][0] for name in unused}
    for block in function.blocks:
        block.instructions = [each for each in block.instructions if each not in dead]
