define i64 @f(i32 %a, i64 %x, i64 %y) "passproof-registers"="3" {
  %wide = zext i32 %a to i64
  %sum = add i64 %x, %y
  %mixed = xor i64 %sum, %x
  %more = sub i64 %mixed, %y
  %most = xor i64 %more, %sum
  %result = add i64 %most, %wide
  ret i64 %result
}
