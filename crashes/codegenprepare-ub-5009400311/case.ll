target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-linux-gnu"

define i64 @f(ptr %p1, i64 %x1, i64 %x2, i1 %x3) {
entry:
  %v1 = ptrtoint ptr %p1 to i64
  %v2 = add i64 %v1, %x1
  %v3 = inttoptr i64 %v2 to ptr
  br i1 %x3, label %b1, label %b2

b1:
  ret i64 %x2

b2:
  %v4 = load i64, ptr %v3, align 1
  ret i64 %v4
}
