define i64 @f(i16 %x, i1 %c) {
entry:
  %wide = sext i16 %x to i64
  %low = trunc i64 %wide to i32
  br i1 %c, label %extend, label %other

extend:
  %result = zext i32 %low to i64
  ret i64 %result

other:
  ret i64 %wide
}
