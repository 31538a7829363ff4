from types import SimpleNamespace

import pytest

from backend.errors import InputError
from backend.ir.listing import ModuleText
from backend.llvm.targeting import Targeting
from tests.backend.llvm.samples import (
    CALLS,
    FOLDS,
    GEP,
    LOOP,
    OVERFLOW,
    STAYS,
    compiler,
    passes_of,
    traces,
)


def test_only_a_real_change_gives_a_snapshot(llvm):
    found = traces(llvm, FOLDS + STAYS, passes="instcombine")
    assert passes_of(found["folds"]) == ["instcombine"]
    assert "shl i32 %x, 1" in found["folds"].snapshots[0].code.text
    assert passes_of(found["stays"]) == []


def test_each_pass_of_a_list_has_its_own_snapshot(llvm):
    passes = "instsimplify,indvars,instcombine,codegenprepare,typepromotion"
    found = traces(llvm, FOLDS + LOOP + OVERFLOW, passes=passes)
    assert passes_of(found["folds"]) == ["instsimplify", "instcombine"]
    assert passes_of(found["loop"])[0] == "indvars"
    assert passes_of(found["overflow"]) == ["codegenprepare"]


def test_an_analysis_may_come_first(llvm):
    found = traces(llvm, FOLDS, passes="require<loops>,instcombine")
    assert passes_of(found["folds"]) == ["instcombine"]


@pytest.mark.parametrize(
    ("passes", "target"),
    [
        ("separate-const-offset-from-gep", "nvptx64-nvidia-cuda"),
        ("separate-const-offset-from-gep<lower-gep>", "aarch64"),
    ],
)
def test_gep_splitting_reads_opaque_pointers_on_any_release(llvm, passes, target):
    (snapshot,) = traces(llvm, GEP, passes=passes, target=target)["gep"].snapshots
    assert snapshot.pass_name == "separate-const-offset-from-gep"
    assert "add nsw i64 %i, 5" not in snapshot.code.text


def test_a_pipeline_shows_its_passes_and_ends_with_the_real_output(llvm):
    found = traces(llvm, FOLDS + STAYS + LOOP, passes="default<O2>")
    assert "instcombine" in passes_of(found["folds"])
    assert {"indvars", "loop-deletion"} <= set(passes_of(found["loop"]))
    assert "add i32 %a, 3" in found["loop"].snapshots[-1].code.text
    assert not any(step.across_functions for trace in found.values() for step in trace.snapshots)


def test_snapshots_in_a_pipeline_keep_their_metadata_and_mark_inlining(llvm):
    trace = traces(llvm, CALLS, passes="default<O2>")["caller é"]
    marks = {step.pass_name: step.across_functions for step in trace.snapshots}
    assert marks["inline"]
    assert not marks["early-cse"]
    assert all("!{i32 0, i32 9}" in step.code.standalone() for step in trace.snapshots)


def test_a_named_function_is_compiled_with_its_callees(llvm22):
    module = ModuleText(FOLDS + CALLS)
    (trace,) = compiler(llvm22, passes="inline").compile(module, ["caller é"])
    assert "mul i32" in trace.snapshots[0].code.text
    assert trace.snapshots[0].across_functions


def test_renumbered_metadata_is_no_change(llvm22):
    text = """
    define void @first(ptr %p) {
      %dead = load i32, ptr %p, align 4, !range !0
      ret void
    }
    define i32 @second(ptr %p) {
      %v = load i32, ptr %p, align 4, !range !1
      ret i32 %v
    }
    !0 = !{i32 0, i32 5}
    !1 = !{i32 0, i32 9}
    """
    found = traces(llvm22, text, passes="dce")
    assert (passes_of(found["first"]), passes_of(found["second"])) == (["dce"], [])


def test_what_the_reader_folds_is_a_change(llvm22):
    text = "define i32 @f() {\n  ret i32 add (i32 1, i32 2)\n}\n"
    (snapshot,) = traces(llvm22, text, passes="dce")["f"].snapshots
    assert "ret i32 3" in snapshot.code.text


def test_the_target_overrides_the_file_and_only_then(llvm22):
    text = 'target datalayout = "E-p:32:32"\ntarget triple = "x86_64-linux-gnu"\n' + FOLDS
    own = traces(llvm22, text, passes="dce")["folds"].source.module
    assert (own.triple, own.layout.text) == ("x86_64-linux-gnu", "E-p:32:32")
    chosen = traces(llvm22, text, passes="dce", target="riscv64")["folds"].source.module
    assert (chosen.triple, chosen.layout.big_endian) == ("riscv64-linux-gnu", False)
    assert traces(llvm22, FOLDS, passes="dce")["folds"].source.module.triple.startswith("aarch64")


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_a_processor_counts_only_on_its_own_architecture(llvm22, target):
    text = 'target triple = "x86_64-pc-linux"' + FOLDS.replace(" {", ' "target-cpu"="x86-64" {')
    trace = traces(llvm22, text, target=target)["folds"]
    assert not trace.crash
    assert ('"target-cpu"' in trace.source.text) == (target == "x86_64")


def test_an_undeclared_intrinsic_is_declared_for_an_old_release(llvm14):
    text = "define i8 @f() {\n  %r = call i8 @llvm.ctpop.i8(i8 7)\n  ret i8 %r\n}\n"
    assert "ret i8 3" in traces(llvm14, text, passes="instcombine")["f"].snapshots[0].code.text


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (FOLDS, {"passes": "nonsense"}, "unknown pass name 'nonsense'"),
        (FOLDS, {"passes": "function(dce"}, r"expected `\)`"),
        (FOLDS, {"passes": "dce", "arguments": ("-nonsense",)}, "argument '-nonsense'"),
        (FOLDS, {"arguments": ("-mattr=+nonsense",)}, "not a recognized feature"),
        (FOLDS, {"arguments": ("-mtriple=x86_64",)}, "use --target"),
        (FOLDS, {"target": "nonsense"}, "no target nonsense"),
        (FOLDS.replace("i32 %twice", "i64 %twice"), {}, "user.ll:4: .*expected 'i64'"),
        (FOLDS.replace("%x, %x", "%x, %same"), {"passes": "dce"}, "user.ll:4: .*dominate"),
    ],
)
def test_what_llvm_rejects_is_an_input_error(llvm22, text, options, message):
    with pytest.raises(InputError, match=message):
        traces(llvm22, text, **options)


def test_syntax_that_an_old_release_cannot_have_is_an_input_error(llvm14):
    text = "define i8 @f(i8 %x) {\n  %r = or disjoint i8 %x, 1\n  ret i8 %r\n}\n"
    with pytest.raises(InputError, match=r"user\.ll:2: LLVM 14"):
        traces(llvm14, text, passes="dce")


@pytest.mark.parametrize("passes", ["dce,instcombine", "default<O1>"])
def test_a_crash_costs_the_batch_one_function(llvm22, tmp_path, passes):
    (tmp_path / "llc").symlink_to(f"{llvm22}/llc")
    (tmp_path / "opt").write_text(
        '#!/bin/sh\ntext=$(cat)\ncase "$*$text" in *-passes=*@loop*) kill -SEGV $$;; esac\n'
        f'printf "%s\\n" "$text" | "{llvm22}/opt" "$@"\n'
    )
    (tmp_path / "opt").chmod(0o755)
    found = traces(str(tmp_path), STAYS + LOOP + FOLDS, passes=passes)
    assert found["loop"].crash.pass_name == passes.partition(",")[0]
    assert "Segmentation fault" in found["loop"].crash.message
    assert "instcombine" in passes_of(found["folds"])
    assert found["stays"].crash is None


def test_the_oldest_release_reads_a_newer_layout():
    tools = SimpleNamespace(release=8)
    module = ModuleText('target datalayout = "e-S128-Fn32"\ntarget triple = "aarch64"')
    assert Targeting(tools, None).apply(module).layout.text == "e-S128"
