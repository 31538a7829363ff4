"""The seam: options, scope, crashes and the machine verifier."""

import pytest

from backend.builtin.analysis.verifier import InvalidCodeError, Verifier
from backend.builtin.compiler import BuiltinCompiler
from backend.builtin.machine_passes import AFTER_SELECTION
from backend.builtin.machines import MACHINES
from backend.compiler import Options
from backend.errors import InputError, UnsupportedError
from backend.ir.listing import ModuleText
from backend.mir.listing import MachineListing
from tests.backend.builtin.codegen.compiling import TARGETS, after, machine_function, trace_of

SUM = """define i64 @f(i64 %a, i64 %b, i64 %c, i64 %d) ATTRIBUTES {
  %x = mul i64 %a, %b
  %y = mul i64 %c, %d
  %z = xor i64 %x, %y
  %r = add i64 %z, %a
  ret i64 %r
}"""
PLAIN = SUM.replace("ATTRIBUTES", "")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"inject": "nothing"}, "unknown fault 'nothing'"),
        ({"passes": "instcombine"}, "no pass 'instcombine'"),
        ({"target": "riscv64"}, "no target 'riscv64'"),
        ({"target": "vax"}, "no target 'vax'"),
        ({"arguments": ("-fast",)}, "no option '-fast'"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        BuiltinCompiler(Options(**options))


def test_a_fault_brings_its_target_unless_one_is_given():
    assert "x86_64" in BuiltinCompiler(Options(inject="insert-drops-rest")).target_header()[0]
    options = Options(inject="insert-drops-rest", target="aarch64")
    assert "aarch64" in BuiltinCompiler(options).target_header()[0]


def test_the_target_is_the_files_unless_one_is_given():
    text = f'target triple = "x86_64-unknown-linux-gnu"\n{PLAIN}'
    assert after(trace_of(text), "isel").target.name == "x86_64"
    assert after(trace_of(text, target="aarch64"), "isel").target.name == "aarch64"


def test_named_passes_generate_no_code_and_take_any_triple():
    text = """define ptr @f(ptr %p, i64 %i) {
      %j = add i64 %i, 1
      %q = getelementptr i32, ptr %p, i64 %j
      ret ptr %q\n}"""
    split = "separate-const-offset-from-gep"
    for trace in (
        trace_of(f'target triple = "nvptx64-nvidia-cuda"\n{text}', passes=split),
        trace_of(text, passes=split, target="nvptx64-nvidia-cuda"),
    ):
        assert trace.source.module.triple == "nvptx64-nvidia-cuda"
        assert [snapshot.pass_name for snapshot in trace.snapshots] == [split]
    assert "nvptx64" in trace_of(f'target triple = "nvptx64"\n{text}').unsupported


@pytest.mark.parametrize(
    ("text", "construct"),
    [
        ("define i128 @f(i128 %x) {\nret i128 %x\n}", "i128"),
        ("define float @f(float %x) {\nret float %x\n}", "float"),
        ("declare void @g()\ndefine void @f() {\ncall void @g()\nret void\n}", "call"),
        ("@g = global i8 0\ndefine ptr @f() {\nret ptr @g\n}", "global"),
        ("define void @f() {\n%p = alloca i8\nret void\n}", "alloca"),
        (f"define void @f({', '.join(['i8'] * 9)}) {{\nret void\n}}", "on the stack"),
    ],
)
def test_what_is_out_of_scope_is_named(text, construct):
    trace = trace_of(text)
    assert construct in trace.unsupported and not trace.crash
    with pytest.raises(UnsupportedError, match=construct):
        BuiltinCompiler(Options()).assembly(ModuleText(text))


@pytest.mark.parametrize("target", TARGETS)
def test_the_register_limit(target):
    def spills(attributes, **options):
        trace = trace_of(SUM.replace("ATTRIBUTES", attributes), target=target, **options)
        return bool(after(trace, "regalloc").frame)

    assert not spills("")
    assert spills('"passproof-registers"="3"')
    assert spills('"passproof-registers"="0"')
    assert spills("", registers=1)
    assert not spills('"passproof-registers"="3"', registers=99)
    with pytest.raises(InputError, match="takes a number, not 'few'"):
        spills('"passproof-registers"="few"')


@pytest.mark.parametrize("target", TARGETS)
def test_snapshots_read_back_from_their_text(target):
    for snapshot in trace_of(PLAIN, target=target, registers=3).snapshots:
        parsed = MachineListing(snapshot.code.text, snapshot.code.triple).function
        assert [each.operands for each in parsed.instructions()] == [
            each.operands for each in snapshot.code.function.instructions()
        ]


def _drops_first_instruction(function, machine, context):
    del function.blocks[0].instructions[0]


@pytest.mark.parametrize(
    ("broken", "message"),
    [(_drops_first_instruction, "never defined"), (lambda *_: 1 // 0, "ZeroDivisionError")],
)
def test_a_broken_pass_is_a_crash_of_that_pass(monkeypatch, broken, message):
    monkeypatch.setitem(AFTER_SELECTION, "lower-subregs", broken)
    trace = trace_of(PLAIN)
    assert trace.crash.pass_name == "lower-subregs" and message in trace.crash.message
    assert [snapshot.pass_name for snapshot in trace.snapshots] == ["isel"]


@pytest.mark.parametrize(
    ("body", "properties", "complaint"),
    [
        ("$w0 = ADDXrr $x1, $x2\nRET $lr", "", "do not fit"),
        ("$w0 = COPY $x1\nRET $lr", "", "changes the width"),
        ("FLY\nRET $lr", "", "unknown opcode"),
        ("%0:gpr64 = COPY $x1\n%0:gpr64 = COPY $x2\nRET $lr", "IsSSA", "defined twice"),
        ("%0:gpr64 = COPY $x1\nRET $lr", "NoVRegs", "still virtual"),
        ("$x0 = MOVKXi $x1(tied-def 0), 1, 0\nRET $lr", "TiedOpsRewritten", "tied operands"),
        ("RET $lr\n$x0 = COPY $x1", "", "follows the end"),
        ("$x0 = COPY $x1", "", "successors"),
    ],
)
def test_the_verifier_complains(body, properties, complaint):
    with pytest.raises(InvalidCodeError, match=complaint):
        Verifier(machine_function("aarch64", body, properties), MACHINES["aarch64"]).verify()
