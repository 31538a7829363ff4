"""The judge on real llc: right code is proved, and wrong code is blamed, followed up and run."""

from dataclasses import replace
from pathlib import Path

import pytest

from backend.compiler import Options, Snapshot, Trace
from backend.compilers import open_compiler
from backend.ir.listing import ModuleText
from backend.mir.listing import MachineListing, split_mir
from backend.reading import read_module
from fuzzer.judge import Settings, judge
from smt.machine.refinement import MachineProver
from smt.verdict import Status, Verdict

CONVENTIONS = Path(__file__).parent / "cases" / "conventions.ll"
TARGETS = ["aarch64", "x86_64", "riscv64"]
ADD = "define i64 @f(i64 %a) {\n%r = add i64 %a, 77\nret i64 %r\n}"


def compiled(llvm, text, target="aarch64", **options):
    compiler = open_compiler(Options(llvm=llvm, target=target, **options))
    return compiler, compiler.compile(ModuleText(text), ["f"])[0]


def edited(trace, old, new, passes=slice(None)):
    """As if these of the machine passes had written something else."""
    snapshots = list(trace.snapshots)
    machine = [at for at, each in enumerate(snapshots) if isinstance(each.code, MachineListing)]
    for at in machine[passes]:
        code = snapshots[at].code
        changed = MachineListing(code.text.replace(old, new), code.triple)
        snapshots[at] = Snapshot(snapshots[at].pass_name, changed)
    return replace(trace, snapshots=tuple(snapshots)), [snapshots[at].pass_name for at in machine]


class Assembles:
    """A compiler whose final code is that of another function."""

    def __init__(self, compiler, trace):
        self.object_code = lambda _: compiler.object_code(trace.source)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("level", "arguments"), [(2, ()), (0, ("-relocation-model=pic",))])
def test_correct_code_is_proved(llvm22, target, level, arguments):
    arguments = ("-global-isel=0", *arguments)
    compiler = open_compiler(Options(llvm=llvm22, target=target, level=level, arguments=arguments))
    results = [
        judge(each, compiler, Settings()) for each in compiler.compile(read_module(CONVENTIONS))
    ]
    assert {r.function: r.status for r in results if r.status != "proved"} == {"loop": "bounded"}


def test_a_dropped_extension_is_blamed_on_selection_and_confirmed(llvm22):
    text = (
        "define i64 @f(i16 zeroext %n, i64 %k) {\n%w = zext i16 %n to i64\n"
        "%r = xor i64 %w, %k\nret i64 %r\n}"
    )
    compiler, trace = compiled(llvm22, text, level=1, arguments=("-fast-isel",))
    blame = judge(trace, compiler, Settings()).blame
    assert (blame.step.pass_name, blame.latent, blame.executed) == ("isel", False, True)
    assert "SUBREG_TO_REG" in blame.after


def test_a_false_flag_is_blamed_on_the_pass_that_set_it(llvm22):
    text = """define i64 @f(i64 %a, i64 %b) {
      %plain = sub i64 %a, %b
      %strict = sub nsw i64 %a, %b
      %d = select i1 false, i64 %strict, i64 %plain
      %pos = icmp sgt i64 %d, 0
      %out = select i1 %pos, i64 0, i64 1
      ret i64 %out
    }"""
    compiler, trace = compiled(llvm22, text, arguments=("-global-isel",))
    blame = judge(trace, compiler, Settings()).blame
    assert (blame.step.pass_name, blame.executed) == ("aarch64-prelegalizer-combiner", True)
    assert "peephole-opt" in blame.step.verdict.reason


def test_an_error_that_a_later_pass_hides_is_latent(llvm22):
    compiler, trace = compiled(llvm22, ADD)
    trace, names = edited(trace, " 77,", " 78,", slice(1, 2))
    blame = judge(trace, compiler, Settings()).blame
    assert (blame.step.pass_name, blame.latent, blame.executed) == (names[1], True, None)


def test_an_undecided_snapshot_is_a_suspect(llvm22):
    compiler, trace = compiled(llvm22, ADD)
    trace, names = edited(trace, " 77,", " 78,", slice(1, 2))
    trace, _ = edited(trace, "ADDXri", "MYSTERY", slice(1))
    blame = judge(trace, compiler, Settings()).blame
    assert (blame.step.pass_name, blame.suspects) == (names[1], ("isel",))


def test_a_contradiction_by_the_emulator_is_our_own_bug(llvm22):
    compiler, trace = compiled(llvm22, ADD)
    result = judge(edited(trace, " 77,", " 78,")[0], compiler, Settings())
    assert result.status == "unknown"
    assert "contradicts" in result.own_bug
    assert all(step.verdict.status != "refuted" for step in result.steps)


SETTING = """@g = global i64 1
@table = constant [2 x i64] [i64 3, i64 4]
declare i64 @callee(i64)
define i64 @f(ptr %p, i64 %i, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %h, i64 %stacked) {{
  %old = load i64, ptr %p
  %first = call i64 @callee(i64 {})
  %at = getelementptr i64, ptr @table, i64 %i
  %entry = load i64, ptr %at
  %later = load i64, ptr @g
  %x = xor i64 %first, %entry
  %y = add i64 %x, %later
  %z = sub i64 %y, %stacked
  %w = or i64 %old, {}
  store i64 %w, ptr %p
  %r = add i64 %z, {}
  ret i64 %r
}}"""


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("numbers", "subject"),
    [((9, 3, 5), "argument 1"), ((1, 7, 5), "the byte"), ((1, 3, 6), "the result")],
)
def test_the_emulator_sees_what_the_prover_predicts(llvm22, target, numbers, subject):
    compiler, right = compiled(llvm22, SETTING.format(1, 3, 5), target)
    _, wrong = compiled(llvm22, SETTING.format(*numbers), target)
    machine = tuple(each for each in wrong.snapshots if isinstance(each.code, MachineListing))
    result = judge(Trace(right.source, machine), Assembles(compiler, wrong), Settings())
    assert (result.status, result.blame.executed) == ("refuted", True), result.blame.execution
    assert subject in result.blame.execution


@pytest.mark.parametrize("target", TARGETS)
def test_the_emulator_sees_a_stray_load_fault(llvm22, target):
    text = "define i8 @f(ptr %p) {{\n{}\nret i8 0\n}}"
    compiler, right = compiled(llvm22, text.format(""), target)
    _, wrong = compiled(llvm22, text.format("load volatile i8, ptr %p"), target)
    blame = judge(
        Trace(right.source, wrong.snapshots), Assembles(compiler, wrong), Settings()
    ).blame
    assert (blame.step.verdict.kind, blame.executed) == ("ub", True)


def test_only_one_pass_is_judged_even_after_a_failure(llvm22):
    text = (
        "define i64 @f(i64 %a) {\n%m = and i64 %a, 3\n%c = icmp eq i64 %m, 0\n"
        "%r = select i1 %c, i64 77, i64 55\nret i64 %r\n}"
    )
    compiler, trace = compiled(llvm22, text)
    trace, names = edited(trace, " 77", " 78")
    settings = Settings(only_pass=names[1])
    assert judge(trace, compiler, settings).status == "proved"
    trace, _ = edited(trace, " 55", " 56", slice(1, 2))
    assert judge(trace, compiler, settings).blame.step.pass_name == names[1]


MIR = """---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0, $x1
    %0:gpr32 = COPY $w0
    %1:gpr32 = ADDWrr %0, %0
    %2:gpr32 = ORRWrs $wzr, %1, 0
    %3:gpr64 = SUBREG_TO_REG 0, %2, %subreg.sub_32
    STRXui %3, $x1, 0
    $w0 = COPY %1
    RET_ReallyLR implicit $w0
...
"""


def test_a_pass_on_a_mir_file_is_proved(llvm22):
    compiler = open_compiler(
        Options(llvm=llvm22, target="aarch64", passes="aarch64-mi-peephole-opt")
    )
    (trace,) = compiler.compile_mir(MIR, "test.mir")
    result = judge(trace, compiler, Settings())
    assert (result.status, result.changed) == ("proved", True)


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [("ORRWrs $wzr, %1, 0", "COPY %0", "memory"), ("$w0 = COPY %1", "$w0 = COPY %0", "value")],
)
def test_a_wrong_pass_on_a_mir_file_is_refuted(old, new, kind):
    source, target = (split_mir(text, "aarch64")[1][0] for text in (MIR, MIR.replace(old, new)))
    blame = judge(Trace(source, (Snapshot("pass", target),)), object(), Settings()).blame
    assert blame.step.verdict.kind == kind


INDEXED = """---
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 4, alignment: 4 }
body: |
  bb.0:
    liveins: $rdi, $esi, $dl
    MOV32mr %stack.0, 1, $noreg, 0, $noreg, $esi
    MOV8mr %stack.0, 1, $rdi, 0, $noreg, $dl
    $al = MOV8rm %stack.0, 1, $noreg, 0, $noreg
    RET 0, $al
...
"""


def test_a_mir_source_is_undefined_outside_its_stack_objects(llvm22):
    compiler = open_compiler(Options(llvm=llvm22, target="x86_64", passes="prologepilog"))
    (trace,) = compiler.compile_mir(INDEXED, "test.mir")
    result = judge(trace, compiler, Settings())
    assert (result.status, result.changed, result.vacuous) == ("proved", True, False)


def test_a_later_witness_convicts_a_snapshot_that_was_too_hard(llvm22, monkeypatch):
    def first_is_too_hard(*_, **__):
        monkeypatch.undo()
        return Verdict(Status.UNKNOWN)

    monkeypatch.setattr(MachineProver, "check", first_is_too_hard)
    compiler, right = compiled(llvm22, ADD)
    _, wrong = compiled(llvm22, ADD.replace("77", "78"))
    trace = Trace(right.source, wrong.snapshots)
    blame = judge(trace, Assembles(compiler, wrong), Settings()).blame
    assert (blame.step.pass_name, blame.suspects, blame.executed) == ("isel", (), True)


def test_only_pass_proves_nothing_after_code_that_is_always_wrong(llvm22):
    compiler, trace = compiled(llvm22, ADD)
    trace, names = edited(trace, " 77,", " 78,")
    assert judge(trace, compiler, Settings(only_pass=names[1])).status == "unsupported"


@pytest.mark.parametrize("alignment", [8, 64])
def test_a_stack_object_that_escapes_through_memory_is_no_alarm(llvm22, alignment):
    text = (
        f"@g = global ptr null\ndeclare void @h()\ndefine void @f() {{\n"
        f"%a = alloca i64, align {alignment}\nstore ptr %a, ptr @g\ncall void @h()\nret void\n}}"
    )
    compiler, trace = compiled(llvm22, text)
    expected = "proved" if alignment <= 16 else "unsupported"
    assert judge(trace, compiler, Settings()).status == expected


def test_a_reused_stack_slot_is_followed(llvm22):
    text = """declare void @h(ptr, ptr)
    define void @f() {
      %a = alloca i128
      %b = alloca i128
      %c = alloca i128
      call void @llvm.lifetime.start.p0(ptr %a)
      call void @llvm.lifetime.start.p0(ptr %b)
      call void @h(ptr %a, ptr %b)
      call void @llvm.lifetime.end.p0(ptr %b)
      call void @llvm.lifetime.start.p0(ptr %c)
      call void @h(ptr %a, ptr %c)
      ret void
    }"""
    compiler, trace = compiled(llvm22, text)
    assert "stack-coloring" in [each.pass_name for each in trace.snapshots]
    assert judge(trace, compiler, Settings()).status == "proved"


def test_a_false_assertion_about_junk_is_blamed_where_it_is_made(llvm22):
    text = (
        "define i32 @f(i64, i64, i64, i64, i64, i64, i16 signext %b) {\n"
        "%r = sext i16 %b to i32\nret i32 %r\n}"
    )
    compiler, trace = compiled(llvm22, text, "x86_64", arguments=("-global-isel",))
    blame = judge(trace, compiler, Settings()).blame
    assert (blame.step.pass_name, blame.executed) == ("irtranslator", True)


def test_riscv_extensions_are_run(llvm22):
    text = "define i64 @f(i64 %a) {{\n%c = call i64 @llvm.{}.i64(i64 %a)\nret i64 %c\n}}"
    options = {"target": "riscv64", "arguments": ("-mattr=+zbb",)}
    compiler, right = compiled(llvm22, text.format("ctpop"), **options)
    _, wrong = compiled(llvm22, text.format("bswap"), **options)
    trace = Trace(right.source, wrong.snapshots)
    assert judge(trace, Assembles(compiler, wrong), Settings()).blame.executed


def mir_status(body, old, new):
    lines = "\n".join(f"    {line.strip()}" for line in body.split(";"))
    text = f"---\nname: f\nbody: |\n  bb.0:\n{lines}\nalignment: 4\n...\n"
    source, target = (split_mir(each, "aarch64")[1][0] for each in (text, text.replace(old, new)))
    return judge(Trace(source, (Snapshot("pass", target),)), object(), Settings()).status


GENERIC = "%0:_(s64) = COPY $x1; %1:_(s64) = G_ADD %0, %0; $x0 = COPY %1"
ON_STACK = "STRXui $x0, $sp, 0; STRXui $x1, $sp, 1; {}"


@pytest.mark.parametrize(
    ("body", "old", "right", "wrong"),
    [
        (GENERIC, "G_ADD", "nuw G_ADD", "G_SUB"),
        (f"{GENERIC}; RET_ReallyLR", "$x0 = COPY %1", "", "$x0 = COPY %0"),
        (
            ON_STACK.format("RET $lr"),
            "STRXui $x1, $sp, 1",
            "STURXi $x1, $sp, 8",
            "STURXi $x1, $sp, 9",
        ),
        (ON_STACK.format("TCRETURNdi @g, 0"), "$x1, $sp", "killed $x1, $sp", "$x2, $sp"),
    ],
)
def test_what_a_mir_test_leaves_behind_is_compared(body, old, right, wrong):
    assert (mir_status(body, old, right), mir_status(body, old, wrong)) == ("proved", "refuted")


CALLER = """declare i32 @h(ptr) {}
define i32 @f(i32 %a) {} {{
  %p = alloca i32
  %r = call i32 @h(ptr %p)
  %s = add i32 %r, %a
  ret i32 %s
}}"""


@pytest.mark.parametrize(
    ("callee", "own", "expected"),
    [
        ("", '"use-soft-float"="false"', "proved"),
        ("", '"use-soft-float"="true"', "unsupported"),
        ('"no_caller_saved_registers"', "", "unsupported"),
        ("", '"no_callee_saved_registers"', "unsupported"),
        ("", '"stackrealign"', "unsupported"),
        ("", '"instrument-function-entry-inlined"="mcount"', "unsupported"),
    ],
)
def test_an_attribute_that_changes_the_rules_is_no_alarm(llvm22, callee, own, expected):
    compiler, trace = compiled(llvm22, CALLER.format(callee, own), "x86_64")
    assert judge(trace, compiler, Settings()).status == expected


def test_an_x86_callee_returns_its_sret_pointer(llvm22):
    text = (
        "declare void @h(ptr sret(i256))\ndefine void @f(ptr sret(i256) %p) {\n"
        "tail call void @h(ptr sret(i256) %p)\nret void\n}"
    )
    compiler, trace = compiled(llvm22, text, "x86_64")
    assert "TAILJMP" in trace.snapshots[-1].code.text
    assert judge(trace, compiler, Settings()).status == "proved"


@pytest.mark.parametrize(
    ("loaded", "stored", "expected"),
    [
        ("load (s64)", "store (s64)", "refuted"),
        ("invariant load (s64)", "store (s64)", "unsupported"),
        ("load (s64) from %ir.p", "store (s64) into %ir.q", "unsupported"),
    ],
)
def test_a_mir_pass_may_trust_memory_operands(loaded, stored, expected):
    load, store = f"$x3 = LDRXui $x0, 0 :: ({loaded})", f"STRXui $x2, $x1, 0 :: ({stored})"
    body, old = f"{load}; {store}; RET $lr, implicit $x3", f"{load}\n    {store}"
    assert mir_status(body, old, f"{store}\n    {load}") == expected
    assert mir_status(body, "STRXui $x2", "STRXui $x4") == "refuted"


@pytest.mark.parametrize(("note", "expected"), [("dereferenceable", "proved"), ("", "refuted")])
def test_a_mir_pass_may_hoist_a_dereferenceable_load(note, expected):
    load = f"$x3 = LDRXui $x0, 0 :: ({note} load (s64))"
    body = f"CBZX $x1, %bb.2; bb.1:; {load}; bb.2:; RET $lr"
    assert mir_status(body, "CBZX", f"{load}\n    CBZX") == expected


@pytest.mark.parametrize(("note", "expected"), [("volatile", "refuted"), ("", "proved")])
def test_a_mir_pass_must_keep_a_volatile_load(note, expected):
    load = f"$x3 = LDRXui $x0, 0 :: ({note} load (s64))"
    assert mir_status(f"{load}; RET $lr", load, "") == expected
