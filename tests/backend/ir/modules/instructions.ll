; Every form of instruction.
target datalayout = "e-m:e-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

%pair = type { i8, [2 x i32] }

define zeroext i8 @integers(i32 noundef %a, i32, i64 signext %c) {
  %2 = add nuw nsw i32 %a, %0
  sdiv exact i32 %2, -7
  %wide = zext i32 %3 to i128
  %big = xor i128 %wide, u0xFFFFFFFFFFFFFFFFF
  %less = icmp slt i128 %big, 5
  %pick = select i1 %less, i64 %c, i64 undef
  %low = trunc i64 %pick to i8
  %sum = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %low, i8 1)
  %again = insertvalue { i8, i1 } %sum, i1 true, 1
  %out = extractvalue { i8, i1 } %again, 0
  ret i8 %out
}

define ptr @memory(ptr nonnull align 8 dereferenceable(24) %p, i32 %i, i1 %c) {
entry:
  %slot = alloca %pair, i32 2, align 4
  %field = getelementptr inbounds %pair, ptr %p, i32 %i, i32 1, i64 1
  %v = load volatile i32, ptr %field, align 4, !range !0
  store i32 %v, ptr %slot
  %next = load atomic ptr, ptr %p syncscope("singlethread") acquire, align 8
  store ptr %field, ptr %next, align 8
  %same = icmp eq ptr %field, %slot
  %either = select i1 %same, ptr %field, ptr %next
  br i1 %c, label %loop, label %done

loop:
  %at = phi ptr [ %either, %entry ], [ %step, %loop ], [ %step, %loop ]
  %step = getelementptr i16, ptr %at, i64 1
  %n = ptrtoint ptr %step to i8
  switch i8 %n, label %done [
    i8 0, label %loop
    i8 -1, label %loop
  ]

done:
  %r = phi ptr [ null, %entry ], [ %step, %loop ]
  ret ptr %r
}

define i32 @vectors(<4 x i32> %v, ptr %p) {
  %w = insertelement <4 x i32> %v, i32 1, i64 2
  %s = shufflevector <4 x i32> %w, <4 x i32> zeroinitializer, <2 x i32> <i32 7, i32 undef>
  %each = getelementptr i32, ptr %p, <2 x i32> %s
  %one = extractelement <2 x ptr> %each, i32 0
  store <2 x i32> %s, ptr %one
  %m = mul <4 x i32> %v, splat (i32 3)
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %m)
  ret i32 %r
}

define i1 @floats(float %x) {
  %a = fadd nnan ninf float %x, 1.5
  %b = fneg float %a
  %d = fpext float %b to double
  %c = fcmp olt double %d, 0x7FF0000000000000
  ret i1 %c
}

define void @jumps(i1 %c) {
  %to = select i1 %c, ptr blockaddress(@jumps, %1), ptr blockaddress(@jumps, %"an exit")
  indirectbr ptr %to, [label %1, label %"an exit"]
1:
  unreachable
"an exit":
  ret void
}

declare { i8, i1 } @llvm.sadd.with.overflow.i8(i8, i8)

!0 = !{i32 0, i32 10}
