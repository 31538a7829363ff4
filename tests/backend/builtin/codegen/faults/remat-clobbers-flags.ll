define i32 @f(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  %result = select i1 %less, i32 %x, i32 0
  ret i32 %result
}
