import random
import re

import pytest

from backend.errors import InputError, UnsupportedError
from backend.ir import limits
from backend.ir.printer import print_module
from backend.reading import read_module
from tests.backend.ir.samples import SAMPLES, functions_of

DEEP = 1000


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%v = add i8 %x, %nothing", "2: %nothing is not defined"),
        ("%v = add i16 %x, 1", "2: %x has type i8, not i16"),
        ("%v = add i8 %v, 1", "2: %v does not dominate"),
        ("%x = add i8 1, 1", "2: %x is defined twice"),
        ("%0 = add i8 1, 1", "2: %0 is out of order"),
        ("%v = frob i8 %x", "2: expected an instruction, found 'frob'"),
        ("%v = and nsw i8 %x, 1", "2: expected a type, found 'nsw'"),
        ("%v = zext i8 %x to i8", "2: invalid operands for zext"),
        ("%v = add ptr %p, %p", "2: invalid operands for add"),
        ("%v = select i8 %x, i8 1, i8 2", "2: invalid operands for select"),
        ("%v = getelementptr {i8}, ptr %p, i8 0, i8 %x", "2: invalid operands for getelementptr"),
        ("%v = call i8 @llvm.smax.i8(i8 %x)", "2: invalid operands for call of @llvm.smax.i8"),
        ("%v = load i8, ptr %p, align 3", "2: alignment 3"),
        ("%v = load i8, ptr %p, !range !{i16 0, i16 1}", "2: !range needs"),
        ("call void %p(i8 nonnull %x)", "2: nonnull does not apply to i8"),
        ("%v = store i8 0, ptr %p", "2: %v names an instruction with no result"),
        ("store float 0.1, ptr %p", "2: expected a value of type float"),
        ("store <2 x i8> <i8 1>, ptr %p", "2: this constant does not have type"),
        ("call void %p() memory(reed)", "2: 'reed' is not an argument of memory"),
        ("store ptr blockaddress(@f, %b), ptr %p", "2: a blockaddress is"),
        ("call i8 @llvm.abs.i8(i8 %x, i1 undef)", "2: invalid operands for call of @llvm.abs"),
        ("call void @g()", "2: @g is not defined"),
        ("ret i8 0", "2: the function returns void, not i8"),
        ("br label %0", "2: nothing may branch to the entry block"),
        ("br label %x", "2: %x is used both as a value and as a label"),
        ("%v = add i8 1, 1\nb:", "3: block %0 does not end with a terminator"),
        ("br label %b\nb:\n%v = phi i8 [0, %b]", "4: a phi needs one value for each edge"),
        ("switch i8 0, label %b [i8 1, label %b i8 1, label %b]\nb:", "2: invalid operands"),
        (
            "br i1 true, label %a, label %b\na: %v = freeze i8 %x br label %b\nb: freeze i8 %v",
            "4: %v does not dominate",
        ),
        ("%é = add i8 1, 1", "2: unexpected character 'é'"),
        ("alloca i4097", "2: i4097 is wider than the limit"),
        ("alloca i" + "9" * 5000, "2: .* is wider than the limit"),
        ("add i8 1, " + "9" * 5000, "2: expected an integer"),
        ("alloca <65537 x i8>", "2: .* the limit of 65536 lanes"),
        ("alloca " + "{" * DEEP + "}" * DEEP, "2: nested deeper than the limit"),
        ("freeze i8 " + "add (i8 1, i8 " * DEEP + "1" + ")" * DEEP, "2: nested deeper"),
        ("freeze i8 0, !a " + "!{" * DEEP + "}" * DEEP, "2: nested deeper"),
    ],
    ids=lambda text: text[:40],
)
def test_an_invalid_body_is_reported_with_its_line(body, message):
    with pytest.raises(InputError, match=f"^<text>:{message}"):
        functions_of(f"define void @f(i8 %x, ptr %p) {{\n{body}\nret void\n}}")


USER = "\ndefine void @f() { alloca %t0 ret void }"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nhello", "2: expected a top-level entity, found 'hello'"),
        ("\n%v = add i8 1, 1", "2: expected a top-level entity, found '%v'"),
        ("declare void @f()\n\nhello", "3: expected a top-level entity"),
        ("@g = global i8 0\nhello", "2: expected a top-level entity"),
        ('target triple = "x"\nhello', "2: expected a top-level entity"),
        ("define void @f() { ret void }\n}", "2: expected a top-level entity"),
        ("\ndefine void @f() {\nret void", "2: this function's body has no closing"),
        ("define void @f() {}", "1: block %0 does not end"),
        ('\n@g = global [1 x i8] c"a', "2: this string never ends"),
        ("declare void @f()\ndeclare void @f()", "2: @f is already defined on line 1"),
        ('\ntarget datalayout = "e-q"', "2: the data layout has an unknown part 'q'"),
        ("\ndefine void @f(i8 range(i4 0, 1)) { ret void }", r"2: range\(i4 0, 1\) does not"),
        ("%t0 = type { %t0 }" + USER, "1: nested deeper"),
        (
            "".join(f"%t{n} = type {{ %t{n + 1}, %t{n + 1} }}\n" for n in range(25))
            + "%t25 = type i8"
            + USER,
            r"\d+: this type has more parts than the limit",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_an_invalid_module_is_reported_with_its_line(text, message):
    with pytest.raises(InputError, match=f"^<text>:{message}"):
        functions_of(text)


def test_a_comment_in_another_encoding_is_only_a_comment(tmp_path):
    path = tmp_path / "latin.ll"
    path.write_bytes(b"; caf\xe9\ndefine void @f() {\n  ret void ; na\xefve\n}\n")
    assert read_module(path).definitions["f"].function.blocks[0].instructions[0].opcode == "ret"


def test_unreadable_files(tmp_path, monkeypatch):
    path = tmp_path / "a b.ll"
    with pytest.raises(InputError, match=r"a b\.ll: No such file"):
        read_module(path)
    path.write_bytes(b"\n\n\xff")
    with pytest.raises(InputError, match=r"a b\.ll:3: "):
        read_module(path)
    # The limit counts bytes, or a file of wide characters would be cut short in silence.
    path.write_text("; éééé", encoding="utf-8")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 8)
    with pytest.raises(InputError, match="larger than the limit"):
        read_module(path)


def damaged(text, chance):
    """The text with a few words or characters lost, doubled or swapped for others."""
    pieces = re.findall(chance.choice([r"\s+|[\w%@.!#]+|.", r"(?s)."]), text)
    for _ in range(chance.randint(1, 2)):
        at = chance.randrange(len(pieces))
        pieces[at] = chance.choice(["", f"{pieces[at]} {pieces[at]}", *chance.sample(pieces, 3)])
    return "".join(pieces[: chance.choice([None] * 9 + [at])])


@pytest.mark.parametrize("sample", SAMPLES)
def test_damaged_text_gives_a_position_or_a_function_that_round_trips(sample):
    chance, refused = random.Random(sample), 0
    for _ in range(400):
        try:
            printed = print_module(functions_of(damaged(SAMPLES[sample], chance)))
        except InputError as error:
            assert re.match(r"<text>:\d+: \S", str(error))
            refused += 1
        except UnsupportedError:
            pass
        else:
            assert print_module(functions_of(printed)) == printed
    assert 100 < refused < 400
