target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

define ptr @index(ptr %base, i32 %i, i32 %unrelated, ptr %out) {
  %square = mul i32 %unrelated, %unrelated
  store i32 %square, ptr %out
  %next = add i32 %i, 1
  %wide = sext i32 %next to i64
  %element = getelementptr i32, ptr %base, i64 %wide
  ret ptr %element
}
