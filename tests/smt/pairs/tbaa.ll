!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"float", !1, i64 0}
!5 = !{!4, !4, i64 0}
!6 = !{!1, !1, i64 0}

; expect: proved
define i32 @src_unrelated(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !5
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}
define i32 @tgt_unrelated(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !5
  ret i32 1
}

; expect: refuted value
define i32 @src_char_meets_all(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !6
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}
define i32 @tgt_char_meets_all(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !6
  ret i32 1
}

; expect: refuted ub
define void @src_tag_narrowed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !6
  ret void
}
define void @tgt_tag_narrowed(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !5
  ret void
}
