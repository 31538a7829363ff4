@table = constant [4 x i16] [i16 3, i16 -7, i16 11, i16 900]
@counter = global i32 0

declare i32 @unknown(i32*, i8 signext)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
declare void @llvm.trap()
declare void @llvm.assume(i1)
declare i32 @llvm.cttz.i32(i32, i1)
declare i32 @llvm.fshl.i32(i32, i32, i32)
declare {i32, i1} @llvm.sadd.with.overflow.i32(i32, i32)

define i32 @globals(i64 %i) {
  %p = getelementptr inbounds [4 x i16], [4 x i16]* @table, i64 0, i64 %i
  %entry = load i16, i16* %p
  %wide = sext i16 %entry to i32
  %old = load i32, i32* @counter
  store i32 %wide, i32* @counter
  ret i32 %old
}

define i32 @frame(i32 %x, i8 %y) {
  %slot = alloca i32
  store i32 %x, i32* %slot
  %got = call i32 @unknown(i32* %slot, i8 signext %y)
  %now = load i32, i32* %slot
  %sum = add i32 %got, %now
  ret i32 %sum
}

define i32 @jump_table(i32 %x, i32 %y) {
  switch i32 %x, label %other [ i32 1, label %a  i32 2, label %b  i32 3, label %c
                                i32 4, label %d  i32 6, label %e ]
a:
  ret i32 %y
b:
  %twice = shl i32 %y, 1
  ret i32 %twice
c:
  %less = sub i32 %y, 9
  ret i32 %less
d:
  %low = and i32 %y, 255
  ret i32 %low
e:
  ret i32 77
other:
  ret i32 0
}

define void @copy(i8* %to, i8* %from, i64 %size) {
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %from, i64 %size, i1 false)
  ret void
}

define void @fill(i8* %to, i8 %byte, i64 %size) {
  call void @llvm.memset.p0i8.i64(i8* %to, i8 %byte, i64 %size, i1 false)
  ret void
}

define void @clear(i8* %to) {
  call void @llvm.memset.p0i8.i64(i8* %to, i8 0, i64 32, i1 false)
  ret void
}

define i32 @checked(i32 %x, i32 %y) {
  %pair = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %x, i32 %y)
  %lost = extractvalue {i32, i1} %pair, 1
  br i1 %lost, label %fail, label %fine
fail:
  call void @llvm.trap()
  unreachable
fine:
  %sum = extractvalue {i32, i1} %pair, 0
  ret i32 %sum
}

define i32 @rotate(i32 %x, i32 %by) {
  %small = icmp ult i32 %by, 32
  call void @llvm.assume(i1 %small)
  %turned = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %by)
  ret i32 %turned
}

define i32 @zeros(i32 %x) {
  %n = call i32 @llvm.cttz.i32(i32 %x, i1 true)
  ret i32 %n
}

define i32 @flag(i1* %p, i1* %q) {
  %b = load i1, i1* %p
  %not = xor i1 %b, true
  store i1 %not, i1* %q
  %wide = zext i1 %b to i32
  ret i32 %wide
}
