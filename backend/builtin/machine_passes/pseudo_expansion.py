"""Replaces copies and the other pseudo-instructions with real ones."""

from backend.builtin.context import Context
from backend.builtin.machines.model import Machine
from backend.mir.model import Function


def expand_pseudos(function: Function, machine: Machine, context: Context) -> None:
    for block in function.blocks:
        code = []
        for instruction in block.instructions:
            is_real = machine.opcodes[instruction.opcode].syntax
            code += [instruction] if is_real else machine.expand(instruction, function)
        block.instructions = code
