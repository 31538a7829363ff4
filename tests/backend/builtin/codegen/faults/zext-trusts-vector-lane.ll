define i64 @f(ptr %p, ptr %q) {
  %a = load <8 x i8>, ptr %p, align 1
  %b = load <8 x i8>, ptr %q, align 1
  %x = zext <8 x i8> %a to <8 x i32>
  %y = zext <8 x i8> %b to <8 x i32>
  %products = mul <8 x i32> %x, %y
  %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %products)
  %wide = zext i32 %sum to i64
  ret i64 %wide
}

declare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>)
