"""The data and the hooks of x86-64."""

from collections.abc import Sequence

from backend.builtin import costs
from backend.builtin.context import Context
from backend.builtin.machines.model import Machine, as_def, register_at
from backend.builtin.machines.x86_64.opcodes import CONDITIONS, OPCODES
from backend.builtin.machines.x86_64.selector import X86Selector, displaced
from backend.mir.model import NO_REGISTER, Function, Instruction, Operand, Register, Symbol
from backend.targets.model import numbered
from backend.targets.x86_64 import X86_64

_STACK_POINTER = Register("$rsp")


class X86(Machine):
    target = X86_64
    costs = costs.X86_64
    selector = X86Selector
    opcodes = OPCODES
    classes = {8: "gr8", 16: "gr16", 32: "gr32", 64: "gr64"}  # noqa: RUF012
    subregisters = {8: "sub_8bit", 16: "sub_16bit", 32: "sub_32bit"}  # noqa: RUF012
    allocation_order = (
        *("$rax", "$rcx", "$rdx", "$rsi", "$rdi"),
        *numbered("r", range(8, 12)),
        *X86_64.convention.callee_saved,
    )
    largest_frame = 2**31 - 1

    def zeroing_move(self, result: Register, source: Register) -> Instruction:
        return self.build("MOV32rr", result, source)

    def zeroing_move_source(self, instruction: Instruction) -> Register | None:
        return register_at(instruction, 1) if instruction.opcode == "MOV32rr" else None

    def insert_low_half(
        self, function: Function, result: Register, rest: Register, low: Register
    ) -> list[Instruction]:
        high, kept, wide = [function.new_register("gr64") for _ in range(3)]
        return [
            self.build("SHR64ri", high, rest, 32),
            self.build("SHL64ri", kept, high, 32),
            self.zeroing_move(as_def(Register(wide.name, "sub_32bit"), undef=True), low),
            self.build("OR64rr", result, kept, wide),
        ]

    def cheap_form(self, instruction: Instruction, context: Context) -> Instruction | None:
        match instruction.opcode, instruction.operands:
            case "MOV32r0" | "MOV32ri" | "MOV64ri32" | "MOV64ri", _:
                return instruction
            case "LEA64r" | "LEA64_32r", (_, Register(), _, Register("$noreg"), *_):
                return instruction
        return None

    def spill(self, source: Register, slot: Symbol, width: int) -> Instruction:
        return self.build(f"MOV{width}mr", None, *displaced(slot, 0), source)

    def reload(self, result: Register, slot: Symbol, width: int) -> Instruction:
        return self.build(f"MOV{width}rm", result, *displaced(slot, 0))

    def at_stack_offset(self, access: Instruction, offset: int) -> Instruction:
        base = 0 if access.opcode.endswith("mr") else 1
        return access.with_operand(base, _STACK_POINTER).with_operand(base + 3, offset)

    def move_stack_pointer(self, distance: int) -> list[Instruction]:
        opcode = "ADD64ri32" if distance > 0 else "SUB64ri32"
        return [self.build(opcode, _STACK_POINTER, _STACK_POINTER, abs(distance))]

    def expand(self, pseudo: Instruction, function: Function) -> list[Instruction]:
        if pseudo.opcode == "RET":
            return [self.build("RET64", None, *pseudo.operands[1:])]
        result = register_at(pseudo, 0)
        if pseudo.opcode == "MOV32r0":
            anything = result.bare().marked("undef")
            return [self.build("XOR32rr", result, anything, anything)]
        return [self.build(f"MOV{self.width(result, function)}rr", result, pseudo.operands[1])]

    def spell(self, operands: Sequence[Operand], style: str) -> str:
        if style == "address":
            base, scale, index, offset = operands[:4]
            scaled = "" if index == NO_REGISTER else f",{self.spell([index], '')},{scale}"
            return f"{offset or ''}({self.spell([base], '')}{scaled})"
        operand = operands[0]
        if isinstance(operand, Register):
            return f"%{operand.name[1:]}"
        assert isinstance(operand, int)
        return CONDITIONS[operand] if style == "condition" else f"${operand}"
