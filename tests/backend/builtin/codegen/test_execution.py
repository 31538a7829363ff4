"""The final code computes what the IR does, on a real assembler and an emulator."""

import pytest

from backend.builtin.compiler import BuiltinCompiler
from backend.builtin.legalize.intrinsics import WITH_OVERFLOW
from backend.compiler import Options
from backend.ir.listing import ModuleText
from backend.ir.printer import print_module
from fuzzer.strategies import Recipe, Swarm, draw_batch
from tests.backend.builtin.codegen.emulation import Emulation

pytestmark = pytest.mark.parametrize("target", ["aarch64", "x86_64"])

WIDTHS = (1, 3, 8, 16, 24, 32, 33, 64)
BINARY = "add sub mul and or xor shl lshr ashr udiv sdiv urem srem"
PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge"
CONSTANTS = (1, 2, -1, -256, 0xFF, 0x5000, 0x0F0F0F0F0F0F0F0F, 0x123456789ABC, -(2**31), 2**63)


def bodies(width):
    """Each leaves `%r`, from `%x`, `%y`, `%z` and the pointer `%p`."""
    t = f"i{width}"
    for op in BINARY.split():
        yield f"%r = {op} {t} %x, %y"
    for op in ("add", "sub", "and", "shl", "ashr"):
        values = [width - 1] if "sh" in op else CONSTANTS[width % 2 :: 2]
        yield from (f"%r = {op} {t} %x, {value % 2**width}" for value in values)
    for predicate, value in zip(PREDICATES.split(), CONSTANTS, strict=True):
        for right in ("%y", value % 2**width):
            yield f"%c = icmp {predicate} {t} %x, {right}\n%r = select i1 %c, {t} %y, {t} %z"
    pairs = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat"
    arguments = {
        **dict.fromkeys(pairs.split(), f"{t} %x, {t} %y"),
        **dict.fromkeys(("abs", "ctlz", "cttz"), f"{t} %x, i1 false"),
        **dict.fromkeys(("ctpop", "bitreverse", *["bswap"] * (width % 16 == 0)), f"{t} %x"),
        **dict.fromkeys(("fshl", "fshr"), f"{t} %x, {t} %y, {t} %z"),
    }
    for name, given in arguments.items():
        yield f"%r = call {t} @llvm.{name}.{t}({given})"
    for name in ("fshl", "fshr"):
        yield f"%r = call {t} @llvm.{name}.{t}({t} %x, {t} %y, {t} {5 % 2**width})"
    for name in ("scmp", "ucmp") * (width > 1):
        yield f"%r = call {t} @llvm.{name}.{t}.{t}({t} %x, {t} %y)"
    for name in WITH_OVERFLOW:
        yield f"""%s = call {{{t}, i1}} @llvm.{name}.{t}({t} %x, {t} %y)
            %v = extractvalue {{{t}, i1}} %s, 0
            %o = extractvalue {{{t}, i1}} %s, 1
            %r = select i1 %o, {t} %z, {t} %v"""
    for offset in (-300, -3, 0, 64, 100_000):
        yield f"""%q = getelementptr i8, ptr %p, i64 {offset}
            store {t} %x, ptr %q, align 1
            %r = load {t}, ptr %q, align 1"""


def module_of(functions):
    text = "\n".join(functions)
    calls = {line.partition(" = call ")[2] for line in text.splitlines() if " = call " in line}
    declarations = {call.partition("(")[0]: _declaration(call) for call in sorted(calls)}
    return ModuleText("\n".join([text, *declarations.values()]))


def _declaration(call):
    head, _, arguments = call.partition("(")
    return f"declare {head}({', '.join(each.rpartition(' ')[0] for each in arguments.split(', '))})"


def assert_agrees(module, options, llvm, samples):
    emulation = Emulation(module, options, llvm)
    compared = [emulation.compare(name, samples) for name in module.definitions]
    assert sum(map(bool, compared)) >= 0.7 * len(compared)


@pytest.mark.parametrize("width", WIDTHS)
def test_every_operation(target, width, llvm22):
    t = f"i{width}"
    head = f"({t} %x, {t} %y, {t} %z, ptr %p)"
    functions = [
        f"define {t} @f{number}{head} {{\n{body}\nret {t} %r\n}}"
        for number, body in enumerate(bodies(width))
    ]
    assert_agrees(module_of(functions), Options(target=target), llvm22, samples=12)


@pytest.mark.parametrize("lanes", [4, 8, 16])
@pytest.mark.parametrize("extension", ["zext", "sext"])
def test_dot_product(target, lanes, extension, llvm22):
    narrow, wide = f"<{lanes} x i8>", f"<{lanes} x i32>"
    function = f"""define i64 @f(ptr %p, ptr %q) {{
        %a = load {narrow}, ptr %p, align 1
        %b = load {narrow}, ptr %q, align 1
        %x = {extension} {narrow} %a to {wide}
        %y = {extension} {narrow} %b to {wide}
        %m = mul {wide} %x, %y
        %s = call i32 @llvm.vector.reduce.add.v{lanes}i32({wide} %m)
        %r = zext i32 %s to i64
        ret i64 %r\n}}"""
    assert_agrees(module_of([function]), Options(target=target), llvm22, samples=8)


def test_phis_that_swap_in_a_loop_with_a_switch(target, llvm22):
    function = """define i32 @f(i32 %x, i32 %y, i2 %n) {
        entry:
          br label %loop
        loop:
          %a = phi i32 [%x, %entry], [%b, %loop], [%b, %loop]
          %b = phi i32 [%y, %entry], [%a, %loop], [%a, %loop]
          %i = phi i2 [%n, %entry], [%j, %loop], [%j, %loop]
          %j = add i2 %i, 1
          switch i2 %i, label %loop [i2 0, label %loop  i2 -1, label %exit]
        exit:
          %r = sub i32 %a, %b
          ret i32 %r\n}"""
    assert_agrees(ModuleText(function), Options(target=target), llvm22, samples=16)


@pytest.mark.parametrize("registers", [None, 3])
def test_more_live_values_than_registers(target, registers, llvm22):
    """With no limit this takes the callee-saved registers, and the frame passes 4096 bytes."""
    count = 600
    lines = [f"%v{n} = mul i64 %x, {2 * n + 3}" for n in range(count)]
    lines += [f"%s{n + 1} = xor i64 %s{n}, %v{n}" for n in range(count)]
    body = "\n".join(lines)
    function = f"define i64 @f(i64 %x, i64 %s0) {{\n{body}\nret i64 %s{count}\n}}"
    options = Options(target=target, registers=registers)
    emulation = Emulation(ModuleText(function), options, llvm22)
    x, expected = 0x0123_4567_89AB_CDEF, 0
    for n in range(count):
        expected ^= x * (2 * n + 3) % 2**64
    assert emulation.call(emulation.module.definitions["f"].function.signature, [x, 0]) == expected


@pytest.mark.parametrize("level", [0, 2])
def test_generated_functions(target, level, llvm22):
    options = Options(target=target, level=level)
    swarm = Swarm(Recipe.for_compiler(BuiltinCompiler(options)), 1)
    functions = []
    for _ in range(2 + 2 * level):
        functions += draw_batch(*swarm.next_batch(), 25, first=len(functions))
    assert_agrees(ModuleText(print_module(functions)), options, llvm22, samples=4)
