import llvmlite.binding as llvm
import pytest

from backend.errors import InputError, UnsupportedError
from backend.ir.layout import DataLayout
from backend.ir.types import VOID
from tests.backend.ir.samples import only_function

LAYOUTS = [
    "",
    "e-m:e-p270:32:32-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    "E-p:32:32-p1:64:64:64:32-i64:32:64-f64:32:64-f80:32-v128:64:128-a:0:32-n32",
    "e-p:16:8-i16:8-i32:8-a:32",
]
TYPES = [
    *["i1", "i24", "i64", "i65", "i256", "ptr", "ptr addrspace(1)", "double", "x86_fp80", "{}"],
    *["<3 x i8>", "<9 x i1>", "<4 x i32>", "<2 x ptr>", "[3 x i24]", "{ i8 }", "<{ i8, i32 }>"],
    *["{ i8, i64, i16 }", "{ i8, { i8 }, [0 x i128] }", "[3 x { i8 }]"],
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_sizes_and_alignments_are_llvms(text):
    ours, theirs = DataLayout.parse(text), llvm.create_target_data(text)
    for spelling in TYPES:
        source = f"define void @f({spelling} %x) {{ ret void }}"
        type_ = only_function(source).signature.arguments[0].type
        (argument,) = llvm.parse_assembly(source).get_function("f").arguments
        expected = theirs.get_abi_size(argument.type), theirs.get_abi_alignment(argument.type)
        assert (ours.alloc_size(type_), ours.alignment(type_)) == expected, spelling


def test_pointers_and_fields():
    layout = DataLayout.parse(LAYOUTS[2])
    assert layout.big_endian
    assert (layout.pointer_width(1), layout.index_width(1), layout.pointer_width(7)) == (64, 32, 32)
    struct = only_function("define {i8, i64, i16} @f() { unreachable }").signature.result
    assert layout.field_offsets(struct) == (0, 4, 12)
    with pytest.raises(UnsupportedError, match="void"):
        layout.alloc_size(VOID)


@pytest.mark.parametrize("text", ["x", "e-", "p:0:8", "p:32:32:32:64", "i8:12"])
def test_a_bad_layout_is_refused(text):
    with pytest.raises(InputError, match="data layout"):
        DataLayout.parse(text)
