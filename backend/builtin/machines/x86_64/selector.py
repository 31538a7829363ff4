"""Instruction selection for x86-64."""

from backend.builtin.legalize.graph import Node
from backend.builtin.machines.selector import Address, Selector
from backend.builtin.machines.x86_64.opcodes import ACCUMULATOR, UPPER_HALF, WITH_IMMEDIATE
from backend.mir.model import NO_REGISTER, Label, Operand, Register

_CONDITIONS = {
    **{"ult": 2, "uge": 3, "eq": 4, "ne": 5, "ule": 6, "ugt": 7},
    **{"slt": 12, "sge": 13, "sle": 14, "sgt": 15},
}
_SHIFTS = {"shl": "SHL", "lshr": "SHR", "ashr": "SAR"}
_IN_REGISTER_PAIR = {
    **{"udiv": ("DIV", ACCUMULATOR), "urem": ("DIV", UPPER_HALF), "umulh": ("MUL", UPPER_HALF)},
    **{"sdiv": ("IDIV", ACCUMULATOR), "srem": ("IDIV", UPPER_HALF), "smulh": ("IMUL", UPPER_HALF)},
}
"""The instruction, and where it leaves the result."""


def _fits_32_bits(value: int) -> bool:
    return -(2**31) <= value < 2**31


def _is_immediate(node: Node) -> bool:
    return node.op == "constant" and _fits_32_bits(node.number)


def displaced(base: Operand, offset: int) -> tuple[Operand, ...]:
    return base, 1, NO_REGISTER, offset, NO_REGISTER


class X86Selector(Selector):
    def can_fold(self, address: Address, size: int) -> bool:
        return address.shift <= 3 and _fits_32_bits(address.offset)

    def constant(self, result: Register, node: Node) -> None:
        if node.size == 64 and node.number == 0:
            zero = self.emit("MOV32r0", self.new(32))
            self.emit("SUBREG_TO_REG", result, 0, zero, self.index(32))
        elif node.size == 64:
            self.emit("MOV64ri32" if _is_immediate(node) else "MOV64ri", result, node.number)
        elif node.number == 0:
            self.emit("MOV32r0", result)
        else:
            self.emit("MOV32ri", result, node.number)

    def binary(self, result: Register, node: Node) -> None:
        op, size, (left, right) = node.op, node.size, node.operands
        if op in _IN_REGISTER_PAIR:
            self._in_register_pair(result, node)
        elif op in _SHIFTS and right.op == "constant":
            self.emit(f"{_SHIFTS[op]}{size}ri", result, self.use(left), right.number)
        elif op in _SHIFTS:
            self.emit("COPY", self.machine.part("$rcx", size), self.use(right))
            self.emit(f"{_SHIFTS[op]}{size}rCL", result, self.use(left))
        elif op == "mul" or not _is_immediate(right):
            name = "IMUL" if op == "mul" else op.upper()
            self.emit(f"{name}{size}rr", result, self.use(left), self.use(right))
        elif op == "add":
            opcode = "LEA64r" if size == 64 else "LEA64_32r"
            self.emit(opcode, result, *displaced(self.whole(left), right.number))
        elif op == "and" and size == 32 and right.number in (0xFF, 0xFFFF):
            bits = right.number.bit_length()
            self.emit(f"MOVZX32rr{bits}", result, self.low_part(left, bits))
        else:
            self.emit(f"{op.upper()}{WITH_IMMEDIATE[size]}", result, self.use(left), right.number)

    def _in_register_pair(self, result: Register, node: Node) -> None:
        name, outputs = _IN_REGISTER_PAIR[node.op]
        self.emit("COPY", Register(ACCUMULATOR[node.size]), self.use(node.operands[0]))
        if name == "IDIV":
            self.do("CDQ" if node.size == 32 else "CQO")
        elif name == "DIV":
            self.emit("MOV32r0", Register(UPPER_HALF[32]))
        self.do(f"{name}{node.size}r", self.use(node.operands[1]))
        self.emit("COPY", result, Register(outputs[node.size]))

    def sign_extend(self, result: Register, node: Node) -> None:
        narrow = self.low_part(node.operands[0], node.number)
        self.emit(f"MOVSX{node.size}rr{node.number}", result, narrow)

    def compare(self, node: Node) -> int:
        left, right = node.operands[:2]
        if _is_immediate(right):
            self.do(f"CMP{WITH_IMMEDIATE[left.size]}", self.use(left), right.number)
        else:
            self.do(f"CMP{left.size}rr", self.use(left), self.use(right))
        return _CONDITIONS[node.word]

    def set(self, result: Register, condition: int) -> None:
        self.emit("MOVZX32rr8", result, self.emit("SETCCr", self.new(8), condition))

    def choose(self, result: Register, condition: int, if_true: Node, if_false: Node) -> None:
        # The first input is overwritten, and a constant is the cheapest to have again.
        if if_true.op == "constant" and if_false.constant != 0:
            if_true, if_false, condition = if_false, if_true, condition ^ 1
        opcode = f"CMOV{if_true.size}rr"
        self.emit(opcode, result, self.use(if_false), self.use(if_true), condition)

    def _memory(self, access: Node) -> tuple[Operand, ...]:
        base, offset, index, shift = self.address(access)
        scaled = self.use(index) if index else NO_REGISTER
        return self.use(base), 1 << shift, scaled, offset, NO_REGISTER

    def load(self, result: Register, node: Node) -> None:
        sign = "S" if node.op == "sload" else "Z"
        extending = f"MOV{sign}X{node.size}rm{node.number}"
        opcode = extending if node.number < node.size else f"MOV{node.size}rm"
        self.emit(opcode, result, *self._memory(node))

    def store(self, node: Node) -> None:
        value = self.low_part(node.operands[1], node.number)
        self.do(f"MOV{node.number}mr", *self._memory(node), value)

    def jump(self, label: Label, condition: int | None = None) -> None:
        if condition is None:
            self.do("JMP_1", label)
        else:
            self.do("JCC_1", label, condition)

    def leave(self, results: list[Register]) -> None:
        self.do("RET", 0, *results)

    def trap(self) -> None:
        self.do("TRAP")
