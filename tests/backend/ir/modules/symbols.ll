; All that stands outside functions, and debug information.
source_filename = "a;b.c"
module asm "nop"

%node = type { ptr, <{ i8, i16 }> }
%hidden = type opaque

$shared = comdat any

@text = private unnamed_addr constant [6 x i8] c"a; \22}\00", align 1
@ring = dso_local global %node { ptr @ring, <{ i8, i16 }> <{ i8 1, i16 2 }> }, section ".d", align 8
@outside = external thread_local(initialexec) global %hidden
@0 = internal global half 0xH3C00
@1 = global i64 ptrtoint (ptr getelementptr (i8, ptr @text, i64 2) to i64)
@other = alias i64, ptr @1
@unused = global i8 0

define linkonce_odr hidden fastcc i32 @shared(i32 %x) unnamed_addr #0 comdat align 16 {
  ret i32 %x
}

define i32 @"caf\C3\A9"(ptr byval(%node) %p, ptr %f) #0 !dbg !5 {
  %local = alloca i32
  call void @llvm.lifetime.start.p0(ptr %local)
    #dbg_value(ptr %p, !8, !DIExpression(DW_OP_plus_uconst, 1), !9)
  %a = load i32, ptr @other, align 4, !dbg !9, !tbaa !10
  %b = tail call fastcc i32 @shared(i32 %a) #1, !dbg !9
  %c = call i32 (ptr, ...) @print(ptr @text, ptr @ring, ptr @outside, i32 %b)
  call void %f(ptr %p) [ "deopt"(i32 %c) ]
  call void asm sideeffect "nop; nop", "~{memory}"()
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr %p, i64 4, i1 false)
  ret i32 %c
}

declare i32 @print(ptr readonly, ...) nounwind

attributes #0 = { nounwind alignstack=16 "frame-pointer"="all" "bare" }
attributes #1 = { cold }

!llvm.dbg.cu = !{!3}
!llvm.module.flags = !{!2}

!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompileUnit(language: DW_LANG_C11, file: !4, emissionKind: FullDebug)
!4 = !DIFile(filename: "a;b.c", directory: "")
!5 = distinct !DISubprogram(name: "define", file: !4, type: !6, spFlags: DISPFlagDefinition, unit: !3)
!6 = !DISubroutineType(types: !7)
!7 = !{null}
!8 = !DILocalVariable(name: "p", scope: !5)
!9 = !DILocation(line: 1, scope: !5)
!10 = !{!11, !11, i64 0}
!11 = !{!"int", !12, i64 0}
!12 = !{!"root"}
