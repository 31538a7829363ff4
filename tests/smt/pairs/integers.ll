; expect: proved
define i8 @src_drop_flag(i8 %x) {
  %r = add nsw i8 %x, 3
  ret i8 %r
}
define i8 @tgt_drop_flag(i8 %x) {
  %r = add i8 %x, 3
  ret i8 %r
}

; expect: refuted poison
define i8 @src_add_flag(i8 %x) {
  %r = add i8 %x, 3
  ret i8 %r
}
define i8 @tgt_add_flag(i8 %x) {
  %r = add nsw i8 %x, 3
  ret i8 %r
}

; expect: proved
define i64 @src_sext_through_nsw(i32 %x) {
  %s = add nsw i32 %x, 5
  %r = sext i32 %s to i64
  ret i64 %r
}
define i64 @tgt_sext_through_nsw(i32 %x) {
  %w = sext i32 %x to i64
  %r = add nsw i64 %w, 5
  ret i64 %r
}

; expect: refuted value
define i64 @src_sext_through_nuw(i32 %x) {
  %s = add nuw i32 %x, 5
  %r = sext i32 %s to i64
  ret i64 %r
}
define i64 @tgt_sext_through_nuw(i32 %x) {
  %w = sext i32 %x to i64
  %r = add i64 %w, 5
  ret i64 %r
}

; expect: refuted value
define i64 @src_flag_of_an_unused_twin(i32 %x) {
  %unused = add nsw i32 %x, 5
  %s = add i32 %x, 5
  %r = sext i32 %s to i64
  ret i64 %r
}
define i64 @tgt_flag_of_an_unused_twin(i32 %x) {
  %w = sext i32 %x to i64
  %r = add i64 %w, 5
  ret i64 %r
}

; expect: refuted value
define i64 @src_flag_in_an_arm_not_taken(i32 %x, i1 %c) {
  %s = add nsw i32 %x, 5
  %t = add i32 %x, 5
  %m = select i1 %c, i32 %s, i32 %t
  %r = sext i32 %m to i64
  ret i64 %r
}
define i64 @tgt_flag_in_an_arm_not_taken(i32 %x, i1 %c) {
  %w = sext i32 %x to i64
  %r = add i64 %w, 5
  ret i64 %r
}

; expect: refuted poison
define i1 @src_select_is_no_and(i1 %c, i1 %x) {
  %r = select i1 %c, i1 %x, i1 false
  ret i1 %r
}
define i1 @tgt_select_is_no_and(i1 %c, i1 %x) {
  %r = and i1 %c, %x
  ret i1 %r
}

; expect: refuted ub
define i8 @src_hoisted_division(i8 %x, i8 noundef %y) {
  %z = icmp eq i8 %y, 0
  br i1 %z, label %a, label %b
a:
  ret i8 0
b:
  %q = udiv i8 %x, %y
  ret i8 %q
}
define i8 @tgt_hoisted_division(i8 %x, i8 noundef %y) {
  %q = udiv i8 %x, %y
  ret i8 %q
}

; expect: refuted ub
define i8 @src_signed_remainder_overflows(i8 noundef %x) {
  ret i8 0
}
define i8 @tgt_signed_remainder_overflows(i8 noundef %x) {
  %r = srem i8 %x, -1
  ret i8 %r
}

; expect: refuted ub
define i8 @src_select_to_branch(i1 %c) {
  %r = select i1 %c, i8 1, i8 2
  ret i8 %r
}
define i8 @tgt_select_to_branch(i1 %c) {
  br i1 %c, label %a, label %b
a:
  ret i8 1
b:
  ret i8 2
}

; expect: proved
define i64 @src_reciprocal(i64 %x) {
  %r = udiv i64 %x, 10
  ret i64 %r
}
define i64 @tgt_reciprocal(i64 %x) {
  %w = zext i64 %x to i128
  %m = mul i128 %w, 14757395258967641293
  %s = lshr i128 %m, 67
  %r = trunc i128 %s to i64
  ret i64 %r
}

; expect: proved
define i64 @src_product_of_equal_factors(i64 %x, i64 %y) {
  %a = and i64 %x, %y
  %o = or i64 %x, %y
  %s = add i64 %a, %o
  %m = mul i64 %s, %y
  %r = udiv i64 %m, %x
  ret i64 %r
}
define i64 @tgt_product_of_equal_factors(i64 %x, i64 %y) {
  %s = add i64 %x, %y
  %m = mul i64 %y, %s
  %r = udiv i64 %m, %x
  ret i64 %r
}

; expect: refuted value
define i64 @src_rare_difference(i64 %x, i64 %y) {
  %m = mul i64 %x, %y
  ret i64 %m
}
define i64 @tgt_rare_difference(i64 %x, i64 %y) {
  %c = icmp eq i64 %x, 81985529216486895
  %s = select i1 %c, i64 7, i64 %x
  %m = mul i64 %s, %y
  ret i64 %m
}

; expect: refuted poison
define <2 x i8> @src_lane_poison_spreads(<2 x i8> %v) {
  ret <2 x i8> %v
}
define <2 x i8> @tgt_lane_poison_spreads(<2 x i8> %v) {
  %i = bitcast <2 x i8> %v to i16
  %r = bitcast i16 %i to <2 x i8>
  ret <2 x i8> %r
}

; expect: refuted poison
define i8 @src_result_range(i8 %x) {
  %r = and i8 %x, 15
  ret i8 %r
}
define range(i8 0, 15) i8 @tgt_result_range(i8 %x) {
  %r = and i8 %x, 15
  ret i8 %r
}

; expect: unsupported fadd
define float @src_floats(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
define float @tgt_floats(float %x) {
  ret float %x
}
