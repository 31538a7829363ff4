"""Instruction selection for AArch64."""

from backend.builtin.costs import is_scaled_offset, is_unscaled_offset
from backend.builtin.legalize.graph import Node
from backend.builtin.legalize.integers import ones
from backend.builtin.machines.aarch64.opcodes import (
    LETTERS,
    access_name,
    arithmetic_immediate,
    mask_codes,
    unscaled,
)
from backend.builtin.machines.selector import Address, Selector
from backend.mir.model import Label, Operand, Register

ZERO = {32: Register("$wzr"), 64: Register("$xzr")}
_CONDITIONS = {
    **{"eq": 0, "ne": 1, "uge": 2, "ult": 3, "ugt": 8, "ule": 9},
    **{"sge": 10, "slt": 11, "sgt": 12, "sle": 13},
}
_ON_REGISTERS = {
    **{"add": "ADD{}rr", "sub": "SUB{}rr", "and": "AND{}rr", "or": "ORR{}rr", "xor": "EOR{}rr"},
    **{"shl": "LSLV{}r", "lshr": "LSRV{}r", "ashr": "ASRV{}r"},
    **{"udiv": "UDIV{}r", "sdiv": "SDIV{}r", "umulh": "UMULHrr", "smulh": "SMULHrr"},
}


def _with_immediate(op: str, size: int, value: int) -> tuple[str, tuple[int, ...]] | None:
    if op in ("and", "or", "xor"):
        code = mask_codes(size).get(value & ones(size))
        return None if code is None else (_ON_REGISTERS[op][:3], (code,))
    if op == "shl":
        return "UBFM", (-value % size, size - 1 - value)
    if op in ("lshr", "ashr"):
        return "UBFM" if op == "lshr" else "SBFM", (value, size - 1)
    return None


class AArch64Selector(Selector):
    def can_fold(self, address: Address, size: int) -> bool:
        if address.scaled:
            return address.offset == 0 and address.shift in (0, size.bit_length() - 1)
        return is_scaled_offset(address.offset, size) or is_unscaled_offset(address.offset)

    def constant(self, result: Register, node: Node) -> None:
        self.emit(f"MOVi{node.size}imm", result, node.number)

    def binary(self, result: Register, node: Node) -> None:
        left, right = node.operands
        w, x = LETTERS[node.size], self.use(left)
        if node.op == "add" and right.op == "constant" and abs(right.number) < 1 << 24:
            self._add_immediate(result, x, right)
        elif right.op == "constant" and (form := _with_immediate(node.op, node.size, right.number)):
            self.emit(f"{form[0]}{w}ri", result, x, *form[1])
        elif node.op == "mul":
            self.emit(f"MADD{w}rrr", result, x, self.use(right), ZERO[node.size])
        elif node.op in ("urem", "srem"):
            y = self.use(right)
            quotient = self.emit(f"{node.op[0].upper()}DIV{w}r", self.new(node.size), x, y)
            self.emit(f"MSUB{w}rrr", result, quotient, y, x)
        else:
            self.emit(_ON_REGISTERS[node.op].format(w), result, x, self.use(right))

    def _add_immediate(self, result: Register, source: Register, amount: Node) -> None:
        """Two adds of twelve bits each beat building the constant."""
        opcode = f"{'ADD' if amount.number > 0 else 'SUB'}{LETTERS[amount.size]}ri"
        high, low = divmod(abs(amount.number), 1 << 12)
        if low:
            source = self.emit(opcode, self.new(amount.size) if high else result, source, low, 0)
        if high:
            self.emit(opcode, result, source, high, 12)

    def sign_extend(self, result: Register, node: Node) -> None:
        [narrow] = node.operands
        source = self.whole(narrow) if node.size == 64 else self.use(narrow)
        self.emit(f"SBFM{LETTERS[node.size]}ri", result, source, 0, node.number - 1)

    def compare(self, node: Node) -> int:
        left, right = node.operands[:2]
        w, nowhere = LETTERS[left.size], ZERO[left.size]
        if right.op == "constant" and (fields := arithmetic_immediate(abs(right.number))):
            name = "SUBS" if right.number >= 0 else "ADDS"
            self.emit(f"{name}{w}ri", nowhere, self.use(left), *fields)
        else:
            self.emit(f"SUBS{w}rr", nowhere, self.use(left), self.use(right))
        return _CONDITIONS[node.word]

    def set(self, result: Register, condition: int) -> None:
        self.emit("CSINCWr", result, ZERO[32], ZERO[32], condition ^ 1)

    def choose(self, result: Register, condition: int, if_true: Node, if_false: Node) -> None:
        opcode = f"CSEL{LETTERS[if_true.size]}r"
        self.emit(opcode, result, self.use(if_true), self.use(if_false), condition)

    def _access(self, node: Node) -> tuple[str, tuple[Operand, ...]]:
        name, size = access_name(node.op, node.number, node.size), node.number // 8
        base, offset, index, shift = self.address(node)
        if index:
            return f"{name}roX", (self.use(base), self.use(index), 0, int(shift > 0))
        if is_scaled_offset(offset, size):
            return f"{name}ui", (self.use(base), offset // size)
        return unscaled(name), (self.use(base), offset)

    def load(self, result: Register, node: Node) -> None:
        opcode, address = self._access(node)
        self.emit(opcode, result, *address)

    def store(self, node: Node) -> None:
        opcode, address = self._access(node)
        self.do(opcode, self.use(node.operands[1]), *address)

    def jump(self, label: Label, condition: int | None = None) -> None:
        if condition is None:
            self.do("B", label)
        else:
            self.do("Bcc", condition, label)

    def leave(self, results: list[Register]) -> None:
        self.do("RET_ReallyLR", *[register.marked("implicit") for register in results])

    def trap(self) -> None:
        self.do("BRK", 1)

    def dot_product(self, result: Register, node: Node) -> None:
        def vector() -> Register:
            return self.function.new_register(self.machine.vector_class)

        sums = self.emit("MOVID", vector(), 0)
        for pair in zip(node.operands[::2], node.operands[1::2], strict=True):
            factors = [self.emit("COPY", vector(), self.use(word)) for word in pair]
            sums = self.emit(f"{node.op.upper()}v8i8", vector(), sums, *factors)
        self.emit("COPY", result, self.emit("ADDPv2i32", vector(), sums, sums))
