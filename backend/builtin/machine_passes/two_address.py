"""Gives each instruction that overwrites an input a copy of that input to overwrite."""

from backend.builtin.context import Context
from backend.builtin.machines.model import Machine, copy, register_at
from backend.mir.model import Function, Register


def rewrite_tied_operands(function: Function, machine: Machine, context: Context) -> None:
    for block in function.blocks:
        code = []
        for instruction in block.instructions:
            if machine.opcodes[instruction.opcode].tied:
                result = register_at(instruction, 0)
                code.append(copy(result, register_at(instruction, 1).bare()))
                instruction = instruction.with_operand(1, Register(result.name, tied=0))
            code.append(instruction)
        block.instructions = code
    function.properties |= {"TiedOpsRewritten"}
