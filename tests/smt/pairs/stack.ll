@g = global ptr null
declare void @run()
declare void @two(ptr, ptr)
declare void @touch(ptr)
declare void @copy(ptr byval(i8))
declare i8 @look(ptr) nounwind willreturn memory(argmem: read)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; expect: refuted poison
define i1 @src_fresh_bit_is_not_poison() {
  %a = alloca i1
  %v = load i1, ptr %a
  ret i1 %v
}
define i1 @tgt_fresh_bit_is_not_poison() {
  ret i1 poison
}

; expect: proved
define i8 @src_dead_load_is_poison() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i8 0
}
define i8 @tgt_dead_load_is_poison() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  %v = load i8, ptr %a
  ret i8 0
}

; expect: refuted poison
define i8 @src_load_sunk_past_the_end() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  %v = load i8, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i8 %v
}
define i8 @tgt_load_sunk_past_the_end() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  %v = load i8, ptr %a
  ret i8 %v
}

; expect: unsupported a call that only reads
define i8 @src_reader_sunk_past_the_end() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  %v = call i8 @look(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i8 %v
}
define i8 @tgt_reader_sunk_past_the_end() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  %v = call i8 @look(ptr %a)
  ret i8 %v
}

; expect: proved
define i8 @src_reader_sees_no_private_object(ptr %a) {
  %t = alloca i8
  store i8 1, ptr %t
  %v = call i8 @look(ptr %a)
  ret i8 %v
}
define i8 @tgt_reader_sees_no_private_object(ptr %a) {
  %v = call i8 @look(ptr %a)
  ret i8 %v
}

; expect: unsupported a call that only reads
define i8 @src_reader_sees_a_copy_of_one(ptr %a) {
  %t = alloca i8
  store i8 1, ptr %t
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %t, i64 1, i1 false)
  %v = call i8 @look(ptr %a)
  ret i8 %v
}
define i8 @tgt_reader_sees_a_copy_of_one(ptr %a) {
  %t = alloca i8
  store i8 2, ptr %t
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %t, i64 1, i1 false)
  %v = call i8 @look(ptr %a)
  store i8 1, ptr %a
  ret i8 %v
}

; expect: refuted value
define i1 @src_new_lifetimes_may_share_a_slot() {
  %a = alloca i8
  %b = alloca i8
  ret i1 false
}
define i1 @tgt_new_lifetimes_may_share_a_slot() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}

; expect: unsupported a change to the stack
define void @src_swapped_objects() {
  %a = alloca i8
  %b = alloca i8
  call void @two(ptr %a, ptr %b)
  ret void
}
define void @tgt_swapped_objects() {
  %a = alloca i8
  %b = alloca i8
  call void @two(ptr %b, ptr %a)
  ret void
}

; expect: unsupported a change to the stack
define void @src_renamed_object() {
  %a = alloca i8
  store ptr %a, ptr @g
  ret void
}
define void @tgt_renamed_object() {
  %b = alloca i8
  store ptr %b, ptr @g
  ret void
}

; expect: proved
define void @src_renumbered_objects() {
  %1 = alloca i8
  %2 = alloca i8
  store i8 0, ptr %1
  call void @touch(ptr %2)
  ret void
}
define void @tgt_renumbered_objects() {
  %1 = alloca i8
  call void @touch(ptr %1)
  ret void
}

; expect: unsupported a change to the stack
define i8 @src_dead_escape() {
  %a = alloca i8
  store i8 1, ptr %a
  %n = ptrtoint ptr %a to i64
  call void @run()
  %v = load i8, ptr %a
  store i8 0, ptr %a
  call void @touch(ptr %a)
  ret i8 %v
}
define i8 @tgt_dead_escape() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @run()
  store i8 0, ptr %a
  call void @touch(ptr %a)
  ret i8 1
}

; expect: unsupported the object
define i8 @src_huge_object() {
  ret i8 0
}
define i8 @tgt_huge_object() {
  %a = alloca [9223372036854775808 x i8]
  %n = ptrtoint ptr %a to i8
  ret i8 %n
}

; expect: proved
define i8 @src_own_copy_is_private(ptr byval(i8) %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_own_copy_is_private(ptr byval(i8) %p, ptr %q) {
  store i8 2, ptr %q
  ret i8 1
}

; expect: refuted value
define i8 @src_own_copy_has_contents(ptr byval(i8) %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_own_copy_has_contents(ptr byval(i8) %p) {
  ret i8 0
}

; expect: proved
define i8 @src_callee_gets_a_copy() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @copy(ptr byval(i8) %a)
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_callee_gets_a_copy() {
  %a = alloca i8
  store i8 1, ptr %a
  tail call void @copy(ptr byval(i8) %a)
  ret i8 1
}

; expect: proved
define void @src_copy_of_a_copy(ptr %t) {
  %a = alloca i8
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %t, i64 1, i1 false)
  call void @copy(ptr byval(i8) %a)
  ret void
}
define void @tgt_copy_of_a_copy(ptr %t) {
  call void @copy(ptr byval(i8) %t)
  ret void
}

; expect: refuted memory
define void @src_other_bytes_copied() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @copy(ptr byval(i8) %a)
  ret void
}
define void @tgt_other_bytes_copied() {
  %a = alloca i8
  store i8 2, ptr %a
  call void @copy(ptr byval(i8) %a)
  ret void
}

; expect: unsupported a copy of poison
define void @src_copy_as_an_integer(ptr %a, ptr %t) {
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %t, i64 8, i1 false)
  ret void
}
define void @tgt_copy_as_an_integer(ptr %a, ptr %t) {
  %v = load i64, ptr %t, align 1
  store i64 %v, ptr %a, align 1
  ret void
}

; expect: unsupported a dropped write of undef
define void @src_padding_left_out(ptr %p) {
  store i8 undef, ptr %p
  ret void
}
define void @tgt_padding_left_out(ptr %p) {
  ret void
}

; expect: refuted memory
define void @src_poison_for_padding(ptr %p) {
  store i8 undef, ptr %p
  ret void
}
define void @tgt_poison_for_padding(ptr %p) {
  store i8 poison, ptr %p
  ret void
}

; expect: refuted memory
define void @src_copy_as_a_short_integer(ptr %a, ptr %t) {
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %t, i64 8, i1 false)
  ret void
}
define void @tgt_copy_as_a_short_integer(ptr %a, ptr %t) {
  %v = load i32, ptr %t, align 1
  store i32 %v, ptr %a, align 1
  ret void
}
