"""Small machine functions against their IR, mostly in pairs: one right, one slightly wrong."""

import pytest

from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.mir.listing import MachineListing
from backend.targets import target_of
from smt.machine.refinement import MachineProver
from smt.verdict import Limits

RET = "RET_ReallyLR"


def verdict(ir, body, *, target="aarch64", header="", framed=False, plain=False):
    target = target_of(target)
    source = ModuleText(f'target datalayout = "{target.layout}"\n{ir}').definitions["f"].function
    lines = "\n".join(f"  {line.strip()}" for line in ("bb.0:", *body.split(";")))
    code = MachineListing(f"name: f\n{header}\nbody: |\n{lines}\n", target.triple).function
    return MachineProver(source, target, Limits(plain=plain)).check(code, framed=framed)


def outcome(*args, **options):
    found = verdict(*args, **options)
    return found.kind or found.status


ZEXT_ADD = "define i64 @f(i32 %a) {\n%s = add i32 %a, 1\n%z = zext i32 %s to i64\nret i64 %z }"
ZEXT = "define i64 @f(i32 %a) {\n%z = zext i32 %a to i64\nret i64 %z }"
WIDEN = f"%2:gpr64 = SUBREG_TO_REG 0, %1, %subreg.sub_32; $x0 = COPY %2; {RET}"
LOAD = "define i24 @f(ptr %p) {{\n%l = load i24, ptr %p, align {}\nret i24 %l }}"
STORE = "define void @f(ptr %p, i8 %v) {\nstore i8 %v, ptr %p\nret void }"
BYTE = "define {} i8 @f(i8 {} %a) {{\nret i8 %a }}"
FROZEN = "define i64 @f() {\n%u = freeze i64 undef\n%r = sub i64 %u, %u\nret i64 %r }"
UNDEF = "%0:gpr64 = IMPLICIT_DEF"
CALL = (
    "declare i64 @g(i64)\ndefine i64 @f(i64 %a) {\n%r = call i64 @g(i64 5)\n"
    "%s = add i64 %r, %a\nret i64 %s }"
)
AROUND = (
    "ADJCALLSTACKDOWN 0, 0; {} = COPY $x0; $x0 = MOVi64imm {}; BL @{}; "
    "ADJCALLSTACKUP 0, 0; $x0 = ADDXrr $x0, {}; RET_ReallyLR"
)
TRAP = "declare void @llvm.trap()\ndefine void @f() {\ncall void @llvm.trap()\nunreachable }"
NOTHING = "define void @f() {\nret void }"
GLOBAL = (
    "@g = global i64 0\n@h = global i64 0\ndefine i64 @f() {\n%l = load i64, ptr @g\n"
    "%m = load i64, ptr @h\nret i64 %l }"
)
PAGE = (
    "$x0 = ADRP target-flags(aarch64-page) @{}; "
    "$x0 = LDRXui $x0, target-flags(aarch64-pageoff) @{}; RET_ReallyLR"
)

AARCH64 = [
    # A real 32-bit instruction clears the top half. A copy may not.
    (ZEXT_ADD, f"%1:gpr32 = ADDWri $w0, 1, 0; {WIDEN}", "proved"),
    (ZEXT_ADD, f"undef %1.sub_32:gpr64 = ADDWri $w0, 1, 0; $x0 = COPY %1; {RET}", "proved"),
    (ZEXT, f"%1:gpr32 = COPY $w0; {WIDEN}", "value"),
    (ZEXT, f"%1:gpr32 = ORRWrs $wzr, $w0, 0; {WIDEN}", "proved"),
    # After LLVM 22, SUBREG_TO_REG has no immediate.
    (ZEXT, f"%1:gpr32 = COPY $w0; {WIDEN.replace(' 0,', '')}", "value"),
    (ZEXT, f"%1:gpr32 = ORRWrs $wzr, $w0, 0; {WIDEN.replace(' 0,', '')}", "proved"),
    (ZEXT, f"$w0 = KILL $w0, implicit-def $x0; {RET}", "value"),
    (
        ZEXT_ADD,
        f"{UNDEF}; %1:gpr32 = ADDWri $w0, 1, 0; $x0 = INSERT_SUBREG %0, %1, %subreg.sub_32; {RET}",
        "value",
    ),
    # Only what the convention promises is trusted, and only that is demanded.
    (BYTE.format("", ""), f"$w0 = EORWri $w0, 1536; {RET}", "proved"),
    (BYTE.format("signext", ""), RET, "value"),
    (BYTE.format("signext", "signext"), RET, "proved"),
    (BYTE.format("signext", "zeroext"), RET, "value"),
    # One undefined register is one value, but each `undef` use is its own.
    (FROZEN, f"{UNDEF}; %1:gpr64 = COPY %0; $x0 = SUBXrr %0, %1; {RET}", "proved"),
    (FROZEN, f"$x0 = SUBXrr undef %0:gpr64, undef %0; {RET}", "proved"),
    (FROZEN, f"%1:gpr64 = COPY undef %0:gpr64; $x0 = SUBXrr undef %0, %1; {RET}", "value"),
    (FROZEN, f"$x1 = COPY undef $x5; $x0 = SUBXrr undef $x5, $x1; {RET}", "proved"),
    (LOAD.format(4), f"$w0 = LDRWui $x0, 0; {RET}", "proved"),
    (LOAD.format(1), f"$w0 = LDRWui $x0, 0; {RET}", "ub"),
    (STORE, f"STRBBui $w1, $x0, 0; {RET}", "proved"),
    (STORE, RET, "memory"),
    (STORE, f"STRBBui $w1, $x0, 0; $w1 = LDRBBui $x0, 1; STRBBui $w1, $x0, 1; {RET}", "ub"),
    (GLOBAL, PAGE.format("g", "g"), "proved"),
    (GLOBAL, PAGE.format("h", "h"), "value"),
    (CALL, AROUND.format("%0:gpr64", 5, "g", "%0"), "proved"),
    (CALL, AROUND.format("$x19", 5, "g", "$x19"), "proved"),
    (CALL, AROUND.format("$x9", 5, "g", "$x9"), "value"),
    (CALL, AROUND.format("$x19", 6, "g", "$x19"), "value"),
    (CALL, AROUND.format("$x19", 5, "g + 8", "$x19"), "value"),
    (CALL, RET, "value"),
    (TRAP, "BRK 1", "proved"),
    (TRAP, RET, "value"),
    (NOTHING, "BRK 1", "ub"),
    (NOTHING, "$x0 = COPY $x1", "ub"),
    (NOTHING, f"$sp = SUBXri $sp, 16, 0; {RET}", "value"),
    (NOTHING, f"STRXui $x0, $sp, 0; {RET}", "ub"),
    (NOTHING, f"STURXi $x0, $sp, -8; {RET}", "ub"),
]


@pytest.mark.parametrize("plain", [False, True], ids=["rewritten", "plain"])
@pytest.mark.parametrize(("ir", "body", "expected"), AARCH64, ids=range(len(AARCH64)))
def test_aarch64(ir, body, expected, plain):
    assert outcome(ir, body, plain=plain) == expected


@pytest.mark.parametrize(("ir", "body", "expected"), AARCH64, ids=range(len(AARCH64)))
def test_the_shortcuts_for_large_functions_change_no_verdict(monkeypatch, ir, body, expected):
    monkeypatch.setattr("smt.ir.sealing.LONG_CHAIN", 0)
    monkeypatch.setattr("smt.ir.sealing.SHALLOW", 0)
    monkeypatch.setattr("smt.machine.proof.claims._MANY_ACCESSES", 0)
    assert outcome(ir, body) == expected


INSERT = (
    "define i32 @f(i32 %a, i8 %b) {\n%m = and i32 %a, -256\n%z = zext i8 %b to i32\n"
    "%r = or i32 %m, %z\nret i32 %r }"
)
DIVIDE = "define i32 @f(i32 %a, i32 %b) {\nret i32 %a }"
SPILL = (
    "MOV32mr $rsp, 1, $noreg, {0}, $noreg, $edi; $eax = MOV32rm $rsp, 1, $noreg, {0}, $noreg; RET 0"
)


@pytest.mark.parametrize(
    ("ir", "body", "expected"),
    [
        (INSERT, "$eax = MOV32rr $edi; $al = MOV8rr $sil; RET 0", "proved"),
        (INSERT, "%0:gr32 = COPY $edi; %0.sub_8bit = COPY $sil; $eax = COPY %0; RET 0", "proved"),
        (
            INSERT,
            "%0:gr32 = COPY $edi; undef %0.sub_8bit = COPY $sil; $eax = COPY %0; RET 0",
            "value",
        ),
        (DIVIDE, "$edx = MOV32r0; DIV32r $esi; $eax = COPY $edi; RET 0", "ub"),
        (DIVIDE, SPILL.format(-128), "proved"),
        (DIVIDE, SPILL.format(-132), "ub"),
        (DIVIDE, SPILL.format(0), "value"),
    ],
)
@pytest.mark.parametrize("plain", [False, True])
def test_x86(ir, body, expected, plain):
    assert outcome(ir, body, target="x86_64", framed=True, plain=plain) == expected


@pytest.mark.parametrize("register", ["x19", "d8", "lr"])
def test_registers_are_saved_once_the_frame_is_laid_out(register):
    body = f"${register} = COPY $xzr; {RET}"
    assert outcome(NOTHING, body) == "proved"
    assert outcome(NOTHING, body, framed=True) == "value"
    kind = "D" if register == "d8" else "X"
    saved = (
        f"$sp = STR{kind}pre ${register}, $sp, -16; ${register} = COPY $xzr; "
        f"$sp, ${register} = LDR{kind}post $sp, 16; {RET}"
    )
    assert outcome(NOTHING, saved, framed=True) == "proved"


@pytest.mark.parametrize("plain", [False, True])
def test_spill_slots_do_not_overlap_unless_the_code_says_so(plain):
    header = "stack:\n  - { id: 0, size: 8, alignment: 8 }\n  - { id: 1, size: 8, alignment: 8 }"
    ir = "define i64 @f(i64 %a, i64 %b) {\nret i64 %a }"
    body = "STRXui $x0, %stack.0, 0; STRXui $x1, %stack.{}, 0; $x0 = LDRXui %stack.0, 0; " + RET
    assert outcome(ir, body.format(1), header=header, plain=plain) == "proved"
    assert outcome(ir, body.format(0), header=header, plain=plain) == "value"


def test_a_value_that_one_path_leaves_out_is_junk():
    ir = "define i64 @f(i64 %a) {\nret i64 7 }"
    body = f"CBZX $x0, %bb.2; bb.1:; %0:gpr64 = MOVi64imm 7; bb.2:; $x0 = COPY %0; {RET}"
    assert outcome(ir, body) == "value"


def test_a_loop_that_the_source_lacks_is_only_bounded():
    ir = "define i64 @f(i64 %a) {\nret i64 0 }"
    body = f"bb.1:; $x0 = UBFMXri $x0, 1, 63; CBNZX $x0, %bb.1; bb.2:; {RET}"
    assert outcome(ir, body) == "bounded"


def test_the_witness_shows_the_registers_on_entry():
    witness = verdict(ZEXT, f"%1:gpr32 = COPY $w0; {WIDEN}").witness
    assert int(witness.inputs["$x0"], 16) >> 32
    assert witness.seen.endswith(witness.inputs["$x0"])
    assert witness.target_values["%2"] == witness.inputs["$x0"]


@pytest.mark.parametrize(
    ("body", "name"), [("$x0 = PACIA $x0, $x1", "PACIA"), ("BL &__addtf3", "__addtf3")]
)
def test_what_has_no_semantics_is_named(body, name):
    found = verdict(NOTHING, f"{body}; {RET}")
    assert found.status == "unsupported"
    assert name in found.reason


@pytest.mark.parametrize(("stored", "expected"), [("$x1", "proved"), ("$xzr", "memory")])
def test_a_callee_sees_a_stack_object_that_it_may_be_given(stored, expected):
    ir = (
        "declare void @g(ptr nocapture)\ndefine void @f(ptr %p, i64 %v) {\n%a = alloca i64\n"
        "store i64 %v, ptr %a\n%c = icmp eq ptr %p, null\n%q = select i1 %c, ptr %a, ptr %p\n"
        "call void @g(ptr %q)\nret void }"
    )
    body = (
        f"STRXui {stored}, %stack.0, 0; CBNZX $x0, %bb.2; bb.1:; $x0 = ADDXri %stack.0, 0, 0; "
        f"bb.2:; BL @g; {RET}"
    )
    assert outcome(ir, body, header="stack:\n  - { id: 0, size: 8, alignment: 8 }") == expected


VOLATILE = "define i8 @f(ptr %p) {{\n{}\n%l = load volatile i8, ptr %p\nret i8 %l }}"
TWICE = VOLATILE.format("load volatile i8, ptr %p")
STORED = VOLATILE.format("store volatile i8 0, ptr %p")
READ, WRITE = "$w0 = LDRBBui $x0, 0", "STRBBui $wzr, $x0, 0"


@pytest.mark.parametrize(
    ("ir", "body", "expected"),
    [
        (TWICE, f"$w1 = LDRBBui $x0, 0; {READ}", "proved"),
        (TWICE, READ, "memory"),
        (TWICE.replace("volatile", "", 1), READ, "proved"),
        (STORED, f"{WRITE}; {READ}", "proved"),
        (STORED, f"{WRITE}; $w0 = COPY $wzr", "memory"),
    ],
)
def test_every_volatile_access_is_made(ir, body, expected):
    assert outcome(ir, f"{body}; {RET}") == expected


@pytest.mark.parametrize(
    ("intrinsic", "routine", "expected"),
    [("memmove", "memmove", "proved"), ("memcpy", "memcpy", "proved"), ("memmove", "memcpy", "ub")],
)
def test_only_memmove_may_overlap(intrinsic, routine, expected):
    ir = (
        f"declare void @llvm.{intrinsic}.p0.p0.i64(ptr, ptr, i64, i1)\n"
        "define void @f(ptr %p, ptr %q, i64 %n) {\n"
        f"call void @llvm.{intrinsic}.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)\nret void }}"
    )
    assert outcome(ir, f"TCRETURNdi &{routine}, 0") == expected


PLUS = "define i64 @f(i64 %a) {{\n%r = add i64 %a, {}\nret i64 %r }}"


@pytest.mark.parametrize(
    ("target", "body", "largest"),
    [
        ("aarch64", "$x0 = ADDXri $x0, {}, 0; RET_ReallyLR", 4095),
        ("aarch64", "$x0, $x1 = LDRXpost $x0, {}; RET_ReallyLR", 255),
        ("riscv64", "$x10 = ADDI $x10, {}; PseudoRET", 2047),
    ],
)
def test_an_immediate_must_fit_its_encoding(target, body, largest):
    ir = PLUS.replace("%r =", "%p = inttoptr i64 %a to ptr\nload i64, ptr %p\n%r =")
    assert outcome(ir.format(largest), body.format(largest), target=target) == "proved"
    with pytest.raises(InputError, match="cannot encode"):
        verdict(ir.format(largest + 1), body.format(largest + 1), target=target)


@pytest.mark.parametrize(("offset", "expected"), [(2**31 - 1, "proved"), (2**31, "value")])
def test_an_x86_displacement_has_32_bits(offset, expected):
    body = f"$rax = LEA64r $rdi, 1, $noreg, {offset}, $noreg; RET 0"
    assert outcome(PLUS.format(offset), body, target="x86_64") == expected


@pytest.mark.parametrize(("condition", "expected"), [(4, "proved"), (5, "value")])
@pytest.mark.parametrize("jump", ["TCRETURNdi64cc @g, 0,", "TAILJMPd64_CC @g,"])
def test_a_conditional_tail_call(jump, condition, expected):
    ir = (
        "declare void @g()\ndefine void @f(i32 %a) {\n%c = icmp eq i32 %a, 0\n"
        "br i1 %c, label %t, label %e\nt:\ncall void @g()\nret void\ne:\nret void }"
    )
    body = f"TEST32rr $edi, $edi; {jump} {condition}, csr_64; RET 0"
    assert outcome(ir, body, target="x86_64", framed=True) == expected


@pytest.mark.parametrize(("alignment", "expected"), [(16, "proved"), (8, "ub")])
def test_a_pool_constant_is_only_as_aligned_as_it_says(alignment, expected):
    ir = "define <2 x i64> @f() {\nret <2 x i64> <i64 1, i64 2> }"
    entry = f"{{ id: 0, value: '<2 x i64> <i64 1, i64 2>', alignment: {alignment} }}"
    body = "$xmm0 = MOVAPSrm $rip, 1, $noreg, %const.0, $noreg; RET 0"
    assert outcome(ir, body, target="x86_64", header=f"constants:\n  - {entry}") == expected


@pytest.mark.parametrize(("count", "expected"), [(1, "proved"), (0, "value")])
def test_a_variadic_callee_is_told_how_many_vector_registers_it_gets(count, expected):
    ir = (
        "declare void @g(...)\ndefine void @f(double %d) {\n"
        "call void (...) @g(double %d)\nret void }"
    )
    assert outcome(ir, f"$al = MOV8ri {count}; TAILJMPd64 @g", target="x86_64") == expected


def test_a_left_shift_of_a_sum_keeps_its_normal_form():
    ir = (
        "define i32 @f(i32 %a, i32 %b) {\n%m = mul i32 %b, 1000\n%s = add i32 %a, %m\n"
        "%r = mul i32 %s, 32767\nret i32 %r }"
    )
    body = (
        "$w2 = MOVi32imm 1000; $w0 = MADDWrrr $w1, $w2, $w0; $w1 = UBFMWri $w0, 17, 16; "
        f"$w0 = SUBWrr $w1, $w0; {RET}"
    )
    assert outcome(ir, body) == "proved"
    assert outcome(ir, body.replace("17, 16", "17, 15")) == "value"


def test_a_store_of_what_is_there_may_go_but_no_other():
    ir = (
        "define void @f(ptr %p) {{\n%q = getelementptr i8, ptr %p, i64 {}\n"
        "%v = load i32, ptr %q, align 1\nstore i32 %v, ptr %p, align 1\nret void }}"
    )
    assert outcome(ir.format(0), RET) == "proved"
    assert outcome(ir.format(1), RET) == "memory"
