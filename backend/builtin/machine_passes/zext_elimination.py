"""Removes the move of a zero-extension where the hardware has cleared the upper half already."""

from backend.builtin.context import Context, Fault
from backend.builtin.machines.model import GENERIC, Machine, copy, register_at
from backend.mir.model import Function, Instruction, Register

TRUNCATE_IS_REAL = Fault(
    "truncate-taken-for-real",
    "zext-elimination",
    "subreg",
    "aarch64",
    "a truncate, which emits nothing, is taken for an instruction that clears the upper half",
)


def eliminate_zero_extensions(function: Function, machine: Machine, context: Context) -> None:
    unclear: set[str] | None = None
    for block in function.blocks:
        for index, instruction in enumerate(block.instructions):
            if source := machine.zeroing_move_source(instruction):
                unclear = _not_cleared(function, context) if unclear is None else unclear
                if source.name not in unclear:
                    block.instructions[index] = copy(register_at(instruction, 0), source)


def _not_cleared(function: Function, context: Context) -> set[str]:
    """The registers that some path defines by anything but a real instruction."""
    pending: list[str] = []
    passed_on: dict[str, list[str]] = {}
    for instruction in function.instructions():
        if instruction.opcode not in GENERIC or _passes_for_real(instruction, context):
            continue
        result = register_at(instruction, 0).name
        sources = [each for each in instruction.operands[1:] if isinstance(each, Register)]
        if instruction.opcode in ("COPY", "PHI") and all(each.virtual for each in sources):
            for source in sources:
                passed_on.setdefault(source.name, []).append(result)
        else:
            pending.append(result)
    found = set()
    while pending:
        name = pending.pop()
        found.add(name)
        pending += passed_on.pop(name, ())
    return found


def _passes_for_real(instruction: Instruction, context: Context) -> bool:
    return instruction.opcode == "EXTRACT_SUBREG" and context.injects(TRUNCATE_IS_REAL)
