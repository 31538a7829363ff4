"""Every vector family of AArch64, against unicorn."""

from itertools import product

import pytest

from backend.mir.lines import parse_line
from backend.mir.model import Function
from backend.targets import target_of
from smt import terms as bv
from smt.machine.contents import ZERO, Layer, Unknowns
from smt.machine.cpu import Cpu
from smt.machine.registers import Registers
from tests.smt.machine.harness import POINTERS, SMALL, Case, compare_with_unicorn

SCALARS = {8: "b", 16: "h", 32: "s", 64: "d"}


def shapes(*widths):
    """The spelling of each arrangement, the letter of its registers, and the width of a lane."""
    for width, (r, size) in product(widths, (("$d", 64), ("$q", 128))):
        if width < size:
            yield f"v{size // width}i{width}", r, width


def signed(*names):
    return [sign + name for name in names for sign in "SU"]


def lanewise():
    for v, r, width in [*shapes(8, 16, 32, 64), ("v1i64", "$d", 64)]:
        binary = ["ADD", "SUB", "CMEQ", "CMGE", "CMGT", "CMHI", "CMHS", "CMTST"]
        binary += signed("QADD", "QSUB", "SHL")
        unary, ternary = ["NEG", "ABS", "SQNEG", "SQABS"], []
        if width < 64:
            binary += ["MUL", *signed("MIN", "MAX", "ABD", "HADD", "RHADD", "HSUB", "MINP", "MAXP")]
            unary += ["CLZ", "CLS"]
            ternary += ["MLA", "MLS", *signed("ABA")]
        if width == 8:
            binary += ["AND", "ORR", "EOR", "BIC", "ORN"]
            unary += ["NOT", "CNT", "RBIT"]
            ternary += ["BSL", "BIT", "BIF", "BSP", *signed("DOT")]
        yield from (f"{r}0 = {name}{v} {r}1" for name in unary)
        yield from (f"{r}0 = {name}{v} {r}1, {r}2" for name in binary)
        yield from (f"{r}0 = {name}{v} {r}0, {r}1, {r}2" for name in ternary)
        yield from (f"{r}0 = CM{name}{v}rz {r}1" for name in ("EQ", "GE", "GT", "LE", "LT"))
    for (v, r, _), name in product(shapes(32, 64), ("FNEG", "FABS")):
        yield f"{r}0 = {name}{v.replace('i', 'f')} {r}1"
    yield from ("$s0 = FNEGSr $s1", "$d0 = FABSDr $d1")
    for v, r, _ in shapes(16, 32):
        yield f"{r}0 = MUL{v}_indexed {r}1, $q2, 3"
        yield from (f"{r}0 = {name}{v}_indexed {r}0, {r}1, $q2, 1" for name in ("MLA", "MLS"))
    for (v, r, _), name in product(shapes(8), signed("DOTlane")):
        yield f"{r}0 = {name}{v} {r}0, {r}1, $q2, 2"


def changing_width():
    for v, r, width in shapes(8, 16, 32):
        wide, old = f"v{64 // width}i{2 * width}", "$q0, " * (r == "$q")
        for name in signed("ADDL", "SUBL", "MULL", "ABDL"):
            yield f"$q0 = {name}{v}_{wide} {r}1, {r}2"
        yield from (f"$q0 = {name}{v}_{wide} $q1, {r}2" for name in signed("ADDW", "SUBW"))
        for name in signed("MLAL", "MLSL", "ABAL"):
            yield f"$q0 = {name}{v}_{wide} $q0, {r}1, {r}2"
        for sign in "SU" * (width > 8):
            yield f"$q0 = {sign}MULL{v}_indexed {r}1, $q2, 3"
            yield f"$q0 = {sign}MLSL{v}_indexed $q0, {r}1, $q2, 1"
        yield from (f"$q0 = {name}{v}_shift {r}1, 3" for name in signed("SHLL"))
        yield f"$q0 = SHLL{v} {r}1"
        for name in ("ADDHN", "SUBHN", "RADDHN", "RSUBHN"):
            yield f"{r}0 = {name}{wide}_{v} {old}$q1, $q2"
        yield from (f"{r}0 = {name}{v} {old}$q1" for name in ("XTN", "SQXTUN", *signed("QXTN")))
        for name in ("SHRN", "RSHRN", "SQSHRUN", "SQRSHRUN", *signed("QSHRN", "QRSHRN")):
            yield from (f"{r}0 = {name}{v}_shift {old}$q1, {by}" for by in (1, width))


def reductions():
    yield "$d0 = ADDPv2i64p $q1"
    yield from (f"{r}0 = ADDP{v} {r}1, {r}2" for v, r, _ in shapes(8, 16, 32, 64))
    for v, r, width in shapes(8, 16, 32):
        pairs = f"v{(32 if r == '$d' else 64) // width}i{2 * width}"
        yield from (f"{r}0 = {name}{v}_{pairs} {r}1" for name in signed("ADDLP"))
        yield from (f"{r}0 = {name}{v}_{pairs} {r}0, {r}1" for name in signed("ADALP"))
        if v != "v2i32":
            for name in ("ADDV", *signed("MINV", "MAXV")):
                yield f"${SCALARS[width]}0 = {name}{v}v {r}1"
            yield from (f"${SCALARS[2 * width]}0 = {name}{v}v {r}1" for name in signed("ADDLV"))


def shifts():
    forms = [(f"{v}_shift", r, width) for v, r, width in shapes(8, 16, 32, 64)]
    for v, r, width in [*forms, ("d", "$d", 64)]:
        for by in (1, width):
            yield f"{r}0 = SHL{v} {r}1, {by - 1}"
            yield f"{r}0 = SLI{v} {r}0, {r}1, {by - 1}"
            yield from (f"{r}0 = {name}{v} {r}1, {by}" for name in signed("SHR", "RSHR"))
            for name in ("SRI", *signed("SRA", "RSRA")):
                yield f"{r}0 = {name}{v} {r}0, {r}1, {by}"


def constants():
    for code in (0, 0x35, 0x70, 0xCA):
        yield from (f"{form} {code}" for form in ("$d0 = MOVID", "$q0 = MOVIv2d_ns"))
        yield from (f"{form}b_ns {code}" for form in ("$d0 = MOVIv8", "$q0 = MOVIv16"))
        yield from (f"${r.lower()}0 = FMOV{r}i {code}" for r in "HSD")
        for r, v in (("d", "v2f32"), ("q", "v4f32"), ("q", "v2f64"), ("q", "v8f16")):
            yield f"${r}0 = FMOV{v}_ns {code}"
    yield from (f"${r.lower()}0 = FMOV{r}0" for r in "HSD")
    for v, r, width in shapes(16, 32):
        for by in (0, width - 8):
            yield from (f"{r}0 = {name}{v} 165, {by}" for name in ("MOVI", "MVNI"))
            yield from (f"{r}0 = {name}{v} {r}0, 165, {by}" for name in ("ORR", "BIC"))
    for name, (r, v), by in product(("MOVI", "MVNI"), (("d", "v2s"), ("q", "v4s")), (264, 272)):
        yield f"${r}0 = {name}{v}_msl 165, {by}"


def moves():
    for general, vector in ("WS", "XD", "WH", "XH"):
        yield f"${vector.lower()}0 = FMOV{general}{vector}r ${general.lower()}1"
        yield f"${general.lower()}0 = FMOV{vector}{general}r ${vector.lower()}1"
    yield from (f"${r.lower()}0 = FMOV{r}r ${r.lower()}1" for r in "HSD")
    yield from (f"${r}0 = FCSEL{r.upper()}rrr ${r}1, ${r}2, 11, implicit $nzcv" for r in "hsd")
    yield "$x0 = FMOVDXHighr $q1, 1"
    for width, scalar in SCALARS.items():
        general, last = "$x" if width == 64 else "$w", 128 // width - 1
        yield f"$q0 = INSvi{width}gpr $q0, {last}, {general}1"
        yield f"$q0 = INSvi{width}lane $q0, 0, $q1, {last}"
        yield f"{general}0 = UMOVvi{width} $q1, {last}"
        yield f"${scalar}0 = DUPi{width} $q1, 1"
        for r, to in (("w", 32), ("x", 64)):
            yield from [f"${r}0 = SMOVvi{width}to{to} $q1, 1"] * (width < to)
    for v, r, width in shapes(8, 16, 32, 64):
        yield f"{r}0 = DUP{v}gpr {'$x' if width == 64 else '$w'}1"
        yield f"{r}0 = DUP{v}lane $q1, 1"
        for name, half in product(("ZIP", "UZP", "TRN"), "12"):
            yield f"{r}0 = {name}{half}{v} {r}1, {r}2"
        yield from (f"{r}0 = REV{size}{v} {r}1" for size in (16, 32, 64) if size > width)
    for v, r, _ in shapes(8):
        yield from (f"{r}0 = EXT{v} {r}1, {r}2, {start}" for start in (0, 3, 4, 6))
        yield f"{r}0 = TBL{v}One $q1, {r}2"
        yield f"{r}0 = TBX{v}One {r}0, $q1, {r}2"
        table = dict.fromkeys(("$q4", "$q5", "$q6"), (3**80, 5**55, 7**45, 11**37))
        yield Case(f"{r}0 = TBL{v}Two $q4_q5, {r}2", table)
        yield Case(f"{r}0 = TBX{v}Three {r}0, $q4_q5_q6, {r}2", table)
    yield Case("$q5_q6 = COPY $q4_q5", table)


def accesses():
    for width, scalar in SCALARS.items():
        forms = [("$q0", f"LD1i{width}", "$q0, 1, "), ("", f"ST1i{width}", "$q0, 1, ")]
        for r, size in (("$d0", 64), ("$q0", 128)):
            v = f"v{size // width}{scalar}"
            forms += [(r, f"LD1R{v}", ""), (r, f"LD1One{v}", ""), ("", f"ST1One{v}", f"{r}, ")]
        for result, opcode, data in forms:
            yield Case(f"{result}{' = ' * bool(result)}{opcode} {data}$x1", {"$x1": POINTERS})
            for step in ("$xzr", "$x2"):
                text = f"$x1{', ' * bool(result)}{result} = {opcode}_POST {data}$x1, {step}"
                yield Case(text, {"$x1": POINTERS, "$x2": SMALL})


@pytest.mark.parametrize(("opcode", "shift"), [("USHL", bv.lshr), ("SSHL", bv.ashr)])
def test_a_shift_by_a_negated_register_keeps_its_meaning(opcode, shift):
    """Its terms take another form than those of constants, which is all that unicorn can check."""
    value, amount = bv.var("value", 64), bv.var("amount", 64)

    def shifted(by):
        entry = {"$q1": Layer(value, 0, ZERO), "$q2": Layer(by, 0, ZERO)}
        cpu = Cpu(Registers(Function("t", target_of("aarch64")), Unknowns(), entry), None)
        cpu.execute(parse_line(f"$d0 = {opcode}v1i64 $d1, $d2").instruction)
        return cpu.read("$d0")

    for number in range(-300, 300):
        model = bv.Assignment({"value": 3**40, "amount": number % (1 << 64)})
        assert model[shifted(-amount)] == model[shifted(bv.const(-number, 64))]
    assert shifted(-amount).args[1] is shift(value, amount)


@pytest.mark.parametrize(
    "cases", [lanewise, changing_width, reductions, shifts, constants, moves, accesses]
)
def test_semantics_agree_with_unicorn(llvm22, cases):
    compare_with_unicorn(llvm22, "aarch64", cases(), features="+dotprod,+fullfp16", trials=6)
