import pytest

from backend.errors import InputError, UnsupportedError
from backend.ir.listing import ModuleText
from backend.ir.model import Constant
from backend.ir.printer import print_module
from backend.ir.types import I8, I32, PTR, PointerType, StructType
from tests.backend.ir.samples import SAMPLES, functions_of, only_function


def instructions(sample, name):
    function = ModuleText(SAMPLES[sample]).definitions[name].function
    return {node.name or node.opcode: node for node in function.instructions()}


def test_unnamed_values_take_the_next_number():
    nodes = instructions("instructions", "integers")
    assert nodes["2"].operands[1].name == "0"
    assert nodes["2"].flags == {"nuw", "nsw"}
    assert nodes["3"].operands == [nodes["2"], Constant(I32, 2**32 - 7)]
    assert nodes["3"].line == 9


def test_a_use_before_the_definition_is_the_definition():
    nodes = instructions("instructions", "memory")
    assert nodes["at"].operands[1] is nodes["step"]
    assert [block.name for block in nodes["switch"].blocks] == ["done", "loop", "loop"]


def test_alignment_and_ordering_are_kept_as_written():
    nodes = instructions("instructions", "memory")
    assert (nodes["v"].align, nodes["v"].flags) == (4, {"volatile"})
    assert nodes["next"].flags >= {"atomic", "acquire"}
    assert (
        only_function("define void @f() { store i8 0, ptr null ret void }")
        .blocks[0]
        .instructions[0]
        .align
        is None
    )


def test_globals_attributes_and_metadata():
    function = ModuleText(SAMPLES["symbols"]).definitions["café"].function
    assert function.signature.attributes == {
        "nounwind": "",
        "alignstack": "16",
        '"frame-pointer"': "all",
        '"bare"': "",
    }
    assert isinstance(function.signature.arguments[0].attributes["byval"], StructType)
    nodes = {node.name: node for node in function.instructions()}
    text, ring = nodes["c"].operands[:2]
    assert bytes(byte.value for byte in text.initializer.members) == b'a; "}\0'
    assert ring.initializer.members[0] is ring
    assert nodes["c"].site.fixed_arguments == 1
    assert "define" in nodes["b"].operands[-1].keywords
    assert list(nodes["a"].metadata) == ["tbaa"]
    assert nodes["a"].metadata["tbaa"].items[0].items[1].items == ["root"]


def test_typed_pointers_and_old_intrinsics_read_as_todays():
    function = only_function("""
        %list = type { [1 x %list]*, void (%list, ...)*, i8 addrspace(1)** }
        define i32 @f(%list* %p, <2 x i32> %v, i8 addrspace(3)* %q) {
          %l = load %list, %list* %p
          call void @llvm.dbg.value(metadata i32 0, metadata !1, metadata !DIExpression()), !dbg !2
          %r = call i32 @llvm.experimental.vector.reduce.add.i32.v2i32(<2 x i32> %v)
          call void @llvm.memset.p3i8.i64(i8 addrspace(3)* %q, i8 0, i64 1, i1 false)
          ret i32 select (i1 icmp eq (i8* bitcast (i32* @g to i8*), i8* null), i32 1, i32 2)
        }
        @g = global i32 0""")
    load, reduction, fill, ret = function.instructions()
    assert load.type == StructType((PTR, PTR, PTR))
    assert function.signature.arguments[2].type == PointerType(3)
    assert reduction.operands[-1].name == "llvm.vector.reduce.add.v2i32"
    assert fill.operands[-1].name == "llvm.memset.p3.i64"
    assert ret.operands[0].operands[0].operands[0].name == "g"


@pytest.mark.parametrize(
    ("literal", "bits"),
    [
        ("float 1.5", 0x3FC00000),
        ("float -0.0", 0x80000000),
        ("float 0x36A0000000000000", 1),
        ("float 0x7FF4000000000000", 0x7FA00000),
        ("half 65504.0", 0x7BFF),
        ("bfloat 1.0", 0x3F80),
        ("double 1.0e-1", 0x3FB999999999999A),
        ("x86_fp80 0xK3FFF8000000000000000", 0x3FFF8000000000000000),
        ("fp128 0xL00000000000000003FFF000000000000", 0x3FFF << 112),
        ("i8 -128", 128),
    ],
)
def test_a_constant_is_its_bits(literal, bits):
    function = only_function(f"define {literal.split()[0]} @f() {{ ret {literal} }}")
    for each in (function, only_function(print_module([function]))):
        assert each.blocks[0].instructions[0].operands[0].value == bits


CLEAN = "define i8 @f(i8 %x) {\nentry:\n  %y = add i8 %x, 1\n  ret i8 %y\n}\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\n"),
        CLEAN.replace("\n", " "),
        CLEAN.replace(" ", "/* ; */"),
        CLEAN.replace("\n", ' ; a "quote { é\n'),
        CLEAN.replace("%x", '%"\\78"').replace("entry", '"entry"').replace("@f", '@"f"'),
        CLEAN.replace("i8 %", "i8%").replace(", ", ",").replace(" = ", "="),
        CLEAN.replace("}", "uselistorder i8 %x, { 1, 0 }\n}\nuselistorder ptr @f, { 1, 0 }"),
    ],
)
def test_layout_of_the_text_does_not_matter(text):
    assert print_module(functions_of(text)) == CLEAN


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("%v = atomicrmw add ptr null, i8 1 seq_cst", "atomicrmw"),
        ("fence seq_cst", "fence"),
        ("invoke void @f() to label %a unwind label %b", "invoke"),
        ("%v = alloca <vscale x 2 x i8>", "scalable vector"),
    ],
)
def test_an_unmodelled_construct_stops_only_its_function(line, name):
    module = ModuleText(f"define void @g() {{\n{line}\nret void\n}}\n{CLEAN}")
    with pytest.raises(UnsupportedError, match=name):
        module.definitions["g"].parse()
    assert module.definitions["f"].function.signature.result == I8


def test_a_bad_global_fails_each_function_that_uses_it():
    users = "".join(f"define ptr @{name}() {{ ret ptr @bad }}\n" for name in "fg")
    for listing in ModuleText("@bad = global i8 null\n" + users).definitions.values():
        with pytest.raises(InputError, match=":1: expected a value of type i8"):
            listing.parse()


def test_long_chains_of_globals_and_metadata_need_no_stack():
    links = "".join(f"@g{n} = global ptr @g{n + 1}\n!{n} = !{{!{n + 1}}}\n" for n in range(1500))
    ends = "@g1500 = global i8 0\n!1500 = !{}\n"
    function = only_function(links + ends + "define ptr @f() { ret ptr @g0, !note !0 }")
    assert print_module([function]).count("\n!") == 1501
