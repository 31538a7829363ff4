import pytest

from tests.backend.builtin.ir_passes.running import function_of, lines, optimized

STRESS = "-stress-cgp-ext-ld-promotion"
DISABLE = "-disable-cgp-ext-ld-promotion"

CHAIN = """
    %l = load i8, ptr %p
    br label %next
  next:
    %n = add nsw i8 %l, -3
    %e = sext i8 %n to i32
    ret i32 %e"""

COSTLY = """
    %l = load i32, ptr %p
    store i32 %l, ptr %q
    %n = add nuw nsw i32 %l, %a
    %e = sext i32 %n to i64
    ret i64 %e"""


def prepared(body, *switches):
    return lines(optimized(function_of(body), "codegenprepare", *switches))


def test_the_extension_moves_up_into_the_block_of_the_load():
    assert prepared(CHAIN) == [
        "%l = load i8, ptr %p",
        "%wide = sext i8 %l to i32",
        "br label %next",
        "%n = add nsw i32 %wide, -3",
        "ret i32 %n",
    ]


def test_other_users_get_a_trunc():
    result = prepared(CHAIN.replace("ret", "store i8 %n, ptr %q\nret"))
    assert result[-3:-1] == ["%narrow = trunc i32 %n to i8", "store i8 %narrow, ptr %q"]


@pytest.mark.parametrize(
    "body",
    [
        CHAIN.replace("nsw", "nuw"),
        CHAIN.replace("i32", "i48"),
        CHAIN.replace("load i8, ptr %p", "trunc i64 %i to i8"),
        COSTLY,
        "%n = add nuw i32 %a, 1\n%m = zext i32 %n to i48\n%e = sext i48 %m to i64\nret i64 %e",
    ],
    ids=["may wrap", "illegal width", "no load", "costs more", "through two casts"],
)
def test_what_does_not_pay_is_rolled_back(body):
    assert prepared(body) == lines(function_of(body))


def test_a_load_with_one_use_pays_for_its_extension():
    assert "%n = add nsw i64 %wide, %wide.1" in prepared(
        COSTLY.replace("i32 %l, ptr", "i32 0, ptr")
    )


def test_so_does_a_load_whose_users_are_all_the_same_extension():
    result = prepared("""
        %l = load i32, ptr %p
        %n = add nsw i32 %l, %a
        %e = sext i32 %n to i64
        %twin = sext i32 %l to i64
        %r = xor i64 %e, %twin
        ret i64 %r""")
    assert result[1] == "%wide = sext i32 %l to i64"
    assert result[-2] == "%r = xor i64 %n, %wide"


def test_a_deeper_step_that_does_not_pay_goes_back_to_the_last_good_point():
    result = prepared("""
        %l = load i32, ptr %p
        %m = mul nsw i32 %a, %b
        %n = add nsw i32 %l, %m
        %e = sext i32 %n to i64
        ret i64 %e""")
    assert result[1:4] == [
        "%m = mul nsw i32 %a, %b",
        "%wide = sext i32 %l to i64",
        "%wide.1 = sext i32 %m to i64",
    ]


def test_stress_ignores_cost():
    assert "%n = add nsw i64 %wide, %wide.1" in prepared(COSTLY, STRESS)


def test_disabling_stops_promotion_but_not_the_move_to_the_load():
    assert prepared(CHAIN, DISABLE) == lines(function_of(CHAIN))
    direct = CHAIN.replace("sext i8 %n", "sext i8 %l")
    assert prepared(direct, DISABLE)[1] == "%e = sext i8 %l to i32"


ADDRESSES = """
    %n = add nsw i32 %a, 1
    %e = sext i32 %n to i64
    %g = getelementptr i32, ptr %p, i64 %e
    %m = add nsw i32 HEAD, 2
    %f = sext i32 %m to i64
    %h = getelementptr i32, ptr %p, i64 %f
    store ptr %g, ptr %h
    ret void"""


def test_addresses_with_one_head_share_one_extension():
    result = prepared(ADDRESSES.replace("HEAD", "%a"))
    wide = result[0].split()[0]
    assert [line for line in result if "sext" in line] == [f"{wide} = sext i32 %a to i64"]
    assert {f"%n = add nsw i64 {wide}, 1", f"%m = add nsw i64 {wide}, 2"} <= set(result)


def test_addresses_with_different_heads_stay():
    body = ADDRESSES.replace("HEAD", "%b")
    assert prepared(body) == lines(function_of(body))
