define i64 @f(i64 %x) {
  %low = trunc i64 %x to i32
  %wide = zext i32 %low to i64
  ret i64 %wide
}
