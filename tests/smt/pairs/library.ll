declare i32 @memcmp(ptr, ptr, i64)
declare i32 @bcmp(ptr, ptr, i64)
declare i64 @strlen(ptr)
declare i32 @ffs(i32)

; expect: proved
define i1 @src_memcmp_to_bcmp(ptr %p, ptr %q) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 2)
  %c = icmp eq i32 %r, 0
  ret i1 %c
}
define i1 @tgt_memcmp_to_bcmp(ptr %p, ptr %q) {
  %r = call i32 @bcmp(ptr %p, ptr %q, i64 2)
  %c = icmp eq i32 %r, 0
  ret i1 %c
}

; expect: refuted value
define i1 @src_bcmp_has_no_order(ptr %p, ptr %q) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 2)
  %c = icmp slt i32 %r, 0
  ret i1 %c
}
define i1 @tgt_bcmp_has_no_order(ptr %p, ptr %q) {
  %r = call i32 @bcmp(ptr %p, ptr %q, i64 2)
  %c = icmp slt i32 %r, 0
  ret i1 %c
}

; expect: refuted value
define i1 @src_shorter_memcmp(ptr %p, ptr %q) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 2)
  %c = icmp eq i32 %r, 0
  ret i1 %c
}
define i1 @tgt_shorter_memcmp(ptr %p, ptr %q) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 1)
  %c = icmp eq i32 %r, 0
  ret i1 %c
}

; expect: proved
define i1 @src_bytes_are_unsigned(ptr %p, ptr %q) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 1)
  %c = icmp slt i32 %r, 0
  ret i1 %c
}
define i1 @tgt_bytes_are_unsigned(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %c = icmp ult i8 %a, %b
  ret i1 %c
}

; expect: refuted value
define i1 @src_bytes_are_not_signed(ptr %p, ptr %q) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 1)
  %c = icmp slt i32 %r, 0
  ret i1 %c
}
define i1 @tgt_bytes_are_not_signed(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %c = icmp slt i8 %a, %b
  ret i1 %c
}

; expect: proved
define i1 @src_empty_string(ptr %p, ptr %q) {
  %n = call i64 @strlen(ptr %p)
  %c = icmp eq i64 %n, 0
  ret i1 %c
}
define i1 @tgt_empty_string(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %c = icmp eq i8 %a, 0
  ret i1 %c
}

; expect: proved
define i32 @src_first_set_bit() {
  %n = call i32 @ffs(i32 12)
  ret i32 %n
}
define i32 @tgt_first_set_bit() {
  ret i32 3
}
