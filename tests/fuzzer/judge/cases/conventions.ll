; Functions that LLVM compiles correctly, and that between them use all of the machine model.

@counter = global i32 5
@hidden = internal global [4 x i64] zeroinitializer
@squares = internal constant [4 x i16] [i16 0, i16 1, i16 4, i16 9]
@other = private constant [4 x i16] [i16 7, i16 8, i16 9, i16 10]

declare i32 @many(i32, ptr, i64, i64, i64, i64, i64, i64, i8 signext, i64)
declare void @fill(ptr)
declare void @only(ptr nocapture) memory(argmem: readwrite)
declare zeroext i8 @narrow(i16 signext)
declare i64 @pure(i64) memory(none) nounwind willreturn
declare ptr @pick(ptr)
declare void @die() noreturn

define i32 @stack_arguments(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i8 signext %i, i16 %j, i1 %k) {
  %x = sext i8 %i to i32
  %y = zext i16 %j to i32
  %r = select i1 %k, i32 %x, i32 %y
  ret i32 %r
}

define i128 @pair(i8 %a, i128 %b, i70 zeroext %c) {
  %w = zext i70 %c to i128
  %r = xor i128 %w, %b
  ret i128 %r
}

define { i32, i1 } @aggregate({ i8, i64 } %s, [2 x i32] %t) {
  %a = extractvalue { i8, i64 } %s, 0
  %b = extractvalue [2 x i32] %t, 1
  %w = sext i8 %a to i32
  %r = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %w, i32 %b)
  ret { i32, i1 } %r
}

define signext i3 @odd_result(i3 zeroext %a, i40 signext %b) {
  %t = trunc i40 %b to i3
  %r = sub i3 %a, %t
  ret i3 %r
}

define i128 @library_division(i128 %a, i128 %b) {
  %r = udiv i128 %a, %b
  ret i128 %r
}

define i32 @globals(i64 %v) {
  %old = load i32, ptr @counter
  store i64 %v, ptr getelementptr (i64, ptr @hidden, i64 2)
  %new = add i32 %old, 1
  store i32 %new, ptr @counter
  ret i32 %old
}

define i16 @tables(i64 %i, i1 %c) {
  %table = select i1 %c, ptr @squares, ptr @other
  %at = getelementptr i16, ptr %table, i64 %i
  %r = load i16, ptr %at
  ret i16 %r
}

define i64 @pool(i64 %a) {
  %r = xor i64 %a, 1311768467463790321
  ret i64 %r
}

define i32 @jump_table(i32 %a, ptr %p) {
  switch i32 %a, label %other [ i32 0, label %b0  i32 1, label %b1  i32 2, label %b2
                                i32 3, label %b3  i32 4, label %b4  i32 5, label %b0
                                i32 6, label %b1  i32 7, label %b2  i32 8, label %b3
                                i32 9, label %b4  i32 10, label %b1 i32 11, label %b2
                                i32 12, label %b0 i32 13, label %b3 ]
b0:
  %l = load i32, ptr %p
  ret i32 %l
b1:
  store i32 %a, ptr %p
  ret i32 1
b2:
  %m = shl i32 %a, 4
  ret i32 %m
b3:
  store i8 3, ptr %p
  ret i32 7
b4:
  call void @llvm.trap()
  unreachable
other:
  ret i32 -1
}

define i32 @calls(i32 %a, i64 %b, i8 %c, ptr %p) {
  store i32 %a, ptr %p
  %r = call i32 @many(i32 %a, ptr %p, i64 %b, i64 1, i64 2, i64 3, i64 4, i64 5, i8 signext %c, i64 %b)
  %l = load i32, ptr %p
  %t = trunc i32 %l to i16
  %n = call zeroext i8 @narrow(i16 signext %t)
  %w = zext i8 %n to i32
  %s = add i32 %r, %w
  %u = xor i32 %s, %a
  ret i32 %u
}

define i64 @tail_calls(i64 %a, ptr %f) {
  %small = icmp ult i64 %a, 9
  br i1 %small, label %direct, label %indirect
direct:
  %x = tail call i64 @pure(i64 %a)
  ret i64 %x
indirect:
  %y = tail call i64 %f(i64 7, i64 %a)
  ret i64 %y
}

define i32 @escaping_alloca(i32 %a) {
  %unused = alloca i64
  %p = alloca [3 x i32]
  store i32 %a, ptr %p
  call void @fill(ptr %p)
  %q = getelementptr i32, ptr %p, i64 2
  %r = load i32, ptr %q
  ret i32 %r
}

define i8 @returned_alloca(i8 %a) {
  %p = alloca i8
  %q = call ptr @pick(ptr %p)
  store i8 %a, ptr %p
  %r = load i8, ptr %q
  ret i8 %r
}

define i8 @indexed_alloca(i64 %i, i32 %a, i8 %b) {
  %p = alloca i32
  store i32 %a, ptr %p
  %q = getelementptr i8, ptr %p, i64 %i
  store i8 %b, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

define i32 @argument_memory(ptr %p, ptr %q) {
  store i32 1, ptr %q
  call void @only(ptr %p)
  %r = load i32, ptr %q
  ret i32 %r
}

define void @blocks(ptr %p, ptr %q, i64 %n, i8 %v) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  call void @llvm.memset.p0.i64(ptr %q, i8 %v, i64 %n, i1 false)
  ret void
}

define i32 @speculated(ptr dereferenceable(4) align 4 %p, i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  %l = load i32, ptr %p
  ret i32 %l
no:
  call void @die()
  unreachable
}

define i24 @widened(ptr %p) {
  %l = load i24, ptr %p, align 4
  ret i24 %l
}

define i32 @frozen(i32 %a, i32 %n) {
  %s = shl nsw i32 %a, %n
  %f = freeze i32 %s
  %r = sub i32 %f, %a
  ret i32 %r
}

define i32 @loop(ptr %p, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %head ]
  %sum = phi i32 [ 0, %entry ], [ %total, %head ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %l = load i32, ptr %at
  %total = add i32 %sum, %l
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %head, label %done
done:
  ret i32 %total
}

declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)
declare void @llvm.trap()
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

@second_name = alias i32, ptr @counter
@pointers = internal constant [2 x ptr] [ptr @counter, ptr @hidden]

define i32 @indirect_globals(i64 %i) {
  store i32 3, ptr @second_name
  %at = getelementptr ptr, ptr @pointers, i64 %i
  %p = load ptr, ptr %at
  %r = load i32, ptr %p
  ret i32 %r
}

define i64 @address_of_a_byte() {
  %x = alloca i8
  %r = ptrtoint ptr %x to i64
  ret i64 %r
}
