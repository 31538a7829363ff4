"""Modules that every release reads, and short ways to compile them."""

from backend.compiler import Options
from backend.compilers import open_compiler
from backend.ir.listing import ModuleText

FOLDS = """
define i32 @folds(i32 %x) {
  %twice = add i32 %x, %x
  %same = add i32 %twice, 0
  ret i32 %same
}
"""
STAYS = """
define i32 @stays(i32* %p) {   ; not as LLVM would print it
    %v = load  i32, i32* %p
    ret i32 %v
}
"""
LOOP = """
define i32 @loop(i32 %a) {
entry:
  br label %again
again:
  %i = phi i32 [ 0, %entry ], [ %next, %again ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %again, label %done
done:
  %sum = add i32 %a, %next
  ret i32 %sum
}
"""
CALLS = """
define internal i32 @triple(i32 %x) {
  %r = mul i32 %x, 3
  ret i32 %r
}
define i32 @"caller é"(i32* %p) {
  %v = load i32, i32* %p, align 4, !range !7
  %r = call i32 @triple(i32 %v) #4
  %s = add i32 %r, 0
  ret i32 %s
}
attributes #4 = { nounwind }
!7 = !{i32 0, i32 9}
"""
GEP = """
define ptr @gep(ptr %p, i64 %i) {
  %j = add nsw i64 %i, 5
  %q = getelementptr inbounds [4 x i32], ptr %p, i64 %j, i64 %j
  ret ptr %q
}
"""
OVERFLOW = """
define i1 @overflow(i64 %a, i64 %b, i64* %out) nounwind {
  %sum = add i64 %a, %b
  store i64 %sum, i64* %out
  %wrapped = icmp ult i64 %sum, %a
  ret i1 %wrapped
}
"""
UNSELECTABLE = """
declare i32 @llvm.x86.rdpid()
define i32 @unselectable() {
  %r = call i32 @llvm.x86.rdpid()
  ret i32 %r
}
"""


def compiler(llvm, **options):
    return open_compiler(Options(llvm=llvm, **options))


def traces(llvm, text, **options):
    compiled = compiler(llvm, **options).compile(ModuleText(text, "user.ll"))
    return {trace.source.name: trace for trace in compiled}


def passes_of(trace):
    return [snapshot.pass_name for snapshot in trace.snapshots]
