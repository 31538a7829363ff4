define i32 @f(i32 %x, i32 %y) {
  %difference = sub i32 %x, %y
  %result = xor i32 %difference, %x
  ret i32 %result
}
