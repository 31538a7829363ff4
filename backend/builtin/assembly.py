"""Prints final machine code as assembly, in the syntax of the GNU assembler and of `llvm-mc`."""

import re
from collections.abc import Iterator, Sequence

from backend.builtin.machines.model import Machine
from backend.errors import UnsupportedError
from backend.mir.model import Function, Instruction, Label

_FIELD = re.compile(r"\{(\d):?(\w*)\}")


def print_assembly(functions: Sequence[Function], machine: Machine) -> str:
    lines = [f"\t{directive}" for directive in (".text", *machine.directives)]
    for number, function in enumerate(functions):
        lines += _function(function, f".LBB{number}_", machine)
    return "\n".join([*lines, '\t.section .note.GNU-stack,"",%progbits', ""])


def _symbol(name: str) -> str:
    if re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII):
        return name
    # Assemblers disagree on escapes within quotes.
    if not name.isprintable() or '"' in name or "\\" in name:
        raise UnsupportedError(f"the name {name!r} in assembly")
    return f'"{name}"'


def _function(function: Function, prefix: str, machine: Machine) -> Iterator[str]:
    name = _symbol(function.name)
    yield from ("", f"\t.globl {name}", "\t.p2align 4", f"\t.type {name},%function", f"{name}:")
    for block in function.blocks:
        if block.number:
            yield f"{prefix}{block.number}:"
        for instruction in block.instructions:
            yield f"\t{_instruction(instruction, prefix, machine)}"
    yield from (f"{prefix}end:", f"\t.size {name}, {prefix}end-{name}")


def _instruction(instruction: Instruction, prefix: str, machine: Machine) -> str:
    def field(match: re.Match[str]) -> str:
        operands = instruction.operands[int(match[1]) :]
        if isinstance(operands[0], Label):
            return f"{prefix}{operands[0].number}"
        return machine.spell(operands, match[2])

    return _FIELD.sub(field, machine.opcodes[instruction.opcode].syntax).replace(", lsl #0", "")
