"""Every scalar family of x86-64, against unicorn or, for BMI, where it has faults, qemu."""

from itertools import product

import pytest

from backend.targets import target_of
from tests.smt.machine.harness import POINTERS, SMALL, Case, compare_with_unicorn
from tests.smt.machine.qemu import compare_with_qemu, interpret

NAMES = {
    8: ("$al", "$bl", "$dl"),
    16: ("$ax", "$bx", "$dx"),
    32: ("$eax", "$ebx", "$edx"),
    64: ("$rax", "$rbx", "$rdx"),
}
WIDE = (16, 32, 64)
MEMORY = "$rsi, 4, $rdi, -24, $noreg"
SETS, READS = ", implicit-def $eflags", ", implicit $eflags"


def immediates(width):
    """Pairs of a form's suffix and a value."""
    full = [("i32" if width == 64 else "i", value) for value in (1, -1 << min(width, 32) - 1)]
    return full + [("i8", -128)] * (width > 8)


def binary(name, width, tail, *, writes=True):
    a, b, _ = NAMES[width]
    head = f"{a} = " * writes + f"{name}{width}"
    yield from (f"{head}rr {a}, {b}{tail}", f"{name}{width}mr {MEMORY}, {b}{tail}")
    if name != "TEST":
        yield f"{head}rm {a}, {MEMORY}{tail}"
    for suffix, value in immediates(width)[: 2 if name == "TEST" else 3]:
        yield f"{head}r{suffix} {a}, {value}{tail}"
        yield f"{name}{width}m{suffix} {MEMORY}, {value}{tail}"


def arithmetic():
    for width, (a, _, _) in NAMES.items():
        for name in ("ADD", "SUB", "AND", "OR", "XOR", "ADC", "SBB", "CMP", "TEST"):
            tail = SETS + READS * (name in ("ADC", "SBB"))
            yield from binary(name, width, tail, writes=name not in ("CMP", "TEST"))
        for name in ("NEG", "INC", "DEC", "NOT"):
            tail = SETS * (name != "NOT")
            yield from (f"{a} = {name}{width}r {a}{tail}", f"{name}{width}m {MEMORY}{tail}")
    yield from (f"$eax = SETB_C32r{SETS[1:]}{READS}", f"$rax = SETB_C64r{SETS[1:]}{READS}")
    for head, scale in product(("$eax = LEA64_32r", "$rax = LEA64r"), (1, 8)):
        yield from (f"{head} {base}, {scale}, $rcx, -9, $noreg" for base in ("$rbx", "$noreg"))
    disjoint = {"$rax": (0xF0, 0x80 << 56), "$rbx": (0x0F, 0)}
    yield Case(f"$rax = ADD64rr_DB $rax, $rbx{SETS}", disjoint)


def products():
    for width, (a, b, d) in NAMES.items():
        halves = ("$al", "$ah", "$ax") if width == 8 else (a, d)
        tail = "".join(f", implicit-def {half}, implicit {half}" for half in halves) + SETS
        for name in ("MUL", "IMUL", "DIV", "IDIV"):
            yield from (f"{name}{width}r {b}{tail}", f"{name}{width}m {MEMORY}{tail}")
        spread = {8: "CBW", 16: "CWD", 32: "CDQ", 64: "CQO"}[width]
        signed = f"{spread}{tail.removesuffix(SETS)[1:]}\nIDIV{width}r {b}{tail}"
        yield from (signed, Case(signed, {"$rax": (1 << width - 1, 5), "$rbx": (-1, 0, 2)}))
        yield Case(f"DIV{width}r {b}{tail}", {"$rdx": (0,), "$rax": (0, 200, 255)})
    for width in WIDE:
        a, b, _ = NAMES[width]
        for form, source in (("r", b), ("m", MEMORY)):
            yield f"{a} = IMUL{width}r{form} {a}, {source}{SETS}"
            for suffix, value in immediates(width):
                yield f"{a} = IMUL{width}r{form}{suffix} {source}, {value}{SETS}"


def shifts():
    for (width, (a, _, _)), name in product(NAMES.items(), ("SHL", "SHR", "SAR", "ROL", "ROR")):
        counts = [("1", ""), ("CL", ", implicit $cl"), *[("i", f", {n}") for n in (0, 5, 31, 40)]]
        yield from (f"{a} = {name}{width}r{form} {a}{count}{SETS}" for form, count in counts)
        yield from (f"{name}{width}m{form} {MEMORY}{count}{SETS}" for form, count in counts[1:4:2])
    for width, name in product(WIDE, ("SHLD", "SHRD")):
        a, b, _ = NAMES[width]
        counts = {"$rcx": range(17) if width == 16 else range(130)}
        yield Case(f"{a} = {name}{width}rrCL {a}, {b}, implicit $cl{SETS}", counts)
        yield f"{a} = {name}{width}rri8 {a}, {b}, 3{SETS}"
        yield f"{name}{width}mri8 {MEMORY}, {b}, 15{SETS}"


def bits():
    yield from ("$eax = BSWAP32r $eax", "$rax = BSWAP64r $rax")
    for width in WIDE:
        a, b, _ = NAMES[width]
        for name in ("BT", "BTS", "BTR", "BTC"):
            head = f"{a} = " * (name != "BT") + f"{name}{width}"
            yield from (f"{head}rr {a}, {b}{SETS}", f"{head}ri8 {a}, 37{SETS}")
            yield f"{name}{width}mi8 {MEMORY}, 9{SETS}"
        for name, (form, source) in product(("BSF", "BSR"), (("r", b), ("m", MEMORY))):
            # A zero may or may not clear the top half.
            yield Case(f"{a} = {name}{width}r{form} {a}, {source}{SETS}", {"$rax": (3, 64)})


def moves():
    for width, (a, b, _) in NAMES.items():
        yield from (f"{a} = MOV{width}rr {b}", f"{a} = MOV{width}rm {MEMORY}")
        yield from (f"MOV{width}mr {MEMORY}, {b}", f"{a} = MOV{width}ri -77")
        yield f"MOV{width}m{immediates(width)[0][0]} {MEMORY}, -77"
    for kind, width, narrow in product("SZ", WIDE, (8, 16)):
        if narrow < width:
            head = f"{NAMES[width][0]} = MOV{kind}X{width}"
            yield from (f"{head}rr{narrow} {NAMES[narrow][1]}", f"{head}rm{narrow} {MEMORY}")
    yield from ("$rax = MOVSX64rr32 $ebx", "$eax = MOVZX32rr8_NOREX $bh", "$ah = MOV8rr_NOREX $bl")
    yield from ("$rax = MOV64ri32 -5", "$rax = MOV32ri64 4294967291")
    yield from (f"$eax = MOV32r{number}{SETS[1:]}" for number in ("0", "1", "_1"))
    yield from ("CWDE implicit-def $eax, implicit $ax", "CDQE implicit-def $rax, implicit $eax")
    stack = "implicit-def $rsp, implicit $rsp"
    pushed = ("r $rbx", "r $rsp", "i8 -3", "i32 -70000", f"rmm {MEMORY}")
    yield from (f"PUSH64{what}, {stack}" for what in pushed)
    yield from (f"$rax = POP64r {stack}", "TRAP", "JMP_1 %bb.1")


def conditions():
    for code in range(16):
        yield f"$al = SETCCr {code}{READS}"
        yield f"CMP32rr $ebx, $ecx{SETS}\n$eax = CMOV32rr $eax, $edx, {code}{READS}"
        yield f"JCC_1 %bb.1, {code}{READS}"
    yield f"SETCCm {MEMORY}, 7{READS}"
    for width in WIDE:
        a, b, _ = NAMES[width]
        yield f"{a} = CMOV{width}rr {a}, {b}, 12{READS}"
        yield f"{a} = CMOV{width}rm {a}, {MEMORY}, 2{READS}"


@pytest.mark.parametrize("group", [arithmetic, products, shifts, bits, moves, conditions])
def test_agrees_with_unicorn(llvm22, group):
    pointers = {"$rsi": POINTERS, "$rdi": SMALL}
    cases = [Case(case) if isinstance(case, str) else case for case in group()]
    cases = [Case(c.text, c.inputs | pointers) if MEMORY in c.text else c for c in cases]
    compare_with_unicorn(llvm22, "x86_64", cases, trials=16)


def bit_manipulation():
    memory = "$rsi, 1, $noreg, 8, $noreg"
    for width, a, c, d in ((32, "$eax", "$ecx", "$edx"), (64, "$rax", "$rcx", "$rdx")):
        yield from (f"{a} = MOVBE{width}rm {memory}", f"MOVBE{width}mr {memory}, {a}")
        for form, source in (("r", c), ("m", memory)):
            for name in ("LZCNT", "TZCNT", "POPCNT", "BLSR", "BLSMSK"):
                yield f"{a} = {name}{width}r{form} {source}{SETS}"
            for name in ("SHLX", "SHRX", "SARX", "BZHI", "BEXTR"):
                yield f"{a} = {name}{width}r{form} {source}, {d}" + SETS * (name[0] == "B")
            yield f"{a} = ANDN{width}r{form} {d}, {source}{SETS}"
            yield f"{a} = RORX{width}{form}i {source}, 13"
            yield f"{a}, {c} = MULX{width}r{form} {source}, implicit {d}"
            yield f"{a} = MULX{width}Hr{form} {source}, implicit {d}"
    yield from (f"$ax = {name}16rr $cx{SETS}" for name in ("LZCNT", "TZCNT", "POPCNT"))
    yield from (f"$ax = MOVBE16rm {memory}", f"MOVBE16mr {memory}, $ax")


def test_bit_manipulation_agrees_with_qemu(llvm22):
    features = "+bmi,+bmi2,+lzcnt,+popcnt,+movbe"
    compare_with_qemu(llvm22, "x86_64", bit_manipulation(), features=features, trials=40)


@pytest.mark.parametrize(("value", "lowest"), [(0, 0), (12, 4), (1 << 31, 1 << 31), (1 << 40, 0)])
def test_blsi_follows_the_manual(value, lowest):
    """qemu 7.2 inverts its carry."""
    state = {"$rax": 5, "$rcx": value, "memory": 0}
    after = interpret(target_of("x86_64"), f"$eax = BLSI32rr $ecx{SETS}", state)
    flags = {"c": lowest != 0, "z": lowest == 0, "n": lowest >> 31, "v": 0}
    assert after == state | flags | {"$rax": lowest}
