"""The optimizations pay, and hold back where they must."""

import pytest

from backend.builtin.context import Context
from backend.builtin.machine_passes.coalescer import coalesce
from backend.builtin.machines import MACHINES
from backend.compiler import Options
from tests.backend.builtin.codegen.compiling import (
    TARGETS,
    after,
    final_opcodes,
    machine_function,
    opcodes,
    trace_of,
)

on_both = pytest.mark.parametrize("target", TARGETS)
ZEROING_MOVE = {"aarch64": "ORRWrs", "x86_64": "MOV32rr"}


def function(body, arguments="i32 %a, i32 %b, i64 %x, i1 %c, ptr %p", result="i64"):
    return f"define {result} @f({arguments}) {{\nentry:\n{body}\n}}"


def diamond(left, right):
    return function(f"""br i1 %c, label %left, label %right
        left:
          %l = {left}
          br label %join
        right:
          %r = {right}
          br label %join
        join:
          %s = phi i32 [%l, %left], [%r, %right]
          %z = zext i32 %s to i64
          ret i64 %z""")


def zeroing_moves(text, target):
    """Before allocation, where such a move cannot be mistaken for a copy."""
    trace = trace_of(text, target=target)
    return opcodes(after(trace, "register-coalescer")).count(ZEROING_MOVE[target])


@pytest.mark.parametrize(
    ("target", "expected"), [("aarch64", ["ADDWri", "RET"]), ("x86_64", ["LEA64_32r", "RET64"])]
)
def test_zext_of_an_add_is_only_the_add(target, expected):
    text = function("%s = add i32 %a, 5\n%z = zext i32 %s to i64\nret i64 %z")
    assert final_opcodes(text, target=target) == expected


@on_both
def test_no_move_for_real_instructions_in_other_blocks(target):
    assert zeroing_moves(diamond("add i32 %a, %b", "xor i32 %a, %b"), target) == 0


@on_both
def test_a_move_if_one_path_truncates(target):
    assert zeroing_moves(diamond("add i32 %a, %b", "trunc i64 %x to i32"), target) == 1


@on_both
def test_no_move_around_a_loop(target):
    text = function("""br label %loop
        loop:
          %i = phi i32 [0, %entry], [%j, %loop]
          %j = add i32 %i, %b
          %more = icmp ult i32 %j, %a
          br i1 %more, label %loop, label %exit
        exit:
          %z = zext i32 %i to i64
          ret i64 %z""")
    assert zeroing_moves(text, target) == 0


@on_both
def test_zext_of_a_truncate_is_one_move(target):
    text = function("%t = trunc i64 %x to i32\n%z = zext i32 %t to i64\nret i64 %z", "i64 %x")
    assert final_opcodes(text, target=target)[:-1] == [ZEROING_MOVE[target]]


@pytest.mark.parametrize(
    ("target", "extension", "load"),
    [
        ("aarch64", "sext", "LDRSHXroX"),
        ("aarch64", "zext", "LDRHHroX"),
        ("x86_64", "sext", "MOVSX64rm16"),
        ("x86_64", "zext", "MOVZX32rm16"),
    ],
)
def test_address_and_extension_fold_into_the_load(target, extension, load):
    text = function(f"""%q = getelementptr i16, ptr %p, i64 %x
        %v = load i16, ptr %q
        %z = {extension} i16 %v to i64
        ret i64 %z""")
    assert final_opcodes(text, target=target)[:-1] == [load]


@pytest.mark.parametrize(
    ("target", "bits", "expected"),
    [("x86_64", 8, "MOV8rr"), ("x86_64", 16, "MOV16rr"), ("aarch64", 32, "BFMXri")],
)
def test_an_insert_is_one_instruction(target, bits, expected):
    body = f"""%k = and i64 %x, {-(2**bits)}
        %w = zext i{bits} %y to i64
        %r = or i64 %w, %k
        ret i64 %r"""
    code = final_opcodes(function(body, f"i64 %x, i{bits} %y"), target=target)
    assert [opcode for opcode in code[:-1] if opcode != "MOV64rr"] == [expected]


def test_a_dot_product_is_udot():
    text = function("""%v = bitcast i64 %x to <8 x i8>
        %w = zext <8 x i8> %v to <8 x i32>
        %m = mul <8 x i32> %w, %w
        %s = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %m)
        %z = zext i32 %s to i64
        ret i64 %z""")
    text += "\ndeclare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>)"
    assert final_opcodes(text, target="aarch64")[-5:-1] == [
        "UDOTv8i8",
        "ADDPv2i32",
        "FMOVDXr",
        "ORRWrs",
    ]


def pressure(constant):
    """Three values are live, and the constant is needed before and after that."""
    body = f"""%u = mul i64 %x, {constant}
        %v = xor i64 %u, %x
        %w = mul i64 %u, %v
        %s = xor i64 %w, %x
        %t = mul i64 %s, %v
        %r = mul i64 %t, {constant}
        ret i64 %r"""
    return function(body, "i64 %x")


@pytest.mark.parametrize(("target", "move"), [("aarch64", "MOVi64imm"), ("x86_64", "MOV64ri32")])
def test_a_cheap_constant_is_recomputed_instead_of_spilled(target, move):
    allocated = after(trace_of(pressure(77), target=target, registers=3), "regalloc")
    assert opcodes(allocated).count(move) == 2
    assert not allocated.frame


def test_a_dear_constant_is_spilled():
    dear = after(trace_of(pressure(0x1234_5678_9ABC), registers=3), "regalloc")
    assert opcodes(dear).count("MOVi64imm") == 1
    assert len(dear.frame) == 1


def coalesced(target, body):
    code, machine = machine_function(target, body), MACHINES[target]
    coalesce(code, machine, Context(Options(), machine.costs))
    return opcodes(code)


@pytest.mark.parametrize(
    ("definition", "recomputed"),
    [
        ("ADDXri %0:gpr64, 1, 0", True),
        ("SUBXri %0:gpr64, 0, 0", True),
        ("ADDXri %0:gpr64, 1, 12", False),
        ("ADDXri %0:gpr64, 0, 12", False),
        ("ADDSXri %0:gpr64, 1, 0, implicit-def dead $nzcv", False),
        ("SUBSXri %0:gpr64, 1, 0, implicit-def dead $nzcv", False),
        ("ADDXri %stack.0, 0, 0", False),
    ],
)
def test_which_adds_are_recomputed(definition, recomputed):
    code = coalesced(
        "aarch64",
        f"""%0:gpr64 = COPY $x1
        %1:gpr64 = {definition}
        $x0 = COPY %1:gpr64
        RET_ReallyLR implicit $x0""",
    )
    assert code.count("COPY") == (1 if recomputed else 2)


@pytest.mark.parametrize(("reader", "expected"), [("CMOV32rr", "COPY"), ("ADD32rr", "MOV32r0")])
def test_the_zeroing_xor_moves_only_where_the_flags_are_dead(reader, expected):
    flags = "4, implicit $eflags" if reader == "CMOV32rr" else "implicit-def $eflags"
    code = coalesced(
        "x86_64",
        f"""%0:gr32 = MOV32r0 implicit-def $eflags
        CMP32rr $edi, $esi, implicit-def $eflags
        $eax = COPY %0:gr32
        $eax = {reader} $eax(tied-def 0), $edi, {flags}
        RET 0, $eax""",
    )
    assert code[code.index("CMP32rr") + 1] == expected


def test_a_byte_write_interferes_only_with_a_live_byte():
    body = """%0:gr64 = COPY $rdi
        %1:gr64 = COPY %0:gr64
        %1.sub_8bit:gr64 = COPY $sil
        MOV{}mr $rdx, 1, $noreg, 0, $noreg, %{}
        $rax = COPY %1:gr64
        RET 0, $rax"""
    assert coalesced("x86_64", body.format(8, "0.sub_8bit:gr64")).count("COPY") == 4
    assert coalesced("x86_64", body.format(8, "1.sub_8bit:gr64")).count("COPY") == 3
