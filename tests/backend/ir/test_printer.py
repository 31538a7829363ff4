import re
import subprocess

import pytest

from backend.errors import InputError
from backend.ir.printer import print_module
from tests.backend.ir.samples import SAMPLES, as_llvm_prints, functions_of


def reprinted(text, release=22):
    return print_module(functions_of(text), release)


def test_llvm_sees_the_same_functions_after_printing():
    text = SAMPLES["instructions"]
    ours, theirs = as_llvm_prints(reprinted(text)), as_llvm_prints(text)
    assert ours.partition("; Function Attrs")[0] == theirs.partition("; Function Attrs")[0]
    assert "@jumps" in ours.partition("; Function Attrs")[0]


@pytest.mark.parametrize("sample", SAMPLES)
def test_printing_round_trips(sample):
    printed = reprinted(SAMPLES[sample])
    assert reprinted(printed) == printed
    assert as_llvm_prints(printed)


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_old_llvm_reads_typed_pointers(sample, llvm14):
    printed = reprinted(SAMPLES[sample], 14)
    assert not re.search(r"\bptr\b", printed)
    subprocess.run([f"{llvm14}/opt", "-disable-output"], input=printed.encode(), check=True)


def test_pointees_are_natural_and_only_a_mismatch_is_cast():
    text = """define ptr @f(ptr %p, i64 %0) {
      %q = getelementptr {i8, i32}, ptr %p, i64 %0, i32 1
      store i32 0, ptr %q
      store i16 0, ptr %q
      ret ptr %q
    }"""
    assert reprinted(text, 8).splitlines() == [
        "define i32* @f({ i8, i32 }* %p, i64) {",
        "  %q = getelementptr { i8, i32 }, { i8, i32 }* %p, i64 %0, i32 1",
        "  store i32 0, i32* %q",
        "  %cast.0 = bitcast i32* %q to i16*",
        "  store i16 0, i16* %cast.0",
        "  ret i32* %q",
        "}",
    ]


REDUCTION = "call i8 @llvm.vector.reduce.add.v2i8(<2 x i8> undef)"


def function_with(line):
    return f"define void @f(i8 %x, ptr %p) {{\n{line}\nret void\n}}"


@pytest.mark.parametrize(
    ("line", "release", "expected"),
    [
        (REDUCTION, 8, "@llvm.experimental.vector.reduce.add.i8.v2i8("),
        (REDUCTION, 11, "@llvm.experimental.vector.reduce.add.v2i8("),
        (REDUCTION, 12, "@llvm.vector.reduce.add.v2i8("),
        ("call void @llvm.lifetime.end.p0(ptr %p)", 14, "@llvm.lifetime.end.p0i8(i64 -1, i8* %p)"),
        ("call void %p(ptr captures(none) %p) memory(none)", 15, "(ptr nocapture %p) readnone"),
    ],
)
def test_old_spellings(line, release, expected):
    assert expected in reprinted(function_with(line), release)


@pytest.mark.parametrize(
    ("line", "first_release"),
    [
        ("freeze i8 %x", 10),
        ("call void %p(i8 noundef %x)", 11),
        ("add i8 %x, poison", 12),
        ("call i8 @llvm.smin.i8(i8 %x, i8 1)", 12),
        ("or disjoint i8 %x, 1", 18),
        ("trunc nuw i8 %x to i1", 19),
        ("getelementptr nuw i8, ptr %p, i8 %x", 19),
        ("icmp samesign ult i8 %x, 1", 20),
    ],
)
def test_what_a_release_lacks_is_refused(line, first_release):
    assert line.split()[0] in reprinted(function_with(line), first_release)
    with pytest.raises(InputError, match=f"came with LLVM {first_release}"):
        reprinted(function_with(line), first_release - 1)
