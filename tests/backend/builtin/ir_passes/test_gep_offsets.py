import pytest

from backend.builtin.costs import X86_64
from tests.backend.builtin.ir_passes.running import SPLIT, function_of, lines, optimized

FIELD = """
    %n = add nsw i32 %a, 2
    %g = getelementptr inbounds {i8, [3 x i16], i32}, ptr %p, i32 %n, i32 2
    ret ptr %g"""


def indexing(index_code, width=64):
    gep = f"%g = getelementptr inbounds i32, ptr %p, i{width} %x"
    return function_of(f"{index_code}\n{gep}\nret ptr %g")


def offset_of(function):
    """The byte offset that was split off, if any."""
    last = function.blocks[-1].instructions[-2]
    return last.operands[1].signed if str(last.element) == "i8" else None


def test_indices_and_fields_feed_one_offset():
    assert lines(optimized(function_of(FIELD), SPLIT)) == [
        "%split = sext i32 %a to i64",
        "%split.1 = getelementptr { i8, [3 x i16], i32 }, ptr %p, i64 %split",
        "%split.2 = getelementptr i8, ptr %split.1, i64 32",
        "ret ptr %split.2",
    ]


def test_a_field_on_the_way_to_a_variable_index_stays():
    function = function_of("""
        %n = add i64 %i, 1
        %g = getelementptr {i8, [3 x i16]}, ptr %p, i64 0, i32 1, i64 %n
        ret ptr %g""")
    assert lines(optimized(function, SPLIT))[:2] == [
        "%split = getelementptr { i8, [3 x i16] }, ptr %p, i64 0, i32 1, i64 %i",
        "%split.1 = getelementptr i8, ptr %split, i64 2",
    ]


@pytest.mark.parametrize(
    ("code", "width", "offset"),
    [
        ("%x = add i64 5, %i", 64, 20),
        ("%x = sub i64 %i, 5", 64, -20),
        ("%n = add i64 %i, 1  %x = sub i64 7, %n", 64, 24),
        ("%x = or disjoint i64 %i, 1", 64, 4),
        ("%n = shl i64 %i, 2  %x = or i64 %n, 3", 64, 12),
        ("%n = shl i64 %i, 2  %x = or i64 %n, 4", 64, None),
        ("%x = add nsw i32 %a, -1", 32, -4),
        ("%x = add nuw i32 %a, 1", 32, None),
        ("%n = sub nuw i32 %a, 3  %x = zext i32 %n to i64", 64, -12),
        ("%n = add nsw i32 %a, 3  %x = zext i32 %n to i64", 64, None),
        ("%n = add nuw i32 %a, 3  %x = zext i32 %n to i48", 48, 12),
        ("%n = add nsw i32 %a, 3  %m = sext i32 %n to i48  %x = zext i48 %m to i64", 64, None),
        ("%w = zext i64 %i to i128  %x = add i128 %w, 2", 128, 8),
        ("%n = add nsw i64 %i, 2  %x = trunc i64 %n to i32", 32, None),
    ],
)
def test_the_constant_is_found_only_where_casts_distribute(code, width, offset):
    assert offset_of(optimized(indexing(code, width), SPLIT)) == offset


def test_only_the_default_mode_asks_whether_the_target_can_address_it():
    far = indexing("%x = add i64 %i, 5000")
    assert offset_of(optimized(far, SPLIT)) is None
    assert offset_of(optimized(far, SPLIT, costs=X86_64)) == 20000
    assert offset_of(optimized(far, f"{SPLIT}<lower-gep>")) == 20000


def test_lowering_to_byte_geps():
    assert lines(optimized(function_of(FIELD), f"{SPLIT}<lower-gep>"))[1:-1] == [
        "%split.1 = mul i64 %split, 12",
        "%split.2 = getelementptr i8, ptr %p, i64 %split.1",
        "%split.3 = getelementptr i8, ptr %split.2, i64 32",
    ]


def test_lowering_to_arithmetic():
    function = optimized(indexing("%x = add i64 %i, 1"), f"{SPLIT}<lower-arithmetic>")
    assert lines(function)[:-1] == [
        "%split = shl i64 %i, 2",
        "%split.1 = ptrtoint ptr %p to i64",
        "%split.2 = add i64 %split.1, %split",
        "%split.3 = add i64 %split.2, 4",
        "%split.4 = inttoptr i64 %split.3 to ptr",
    ]


def test_a_pointer_wider_than_its_index_is_not_made_an_integer():
    function = optimized(function_of(FIELD, "p:64:64:64:32"), f"{SPLIT}<lower-arithmetic>")
    assert offset_of(function) == 32
