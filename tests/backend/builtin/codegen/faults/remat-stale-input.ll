define i64 @f(i64 %x, i64 %y) {
  %next = add i64 %x, 1
  %difference = sub i64 %x, %y
  %result = xor i64 %next, %difference
  ret i64 %result
}
