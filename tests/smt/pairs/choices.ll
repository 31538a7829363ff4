@g = global i8 0
@h = global i8 0

; expect: proved
define i8 @src_undef_to_number() {
  ret i8 undef
}
define i8 @tgt_undef_to_number() {
  ret i8 7
}

; expect: refuted value
define i8 @src_number_to_undef() {
  ret i8 7
}
define i8 @tgt_number_to_undef() {
  ret i8 undef
}

; expect: refuted poison
define i8 @src_undef_to_poison() {
  ret i8 undef
}
define i8 @tgt_undef_to_poison() {
  ret i8 poison
}

; expect: refuted value
define i8 @src_one_use_to_two() {
  %u = or i8 undef, 0
  %r = mul i8 %u, 2
  ret i8 %r
}
define i8 @tgt_one_use_to_two() {
  %u = or i8 undef, 0
  %r = add i8 %u, %u
  ret i8 %r
}

; expect: refuted value
define i8 @src_frozen_to_undef() {
  %r = freeze i8 poison
  ret i8 %r
}
define i8 @tgt_frozen_to_undef() {
  ret i8 undef
}

; expect: proved
define i64 @src_sum_with_undef(i64 noundef %x) {
  %s = add i64 %x, undef
  %r = xor i64 %s, %x
  ret i64 %r
}
define i64 @tgt_sum_with_undef(i64 noundef %x) {
  ret i64 undef
}

; expect: refuted poison
define i8 @src_freeze_dropped(i8 %x) {
  %r = freeze i8 %x
  ret i8 %r
}
define i8 @tgt_freeze_dropped(i8 %x) {
  ret i8 %x
}

; expect: proved
define i64 @src_freeze_moved_up(i32 %x) {
  %w = sext i32 %x to i64
  %r = freeze i64 %w
  ret i64 %r
}
define i64 @tgt_freeze_moved_up(i32 %x) {
  %f = freeze i32 %x
  %r = sext i32 %f to i64
  ret i64 %r
}

; expect: refuted value
define i64 @src_freeze_moved_down(i32 %x) {
  %f = freeze i32 %x
  %r = sext i32 %f to i64
  ret i64 %r
}
define i64 @tgt_freeze_moved_down(i32 %x) {
  %w = sext i32 %x to i64
  %r = freeze i64 %w
  ret i64 %r
}

; expect: refuted memory
define void @src_one_choice_for_all_bytes() {
  %c = freeze i1 poison
  %p = select i1 %c, ptr @g, ptr @h
  store i8 1, ptr %p
  ret void
}
define void @tgt_one_choice_for_all_bytes() {
  ret void
}

; expect: refuted value
define <2 x i8> @src_lanes_choose_together() {
  %v = select i1 undef, <2 x i8> <i8 1, i8 1>, <2 x i8> <i8 2, i8 2>
  ret <2 x i8> %v
}
define <2 x i8> @tgt_lanes_choose_together() {
  ret <2 x i8> <i8 1, i8 2>
}

; expect: proved
define <2 x i8> @src_lanes_choose_together_in_the_target() {
  %v = select i1 undef, <2 x i8> <i8 1, i8 1>, <2 x i8> <i8 2, i8 2>
  ret <2 x i8> %v
}
define <2 x i8> @tgt_lanes_choose_together_in_the_target() {
  %v = select i1 undef, <2 x i8> <i8 1, i8 1>, <2 x i8> <i8 2, i8 2>
  ret <2 x i8> %v
}

; expect: proved
define i64 @src_the_last_use_of_undef_makes_up_the_difference(i64 %a, i64 %b, i64 %any) {
  %sum = add i64 %a, undef
  %or = or i64 %sum, %b
  %r = add i64 %or, %sum
  ret i64 %r
}
define i64 @tgt_the_last_use_of_undef_makes_up_the_difference(i64 %a, i64 %b, i64 %any) {
  %r = freeze i64 %any
  ret i64 %r
}

; expect: proved
define i64 @src_freeze_moves_up_to_a_load(ptr %p, i64 noundef %k) {
  %wide = load i64, ptr %p
  %narrow = trunc i64 %wide to i31
  %extended = sext i31 %narrow to i64
  %frozen = freeze i64 %extended
  %r = mul i64 %frozen, %k
  ret i64 %r
}
define i64 @tgt_freeze_moves_up_to_a_load(ptr %p, i64 noundef %k) {
  %wide = load i64, ptr %p
  %wide.fr = freeze i64 %wide
  %narrow = trunc i64 %wide.fr to i31
  %extended = sext i31 %narrow to i64
  %r = mul i64 %extended, %k
  ret i64 %r
}
