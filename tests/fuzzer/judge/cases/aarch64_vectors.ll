declare i64 @llvm.ctpop.i64(i64)
declare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>)
declare i8 @llvm.vector.reduce.umax.v8i8(<8 x i8>)

define i64 @count(i64 %x) {
  %ones = call i64 @llvm.ctpop.i64(i64 %x)
  ret i64 %ones
}

define i64 @dot(<8 x i8> %a, <8 x i8> %b) {
  %x = sext <8 x i8> %a to <8 x i32>
  %y = sext <8 x i8> %b to <8 x i32>
  %products = mul <8 x i32> %x, %y
  %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %products)
  %wide = zext i32 %sum to i64
  ret i64 %wide
}

define i8 @narrowed(<8 x i16> %a) {
  %high = lshr <8 x i16> %a, <i16 3, i16 3, i16 3, i16 3, i16 3, i16 3, i16 3, i16 3>
  %bytes = trunc <8 x i16> %high to <8 x i8>
  %most = call i8 @llvm.vector.reduce.umax.v8i8(<8 x i8> %bytes)
  ret i8 %most
}

define <4 x i32> @blend(<4 x i32> %a, <4 x i32> %b) {
  %less = icmp slt <4 x i32> %a, %b
  %sum = add <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>
  %mixed = shufflevector <4 x i32> %sum, <4 x i32> %b, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %chosen = select <4 x i1> %less, <4 x i32> %mixed, <4 x i32> %a
  ret <4 x i32> %chosen
}

define <8 x i16> @two_register_table(<8 x i16> %a, <8 x i16> %b) {
  %mixed = shufflevector <8 x i16> %a, <8 x i16> %b, <8 x i32> <i32 9, i32 2, i32 15, i32 0, i32 0, i32 12, i32 7, i32 8>
  ret <8 x i16> %mixed
}

define i16 @any_lane(<8 x i16> %a, i16 %new, i32 %i) {
  %changed = insertelement <8 x i16> %a, i16 %new, i32 5
  %lane = extractelement <8 x i16> %changed, i32 %i
  ret i16 %lane
}

define <4 x i32> @half_of_a_table(<8 x i16> %a, <8 x i16> %b) {
  %sum = add <8 x i16> %a, %b
  %mixed = shufflevector <8 x i16> %a, <8 x i16> %sum, <8 x i32> <i32 9, i32 2, i32 15, i32 0, i32 0, i32 12, i32 7, i32 8>
  %x = shufflevector <8 x i16> %mixed, <8 x i16> %mixed, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %y = shufflevector <8 x i16> %sum, <8 x i16> %sum, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %wide.x = sext <4 x i16> %x to <4 x i32>
  %wide.y = sext <4 x i16> %y to <4 x i32>
  %products = mul <4 x i32> %wide.x, %wide.y
  ret <4 x i32> %products
}
