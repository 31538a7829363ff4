import pytest

from backend import process
from backend.errors import InputError
from backend.ir.listing import Listing
from backend.llvm import codegen
from backend.llvm.driver import failed_trace
from backend.llvm.dumps import split_dumps
from backend.llvm.mir_files import triple_of_mir
from tests.backend.llvm.samples import (
    CALLS,
    FOLDS,
    GEP,
    LOOP,
    OVERFLOW,
    UNSELECTABLE,
    compiler,
    passes_of,
    traces,
)

SIGNED_DIVISION = "define i32 @f(i32 %a, i32 %b) {\n  %r = sdiv i32 %a, %b\n  ret i32 %r\n}\n"


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
def test_cheap_dumps_give_the_same_trace_as_dumping_everything(llvm, target, monkeypatch):
    def steps():
        found = traces(llvm, FOLDS + LOOP + OVERFLOW, target=target)
        return [
            (step.pass_name, getattr(step.code, "code", None) or step.code.text.partition("\n")[2])
            for trace in found.values()
            for step in trace.snapshots
        ]

    cheap = steps()
    monkeypatch.setattr(codegen, "busy_passes", lambda *_: {"machine-cp"})
    assert cheap == steps()
    everything = ["-print-after-all", "-print-module-scope"]
    monkeypatch.setattr(codegen, "dump_some", lambda *_: everything)
    assert cheap == steps()


def test_ir_passes_come_first_then_selection_then_machine_passes(llvm):
    trace = traces(llvm, OVERFLOW + FOLDS)["overflow"]
    assert passes_of(trace)[:2] == ["codegenprepare", "isel"]
    assert "llvm.uadd.with.overflow" in trace.snapshots[0].code.text
    assert [isinstance(step.code, Listing) for step in trace.snapshots].count(True) == 1
    assert all(step.code.name == "overflow" and step.code.function for step in trace.snapshots)
    assert "RET " in trace.snapshots[-1].code.text


def test_a_change_keeps_the_metadata_of_its_function(llvm):
    text = OVERFLOW.replace("%out\n", "%out, !nontemporal !3\n") + "!3 = !{i32 1}\n"
    snapshot = traces(llvm, CALLS + text)["overflow"].snapshots[0]
    assert snapshot.pass_name == "codegenprepare"
    assert "!{i32 1}" in snapshot.code.standalone()


def test_selection_is_seen_to_read_merged_globals(llvm22):
    text = """
    @a = internal global i32 1
    @b = internal global i32 2
    define void @f(i32 %x) {
      store i32 %x, ptr @a
      store i32 %x, ptr @b
      ret void
    }
    """
    first = traces(llvm22, text, level=3)["f"].snapshots[0]
    assert (first.pass_name, first.across_functions) == ("global-merge", True)


def test_a_crash_costs_the_batch_one_function(llvm):
    found = traces(llvm, FOLDS + UNSELECTABLE + OVERFLOW)
    crash = found.pop("unselectable").crash
    assert (crash.pass_name, crash.message[:13]) == ("isel", "Cannot select")
    assert all(trace.crash is None and "isel" in passes_of(trace) for trace in found.values())


def test_globalisel_has_its_own_passes_and_its_fallback_is_isel(llvm22):
    wide = "define i256 @wide(<vscale x 1 x i64> %v, i256 %a) {\n  ret i256 %a\n}\n"
    arguments = ("-global-isel", "-mattr=+sve")
    found = traces(llvm22, FOLDS + wide, arguments=arguments)
    assert passes_of(found["folds"])[0] == "irtranslator"
    assert "isel" not in passes_of(found["folds"])
    assert passes_of(found["wide"])[0] == "isel"


@pytest.mark.parametrize(("features", "divides"), [("+zbb", True), ("-m", False)])
def test_riscv_has_m_unless_the_user_takes_it_away(llvm22, features, divides):
    found = traces(llvm22, SIGNED_DIVISION, target="riscv64", arguments=(f"-mattr={features}",))
    assert ("DIVW" in found["f"].snapshots[-1].code.text) == divides


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
def test_geps_are_split_on_request(llvm, target):
    found = traces(llvm, GEP, target=target, split_geps=True)
    assert passes_of(found["gep"])[0] == "separate-const-offset-from-gep"
    assert "isel" in passes_of(found["gep"])


def test_object_code_is_elf(llvm):
    source = traces(llvm, GEP)["gep"].source
    assert compiler(llvm).object_code(source).startswith(b"\x7fELF")


def test_an_exported_mir_file_reproduces_its_pass(llvm):
    trace = traces(llvm, LOOP + FOLDS, target="x86_64")["folds"]
    assert "register-coalescer" in passes_of(trace)
    text = compiler(llvm, target="x86_64").mir_before(trace.source, "register-coalescer")
    (again,) = compiler(llvm, passes="register-coalescer").compile_mir(text, "a.mir")
    assert passes_of(again) == ["register-coalescer"]
    assert again.snapshots[0].code.text.count("COPY") < again.source.text.count("COPY")


def test_mistakes_in_a_mir_test_are_input_errors(llvm22):
    text = "---\nname: f\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n"
    with pytest.raises(InputError, match="nonsense"):
        compiler(llvm22, passes="nonsense").compile_mir(text, "a.mir")
    with pytest.raises(InputError, match=r"a\.mir:5: .*NONSENSE"):
        compiler(llvm22, passes="machine-cp").compile_mir(
            text.replace("RET_ReallyLR", "NONSENSE"), "a.mir"
        )


def test_the_command_line_is_in_the_releases_own_spelling(llvm14):
    assert compiler(llvm14).command_line("register-coalescer")[-1].endswith("-coalescing")
    assert compiler(llvm14).command_line("codegenprepare")[-1] == "-codegenprepare"


def test_the_verifiers_complaint_is_a_crash_of_the_last_pass_that_changed_the_code(llvm):
    invalid = b"---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    $w0 = COPY $w1\n...\n"
    command = [f"{llvm}/llc", "-disable-symbolication", "-mtriple=aarch64", "-x=mir"]
    complaint = process.run([*command, "-run-pass=none", "-verify-machineinstrs"], invalid)
    whole = traces(llvm, FOLDS)["folds"]
    failed = failed_trace(whole, complaint, "llc", without_dumps=None)
    assert failed.snapshots == whole.snapshots[:-1]
    assert failed.crash.pass_name == passes_of(whole)[-1]
    assert failed.crash.message.startswith("Bad machine code: Using an undefined")


def test_warnings_between_dumps_are_no_code():
    dumps = "*** IR Dump After X (x) ***\n; ModuleID = 'm'\n'k8' is not a recognized cpu\n"
    assert [each.text for each in split_dumps(dumps)] == ["; ModuleID = 'm'\n"]


@pytest.mark.parametrize(
    ("line", "triple"),
    [("-march=x86-64", "x86_64"), ("-march=arm64 -mtriple riscv64", "riscv64"), ("-O2", None)],
)
def test_a_mir_test_names_its_target(line, triple):
    assert triple_of_mir(f"# RUN: llc {line} %s") == triple


def test_register_allocation_across_functions_is_not_judged(llvm22):
    found = traces(llvm22, CALLS + FOLDS, arguments=("-enable-ipra",))
    assert [name for name in found if not found[name].unsupported] == ["folds"]
