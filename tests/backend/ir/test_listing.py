import pickle

import pytest

from backend.ir.listing import ModuleText
from backend.ir.printer import print_module
from tests.backend.ir.samples import SAMPLES, as_llvm_prints

SYMBOLS = SAMPLES["symbols"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_llvm_reads_each_function_alone(sample):
    for name, listing in ModuleText(SAMPLES[sample]).definitions.items():
        assert list(ModuleText(as_llvm_prints(listing.standalone())).definitions) == [name]


def test_an_extract_holds_only_what_is_used():
    text = ModuleText(SYMBOLS).extract(["café"])
    assert "declare hidden fastcc i32 @shared" in text
    assert "@ring =" in text
    assert not [word for word in ("@unused", "comdat", "DISubprogram", "half") if word in text]


def test_an_alias_keeps_the_body_behind_it():
    module = ModuleText("""
        @a = alias void (), ptr @real
        define void @real() { ret void }
        define void @user() { call void @a() ret void }""")
    assert "define void @real" in as_llvm_prints(module.extract(["user"]))


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("  ret i32 %c", "  ret i32 %c   ; a remark", True),
        ("line: 1", "line: 2", True),
        (", !dbg !9, !tbaa", ", !tbaa", True),
        ("@unused = global i8 0", "", True),
        ("ret i32 %x", "ret i32 0", True),
        ("ret i32 %c", "ret i32 %b", False),
        ("nop; nop", "nop; ret", False),
        ("i16 2", "i16 3", False),
        ("@text, i64 2", "@text, i64 3", False),
        ("type { ptr,", "type { ptr addrspace(0),", False),
        ("{ cold }", "{ noreturn }", False),
        ("attributes #1 = { cold }", "", False),
        ("(ptr readonly, ...)", "(ptr, ...)", False),
        ("linkonce_odr", "weak", False),
        ('"root"', '"other"', False),
        ("module asm", 'target datalayout = "E"\nmodule asm', False),
    ],
)
def test_same_as_follows_all_that_a_function_uses(old, new, same):
    assert old in SYMBOLS
    before = ModuleText(SYMBOLS).definitions["café"]
    after = ModuleText(SYMBOLS.replace(old, new)).definitions["café"]
    assert [before.same_as(after), before.same_as(after), after.same_as(before)] == [same] * 3


def test_retargeting_keeps_the_lines():
    module = ModuleText(SAMPLES["instructions"]).retargeted("mips", "E-p:32:32")
    assert (module.triple, module.layout.pointer_width()) == ("mips", 32)
    assert module.definitions["integers"].function.blocks[0].instructions[0].line == 8
    assert 'target triple = "mips"' in as_llvm_prints(module.text)


def test_parse_gives_a_copy():
    listing = ModuleText(SYMBOLS).definitions["shared"]
    listing.parse().signature.arguments[0].name = "changed"
    assert "changed" not in print_module([listing.function])


def test_a_listing_can_go_to_another_process():
    listing = ModuleText(SYMBOLS).definitions["café"]
    assert pickle.loads(pickle.dumps(listing)).same_as(listing)
