"""What an emulator cannot check: pseudos, symbols, calls, and the spellings of old releases."""

import pytest

from backend.compiler import Options
from backend.compilers import open_compiler
from backend.errors import UnsupportedError
from backend.ir.listing import ModuleText
from backend.mir.lines import parse_line
from backend.mir.listing import MachineListing
from backend.mir.model import Function
from backend.targets import target_of
from fuzzer.judge import Settings, judge
from smt import terms as bv
from smt.machine.contents import ZERO, Layer, Unknowns
from smt.machine.cpu import Cpu
from smt.machine.refinement import MachineProver
from smt.machine.registers import Registers
from smt.verdict import Limits, Status

PROGRAMS = """
@table = global [8 x i32] zeroinitializer
declare i64 @many(i64, i64, i64, i64, i64, i64, i64, i64, i64, i8)
declare void @use(i32*)
declare i32 @llvm.ctlz.i32(i32, i1)

define i64 @calls(i64 %a) {
  %p = getelementptr [8 x i32], [8 x i32]* @table, i64 0, i64 %a
  store i32 1, i32* %p
  %r = call i64 @many(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 %a, i64 8, i64 %a, i8 2)
  %s = add i64 %r, %a
  ret i64 %s
}
define void @tail_calls(void ()* %f, i32* %p) {
  call void %f()
  tail call void @use(i32* %p)
  ret void
}
define i8 @byte_select(i32 %a, i8 %b, i8 %c) {
  %above = icmp ugt i32 %a, 77
  %r = select i1 %above, i8 %b, i8 %c
  ret i8 %r
}
define i64 @big_constant(i64 %a, i32 noundef %b) {
  %zeros = call i32 @llvm.ctlz.i32(i32 %b, i1 false)
  %wide = zext i32 %zeros to i64
  %x = xor i64 %a, 1234567891234567891
  %r = add i64 %x, %wide
  ret i64 %r
}
define void @misaligned(i64* %p, i16 %a, i16 %b) {
  %quotient = sdiv i16 %a, %b
  %q = sext i16 %quotient to i64
  store i64 %q, i64* %p, align 1
  ret void
}
define void @splat(<8 x i16>* %p) {
  %v = load <8 x i16>, <8 x i16>* %p
  %r = add <8 x i16> %v, <i16 3, i16 3, i16 3, i16 3, i16 3, i16 3, i16 3, i16 3>
  store <8 x i16> %r, <8 x i16>* %p
  ret void
}
"""


@pytest.mark.parametrize(
    ("target", "level", "arguments"),
    [
        ("x86_64", 0, ()),
        ("x86_64", 2, ()),
        ("x86_64", 2, ("-mcpu=x86-64-v3", "-relocation-model=pic")),
        ("riscv64", 2, ()),
        ("riscv64", 2, ("-mattr=+m,+zba,+zbb,+zbs", "-relocation-model=pic")),
    ],
)
def test_right_code_is_proved(llvm, target, level, arguments):
    compiler = open_compiler(Options(llvm=llvm, target=target, level=level, arguments=arguments))
    traces = compiler.compile(ModuleText(PROGRAMS))
    results = [judge(trace, compiler, Settings()) for trace in traces]
    assert all(any(step.pass_name == "isel" for step in result.steps) for result in results)
    assert {each.function: each.status for each in results if each.status != Status.PROVED} == {}


def status_of(source, target, body, release=22):
    text = "name: f\nbody: |\n  bb.0:\n" + "".join(f"    {line}\n" for line in body)
    code = MachineListing(text, target, release=release).function
    prover = MachineProver(ModuleText(source).definitions["f"].function, code.target, Limits())
    return prover.check(code, framed=False).status


SELECT = """define i8 @f(i32 %a, i32 %b, i8 %c, i8 %d) {
  %above = icmp ugt i32 %a, %b
  %r = select i1 %above, i8 %c, i8 %d
  ret i8 %r
}"""


@pytest.mark.parametrize(
    ("release", "code", "status"),
    [(8, 0, Status.PROVED), (8, 7, Status.REFUTED), (9, 7, Status.PROVED), (9, 0, Status.REFUTED)],
)
def test_llvm_8_numbers_conditions_in_its_own_way(release, code, status):
    body = ["CMP32rr $edi, $esi, implicit-def $eflags", f"$al = CMOV_GR8 $cl, $dl, {code}", "RET 0"]
    assert status_of(SELECT, "x86_64", body, release) is status


@pytest.mark.parametrize(("name", "status"), [("A", Status.PROVED), ("AE", Status.REFUTED)])
def test_llvm_8_names_conditions_in_the_opcode(name, status):
    body = ["CMP32rr $edi, $esi, implicit-def $eflags", f"$eax = CMOV{name}32rr $ecx, $edx", "RETQ"]
    assert status_of(SELECT, "x86_64", body, 8) is status


@pytest.mark.parametrize("operation", ["or", "add"])
@pytest.mark.parametrize(("mask", "status"), [(-256, Status.PROVED), (-128, Status.REFUTED)])
def test_a_disjoint_add_must_be_right_as_an_or_and_as_an_add(operation, mask, status):
    source = f"""define i32 @f(i32 %a, i32 %b) {{
  %high = and i32 %a, {mask}
  %low = and i32 %b, 255
  %r = {operation} i32 %high, %low
  ret i32 %r
}}"""
    body = [f"$edi = AND32ri $edi, {mask}", "$esi = AND32ri $esi, 255"]
    assert status_of(source, "x86_64", [*body, "$eax = ADD32rr_DB $edi, $esi", "RET 0"]) is status


@pytest.mark.parametrize(
    ("lane", "extra", "status"),
    [
        (1, "NOOP", Status.PROVED),
        (7, "NOOP", Status.REFUTED),
        (1, "MOV8mi $rdi, 1, $noreg, 16, $noreg, 0", Status.REFUTED),
    ],
)
def test_a_vector_store_is_compared_inside_and_outside_its_bytes(lane, extra, status):
    source = """define void @f(ptr %p, i16 %s) {
  %v = load <8 x i16>, ptr %p
  %r = insertelement <8 x i16> %v, i16 %s, i32 1
  store <8 x i16> %r, ptr %p
  ret void
}"""
    memory = "$rdi, 1, $noreg, 0, $noreg"
    body = [f"$xmm0 = MOVDQArm {memory}", f"$xmm0 = PINSRWrri $xmm0, $esi, {lane}"]
    body += [f"MOVDQAmr {memory}, $xmm0", extra, "RET 0"]
    assert status_of(source, "x86_64", body) is status


def test_llvm_9_leaves_the_parts_of_an_address_unnamed():
    source = "@g = global i64 0\ndefine i64 @f() {\n  %v = load i64, ptr @g\n  ret i64 %v\n}"
    symbol = "target-flags(<unknown>) @g"
    body = [f"$x10 = LUI {symbol}", f"$x10 = LD $x10, {symbol}", "PseudoRET"]
    assert status_of(source, "riscv64", body, 9) is Status.PROVED


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("$xmm0 = ADDPSrr $xmm0, $xmm0", "ADDPSrr"),
        ("$rax = LEA64r $noreg, 1, $noreg, 0, $fs", "fs"),
        ("$al = SETCCr 16", "condition code 16"),
    ],
)
def test_what_has_no_semantics_is_named(line, named):
    entry = {"$ymm0": Layer(bv.const(0, 256), 0, ZERO), "$eflags": ZERO}
    cpu = Cpu(Registers(Function("f", target_of("x86_64")), Unknowns(), entry), None)
    with pytest.raises(UnsupportedError, match=named):
        cpu.execute(parse_line(line).instruction)
