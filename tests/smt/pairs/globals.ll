@large = global [32 x i8] zeroinitializer
@declared = external global [32 x i8]
@mine = internal global i8 0
@one = constant i8 1
@two = constant i8 2

; expect: proved
define i8 @src_large_alignment() {
  %v = load i8, ptr @large
  ret i8 %v
}
define i8 @tgt_large_alignment() {
  %v = load i8, ptr @large, align 16
  ret i8 %v
}

; expect: refuted ub
define i8 @src_declared_alignment() {
  %v = load i8, ptr @declared
  ret i8 %v
}
define i8 @tgt_declared_alignment() {
  %v = load i8, ptr @declared, align 16
  ret i8 %v
}

; expect: unsupported a global that
define i8 @src_private_to_the_module(ptr %p) {
  store i8 1, ptr @mine
  store i8 2, ptr %p
  %v = load i8, ptr @mine
  ret i8 %v
}
define i8 @tgt_private_to_the_module(ptr %p) {
  store i8 1, ptr @mine
  store i8 2, ptr %p
  ret i8 1
}

; expect: refuted value
define i8 @src_one_of_two_tables(i1 %c) {
  %p = select i1 %c, ptr @one, ptr @two
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_one_of_two_tables(i1 %c) {
  ret i8 1
}

; expect: refuted
define void @src_device_at_null() {
  store volatile i8 1, ptr null
  ret void
}
define void @tgt_device_at_null() {
  ret void
}

; expect: refuted value
define i1 @src_null_is_valid(ptr %p) null_pointer_is_valid {
  %v = load i8, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt_null_is_valid(ptr %p) null_pointer_is_valid {
  %v = load i8, ptr %p
  ret i1 false
}

; expect: proved
define i1 @src_no_global_at_null() null_pointer_is_valid {
  %c = icmp eq ptr @large, null
  ret i1 %c
}
define i1 @tgt_no_global_at_null() null_pointer_is_valid {
  ret i1 false
}

; expect: refuted value
define i1 @src_other_space_has_no_null(ptr addrspace(1) %p) {
  %v = load i8, ptr addrspace(1) %p
  %c = icmp eq ptr addrspace(1) %p, null
  ret i1 %c
}
define i1 @tgt_other_space_has_no_null(ptr addrspace(1) %p) {
  %v = load i8, ptr addrspace(1) %p
  ret i1 false
}

; expect: proved
define ptr addrspace(1) @src_offset_in_another_space(ptr addrspace(1) %p) {
  %q = getelementptr inbounds i32, ptr addrspace(1) %p, i64 1
  ret ptr addrspace(1) %q
}
define ptr addrspace(1) @tgt_offset_in_another_space(ptr addrspace(1) %p) {
  %q = getelementptr  i8, ptr addrspace(1) %p, i64 4
  ret ptr addrspace(1) %q
}

; expect: refuted poison
define ptr addrspace(1) @src_bounds_in_another_space(ptr addrspace(1) %p) {
  %q = getelementptr  i32, ptr addrspace(1) %p, i64 1
  ret ptr addrspace(1) %q
}
define ptr addrspace(1) @tgt_bounds_in_another_space(ptr addrspace(1) %p) {
  %q = getelementptr inbounds i8, ptr addrspace(1) %p, i64 4
  ret ptr addrspace(1) %q
}

; expect: unsupported pointers in several
define i8 @src_two_spaces(ptr addrspace(1) %p, ptr %r) {
  store i8 1, ptr addrspace(1) %p
  store i8 2, ptr %r
  %v = load i8, ptr addrspace(1) %p
  ret i8 %v
}
define i8 @tgt_two_spaces(ptr addrspace(1) %p, ptr %r) {
  store i8 1, ptr addrspace(1) %p
  store i8 2, ptr %r
  ret i8 1
}
