"""Turns extracts and inserts into copies of subregisters."""

from backend.builtin.context import Context, Fault
from backend.builtin.machines.model import Machine, copy, register_at
from backend.mir.model import Function, Instruction, Register, Word

REST_NOT_KEPT = Fault(
    "insert-drops-rest",
    "lower-subregs",
    "subreg",
    "x86_64",
    "an insert becomes a copy to the subregister alone, which does not keep the rest",
)


def lower_subregisters(function: Function, machine: Machine, context: Context) -> None:
    undefined = {
        register_at(each, 0).name
        for each in function.instructions()
        if each.opcode == "IMPLICIT_DEF"
    }

    def lower(instruction: Instruction) -> list[Instruction]:
        match instruction.opcode, instruction.operands:
            case "IMPLICIT_DEF", _:
                return []
            case "EXTRACT_SUBREG", (Register() as result, Register() as source, Word() as index):
                return [copy(result, _part(source, index))]
            case "SUBREG_TO_REG" | "INSERT_SUBREG", (
                Register() as result,
                rest,
                Register() as low,
                Word() as index,
            ):
                part = _part(result, index)
                kept = isinstance(rest, Register) and rest.name not in undefined
                if not kept or context.injects(REST_NOT_KEPT):
                    return [copy(part, low, undef=True)]
                whole = register_at(instruction, 1).bare()
                if machine.width(part, function) in machine.target.merging_widths:
                    return [copy(result, whole), copy(part, low)]
                return machine.insert_low_half(function, result, whole, low)
        return [instruction]

    for block in function.blocks:
        block.instructions = [new for old in block.instructions for new in lower(old)]


def _part(register: Register, index: Word) -> Register:
    return Register(register.name, index.text.removeprefix("%subreg."))
