"""Random functions with random flags and edge constants, of the three kinds that are fuzzed.

They owe nothing to the fuzzer's own generator. Many are poison on most inputs, or fold away.
"""

from random import Random

from benchmarks.shapes import Body

ARGUMENTS = {8: "%c", 16: "%d", 32: "%a", 64: "%b"}
PARAMETERS = ", ".join(f"i{width} noundef {name}" for width, name in ARGUMENTS.items())
WRAPPING = ("", "nsw", "nsw", "nuw", "nuw nsw")
FLAGS = dict.fromkeys(("add", "sub", "mul", "shl"), WRAPPING) | {"or": ("", "disjoint")}
FLAGS |= dict.fromkeys(("lshr", "ashr"), ("", "", "exact"))


def constant(rng: Random, width: int) -> int:
    edge = 1 << width - 1
    return rng.choice((1, 2, 3, 4, 5, 7, 8, 12, 16, 31, 100, -1, -2, -8, edge - 1, -edge))


def step(body: Body, operations: str, width: int, value: str, other: str = "") -> str:
    rng = body.rng
    operation = rng.choice(operations.split())
    operand = other if other and rng.random() < 0.4 else constant(rng, width)
    if operation in ("mul", "shl", "lshr", "ashr", "udiv"):
        operand = rng.randrange(2, 8)
    flags = rng.choice(FLAGS.get(operation, ("",)))
    return body.let(f"{operation} {flags} i{width} {value}, {operand}")


def resize(body: Body, value: str, width: int, wanted: int) -> str:
    cast = "trunc" if wanted < width else body.rng.choice(("sext", "zext"))
    return value if wanted == width else body.let(f"{cast} i{width} {value} to i{wanted}")


def arith(body: Body, length: int) -> tuple[str, str]:
    rng, recent = body.rng, {width: [name] for width, name in ARGUMENTS.items()}
    width = rng.choice(list(recent))
    while body.size < length:
        value, other, roll = recent[width][-1], rng.choice(recent[width][-3:]), rng.random()
        if roll < 0.25:
            value = resize(body, value, width, width := rng.choice(list(recent)))
        elif roll < 0.35:
            predicate = rng.choice(("eq", "ne", "ult", "ugt", "slt", "sgt"))
            test = body.let(f"icmp {predicate} i{width} {value}, {constant(rng, width)}")
            value = body.let(f"select i1 {test}, i{width} {value}, i{width} {other}")
        else:
            operations = "add add sub mul shl lshr ashr and or xor xor udiv"
            value = step(body, operations, width, value, other)
        recent[width].append(value)
    return f"i{width}", recent[width][-1]


def ext(body: Body, length: int) -> tuple[str, str]:
    rng, total = body.rng, "%b"
    while body.size < length:
        width = rng.choice((8, 16, 32))
        address = body.let(f"getelementptr inbounds i8, ptr %p, i64 {body.size}")
        value = body.let(f"load i{width}, ptr {address}, align 1")
        for _ in range(rng.randint(1, 3)):
            value = step(body, "add add sub mul shl lshr and or xor", width, value)
        wide = resize(body, value, width, 64)
        total = body.let(f"{rng.choice(('add', 'xor'))} i64 {total}, {wide}")
    return "i64", total


def gep(body: Body, length: int) -> tuple[str, str]:
    rng, pointer, earlier = body.rng, "%p", {32: ["%a"], 64: ["%b"]}
    while body.size < length:
        width = rng.choice((32, 32, 64))
        known = earlier[width]
        known.append(step(body, "add add add sub or", width, rng.choice(known), rng.choice(known)))
        index = resize(body, known[-1], width, 64)
        element = rng.choice(("i8", "i32", "[12 x i32]", "{ i32, [6 x i16], i64 }"))
        flag = rng.choice(("", "inbounds", "inbounds"))
        pointer = body.let(f"getelementptr {flag} {element}, ptr {pointer}, i64 {index}")
    return ("ptr", pointer) if rng.getrandbits(1) else ("i8", body.let(f"load i8, ptr {pointer}"))


KINDS = {"arith": (arith, (12, 45)), "ext": (ext, (12, 30)), "gep": (gep, (6, 14))}
"""Each with a small and a large length."""


def module(kind: str, length: int, count: int, rng: Random) -> str:
    lines = ['target triple = "aarch64-linux-gnu"']
    for index in range(count):
        body = Body(rng)
        type_, result = KINDS[kind][0](body, length)
        head = f"define {type_} @f{index}(ptr noundef %p, {PARAMETERS}) {{"
        lines += [head, *body.lines, f"  ret {type_} {result}", "}"]
    return "\n".join([*lines, ""])
