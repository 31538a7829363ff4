"""The C library's functions, whose meaning compilers know and use.

Most are treated as unknown functions, which can prove a pass but cannot refute it. On top of that
comes what the C standard says about those that passes rewrite all the time: the string functions
and the output functions where they are given a literal, and comparisons of a few bytes.
"""

from __future__ import annotations

import re

from backend.ir.model import Attributes, Instruction
from backend.ir.types import I8, IntType, PointerType, Type
from smt import terms as bv
from smt.ir.access import access
from smt.ir.memory import contents, copy_bytes
from smt.ir.run import Run
from smt.memory import origin
from smt.memory.history import Text
from smt.memory.typed import load_scalar
from smt.values import Scalar, Value

_NAMES = re.compile(
    r"""
    (__)?(
        (w?mem|str|stp|wcs)[a-z_0-9]+ | b(cmp|copy|zero) | v?(f|sn?|as|d)?i?(printf|scanf)
      | (m|c|re|v|pv|aligned_|vec_[a-z]+)alloc(f|array)? | (posix_)?memalign
      | free | f?(put|get)(c|s|char|env)(_unlocked)? | f(read|write)(_unlocked)? | ungetc | perror
      | f(d?open|close|flush|seeko?|tello?|eof|error|ileno|stat)(64)? | rewind | clearerr
      | open(64)? | p?(read|write) | l?stat(64)? | unlink
      | remove | rename | chmod | chown | utimes?
      | qsort | system | _?exit | abort | atexit | (ll?)?abs | ato[ifl]l?
      | f[fl]s(ll?)? | [hn]to[hn][ls]
      | is(digit|ascii) | toascii | set(v?buf|jmp) | mkdir | rmdir | fork | exec[lvpe]+
      | (a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|floor|ceil|round|trunc
        |rint|nearbyint|f(abs|min|max|mod|dim)|copysign|ldexp|frexp|modf|hypot|erf|nan)[fl]?
    )(_chk|_finite)?
    | _Z(n[wa]|d[la]).* | __cxa_.* | __isoc\d+_.* | __atomic_.*
    """,
    re.VERBOSE,
)

_TOUCHED: Attributes = {"noundef": "", "nonnull": "", "dereferenceable": "1"}
_USED: Attributes = {"noundef": "", "nocapture": ""}
_READ: Attributes = {**_USED, "readonly": ""}

_POINTER_ARGUMENTS: dict[str, tuple[Attributes, ...]] = {
    **dict.fromkeys(("strlen", "strchr", "strrchr"), (_TOUCHED,)),
    **dict.fromkeys(("strcmp", "strcpy", "stpcpy", "strcat", "strstr", "sprintf"), (_TOUCHED,) * 2),
    **dict.fromkeys(("printf", "puts"), ({**_TOUCHED, **_READ},)),
    "fwrite": (_READ, _USED, _USED, _USED),
    "fputs": (_READ, _USED),
    "fputc": (_USED, _USED),
}
"""What the standard says of their arguments, which passes write down as attributes."""

MAX_COMPARED = 32
"""Bytes. A longer `memcmp` is an unknown function."""

_OUTPUT_FUNCTIONS = ("printf", "puts", "putchar", "fprintf", "fwrite", "fputs", "fputc")


def is_library_function(name: str) -> bool:
    return _NAMES.fullmatch(name) is not None


def argument_attributes(name: str, index: int, type_: Type) -> Attributes:
    known = _POINTER_ARGUMENTS.get(name, ())
    if index < len(known) and isinstance(type_, PointerType):
        return known[index]
    return {"noundef": ""} if name in (*_OUTPUT_FUNCTIONS, "malloc", "calloc") else {}


def function_attributes(name: str) -> Attributes:
    if name == "strlen":
        return {"nounwind": "", "willreturn": "", "memory": "argmem: read"}
    return {"nounwind": "", "nofree": ""} if name in _OUTPUT_FUNCTIONS else {}


def result_attributes(name: str) -> Attributes:
    return {"noundef": ""} if name in _OUTPUT_FUNCTIONS else {}


def computed(run: Run, call: Instruction, name: str, arguments: list[Value]) -> Value | None:
    """Run a function whose result is plain from its arguments. None for any other call."""
    match name, arguments, call.type:
        case "strlen", [string], IntType(width) if (text := _string(run, string)) is not None:
            return Scalar(bv.const(len(text), width))
        case "strcpy", [Scalar(origin=bv.Term()) as to, Scalar() as string], _ if (
            call.type == call.operands[0].type and (text := _string(run, string)) is not None
        ):
            copy_bytes(run, call, to, string, bv.like(to.bits, len(text) + 1))
            return to
        case "memcmp" | "bcmp", [
            Scalar(origin=bv.Term()) as a,
            Scalar(origin=bv.Term()) as b,
            Scalar(bv.Term(op="const", data=count), bv.FALSE),
        ], IntType(width) if count <= MAX_COMPARED and width > 1:
            sides = [_bytes(run, call, pointer, count) for pointer in (a, b)]
            return _comparison(run, list(zip(*sides, strict=True)), width, name == "memcmp")
        case "ffs" | "ffsl" | "ffsll", [Scalar(bits, poison, None)], IntType(width):
            position = bv.ite(bv.eq(bits, 0), bits, bv.ctz(bits) + 1)
            return Scalar(bv.zext(position, width), poison)
    return None


def refined(run: Run, call: Instruction, name: str, arguments: list[Value], answer: Value) -> Value:
    """An unknown answer, made to agree with what the standard says of it."""
    match name, arguments, answer:
        case "strlen", [Scalar(origin=bv.Term()) as string], Scalar(length, poison, None):
            (first,) = _bytes(run, call, string, 1)
            empty = bv.eq(first.bits, 0)
            length = bv.ite(
                empty, bv.like(length, 0), length | bv.zext(bv.eq(length, 0), length.width)
            )
            return Scalar(length, first.poison | ~empty & poison)
    return answer


def _bytes(run: Run, call: Instruction, pointer: Scalar, count: int) -> list[Scalar]:
    place = access(run, call, pointer, bv.like(pointer.bits, count), writes=False)
    memory = contents(run, place.obj)
    return [
        load_scalar(memory, place.plus(offset), I8, run.layout, run.choices.undef)
        for offset in range(count)
    ]


def _comparison(run: Run, pairs: list[tuple[Scalar, Scalar]], width: int, ordered: bool) -> Scalar:
    """The first pair that differs decides. Only the sign of the result is certain."""
    less = differs = poison = bv.FALSE
    for a, b in reversed(pairs):
        same = bv.eq(a.bits, b.bits)
        less, differs = bv.ite(same, less, bv.ult(a.bits, b.bits)), differs | ~same
        poison = a.poison | b.poison | same & poison
    # Passes take one poison byte anywhere to make the result poison.
    run.doubt("a comparison of poison bytes", bv.any_of(a.poison | b.poison for a, b in pairs))
    any_ = run.choices.pick(width)
    fits = bv.ne(any_, 0) & (bv.eq(bv.sign_bit(any_), less) if ordered else bv.TRUE)
    unit = bv.sext(less, width) | 1
    return Scalar(bv.ite(differs, bv.ite(fits, any_, unit), bv.like(any_, 0)), poison)


def printed(run: Run, name: str, arguments: list[Value]) -> tuple[bytes, list[int]] | None:
    """The literal text that an output function writes, and the position of its stream, if any."""
    match name, arguments:
        case "puts", [string] if (text := _string(run, string)) is not None:
            return text + b"\n", []
        case "putchar", [Scalar(bv.Term(op="const", data=code), bv.FALSE)]:
            return bytes([code & 0xFF]), []
        case ("printf", [string]) | ("fprintf", [_, string]) if text := _string(run, string):
            return None if b"%" in text else (text, [0] if name == "fprintf" else [])
        case "fputs", [string, _] if text := _string(run, string):
            return text, [1]
        case "fputc", [Scalar(bv.Term(op="const", data=code), bv.FALSE), _]:
            return bytes([code & 0xFF]), [1]
        case "fwrite", [string, Scalar(size, bv.FALSE), Scalar(count, bv.FALSE), _]:
            length = size.data * count.data if size.op == count.op == "const" else 0
            text = _literal(run, string)
            return (text[:length], [3]) if 0 < length <= len(text) else None
    return None


def _literal(run: Run, pointer: Value) -> bytes:
    """The bytes from the pointer to the end of its constant string, if it points into one."""
    if not isinstance(pointer, Scalar) or not pointer.origin or pointer.poison is not bv.FALSE:
        return b""
    obj = origin.object_of(pointer.origin)
    memory = run.tables[obj.data]() if obj.op == "const" and obj.data in run.tables else None
    if not isinstance(memory, Text) or (offset := pointer.bits - memory.address).op != "const":
        return b""
    return memory.data[offset.data :]


def _string(run: Run, pointer: Value) -> bytes | None:
    text, terminator, _ = _literal(run, pointer).partition(b"\0")
    return text if terminator else None
