; expect: proved
define i8 @src_counted() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, 20
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}
define i8 @tgt_counted() {
  ret i8 20
}

; expect: bounded
define i8 @src_within_the_bound(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}
define i8 @tgt_within_the_bound(i8 %n) {
  %r = call i8 @llvm.umax.i8(i8 %n, i8 1)
  ret i8 %r
}

; expect: proved
define i8 @src_bound_covers_all(i2 %m) {
entry:
  %n = zext i2 %m to i8
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}
define i8 @tgt_bound_covers_all(i2 %m) {
  %n = zext i2 %m to i8
  %r = call i8 @llvm.umax.i8(i8 %n, i8 1)
  ret i8 %r
}

; expect: refuted value
define i8 @src_wrong_in_the_second_round(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %next
}
define i8 @tgt_wrong_in_the_second_round(i8 %n) {
  ret i8 1
}

; expect: unknown no execution ends
define i8 @src_target_never_ends() {
  ret i8 0
}
define i8 @tgt_target_never_ends() {
entry:
  br label %loop
loop:
  br label %loop
}

; expect: refuted value
define i8 @src_entered_past_the_header(i1 %c) {
  br i1 false, label %a, label %b
a:
  br label %b
b:
  br i1 %c, label %out, label %a
out:
  ret i8 0
}
define i8 @tgt_entered_past_the_header(i1 %c) {
  ret i8 1
}

; expect: refuted value
define i8 @src_entered_at_the_header(i1 %c) {
  br i1 true, label %a, label %b
a:
  br label %b
b:
  br i1 %c, label %out, label %a
out:
  ret i8 0
}
define i8 @tgt_entered_at_the_header(i1 %c) {
  ret i8 1
}
