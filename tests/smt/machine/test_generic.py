"""Each generic opcode against the IR that says the same, on boundary and random values."""

import random
import re
from itertools import product

import pytest

from backend.errors import InputError, UnsupportedError
from backend.ir.listing import ModuleText
from backend.mir.lines import parse_line, parse_type
from backend.mir.model import Function, Register
from backend.targets import target_of
from smt import terms as bv
from smt.ir.execute import execute
from smt.machine.contents import ZERO, Layer, Unknowns
from smt.machine.cpu import Cpu
from smt.machine.registers import Registers
from smt.values import leaves
from smt.world import World
from tests.smt.machine.harness import DATA, PATTERN, ConcreteWorld

TYPES = ("i1", "i11", "i64", "<4 x i16>")
V8, V4, V2 = "<8 x i8>", "<4 x i16>", "<2 x i32>"


def run_generic(code, inputs=(), target="aarch64", strict=False):
    """`inputs` are the type and the value of %a, %b and %c. Gives the cpu."""
    lines = [parse_line(line.strip().replace("(i", "(s").replace("x i", "x s")) for line in code]
    function = Function("t", target_of(target))
    for line in lines:
        function.types |= line.types
    cpu = Cpu(Registers(function, Unknowns(), {}), ConcreteWorld(), strict=strict)
    for name, (type_, value) in zip("abc", inputs, strict=False):
        function.types[f"%{name}"] = parse_type(type_)
        cpu.registers.written[f"%{name}"] = Layer(bv.const(value, 256), 0, ZERO)
    for line in lines:
        cpu.execute(line.instruction)
    return cpu


def result_of(cpu, name="%r"):
    return cpu.registers.read(Register(name))


def draw_lane(rng, width):
    half = 1 << width - 1
    edges = (0, 1, -1, half, half - 1, rng.randrange(width + 2))
    return (rng.choice(edges) if rng.random() < 0.7 else rng.getrandbits(width)) % (2 * half)


def same(arguments, result, generic, *ir, target="aarch64"):
    """A case. The last line of each side gives the result, which it does not name."""
    return pytest.param(arguments, result, generic, ir, target, id=f"{generic} {arguments[0]}")


def call(name, result, *operands):
    return f"call {result} @llvm.{name}({', '.join(operands)})"


def retyped(type_, width):
    return re.sub(r"i\d+", f"i{width}", type_)


def arithmetic(t):
    a, b, c, truth = f"{t} %a", f"{t} %b", f"{t} %c", retyped(t, 1)
    for name in "add sub mul and or xor shl lshr ashr udiv sdiv urem srem".split():
        yield same([t, t], t, f"G_{name.upper()} %a, %b", f"{name} {a}, %b")
    for name in ("smin", "smax", "umin", "umax"):
        yield same([t, t], t, f"G_{name.upper()} %a, %b", call(name, t, a, b))
    for sign, name in product("su", ("add", "sub", "shl")):
        opcode = f"G_{sign}{name}SAT".upper()
        yield same([t, t], t, f"{opcode} %a, %b", call(f"{sign}{name}.sat", t, a, b))
    for name in ("ctpop", "bitreverse", *["bswap"] * (t in ("i64", V4))):
        yield same([t], t, f"G_{name.upper()} %a", call(name, t, a))
    for name in ("abs", "ctlz", "cttz"):
        yield same([t], t, f"G_{name.upper()} %a", call(name, t, a, "i1 false"))
    for name in ("ctlz", "cttz"):
        yield same([t], t, f"G_{name.upper()}_ZERO_UNDEF %a", call(name, t, a, "i1 true"))
    for way in "lr":
        yield same([t] * 3, t, f"G_FSH{way.upper()} %a, %b, %c", call(f"fsh{way}", t, a, b, c))
        yield same([t, t], t, f"G_ROT{way.upper()} %a, %b", call(f"fsh{way}", t, a, a, b))
    for test in ("eq", "ne", "ult", "uge", "sgt", "sle"):
        yield same([t, t], truth, f"G_ICMP intpred({test}), %a, %b", f"icmp {test} {a}, %b")
    yield same([truth, t, t], t, "G_SELECT %a, %b, %c", f"select {truth} %a, {b}, {c}")
    yield same(["i1", t, t], t, "G_SELECT %a, %b, %c", f"select i1 %a, {b}, {c}")
    for sign, name in product("su", ("add", "sub", "mul")):
        opcode, pair = f"G_{sign}{name}O".upper(), f"{{{t}, {truth}}}"
        both = f"%p = {call(f'{sign}{name}.with.overflow', pair, a, b)}"
        yield same(
            [t, t], t, f", %o:_({truth}) = {opcode} %a, %b", both, f"extractvalue {pair} %p, 0"
        )
        generic = f"%v:_({t}), %o:_({truth}) = {opcode} %a, %b; G_FREEZE %o"
        yield same([t, t], truth, generic, both, f"extractvalue {pair} %p, 1")
    for sign in "su":
        byte = retyped(t, 8)
        yield same([t, t], byte, f"G_{sign.upper()}CMP %a, %b", call(f"{sign}cmp", byte, a, b))


def computed_wider(sign, cast):
    def case(generic, *lines, result="i8", third=()):
        wide = [f"%{new} = {cast} i8 %{old} to i16" for new, old in ("xa", "yb")]
        return same(["i8", "i8", *third], result, generic, *wide, *lines)

    def narrowed(name, *lines, by):
        return case(f"{name} %a, %b", *lines, f"%h = ashr i16 %w, {by}", "trunc i16 %h to i8")

    yield narrowed(f"G_{sign}MULH", "%w = mul i16 %x, %y", by=8)
    yield narrowed(f"G_{sign}AVGFLOOR", "%w = add i16 %x, %y", by=1)
    yield narrowed(f"G_{sign}AVGCEIL", "%s = add i16 %x, %y", "%w = add i16 %s, 1", by=1)
    absolute = f"%w = {call('abs', 'i16', 'i16 %s', 'i1 false')}"
    yield narrowed(f"G_ABD{sign}", "%s = sub i16 %x, %y", absolute, by=0)
    for name in ("add", "sub"):
        exact = ["%z = zext i1 %c to i16", f"%s = {name} i16 %x, %y", f"%w = {name} i16 %s, %z"]
        head = f"%v:_(s8), %o:_(s1) = G_{sign}{name.upper()}E %a, %b, %c"
        yield case(f"{head}; G_FREEZE %v", *exact, "trunc i16 %w to i8", third=["i1"])
        lost = ["%n = trunc i16 %w to i8", f"%e = {cast} i8 %n to i16", "icmp ne i16 %e, %w"]
        yield case(f"{head}; G_FREEZE %o", *exact, *lost, result="i1", third=["i1"])
    for which, name in (("%q", "div"), ("%m", "rem")):
        generic = f"%q:_(s8), %m:_(s8) = G_{sign}DIVREM %a, %b; G_FREEZE {which}"
        yield same(["i8", "i8"], "i8", generic, f"{sign.lower()}{name} i8 %a, %b")
    field = ["%h = lshr i32 %a, 5", "%n = trunc i32 %h to i9", f"{cast} i9 %n to i32"]
    yield same(["i32"], "i32", f"{constant(5)}; {constant(9)}; G_{sign}BFX %a, %k5, %k9", *field)


def constant(number):
    return f"%k{number}:_(s32) = G_CONSTANT i32 {number}"


def shuffled(t, generic, *mask, before=""):
    result = re.sub(r"\d+ x", f"{len(mask)} x", t)
    indexes = ", ".join(f"i32 {index}" for index in mask)
    ir = f"shufflevector {t} %a, {t} %b, <{len(mask)} x i32> <{indexes}>"
    return same([t, t], result, f"{before}; {generic}" if before else generic, ir)


def casts():
    for name, narrow, wide in [("zext", V4, "<4 x i32>"), ("sext", "i11", "i64")]:
        yield same([narrow], wide, f"G_{name.upper()} %a", f"{name} {narrow} %a to {wide}")
        yield same([wide], narrow, "G_TRUNC %a", f"trunc {wide} %a to {narrow}")
    yield same([V4], V2, "G_BITCAST %a", f"bitcast {V4} %a to {V2}")
    yield same(["i32"], "i32", "G_SEXT_INREG %a, 5", "%n = trunc i32 %a to i5", "sext i5 %n to i32")
    yield same(["i32"], "i8", "G_EXTRACT %a, 3", "%h = lshr i32 %a, 3", "trunc i32 %h to i8")
    joined = ["%x = zext i8 %a to i16", "%y = zext i8 %b to i16", "%h = shl i16 %y, 8"]
    yield same(["i8", "i8"], "i16", "G_MERGE_VALUES %a, %b", *joined, "or i16 %x, %h")
    generic = "%w:_(s16) = G_ANYEXT %a; G_INSERT %w, %b, 8"
    yield same(["i8", "i8"], "i16", generic, *joined, "or i16 %x, %h")
    for name, bounds in [("S_S", (-128, 127)), ("S_U", (0, 255))]:
        low = f"%l = {call('smax', 'i16', 'i16 %a', f'i16 {bounds[0]}')}"
        high = f"%h = {call('smin', 'i16', 'i16 %l', f'i16 {bounds[1]}')}"
        yield same(["i16"], "i8", f"G_TRUNC_SSAT{name[1:]} %a", low, high, "trunc i16 %h to i8")
    yield same(["i64", "i64"], "i64", "G_PTRMASK %a, %b", "and i64 %a, %b")
    yield same(["i64"], "i64", "G_PTR_MASK %a, 4", "and i64 %a, -16")
    yield same(["i32"], "i32", "G_FCONSTANT float 1.0", f"or i32 0, {0x3F800000}")
    amount = ["%m = urem i64 %b, 11", "%n = trunc i64 %m to i11"]
    rotation = call("fshr", "i11", "i11 %a", "i11 %a", "i11 %n")
    yield same(["i11", "i64"], "i11", "G_ROTR %a, %b", *amount, rotation)
    mask = [f"%t = icmp slt {V4} %a, %b", f"sext <4 x i1> %t to {V4}"]
    yield same([V4, V4], V4, "G_ICMP intpred(slt), %a, %b", *mask)
    word = ["%x = trunc i64 %a to i32", "%y = trunc i64 %b to i32", "%z = sdiv i32 %x, %y"]
    yield same(["i64"] * 2, "i64", "G_DIVW %a, %b", *word, "sext i32 %z to i64", target="riscv64")


def vectors():
    for name in ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"):
        reduction = call(f"vector.reduce.{name}", "i16", f"{V4} %a")
        yield same([V4], "i16", f"G_VECREDUCE_{name.upper()} %a", reduction)
    yield same([V4, "i3"], "i16", "G_EXTRACT_VECTOR_ELT %a, %b", f"extractelement {V4} %a, i3 %b")
    insertion = f"insertelement {V4} %a, i16 %b, i3 %c"
    yield same([V4, "i16", "i3"], V4, "G_INSERT_VECTOR_ELT %a, %b, %c", insertion)
    built = [
        f"%v = insertelement {V2} poison, i32 %a, i32 0",
        f"insertelement {V2} %v, i32 %b, i32 1",
    ]
    yield same(["i32", "i32"], V2, "G_BUILD_VECTOR %a, %b", *built)
    yield same(["i32"], V2, "G_DUP %a", built[0], built[1].replace("%b", "%a"))
    yield shuffled(V4, "G_SHUFFLE_VECTOR %a, %b, shufflemask(7, 0, 5)", 7, 0, 5)
    mask = f"{constant(5)}; {constant(2)}; %m:_({V2}) = G_BUILD_VECTOR %k5, %k2"
    yield shuffled(V4, "G_SHUFFLE_VECTOR %a, %b, %m", 5, 2, before=mask)
    differing = [f"%d = xor {V4} %b, %c", f"%m = and {V4} %d, %a"]
    yield same([V4] * 3, V4, "G_BSP %a, %b, %c", *differing, f"xor {V4} %m, %c")
    yield shuffled(V4, "G_CONCAT_VECTORS %a, %b", *range(8))
    yield shuffled(V4, "G_EXTRACT_SUBVECTOR %a, 2", 2, 3)
    halves = "%l:_(<2 x s16>), %h:_(<2 x s16>) = G_UNMERGE_VALUES %b"
    yield shuffled(V4, "G_INSERT_SUBVECTOR %a, %h, 0", 6, 7, 2, 3, before=halves)
    yield shuffled(V4, "G_ZIP2 %a, %b", 2, 6, 3, 7)
    yield shuffled(V4, "G_UZP1 %a, %b", 0, 2, 4, 6)
    yield shuffled(V4, "G_TRN2 %a, %b", 1, 5, 3, 7)
    yield shuffled(V4, "G_REV32 %a", 1, 0, 3, 2)
    yield shuffled(V4, "G_EXT %a, %b, %k6", 3, 4, 5, 6, before=constant(6))
    yield shuffled(V4, "G_DUPLANE16 %a, %k2", 2, 2, 2, 2, before=constant(2))
    yield same([V4], V4, f"{constant(3)}; G_VASHR %a, %k3", f"ashr {V4} %a, splat (i16 3)")
    wide = [f"%{new} = sext {V8} %{old} to <8 x i32>" for new, old in ("xa", "yb")]
    total = call("vector.reduce.add", "i32", "<8 x i32> %w")
    for body in (
        f"%z:_({V2}) = G_DUP %k0; %v:_({V2}) = G_SDOT %z, %a, %b",
        "%m:_(<8 x s16>) = G_SMULL %a, %b; %v:_(<4 x s32>) = G_SADDLP %m",
        "%m:_(<8 x s16>) = G_INTRINSIC intrinsic(@llvm.aarch64.neon.smull), %a, %b; "
        "%v:_(<4 x s32>) = G_SADDLV %m",
    ):
        generic = f"{constant(0)}; {body}; G_VECREDUCE_ADD %v"
        yield same([V8, V8], "i32", generic, *wide, "%w = mul <8 x i32> %x, %y", total)


def run_ir(arguments, result, lines):
    parameters = ", ".join(
        f"{type_} %{name}" for type_, name in zip(arguments, "abc", strict=False)
    )
    body = "\n".join([*lines[:-1], f"%r = {lines[-1]}", f"ret {result} %r"])
    declared = re.findall(r"call (.*? @[\w.]+\(.*\))", body)
    declarations = [
        f"declare {re.sub(r' (%.|true|false|-?[0-9]+)(?=[,)])', '', d)}" for d in declared
    ]
    text = "\n".join([f"define {result} @f({parameters}) {{", body, "}", *declarations])
    function = ModuleText(text).definitions["f"].function
    return execute(function, World(function), "source", 2)


CASES = [
    *[case for type_ in TYPES for case in arithmetic(type_)],
    *computed_wider("S", "sext"),
    *computed_wider("U", "zext"),
    *casts(),
    *vectors(),
]


@pytest.mark.parametrize(("arguments", "result", "generic", "ir", "target"), CASES)
def test_an_opcode_agrees_with_the_ir(arguments, result, generic, ir, target):
    """It faults where the IR has undefined behaviour, and gives junk where that gives poison."""
    behaviour, rng = run_ir(arguments, result, ir), random.Random(generic)
    *code, last = generic.split("; ")
    code.append(f"%r:_({result}){last if last[0] == ',' else ' = ' + last}")
    for _ in range(16):
        values, inputs = {}, []
        for position, type_ in enumerate(arguments):
            count, width, _ = parse_type(type_)
            lanes = [draw_lane(rng, width) for _ in range(count)]
            values |= {f"argument {position}.{index}": lane for index, lane in enumerate(lanes)}
            inputs.append((type_, sum(lane << index * width for index, lane in enumerate(lanes))))
        model, cpu = bv.Assignment(values), run_generic(code, inputs, target)
        if target == "aarch64":
            assert cpu.world.faulted != bool(model[behaviour.defined]), inputs
        if model[behaviour.defined]:
            wanted = [None if model[x.poison] else model[x.bits] for x in leaves(behaviour.result)]
            seen = bv.split(result_of(cpu), parse_type(result).lane_width)
            assert [lane.data if lane.op == "const" else None for lane in seen] == wanted, inputs


@pytest.mark.parametrize(
    ("code", "value", "is_junk"),
    [
        ("G_ASSERT_ZEXT %a, 8", 255, False),
        ("G_ASSERT_ZEXT %a, 8", 256, True),
        ("G_ASSERT_SEXT %a, 8", 0xFFFFFF80, False),
        ("G_ASSERT_SEXT %a, 8", 128, True),
        ("G_ASSERT_ALIGN %a, 16", 48, False),
        ("G_ASSERT_ALIGN %a, 16", 8, True),
        ("G_UBFX %a, %a, %a", 0, True),
        ("G_UBFX %a, %a, %a", 17, True),
        ("nsw G_ADD %a, %a", 1 << 30, True),
        ("exact G_LSHR %a, %a", 1, True),
        ("disjoint G_OR %a, %a", 0, False),
        ("G_IMPLICIT_DEF", 0, True),
    ],
)
def test_what_is_undefined_or_falsely_promised_is_junk(code, value, is_junk):
    result = result_of(run_generic([f"%r:_(s32) = {code}"], [("s32", value)], strict=True))
    assert result.op != "const" if is_junk else result.data == value


@pytest.mark.parametrize("size", ["2", "(s16)"])
def test_accesses_take_their_size_from_the_memory_operand(size):
    code = [
        f"%p:_(p0) = G_INDEXED_STORE %b, %a, %c, 1 :: (volatile store {size} into %ir.p)",
        f"%r:_(s32) = G_SEXTLOAD %p :: (load {size})",
        f"%z:_(s32), %q:_(p0) = G_INDEXED_ZEXTLOAD %p, %c, 0 :: (load {size})",
        f"%any:_(s32) = G_LOAD %p :: (load {size})",
    ]
    cpu = run_generic(code, [("p0", DATA), ("s32", 0x12348765), ("s64", 4)])
    assert cpu.world.memory == PATTERN[:4] + b"\x65\x87" + PATTERN[6:]
    assert [result_of(cpu, name).data for name in ("%r", "%z", "%q")] == [
        0xFFFF8765,
        0x8765,
        DATA + 8,
    ]
    assert result_of(cpu, "%any").op != "const"


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("G_ICMP intpred(odd), %a, %a", InputError, "no integer predicate"),
        ("G_EXTRACT %a, 8", InputError, "bits that its operand lacks"),
        ("G_MERGE_VALUES %a, %a", InputError, "do not fit"),
        ("G_CONSTANT i32 x", InputError, "no integer"),
        ("G_LOAD %a", UnsupportedError, "unknown size"),
        ("G_INTRINSIC intrinsic(@llvm.frameaddress)", UnsupportedError, "llvm.frameaddress"),
        ("G_FADD %a, %a", UnsupportedError, "G_FADD"),
    ],
)
def test_a_refusal_names_its_cause(code, error, message):
    with pytest.raises(error, match=message):
        run_generic([f"%r:_(s32) = {code}"], [("s32", 1)])
