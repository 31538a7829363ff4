"""Random functions of any length, in which every instruction counts and none is always poison."""

from collections.abc import Callable
from random import Random

HEAD = "define i32 @{}(ptr noundef %p, i32 noundef %a, i32 noundef %b) {{\nentry:"


class Body:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.lines: list[str] = []
        self.values = ["%a", "%b"]
        self.block = "entry"
        self.size = 1

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")
        self.size += 1

    def let(self, instruction: str) -> str:
        name = f"%v{self.size}"
        self.do(f"{name} = {instruction}")
        return name

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    def mix(self, value: str) -> None:
        """A round of a Feistel cipher: the last two values lose nothing."""
        operation = self.rng.choice(("add", "sub", "xor"))
        self.values.append(self.let(f"{operation} i32 {self.values[-2]}, {value}"))


def arithmetic(body: Body) -> None:
    operation = body.rng.choice(("shl", "lshr", "mul", "or", "and", "sub"))
    body.mix(body.let(f"{operation} i32 {body.values[-1]}, {body.rng.randrange(2, 16)}"))


def addresses(body: Body) -> None:
    """Loads at an index plus a constant."""
    index = body.let(f"add nsw i32 %a, {body.rng.randrange(1, 2000)}")
    wide = body.let(f"sext i32 {index} to i64")
    address = body.let(f"getelementptr inbounds i16, ptr %p, i64 {wide}")
    loaded = body.let(f"load i16, ptr {address}")
    extended = body.let(f"{body.rng.choice(('zext', 'sext'))} i16 {loaded} to i32")
    body.values.append(body.let(f"add i32 {body.values[-1]}, {extended}"))


def stores(body: Body) -> None:
    """Loads and stores that often meet."""
    first, second = (
        body.let(f"getelementptr inbounds i32, ptr %p, i64 {body.rng.randrange(64)}") for _ in "12"
    )
    body.mix(body.let(f"load i32, ptr {first}"))
    body.do(f"store i32 {body.values[-1]}, ptr {second}")


def branches(body: Body) -> None:
    before, (older, value), label = body.block, body.values[-2:], f"b{body.size}"
    test = body.let(f"icmp {body.rng.choice(('slt', 'ugt'))} i32 {value}, %b")
    body.do(f"br i1 {test}, label %{label}.then, label %{label}")
    body.start(f"{label}.then")
    arithmetic(body)
    changed = body.values.pop()
    body.do(f"br label %{label}")
    body.start(label)
    body.values.append(body.let(f"phi i32 [ {older}, %{before} ], [ {changed}, %{label}.then ]"))


SHAPES = (arithmetic, addresses, stores, branches)


def function(name: str, shape: Callable[[Body], None], length: int, rng: Random) -> str:
    body = Body(rng)
    while body.size < length:
        shape(body)
    return "\n".join([HEAD.format(name), *body.lines, f"  ret i32 {body.values[-1]}", "}", ""])
