@g = global ptr null
declare ptr @pass(ptr)
declare void @run()
declare void @take(i8)
declare void @fill(ptr) memory(argmem: write)
declare void @llvm.assume(i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @borrow(ptr captures(none))
declare void @compare(ptr captures(address))
declare i8 @look(ptr) nounwind willreturn memory(argmem: read)
declare i8 @peek() memory(read)
declare i8 @llvm.ctpop.i8(i8)
declare i8 @get()
declare i64 @strlen(ptr)
@text = constant [2 x i8] c"a\00"
!0 = !{i8 0, i8 2}

; expect: unsupported a call beside
define i8 @src_noalias_comes_back(ptr noalias %p) {
  %q = call ptr @pass(ptr %p)
  store i8 1, ptr %p
  store i8 2, ptr %q
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_noalias_comes_back(ptr noalias %p) {
  %q = call ptr @pass(ptr %p)
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

; expect: refuted value
define i8 @src_argument_memory_comes_back(ptr %p) memory(argmem: readwrite) {
  %q = call ptr @pass(ptr %p)
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_argument_memory_comes_back(ptr %p) memory(argmem: readwrite) {
  %q = call ptr @pass(ptr %p)
  %v = load i8, ptr %q
  ret i8 0
}

; expect: refuted value
define i8 @src_argument_memory_through_a_number(ptr %p, i1 %c) memory(argmem: read) {
  %a = ptrtoint ptr %p to i64
  %b = select i1 %c, i64 %a, i64 0
  %q = inttoptr i64 %b to ptr
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_argument_memory_through_a_number(ptr %p, i1 %c) memory(argmem: read) {
  %a = ptrtoint ptr %p to i64
  %b = select i1 %c, i64 %a, i64 0
  %q = inttoptr i64 %b to ptr
  %v = load i8, ptr %q
  ret i8 0
}

; expect: refuted ub
define void @src_readonly_after_escape(ptr %p) {
  store ptr %p, ptr @g
  call void @run()
  ret void
}
define void @tgt_readonly_after_escape(ptr readonly %p) {
  store ptr %p, ptr @g
  call void @run()
  ret void
}

; expect: refuted value
define i8 @src_overwritten_copy_is_no_capture(ptr noundef captures(none) %p) {
  store ptr %p, ptr @g
  store ptr null, ptr @g
  ret i8 0
}
define i8 @tgt_overwritten_copy_is_no_capture(ptr noundef captures(none) %p) {
  store ptr %p, ptr @g
  store ptr null, ptr @g
  ret i8 1
}

; expect: refuted ub
define void @src_stored_copy_is_a_capture(ptr %p) {
  store ptr %p, ptr @g
  ret void
}
define void @tgt_stored_copy_is_a_capture(ptr captures(none) %p) {
  store ptr %p, ptr @g
  ret void
}

; expect: refuted value
define i8 @src_write_only_reads_its_own(ptr %p) memory(write) {
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_write_only_reads_its_own(ptr %p) memory(write) {
  store i8 1, ptr %p
  ret i8 0
}

; expect: proved
define i1 @src_null_test_keeps_nothing(ptr %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt_null_test_keeps_nothing(ptr captures(address_is_null) %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}

; expect: unsupported a new attribute
define i1 @src_null_test_is_a_capture(ptr %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt_null_test_is_a_capture(ptr captures(none) %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}

; expect: proved
define void @src_lent_on(ptr %p) {
  call void @borrow(ptr %p)
  ret void
}
define void @tgt_lent_on(ptr captures(none) %p) {
  call void @borrow(ptr %p)
  ret void
}

; expect: refuted ub
define void @src_callee_may_compare(ptr %p) {
  call void @compare(ptr %p)
  ret void
}
define void @tgt_callee_may_compare(ptr captures(none) %p) {
  call void @compare(ptr %p)
  ret void
}

; expect: refuted ub
define void @src_readonly_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 2, i1 false)
  ret void
}
define void @tgt_readonly_memset(ptr %p) {
  call void @llvm.memset.p0.i64(ptr readonly %p, i8 0, i64 2, i1 false)
  ret void
}

; expect: unsupported a new attribute
define void @src_volatile_has_hidden_effects(ptr %p) {
  %v = load volatile i8, ptr %p
  ret void
}
define void @tgt_volatile_has_hidden_effects(ptr %p) memory(argmem: readwrite) {
  %v = load volatile i8, ptr %p
  ret void
}

; expect: unsupported a new attribute
define i8 @src_address_read_back(ptr %p) {
  store ptr %p, ptr @g
  %n = load i8, ptr @g
  store ptr null, ptr @g
  ret i8 %n
}
define i8 @tgt_address_read_back(ptr captures(none) %p) {
  store ptr %p, ptr @g
  %n = load i8, ptr @g
  store ptr null, ptr @g
  ret i8 %n
}

; expect: refuted ub
define ptr @src_address_returned(ptr %p) {
  ret ptr %p
}
define ptr @tgt_address_returned(ptr captures(provenance) %p) {
  ret ptr %p
}

; expect: proved
define ptr @src_capture_by_return(ptr %p) {
  ret ptr %p
}
define ptr @tgt_capture_by_return(ptr captures(ret: address, provenance) %p) {
  ret ptr %p
}

; expect: proved
define void @src_stack_is_never_freed() {
  %a = alloca i8
  call void @fill(ptr %a)
  ret void
}
define void @tgt_stack_is_never_freed() nosync memory(none) {
  %a = alloca i8
  call void @fill(ptr %a)
  ret void
}

; expect: proved
define void @src_nothing_is_well_defined() {
  ret void
}
define void @tgt_nothing_is_well_defined() {
  call void @llvm.assume(i1 true) ["noundef"({} undef)]
  ret void
}

; expect: proved
define i8 @src_reader_frees_nothing() {
  %v = call i8 @peek()
  ret i8 %v
}
define i8 @tgt_reader_frees_nothing() nofree {
  %v = call i8 @peek()
  ret i8 %v
}

; expect: unsupported a new attribute
define void @src_new_dead_on_unwind(ptr %p) {
  store i8 1, ptr %p
  call void @run()
  ret void
}
define void @tgt_new_dead_on_unwind(ptr dead_on_unwind %p) {
  store i8 1, ptr %p
  call void @run()
  ret void
}

; expect: proved
define void @src_dead_on_return(ptr dead_on_return %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_dead_on_return(ptr dead_on_return %p) {
  ret void
}

; expect: refuted memory
define void @src_dead_on_return_spares_others(ptr dead_on_return %p, ptr %q) {
  store i8 1, ptr %p
  store i8 1, ptr %q
  ret void
}
define void @tgt_dead_on_return_spares_others(ptr dead_on_return %p, ptr %q) {
  ret void
}

; expect: unsupported a change to how a call
define void @src_other_extension(i8 %x) {
  call void @take(i8 signext %x)
  ret void
}
define void @tgt_other_extension(i8 %x) {
  call void @take(i8 zeroext %x)
  ret void
}

; expect: unsupported a change to how a call
define void @src_other_convention(ptr %f) {
  call void %f()
  ret void
}
define void @tgt_other_convention(ptr %f) {
  call fastcc void %f()
  ret void
}

; expect: refuted ub
define i8 @src_intrinsic_that_never_returns(i8 %x) {
  %v = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %v
}
define i8 @tgt_intrinsic_that_never_returns(i8 %x) {
  %v = call i8 @llvm.ctpop.i8(i8 %x) noreturn
  ret i8 %v
}

; expect: proved
define i8 @src_range_metadata_meets_noundef() {
  %v = call noundef i8 @get(), !range !0
  ret i8 %v
}
define i8 @tgt_range_metadata_meets_noundef() {
  %v = call noundef range(i8 0, 2) i8 @get()
  ret i8 %v
}

; expect: refuted
define i64 @src_no_builtins() "no-builtins" {
  %n = call i64 @strlen(ptr @text)
  ret i64 %n
}
define i64 @tgt_no_builtins() "no-builtins" {
  ret i64 1
}

; expect: proved
define void @src_sret_can_be_read(ptr sret(i32) %p) {
  ret void
}
define void @tgt_sret_can_be_read(ptr sret(i32) %p) {
  %v = load i32, ptr %p, align 1
  ret void
}
