@g = global i8 0
@text = private constant [4 x i8] c"hi\0A\00"
@line = private constant [3 x i8] c"hi\00"
declare void @use(i8)
declare void @touch(ptr)
declare void @borrow(ptr captures(none))
declare i8 @pure(i8) nounwind willreturn memory(none)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare i64 @strlen(ptr)

; expect: refuted value
define void @src_other_argument(i8 %x) {
  call void @use(i8 %x)
  ret void
}
define void @tgt_other_argument(i8 %x) {
  call void @use(i8 0)
  ret void
}

; expect: refuted value
define void @src_dropped() {
  call void @use(i8 0)
  ret void
}
define void @tgt_dropped() {
  ret void
}

; expect: refuted value
define void @src_added() {
  ret void
}
define void @tgt_added() {
  call void @use(i8 0)
  ret void
}

; expect: refuted ub
define i8 @src_division_before_a_call(i8 noundef %x) {
  call void @use(i8 0)
  %r = udiv i8 1, %x
  ret i8 %r
}
define i8 @tgt_division_before_a_call(i8 noundef %x) {
  %r = udiv i8 1, %x
  call void @use(i8 0)
  ret i8 %r
}

; expect: refuted memory
define void @src_store_sunk_past_a_call() {
  store i8 1, ptr @g
  call void @use(i8 0)
  store i8 2, ptr @g
  ret void
}
define void @tgt_store_sunk_past_a_call() {
  call void @use(i8 0)
  store i8 2, ptr @g
  ret void
}

; expect: refuted value
define i8 @src_global_kept_across_a_call() {
  store i8 1, ptr @g
  call void @use(i8 0)
  %v = load i8, ptr @g
  ret i8 %v
}
define i8 @tgt_global_kept_across_a_call() {
  store i8 1, ptr @g
  call void @use(i8 0)
  ret i8 1
}

; expect: proved
define i8 @src_private_local() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @use(i8 0)
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_private_local() {
  call void @use(i8 0)
  ret i8 1
}

; expect: refuted value
define i8 @src_escaped_local() {
  %a = alloca i8
  call void @touch(ptr %a)
  store i8 1, ptr %a
  call void @use(i8 0)
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_escaped_local() {
  %a = alloca i8
  call void @touch(ptr %a)
  store i8 1, ptr %a
  call void @use(i8 0)
  ret i8 1
}

; expect: proved
define i8 @src_borrowed_local() {
  %a = alloca i8
  call void @borrow(ptr %a)
  store i8 1, ptr %a
  call void @use(i8 0)
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_borrowed_local() {
  %a = alloca i8
  call void @borrow(ptr %a)
  call void @use(i8 0)
  ret i8 1
}

; expect: proved
define i8 @src_pure_calls_merged(i8 %x) {
  %a = call i8 @pure(i8 %x)
  %b = call i8 @pure(i8 %x)
  %r = sub i8 %a, %b
  ret i8 %r
}
define i8 @tgt_pure_calls_merged(i8 %x) {
  ret i8 0
}

; expect: proved
define void @src_calls_in_both_arms(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @use(i8 1)
  ret void
b:
  call void @use(i8 2)
  ret void
}
define void @tgt_calls_in_both_arms(i1 %c) {
  %v = select i1 %c, i8 1, i8 2
  call void @use(i8 %v)
  ret void
}

; expect: refuted ub
define void @src_new_promise() {
  call void @use(i8 0)
  ret void
}
define void @tgt_new_promise() {
  call void @use(i8 0) nounwind
  ret void
}

; expect: proved
define void @src_printf_to_puts() {
  %n = call i32 (ptr, ...) @printf(ptr @text)
  ret void
}
define void @tgt_printf_to_puts() {
  %n = call i32 @puts(ptr @line)
  ret void
}

; expect: unsupported the library function
define void @src_puts_of_other_text() {
  %n = call i32 (ptr, ...) @printf(ptr @text)
  ret void
}
define void @tgt_puts_of_other_text() {
  %n = call i32 @puts(ptr @text)
  ret void
}

; expect: proved
define i64 @src_length_of_a_literal() {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}
define i64 @tgt_length_of_a_literal() {
  ret i64 3
}
