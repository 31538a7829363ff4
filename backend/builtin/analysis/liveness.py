"""Which parts of which registers are live, and which registers therefore interfere.

A register has four lanes: bits 0 to 7, 8 to 15, 16 to 31 and 32 to 63. A set of lanes is an
integer, with four bits for each virtual or whole physical register.
"""

from typing import NamedTuple

from backend.builtin.machines.model import Machine
from backend.mir.model import Function, Instruction, Register

ALL_LANES, UPPER_HALF = 0b1111, 0b1000
_READ = {8: 0b0001, 16: 0b0011, 32: 0b0111, 64: ALL_LANES}
_WRITTEN = {**_READ, 32: ALL_LANES}
"""A 32-bit write changes the upper half too."""


class Effect(NamedTuple):
    read: int
    killed: int
    writes: list[tuple[str, int]]
    """Each register that is written, and which of its own four lanes."""
    inputs: list[str]


class Liveness:
    """For code with no phis."""

    def __init__(self, function: Function, machine: Machine) -> None:
        self.function = function
        self.machine = machine
        self.positions: dict[str, int] = {}
        self.effects: dict[Instruction, Effect] = {}
        self.after: dict[Instruction, int] = {}
        self.update()

    def update(self) -> None:
        """Catch up with changes to the function."""
        blocks, effects, after = self.function.blocks, self.effects, self.after
        on_entry = {block.number: 0 for block in blocks}
        loops = any(number <= block.number for block in blocks for number in block.successors)
        changed = True
        while changed:
            changed = False
            for block in reversed(blocks):
                live = 0
                for number in block.successors:
                    live |= on_entry[number]
                for instruction in reversed(block.instructions):
                    after[instruction] = live
                    read, killed, _, _ = effects.get(instruction) or self._learn(instruction)
                    live = live & ~killed | read
                changed |= loops and live != on_entry[block.number]
                on_entry[block.number] = live

    def whole(self, name: str) -> str:
        return name if name[0] == "%" else self.machine.target.registers[name].whole

    def lanes(self, whole: str, which: int = ALL_LANES) -> int:
        return which << self.positions.setdefault(whole, 4 * len(self.positions))

    def is_live_before(self, name: str, instruction: Instruction) -> bool:
        read, killed, _, _ = self.effects[instruction]
        return bool((self.after[instruction] & ~killed | read) & self.lanes(self.whole(name)))

    def _learn(self, instruction: Instruction) -> Effect:
        read = killed = 0
        writes, inputs = [], []
        for operand in instruction.operands:
            if type(operand) is Register and operand.name != "$noreg":
                whole, width = self.whole(operand.name), self.machine.width(operand, self.function)
                if "def" in operand.flags:
                    writes.append((whole, _WRITTEN[width]))
                    killed |= self.lanes(whole, _WRITTEN[width])
                else:
                    inputs.append(whole)
                    read |= self.lanes(whole, _READ[width])
        effect = self.effects[instruction] = Effect(read, killed, writes, inputs)
        return effect


class Interference:
    """Two registers interfere if one is written in a lane in which the other is live."""

    def __init__(self, liveness: Liveness, checked_lanes: int = ALL_LANES) -> None:
        self._members = {whole: ALL_LANES << at for whole, at in liveness.positions.items()}
        self._clobbered = clobbered = dict.fromkeys(liveness.positions, 0)
        lowest_lanes = (1 << 4 * len(clobbered)) // ALL_LANES
        spread = {lanes: lowest_lanes * (lanes & checked_lanes) for lanes in _READ.values()}
        for instruction in liveness.function.instructions():
            read, _, writes, _ = liveness.effects[instruction]
            live = liveness.after[instruction]
            if instruction.opcode == "COPY":
                # Within one register the copy would be deleted, and write nothing.
                live &= ~(ALL_LANES * (read & -read))
            for whole, lanes in writes:
                clobbered[whole] |= live & spread[lanes]

    def between(self, one: str, other: str) -> bool:
        clobbered, members = self._clobbered, self._members
        if one not in members or other not in members:
            return False
        return bool(clobbered[one] & members[other] or clobbered[other] & members[one])

    def merge(self, into: str, other: str) -> None:
        """From now on `into` also holds the values of `other`."""
        self._members[into] = self._members.get(into, 0) | self._members[other]
        self._clobbered[into] = self._clobbered.get(into, 0) | self._clobbered[other]
