"""Turns phis into copies."""

from backend.builtin.context import Context
from backend.builtin.machines.model import Machine, copy, register_at
from backend.mir.model import Block, Function, Label


def eliminate_phis(function: Function, machine: Machine, context: Context) -> None:
    """Each phi gets a new register, which every predecessor sets and only the phi's block reads.
    So the phis of a block still act at once, and no edge has to be split."""
    for block in function.blocks:
        for index, phi in enumerate(block.instructions):
            if phi.opcode != "PHI":
                break
            result = register_at(phi, 0)
            incoming = function.new_register(function.classes[result.name])
            block.instructions[index] = copy(result, incoming)
            for position in range(1, len(phi.operands), 2):
                label = phi.operands[position + 1]
                assert isinstance(label, Label)
                origin = function.blocks[label.number]
                move = copy(incoming, register_at(phi, position))
                origin.instructions.insert(_first_jump(origin, machine), move)
    function.properties -= {"IsSSA"}
    function.properties |= {"NoPHIs"}


def _first_jump(block: Block, machine: Machine) -> int:
    jumps = sum(machine.opcodes[each.opcode].ends_block for each in block.instructions[-2:])
    return len(block.instructions) - jumps
