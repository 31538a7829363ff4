define i64 @f(i64 %x) {
  %result = add i64 %x, 4096
  ret i64 %result
}
