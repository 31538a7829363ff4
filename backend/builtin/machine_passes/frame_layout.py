"""Saves the callee's registers, places the stack slots, and moves the stack pointer."""

from dataclasses import replace

from backend.builtin.context import Context
from backend.builtin.machines.model import Machine
from backend.errors import UnsupportedError
from backend.mir.model import FrameObject, Function, Instruction, Register, Symbol

_STACK_ALIGNMENT = 16


def lay_out_frame(function: Function, machine: Machine, context: Context) -> None:
    saved = {
        Register(name): function.new_frame_object(FrameObject(8, 8))
        for name in _written_callee_saved(function, machine)
    }
    if not function.frame:
        return
    offsets, size = _place_slots(function)
    if size > machine.largest_frame:
        raise UnsupportedError(f"a stack frame of more than {machine.largest_frame} bytes")

    def resolved(instruction: Instruction) -> Instruction:
        for operand in instruction.operands:
            if isinstance(operand, Symbol):
                return machine.at_stack_offset(instruction, offsets[operand.name])
        return instruction

    entry = function.blocks[0].instructions
    entry[:0] = machine.move_stack_pointer(-size) + [
        machine.spill(register, slot, 64) for register, slot in saved.items()
    ]
    for block in function.blocks:
        code = block.instructions
        if code and machine.opcodes[code[-1].opcode].returns:
            code[-1:-1] = [machine.reload(register, slot, 64) for register, slot in saved.items()]
            code[-1:-1] = machine.move_stack_pointer(size)
        block.instructions = [resolved(each) for each in code]


def _written_callee_saved(function: Function, machine: Machine) -> list[str]:
    places = machine.target.registers
    written = {
        places[first.name].whole
        for each in function.instructions()
        if each.operands and isinstance(first := each.operands[0], Register) and first.is_def
    }
    return [name for name in machine.target.convention.callee_saved if name in written]


def _place_slots(function: Function) -> tuple[dict[str, int], int]:
    """The offset of each slot from the moved stack pointer, and how far that moves."""
    offsets, used = {}, 0
    for name, slot in function.frame.items():
        assert slot.size is not None
        offsets[name] = -(-used // slot.align) * slot.align
        used = offsets[name] + slot.size
    size = -(-used // _STACK_ALIGNMENT) * _STACK_ALIGNMENT
    for name, offset in offsets.items():
        function.frame[name] = replace(function.frame[name], offset=offset - size)
    return offsets, size
