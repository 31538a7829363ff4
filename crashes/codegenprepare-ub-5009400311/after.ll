target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-linux-gnu"
define i64 @f(ptr %p1, i64 %x1, i64 %x2, i1 %x3) {
entry:
  br i1 %x3, label %b1, label %b2

b1:
  ret i64 %x2

b2:
  %sunkaddr = getelementptr i8, ptr %p1, i64 %x1
  %v4 = load i64, ptr %sunkaddr, align 1
  ret i64 %v4
}
