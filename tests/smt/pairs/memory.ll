@table = constant [3 x i8] [i8 4, i8 9, i8 4]

; expect: proved
define ptr @src_split_drops_inbounds(ptr %p, i64 %i) {
  %s = add i64 %i, 3
  %q = getelementptr inbounds i32, ptr %p, i64 %s
  ret ptr %q
}
define ptr @tgt_split_drops_inbounds(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  %r = getelementptr i8, ptr %q, i64 12
  ret ptr %r
}

; expect: refuted poison
define ptr @src_split_keeps_inbounds(ptr %p, i64 %i) {
  %s = add nsw i64 %i, 3
  %q = getelementptr inbounds i32, ptr %p, i64 %s
  ret ptr %q
}
define ptr @tgt_split_keeps_inbounds(ptr %p, i64 %i) {
  %q = getelementptr inbounds i32, ptr %p, i64 %i
  %r = getelementptr inbounds i8, ptr %q, i64 12
  ret ptr %r
}

; expect: refuted poison
define ptr @src_offsets_that_cancel(ptr %p) {
  ret ptr %p
}
define ptr @tgt_offsets_that_cancel(ptr %p) {
  %q = getelementptr inbounds [8 x i8], ptr %p, i64 1, i64 -8
  ret ptr %q
}

; expect: proved
define ptr @src_zero_indices(ptr %p) {
  ret ptr %p
}
define ptr @tgt_zero_indices(ptr %p) {
  %q = getelementptr inbounds [8 x i8], ptr %p, i64 0, i64 0
  ret ptr %q
}

; expect: proved
define ptr @src_nuw_forwards(ptr %p, i8 %i) {
  %w = zext i8 %i to i64
  %q = getelementptr inbounds i32, ptr %p, i64 %w
  ret ptr %q
}
define ptr @tgt_nuw_forwards(ptr %p, i8 %i) {
  %w = zext i8 %i to i64
  %q = getelementptr nusw nuw i32, ptr %p, i64 %w
  ret ptr %q
}

; expect: refuted poison
define ptr @src_nuw_backwards(ptr %p, i8 %i) {
  %q = getelementptr inbounds i32, ptr %p, i8 %i
  ret ptr %q
}
define ptr @tgt_nuw_backwards(ptr %p, i8 %i) {
  %q = getelementptr inbounds nuw i32, ptr %p, i8 %i
  ret ptr %q
}

; expect: refuted value
define ptr @src_same_address_other_object(ptr noundef %a, ptr noundef %b) {
  %c = icmp eq ptr %a, %b
  %r = select i1 %c, ptr %b, ptr %a
  ret ptr %r
}
define ptr @tgt_same_address_other_object(ptr noundef %a, ptr noundef %b) {
  ret ptr %a
}

; expect: proved
define i8 @src_address_as_integer(ptr %p, i64 %i) {
  %q = getelementptr i8, ptr %p, i64 %i
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_address_as_integer(ptr %p, i64 %i) {
  %n = ptrtoint ptr %p to i64
  %s = add i64 %n, %i
  %q = inttoptr i64 %s to ptr
  %v = load i8, ptr %q
  ret i8 %v
}

; expect: proved
define ptr @src_back_from_the_end_of_an_integer_address(ptr %p, i64 %i, i64 %j) {
  %q = getelementptr i8, ptr %p, i64 %i
  %r = getelementptr inbounds i8, ptr %q, i64 %j
  ret ptr %r
}
define ptr @tgt_back_from_the_end_of_an_integer_address(ptr %p, i64 %i, i64 %j) {
  %n = ptrtoint ptr %p to i64
  %s = add i64 %n, %i
  %q = inttoptr i64 %s to ptr
  %r = getelementptr inbounds i8, ptr %q, i64 %j
  ret ptr %r
}

; expect: refuted value
define i8 @src_arguments_alias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_arguments_alias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

; expect: proved
define i8 @src_noalias_arguments(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_noalias_arguments(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

; expect: refuted ub
define void @src_new_noalias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret void
}
define void @tgt_new_noalias(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret void
}

; expect: refuted memory
define void @src_stores_swapped(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret void
}
define void @tgt_stores_swapped(ptr %p, ptr %q) {
  store i8 2, ptr %q
  store i8 1, ptr %p
  ret void
}

; expect: proved
define void @src_stores_merged(ptr %p) {
  store i8 1, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %q
  ret void
}
define void @tgt_stores_merged(ptr %p) {
  store i16 513, ptr %p, align 1
  ret void
}

; expect: refuted ub
define i8 @src_load_widened(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_load_widened(ptr %p) {
  %w = load i16, ptr %p, align 1
  %v = trunc i16 %w to i8
  ret i8 %v
}

; expect: refuted ub
define i16 @src_alignment_raised(ptr %p) {
  %v = load i16, ptr %p, align 1
  ret i16 %v
}
define i16 @tgt_alignment_raised(ptr %p) {
  %v = load i16, ptr %p, align 2
  ret i16 %v
}

; expect: proved
define i8 @src_local_promoted(i8 %x, ptr %p) {
  %a = alloca i8
  store i8 %x, ptr %a
  store i8 0, ptr %p
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_local_promoted(i8 %x, ptr %p) {
  store i8 0, ptr %p
  ret i8 %x
}

; expect: proved
define i1 @src_table(i64 %i) {
  %q = getelementptr i8, ptr @table, i64 %i
  %v = load i8, ptr %q
  %r = icmp eq i8 %v, 9
  ret i1 %r
}
define i1 @tgt_table(i64 %i) {
  %r = icmp eq i64 %i, 1
  ret i1 %r
}

; expect: proved
define i16 @src_fill_then_read(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 9, i1 false)
  %v = load i16, ptr %p, align 1
  ret i16 %v
}
define i16 @tgt_fill_then_read(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 9, i1 false)
  ret i16 257
}

; expect: refuted ub
define void @src_move_to_copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @tgt_move_to_copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; expect: refuted value
define void @src_volatile_dropped(ptr %p) {
  %v = load volatile i8, ptr %p
  ret void
}
define void @tgt_volatile_dropped(ptr %p) {
  ret void
}

; expect: refuted ub
define void @src_new_readonly(ptr %p) {
  store i8 1, ptr %p
  ret void
}
define void @tgt_new_readonly(ptr readonly %p) {
  store i8 1, ptr %p
  ret void
}

; expect: proved
define ptr @src_integer_address_in_two_steps(i64 %a, i64 %i) {
  %p = inttoptr i64 %a to ptr
  %r = getelementptr inbounds [3 x i8], ptr %p, i64 %i, i64 1
  ret ptr %r
}
define ptr @tgt_integer_address_in_two_steps(i64 %a, i64 %i) {
  %p = inttoptr i64 %a to ptr
  %q = getelementptr inbounds [3 x i8], ptr %p, i64 %i
  %r = getelementptr inbounds nuw i8, ptr %q, i64 1
  ret ptr %r
}

; expect: unsupported inbounds on a pointer made from an integer
define ptr @src_integer_address_loses_inbounds(i64 %a) {
  %p = inttoptr i64 %a to ptr
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %r = getelementptr inbounds i8, ptr %q, i64 1
  ret ptr %r
}
define ptr @tgt_integer_address_loses_inbounds(i64 %a) {
  %p = inttoptr i64 %a to ptr
  %q = getelementptr i8, ptr %p, i64 4
  %r = getelementptr inbounds i8, ptr %q, i64 1
  ret ptr %r
}

; expect: unsupported an inttoptr whose offset
define i32 @src_offset_that_turns_out_constant(i64 noundef %x, ptr noundef %p) {
  %or = or i64 %x, 4
  %four = and i64 %or, 4
  %address = ptrtoint ptr %p to i64
  %moved = add i64 %address, %four
  %q = inttoptr i64 %moved to ptr
  %v = load i32, ptr %q, align 1
  ret i32 %v
}
define i32 @tgt_offset_that_turns_out_constant(i64 noundef %x, ptr noundef %p) {
  %address = ptrtoint ptr %p to i64
  %moved = add i64 %address, 4
  %q = inttoptr i64 %moved to ptr
  %v = load i32, ptr %q, align 1
  ret i32 %v
}
