"""Every scalar family of AArch64, against unicorn."""

from itertools import product

import pytest

from tests.smt.machine.harness import POINTERS, SMALL, Case, compare_with_unicorn

SIZES = (("W", "w", 32), ("X", "x", 64))
SETS, READS = ", implicit-def $nzcv", ", implicit $nzcv"
FLAG_FORMS = (("", ""), ("S", SETS))


def arithmetic():
    for (size, r, width), name, (s, sets) in product(SIZES, ("ADD", "SUB"), FLAG_FORMS):
        head = f"${r}0 = {name}{s}{size}"
        yield f"{head}rr ${r}1, ${r}2{sets}"
        yield from (f"{head}ri ${r}1, {imm}{sets}" for imm in ("1, 0", "4095, 12", "0, 0"))
        yield from (f"{head}rs ${r}1, ${r}2, {by}{sets}" for by in (3, 64 + 9, 127 + width))
        yield from (f"{head}rx ${r}1, $w2, {by}{sets}" for by in (0, 9, 18, 36, 41, 50))
        yield from (f"{head}rx64 $x1, $x2, {by}{sets}" for by in (25, 58) if width == 64)
    for (size, r, _), name, (s, sets) in product(SIZES, ("ADC", "SBC"), FLAG_FORMS):
        yield f"${r}0 = {name}{s}{size}r ${r}1, ${r}2{sets}{READS}"
    for (size, r, _), name, sign in product(SIZES, ("ADD", "SUB"), "US"):
        yield f"${r}0 = M{name}{size}rrr ${r}1, ${r}2, ${r}3"
        yield f"$x0 = {sign}M{name}Lrrr $w1, $w2, $x3"
        yield f"${r}0 = {sign}DIV{size}r ${r}1, ${r}2"
        yield f"$x0 = {sign}MULHrr $x1, $x2"


def conditions():
    for condition in range(16):
        yield f"$w0 = CSELWr $w1, $w2, {condition}{READS}"
        yield f"$xzr = SUBSXrs $x1, $x2, 0{SETS}\n$x0 = CSINCXr $xzr, $xzr, {condition}{READS}"
        yield f"CCMPWr $w1, $w2, {15 - condition}, {condition}{SETS}{READS}"
        yield f"Bcc {condition}, %bb.1{READS}"
    for size, r, width in SIZES:
        for name in ("EL", "INC", "INV", "NEG"):
            yield f"${r}0 = CS{name}{size}r ${r}1, ${r}2, 11{READS}"
        for name, (form, second) in product("NP", (("r", f"${r}2"), ("i", 1))):
            yield f"CCM{name}{size}{form} ${r}1, {second}, 9, 1{SETS}{READS}"
        for name in ("Z", "NZ"):
            yield Case(f"CB{name}{size} ${r}1, %bb.1", {"$x1": (0, 1, 1 << 32)})
            yield f"TB{name}{size} ${r}1, {width - 2}, %bb.1"
    yield from ("B %bb.1", "BRK 1")


def bits():
    yield from ("$w0 = MOVi32imm -123456", "$x0 = MOVi64imm 81985529216486895")
    yield from ("$x0 = REV32Xr $x1", "$w0 = COPY $w1", "$x0 = COPY $x1", "$w0 = COPY $s1")
    yield from ("$d0 = COPY $x1", "$s0 = COPY $w1", "$d0 = COPY $d1", "$q0 = COPY $q1")
    for size, r, width in SIZES:
        yield from (f"${r}0 = MOV{name}{size}i 40000, {width - 16}" for name in "ZN")
        yield f"${r}0 = MOVK{size}i ${r}0, 40000, 16"
        for name in ("AND", "ORR", "EOR", "BIC", "ORN", "EON", "ANDS", "BICS"):
            head, sets = f"${r}0 = {name}{size}", SETS * name.endswith("S")
            yield f"{head}rr ${r}1, ${r}2{sets}"
            yield from (f"{head}rs ${r}1, ${r}2, {by}{sets}" for by in (5, 71, 130, 201))
            if name[:3] in ("AND", "ORR", "EOR"):
                encodings = (7, 1030, 60, 124, 241, 167, *[4096 + 64 * 40 + 33] * (width == 64))
                yield from (f"{head}ri ${r}1, {each}{sets}" for each in encodings)
        yield from (f"${r}0 = {name}V{size}r ${r}1, ${r}2" for name in ("LSL", "LSR", "ASR", "ROR"))
        for fields in ("0, 7", "4, 11", "9, 3", "1, 0", f"5, {width - 1}", f"{width - 1}, 30"):
            yield from (f"${r}0 = {sign}BFM{size}ri ${r}1, {fields}" for sign in "US")
            yield f"${r}0 = BFM{size}ri ${r}0, ${r}1, {fields}"
        yield from (f"${r}0 = EXTR{size}rri ${r}1, ${r}2, {by}" for by in (0, 13))
        yield from (
            f"${r}0 = {name}{size}r ${r}1" for name in ("REV", "REV16", "RBIT", "CLZ", "CLS")
        )


def accesses():
    plain = {"BB": "w", "HH": "w", "W": "w", "X": "x"} | {kind: kind.lower() for kind in "BHSDQ"}
    signed = {"SBW": "w", "SBX": "x", "SHW": "w", "SHX": "x", "SW": "x"}
    for direction, kinds in (("LD", plain | signed), ("ST", plain)):
        for kind, r in kinds.items():
            for form, rest in (
                ("R{}ui", "3"),
                ("UR{}i", "-7"),
                ("R{}roX", "$x2, 0, 1"),
                ("R{}roW", "$w2, 1, 0"),
                ("R{}roW", "$w4, 0, 1"),
                ("R{}pre", "-9"),
                ("R{}post", "24"),
            ):
                yield access(direction + form.format(kind), [f"${r}0"], rest)
            if kind in ("W", "X", "S", "D", "Q", "SW"):
                for form in ("P{}i", "P{}pre", "P{}post", *["NP{}i"] * (kind != "SW")):
                    yield access(direction + form.format(kind), [f"${r}0", f"${r}3"], "-3")


def access(opcode, data, rest):
    loads = opcode.startswith("LD")
    defs = ["$x1"] * opcode.endswith(("pre", "post")) + data * loads
    uses = [*data * (not loads), "$x1", rest]
    text = f"{', '.join(defs)}{' = ' * bool(defs)}{opcode} {', '.join(uses)}"
    return Case(text, {"$x1": POINTERS, "$x2": SMALL, "$x4": (3, 5 << 32 | 9)})


@pytest.mark.parametrize("cases", [arithmetic, conditions, bits, accesses])
def test_semantics_agree_with_unicorn(llvm22, cases):
    compare_with_unicorn(llvm22, "aarch64", cases(), trials=16)
