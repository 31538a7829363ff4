"""The data and the hooks of AArch64."""

from collections.abc import Sequence

from backend.builtin import costs
from backend.builtin.context import Context, Fault
from backend.builtin.machines.aarch64.opcodes import (
    CONDITIONS,
    LETTERS,
    OPCODES,
    access_name,
    mask_of,
)
from backend.builtin.machines.aarch64.selector import ZERO, AArch64Selector
from backend.builtin.machines.model import Machine, copy, register_at
from backend.mir.model import Function, Instruction, Operand, Register, Symbol
from backend.targets.aarch64 import AARCH64
from backend.targets.model import numbered

SHIFT_DROPPED = Fault(
    "remat-drops-shift",
    "register-coalescer",
    "subreg",
    "aarch64",
    "the hook calls an add of a shifted immediate cheap, and the recomputed add has no shift",
)
_STACK_POINTER = Register("$sp")


def _wide_moves(value: int, size: int) -> list[tuple[str, int, int]]:
    """The name, the 16 bits and the shift of each move that builds a constant."""
    halves = {shift: value >> shift & 0xFFFF for shift in range(0, size, 16)}
    fill = max((0, 0xFFFF), key=[*halves.values()].count)
    first, *rest = [shift for shift, half in halves.items() if half != fill] or [0]
    start = ("MOVN" if fill else "MOVZ", halves[first] ^ fill, first)
    return [start, *[("MOVK", halves[shift], shift) for shift in rest]]


class AArch64(Machine):
    target = AARCH64
    costs = costs.AARCH64
    selector = AArch64Selector
    opcodes = OPCODES
    classes = {32: "gpr32", 64: "gpr64"}  # noqa: RUF012
    subregisters = {32: "sub_32"}  # noqa: RUF012
    # Scratch registers come first: under a low limit, arguments could occupy all the others.
    allocation_order = tuple(f"$x{n}" for n in (*range(8, 18), *range(8), *range(19, 29)))
    largest_frame = 4 * 4096
    vector_class = "fpr64"
    vector_order = numbered("q", range(8))
    directives = (".arch armv8.2-a+dotprod",)

    def zeroing_move(self, result: Register, source: Register) -> Instruction:
        return self.build("ORRWrs", result, ZERO[32], source, 0)

    def zeroing_move_source(self, instruction: Instruction) -> Register | None:
        match instruction.opcode, instruction.operands:
            case "ORRWrs", (_, Register("$wzr"), Register() as source, 0):
                return source
        return None

    def insert_low_half(
        self, function: Function, result: Register, rest: Register, low: Register
    ) -> list[Instruction]:
        wide = function.new_register("gpr64")
        widen = copy(Register(wide.name, "sub_32"), low, undef=True)
        return [widen, self.build("BFMXri", result, rest, wide, 0, 31)]

    def cheap_form(self, instruction: Instruction, context: Context) -> Instruction | None:
        match instruction.opcode, instruction.operands:
            case "MOVi32imm" | "MOVi64imm" as opcode, (_, int(value)):
                return instruction if len(_wide_moves(value, int(opcode[4:6]))) == 1 else None
            # Not a stack slot, whose offset may turn out to need more than one instruction.
            case "ADDWri" | "ADDXri" | "SUBWri" | "SUBXri", (_, Register(), _, shift):
                if context.requires(shift == 0, unless=SHIFT_DROPPED):
                    return instruction.with_operand(3, 0)
        return None

    def spill(self, source: Register, slot: Symbol, width: int) -> Instruction:
        return self.build(f"{access_name('store', width, width)}ui", None, source, slot, 0)

    def reload(self, result: Register, slot: Symbol, width: int) -> Instruction:
        return self.build(f"{access_name('load', width, width)}ui", result, slot, 0)

    def at_stack_offset(self, access: Instruction, offset: int) -> Instruction:
        size = 8 if access.opcode.endswith("Xui") else 4
        return access.with_operands((access.operands[0], _STACK_POINTER, offset // size))

    def move_stack_pointer(self, distance: int) -> list[Instruction]:
        opcode = "ADDXri" if distance > 0 else "SUBXri"
        fields = [(abs(distance) >> shift & 0xFFF, shift) for shift in (12, 0)]
        return [self.build(opcode, _STACK_POINTER, _STACK_POINTER, *f) for f in fields if f[0]]

    def expand(self, pseudo: Instruction, function: Function) -> list[Instruction]:
        if pseudo.opcode == "RET_ReallyLR":
            return [self.build("RET", None, Register("$lr"), *pseudo.operands)]
        result, source = register_at(pseudo, 0), pseudo.operands[1]
        if isinstance(source, Register):
            return [self._move(result, source, function)]
        assert isinstance(source, int)
        size = self.width(result, function)
        return [
            self.build(
                f"{name}{LETTERS[size]}i", result, *[result.bare()] * (name == "MOVK"), *rest
            )
            for name, *rest in _wide_moves(source, size)
        ]

    def _move(self, result: Register, source: Register, function: Function) -> Instruction:
        match self.is_vector(result, function), self.is_vector(source, function):
            case True, True:
                return self.build("ORRv8i8", result, source, source)
            case True, False:
                return self.build("FMOVXDr", result, source)
            case False, True:
                return self.build("FMOVDXr", result, source)
        size = self.width(result, function)
        return self.build(f"ORR{LETTERS[size]}rs", result, ZERO[size], source, 0)

    def spell(self, operands: Sequence[Operand], style: str) -> str:
        operand = operands[0]
        if isinstance(operand, Register):
            return f"v{operand.name[2:]}.{style}" if style else operand.name[1:]
        assert isinstance(operand, int)
        if style == "condition":
            return CONDITIONS[operand]
        if style.startswith("mask"):
            return f"#{mask_of(operand, int(style.removeprefix('mask'))):#x}"
        return str(operand * int(style.removeprefix("times") or 1))
