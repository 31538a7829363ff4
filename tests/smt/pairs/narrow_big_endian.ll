target datalayout = "E-p:32:32:32:16"

; expect: proved
define i8 @src_low_byte_is_last(ptr %p) {
  %w = load i16, ptr %p, align 1
  %v = trunc i16 %w to i8
  ret i8 %v
}
define i8 @tgt_low_byte_is_last(ptr %p) {
  %q = getelementptr i8, ptr %p, i16 1
  %v = load i8, ptr %q
  ret i8 %v
}

; expect: refuted value
define i8 @src_low_byte_is_not_first(ptr %p) {
  %w = load i16, ptr %p, align 1
  %v = trunc i16 %w to i8
  ret i8 %v
}
define i8 @tgt_low_byte_is_not_first(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

; expect: proved
define ptr @src_index_wraps(ptr %p) {
  %q = getelementptr i8, ptr %p, i32 65536
  ret ptr %q
}
define ptr @tgt_index_wraps(ptr %p) {
  ret ptr %p
}
