define i64 @f(i64 %x, i8 %byte) {
  %rest = and i64 %x, -256
  %low = zext i8 %byte to i64
  %merged = or i64 %rest, %low
  ret i64 %merged
}
