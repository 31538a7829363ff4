"""An opcode's form spells its operands: `r` a register, `m` memory, `i` an immediate."""

from backend.errors import UnsupportedError
from smt import terms as bv
from smt.machine.cpu import Cpu
from smt.terms import Term

SIZE = r"(8|16|32|64)"
MEMORY_OPERANDS = 5
"""Base, scale, index, displacement and segment."""

ACCUMULATOR = {8: "$al", 16: "$ax", 32: "$eax", 64: "$rax"}
UPPER_HALF = {8: "$ah", 16: "$dx", 32: "$edx", 64: "$rdx"}
"""Where the top half of a product or a dividend is."""


def address(cpu: Cpu, position: int, width: int = 64) -> Term:
    segment = cpu.register(position + 4).name
    if segment != "$noreg":
        raise UnsupportedError(f"an address in the segment {segment}")
    base, index, displacement = (cpu.read(position + part, width) for part in (0, 2, 3))
    if isinstance(cpu.operands[position + 3], int):
        # The encoding has 32 bits, whatever the operand says.
        displacement = bv.extend(bv.trunc(displacement, min(width, 32)), width, True)
    return base + index * cpu.imm(position + 1) + displacement


def load(cpu: Cpu, position: int, width: int) -> Term:
    return cpu.world.load(address(cpu, position), width // 8)


def sources(cpu: Cpu, position: int, form: str, width: int) -> list[Term]:
    """The operands from this position on. A form such as `ri8` ends in the immediate's size."""
    letters = form.rstrip("0123456789")
    values = []
    for letter in letters:
        value = load(cpu, position, width) if letter == "m" else cpu.read(position, width)
        if letter == "i" and letters != form and value.op == "const":
            value = bv.sext(bv.trunc(value, int(form[len(letters) :])), width)
        values.append(value)
        position += MEMORY_OPERANDS if letter == "m" else 1
    return values


def inputs(cpu: Cpu, form: str, width: int) -> list[Term]:
    """The sources of an instruction that overwrites the first of them."""
    return sources(cpu, 0 if form[0] == "m" else 1, form, width)


def output(cpu: Cpu, form: str, value: Term) -> None:
    if form[0] == "m":
        cpu.world.store(address(cpu, 0), value)
    else:
        cpu.write(0, value)
