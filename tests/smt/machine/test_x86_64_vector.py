"""Every vector family of x86-64, in its SSE, AVX and 256-bit encodings, against qemu."""

from itertools import product

import pytest

from backend.targets import target_of
from tests.smt.machine.qemu import compare_with_qemu, interpret

MEMORY = "$rsi, 1, $noreg, 0, $noreg"
SSE, AVX, WIDE = ("", "", "$xmm"), ("V", "", "$xmm"), ("V", "Y", "$ymm")
ALL = (SSE, AVX, WIDE)
CONTROLS = (0b00011011, 0b11100010, 5, -127)


def sized(names, lanes):
    return [f"{name}{lane}" for name, lane in product(names.split(), lanes)]


def forms(names, encodings=ALL, *, sources=2, controls=(None,), memory=True):
    """Each name on registers and, once, with its last source in memory."""
    for name, (v, y, r) in product(names, encodings):
        first = [f"{r}{1 if v else 0}"] * (sources == 2)
        for control in controls:
            variants = [("r", f"{r}2"), ("m", MEMORY)][: 1 + (memory and control == controls[0])]
            for letter, last in variants:
                has_control = control is not None
                form = "r" * (sources == 2 or not has_control) + letter + "i" * has_control
                operands = ", ".join([*first, last, *[str(control)] * has_control])
                yield f"{r}0 = {v}{name}{y}{form} {operands}"


def arithmetic():
    yield from forms(sized("PADD PSUB PCMPEQ PCMPGT", "BWDQ"), (SSE, WIDE), memory=False)
    yield from forms(sized("PADDS PSUBS PADDUS PSUBUS PAVG", "BW"), (SSE,))
    yield from forms(sized("PMINS PMINU PMAXS PMAXU", "BWD"), (AVX,), memory=False)
    yield from forms(sized("PMULL PHADD PHSUB", "WD") + sized("PMULH PMULHU PMULHRS PHADDS", "W"))
    yield from forms(["PMULDQ", "PMULUDQ", "PMADDWD", "PMADDUBSW", "PSADBW"])
    yield from forms(sized("PACKSS PACKUS", ("WB", "DW")), (SSE, WIDE))
    yield from forms(sized("P", ("AND", "ANDN", "OR", "XOR")) + sized("AND ANDN OR XOR", ["PS"]))
    yield from forms(sized("PABS", "BWD"), sources=1)
    yield from forms(["PHMINPOSUW"], (SSE, AVX), sources=1)
    yield from forms([*sized("PSLLV PSRLV", "DQ"), "PSRAVD"], (AVX, WIDE))
    for name, (v, y, r) in product(sized("PSLL PSRL", "WDQ") + sized("PSRA", "WD"), (SSE, WIDE)):
        yield from (f"{r}0 = {v}{name}{y}ri {r}0, {count}" for count in (3, 32, 200))
        yield f"{r}0 = {v}{name}{y}rr {r}0, $xmm2"
    for v, y, r in ALL:
        yield f"{r}0 = {v}CVTTPS2DQ{y}rr {r}2, implicit $mxcsr"
        for name in ("PTEST", "TESTPS", "TESTPD")[: 3 if v else 1]:
            yield f"{v}{name}{y}rr {r}1, {r}2, implicit-def $eflags"


def shuffles():
    unpacks = sized("PUNPCKL PUNPCKH", ("BW", "WD", "DQ", "QDQ"))
    yield from forms([*unpacks, *sized("UNPCKL UNPCKH", ("PS", "PD")), "PSHUFB"], (SSE, WIDE))
    yield from forms(["SHUFPS", "SHUFPD", "PBLENDW", "BLENDPS", "BLENDPD"], controls=CONTROLS)
    yield from forms(["PALIGNR"], controls=(3, 16, 21, 40))
    yield from forms(["PSHUFD", "PSHUFLW", "PSHUFHW"], sources=1, controls=CONTROLS)
    yield from forms(["PBLENDD"], (AVX, WIDE), controls=CONTROLS)
    yield from forms(["PERMILPS", "PERMILPD"], (AVX, WIDE), sources=1, controls=CONTROLS)
    yield from forms(["PERMILPS", "PERMILPD"], (AVX, WIDE))
    yield from forms(["PERMD", "PERMPS"], (WIDE,))
    yield from forms(["PERMQ", "PERMPD"], (WIDE,), sources=1, controls=CONTROLS)
    yield from forms(["PERM2I128"], [("V", "", "$ymm")], controls=(0x21, 0x30, 0x13))
    yield from forms(["MOVDDUP", "MOVSLDUP", "MOVSHDUP"], sources=1)
    for (v, y, r), name, count in product(ALL, ("PSLLDQ", "PSRLDQ"), (3, 17)):
        yield f"{r}0 = {v}{name}{y}ri {r}0, {count}"
    for name in ("PBLENDVB", "BLENDVPS", "BLENDVPD"):
        yield f"$xmm1 = {name}rr0 $xmm1, $xmm2, implicit $xmm0"
        yield f"$ymm0 = V{name}Yrrr $ymm0, $ymm1, $ymm2"
        yield f"$xmm0 = V{name}rmr $xmm0, {MEMORY}, $xmm2"
    for name, (v, y, r) in product([*sized("PBROADCAST", "BWDQ"), "BROADCASTSS"], (AVX, WIDE)):
        yield from (f"{r}0 = {v}{name}{y}rr $xmm2", f"{r}0 = {v}{name}{y}rm {MEMORY}")
    yield from ("$ymm0 = VBROADCASTSDYrr $xmm1", f"$ymm0 = VBROADCASTI128rm {MEMORY}")


def moves():
    whole = ["MOVAPS", "MOVUPD", "MOVDQA", "MOVDQU"]
    yield from forms(whole, sources=1)
    yield from forms(["MOVLHPS", "MOVHLPS", "MOVSS", "MOVSD"], (SSE, AVX), memory=False)
    yield from forms(["INSERTPS"], (SSE, AVX), controls=(0b10010100, 0b01110001))
    for v, y, r in ALL:
        yield from (f"{v}{name}{y}mr {MEMORY}, {r}1" for name in whole)
        yield from (f"$eax = {v}{name}{y}rr {r}1" for name in ("PMOVMSKB", "MOVMSKPS", "MOVMSKPD"))
        for name in sized("PMOVSX PMOVZX", ("BW", "BD", "BQ", "WD", "WQ", "DQ")):
            yield f"{r}0 = {v}{name}{y}" + (f"rm {MEMORY}" if "SX" in name else "rr $xmm1")
    for v in ("", "V"):
        for into, out, r in (("DI2PDI", "PDI2DI", "$eax"), ("64toPQI", "PQIto64", "$rax")):
            yield from (f"$xmm0 = {v}MOV{into}rr {r}", f"{r} = {v}MOV{out}rr $xmm1")
        for into, out, r in (("DI2SS", "SS2DI", "$eax"), ("64toSD", "SDto64", "$rax")):
            yield from (f"$xmm0 = {v}MOV{into}rr {r}", f"{r} = {v}MOV{out}rr $xmm1")
        yield f"$xmm0 = {v}MOVZPQILo2PQIrr $xmm1"
        yield from (f"$xmm0 = {v}MOV{name}rm {MEMORY}" for name in ("DI2PDI", "QI2PQI", "SS", "SD"))
        for name in ("PDI2DI", "PQI2QI", "SS", "SD", "LPS", "HPD"):
            yield f"{v}MOV{name}mr {MEMORY}, $xmm1"
        yield from (f"$xmm0 = {v}MOV{name}rm $xmm0, {MEMORY}" for name in ("LPD", "HPS"))
        for lane, r in zip("BWDQ", ("$eax", "$eax", "$eax", "$rax"), strict=True):
            yield f"$xmm0 = {v}PINSR{lane}rri $xmm0, {r}, 3"
            yield f"$xmm0 = {v}PINSR{lane}rmi $xmm0, {MEMORY}, 1"
            yield f"{r} = {v}PEXTR{lane}rri $xmm1, 3"
            yield f"{v}PEXTR{lane}mri {MEMORY}, $xmm1, 1"
        yield f"$eax = {v}EXTRACTPSrri $xmm1, 2"
    for half in (0, 1):
        yield f"$ymm0 = VINSERTI128rri $ymm1, $xmm2, {half}"
        yield f"$ymm0 = VINSERTF128rmi $ymm1, {MEMORY}, {half}"
        yield f"$xmm0 = VEXTRACTI128rri $ymm1, {half}"
        yield f"VEXTRACTF128mri {MEMORY}, $ymm1, {half}"
    yield from ("$xmm0 = V_SET0", "$xmm0 = V_SETALLONES", "$xmm0 = FsFLD0SD")
    yield from ("$ymm0 = AVX_SET0", "$ymm0 = AVX2_SETALLONES")
    yield "VZEROUPPER " + ", ".join(f"implicit-def $ymm{number}" for number in range(16))


@pytest.mark.parametrize("group", [arithmetic, shuffles, moves])
def test_agrees_with_qemu(llvm22, group):
    compare_with_qemu(llvm22, "x86_64", group(), features="+avx2", trials=8)


@pytest.mark.parametrize(
    ("start", "faults"),
    [
        ("$xmm0 = MOVAPSrm", True),
        ("$xmm0 = VMOVDQArm", True),
        ("$xmm0 = PADDDrm $xmm0,", True),
        ("$xmm0 = VPADDDrm $xmm0,", False),
        ("$xmm0 = MOVUPSrm", False),
        ("$xmm0 = PMOVZXBWrm", False),
    ],
)
def test_misaligned_vectors_fault_as_the_manual_says(start, faults):
    line = f"{start} $rsi, 1, $noreg, 4, $noreg"
    after = interpret(target_of("x86_64"), line, {"memory": 1})
    assert (after["memory"] == "a fault") == faults
