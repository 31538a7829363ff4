"""Every family of RISC-V, against unicorn or, for the extensions that it lacks, qemu."""

from itertools import product

import pytest

from backend.targets import target_of
from tests.smt.machine.harness import POINTERS, Case, compare_with_unicorn
from tests.smt.machine.qemu import compare_with_qemu, interpret

IMMEDIATES = (0, 1, -1, 2047, -2048)


def on_registers(names):
    return [f"$x10 = {name} $x11, $x12" for name in names.split()]


def on_immediates(names, values):
    return [f"$x10 = {name} $x11, {value}" for name, value in product(names.split(), values)]


def test_base_and_multiplication_agree_with_unicorn(llvm22):
    cases = on_registers("ADD SUB AND OR XOR SLL SRL SRA SLT SLTU ADDW SUBW SLLW SRLW SRAW")
    cases += on_registers("MUL MULW MULH MULHU MULHSU DIV DIVU REM REMU DIVW DIVUW REMW REMUW")
    cases += on_immediates("ADDI ADDIW ANDI ORI XORI SLTI SLTIU", IMMEDIATES)
    cases += on_immediates("SLLI SRLI SRAI", (0, 1, 32, 63))
    cases += on_immediates("SLLIW SRLIW SRAIW", (0, 1, 31))
    edges = (0, -1, 1 << 63, 1 << 31, -1 << 31)
    for line in on_registers("DIV DIVU REM REMU DIVW DIVUW REMW REMUW"):
        cases.append(Case(line, {"$x11": edges, "$x12": (0, -1)}))
    cases += [f"$x10 = LUI {value}" for value in (1, 0x7FFFF, 0x80000, 0xFFFFF)]
    cases += [f"B{name} $x11, $x12, %bb.1" for name in ("EQ", "NE", "LT", "GE", "LTU", "GEU")]
    cases += ["PseudoBR %bb.1", "UNIMP", "$x10 = PseudoMovImm -81985529216486895"]
    for offset in (0, -8, 2040):
        loads = on_immediates("LB LBU LH LHU LW LWU LD", [offset])
        stores = [f"S{size} $x10, $x11, {offset}" for size in "BHWD"]
        cases += [Case(line, {"$x11": POINTERS}) for line in loads + stores]
    compare_with_unicorn(llvm22, "riscv64", cases, features="+m")


def test_bit_manipulation_agrees_with_qemu_and_with_the_emulators_own(llvm22):
    lines = on_registers("ADD_UW SH1ADD SH2ADD SH3ADD SH1ADD_UW SH2ADD_UW SH3ADD_UW ANDN ORN XNOR")
    lines += on_registers("MIN MINU MAX MAXU ROL ROR ROLW RORW BSET BCLR BINV BEXT")
    lines += on_immediates("SLLI_UW RORI BSETI BCLRI BINVI BEXTI", (0, 1, 31, 63))
    lines += on_immediates("RORIW", (0, 1, 31))
    unary = "CLZ CLZW CTZ CPOP CPOPW SEXT_B SEXT_H ZEXT_H_RV64 REV8_RV64 ORC_B"
    lines += [f"$x10 = {name} $x11" for name in unary.split()]
    compare_with_qemu(llvm22, "riscv64", lines, features="+zba,+zbb,+zbs", trials=40)
    cases = [Case(line) for line in lines + on_registers("CZERO_EQZ CZERO_NEZ")]
    compare_with_unicorn(llvm22, "riscv64", cases, features="+zba,+zbb,+zbs,+zicond")


def result_of(line, a, b):
    state = {"$x10": 0, "$x11": a, "$x12": b, "$x13": 7, "$x14": 9}
    return interpret(target_of("riscv64"), line, state)["$x10"]


@pytest.mark.parametrize(
    ("condition", "if_zero", "if_not"), [(0, 0, 5), (1, 5, 0), (1 << 63, 5, 0)]
)
def test_zicond_follows_the_manual(condition, if_zero, if_not):
    """Neither unicorn 2 nor qemu 7 has Zicond."""
    assert result_of("$x10 = CZERO_EQZ $x11, $x12", 5, condition) == if_zero
    assert result_of("$x10 = CZERO_NEZ $x11, $x12", 5, condition) == if_not


@pytest.mark.parametrize(("value", "count"), [(0, 32), (1 << 63, 32), (1 << 31, 31), (12, 2)])
def test_ctzw_follows_the_manual(value, count):
    """qemu 7.2 counts on into the top half."""
    assert result_of("$x10 = CTZW $x11", value, 0) == count


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ((0, 17), [9, 7, 9]),
        ((1, 22), [7, 9, 7]),
        ((2, 20), [7, 9, 9]),
        ((3, 19), [9, 7, 7]),
        ((4, 12), [9, 9, 7]),
        ((5, 11), [7, 7, 9]),
    ],
)
def test_select_reads_new_and_old_condition_codes(codes, expected):
    for code in codes:
        line = f"$x10 = Select_GPR_Using_CC_GPR $x11, $x12, {code}, $x13, $x14"
        assert [result_of(line, a, b) for a, b in ((-1, 1), (1, 1), (1, -1))] == expected
