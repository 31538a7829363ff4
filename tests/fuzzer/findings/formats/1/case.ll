target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

define ptr @f(ptr %base, i32 %i) {
  %next = add i32 %i, 1
  %element = getelementptr i8, ptr %base, i32 %next
  ret ptr %element
}
