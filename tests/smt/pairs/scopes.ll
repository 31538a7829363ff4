declare void @llvm.experimental.noalias.scope.decl(metadata)
declare void @run()
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
!3 = !{!1}
!4 = !{!1, !2}
!5 = !{}

; expect: proved
define i8 @src_apart(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  store i8 1, ptr %p, !alias.scope !3
  store i8 2, ptr %q, !noalias !3
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_apart(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  store i8 1, ptr %p, !alias.scope !3
  store i8 2, ptr %q, !noalias !3
  ret i8 1
}

; expect: refuted value
define i8 @src_apart_from_one_of_two(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !4
  store i8 2, ptr %q, !noalias !3
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_apart_from_one_of_two(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !4
  store i8 2, ptr %q, !noalias !3
  ret i8 1
}

; expect: refuted value
define i8 @src_declared_in_between(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !3
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  store i8 2, ptr %q, !noalias !3
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_declared_in_between(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !3
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  store i8 2, ptr %q, !noalias !3
  ret i8 1
}

; expect: refuted ub
define i8 @src_new_scopes(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 0
}
define i8 @tgt_new_scopes(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !3
  store i8 2, ptr %q, !noalias !3
  ret i8 0
}

; expect: refuted value
define i8 @src_apart_from_itself(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !3, !noalias !3
  ret i8 0
}
define i8 @tgt_apart_from_itself(ptr %p, ptr %q) {
  store i8 1, ptr %p
  ret i8 1
}

; expect: proved
define i8 @src_invariant_kept(ptr %p, ptr %q) {
  %v = load i8, ptr %p, !invariant.load !5
  %w = add i8 %v, %v
  ret i8 %w
}
define i8 @tgt_invariant_kept(ptr %p, ptr %q) {
  %v = load i8, ptr %p, !invariant.load !5
  %w = shl i8 %v, 1
  ret i8 %w
}

; expect: refuted ub
define i8 @src_invariant_added(ptr %p, ptr %q) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_invariant_added(ptr %p, ptr %q) {
  %v = load i8, ptr %p, !invariant.load !5
  ret i8 %v
}

; expect: unsupported the metadata
define i8 @src_invariant_used(ptr %p, ptr %q) {
  %v = load i8, ptr %p, !invariant.load !5
  call void @run()
  ret i8 %v
}
define i8 @tgt_invariant_used(ptr %p, ptr %q) {
  call void @run()
  %v = load i8, ptr %p, !invariant.load !5
  ret i8 %v
}
