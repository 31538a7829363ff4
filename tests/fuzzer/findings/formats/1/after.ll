target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-linux-gnu"
define ptr @f(ptr %base, i32 %i) {
  %split = sext i32 %i to i64
  %split.1 = getelementptr i8, ptr %base, i64 %split
  %split.2 = getelementptr i8, ptr %split.1, i64 1
  ret ptr %split.2
}
