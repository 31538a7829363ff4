import pytest

from backend.errors import UnsupportedError
from backend.ir.types import I1, I8, I16, I32, I64, IntType, StructType, VectorType
from backend.targets import target_of
from backend.targets.passing import pass_arguments, pass_result

I128 = IntType(128)


def last(target, *types, attributes=()):
    """Where the last of these arguments goes."""
    passed = pass_arguments(target_of(target).convention, [(each, attributes) for each in types])
    return [
        (place.register or place.offset, place.low, place.width)
        for scalar in passed[-1]
        for place in scalar.locations
    ]


def test_a_pair_starts_in_an_even_register_only_on_aarch64():
    assert last("aarch64", I8, I128) == [("$x2", 0, 64), ("$x3", 0, 64)]
    assert last("x86_64", I8, IntType(70)) == [("$rsi", 0, 64), ("$rdx", 0, 6)]


def test_a_pair_at_the_end_of_the_registers():
    assert last("aarch64", *[I64] * 7, I128) == [(0, 0, 64), (8, 0, 64)]
    assert last("riscv64", *[I64] * 7, I128) == [("$x17", 0, 64), (0, 0, 64)]
    assert last("riscv64", *[I64] * 9, I128) == [(16, 0, 64), (24, 0, 64)]


@pytest.mark.parametrize(
    ("target", "argument", "result"), [("aarch64", 32, 32), ("x86_64", 32, 8), ("riscv64", 64, 64)]
)
def test_how_far_a_byte_is_extended(target, argument, result):
    assert last(target, I8, attributes={"signext"})[0][2] == argument
    assert pass_result(target_of(target).convention, I8, {"signext"})[0].width == result
    assert last(target, I8)[0][2] == 8


def test_short_vectors():
    vector = VectorType(2, I16)
    assert last("aarch64", vector) == [("$q0", 0, 16), ("$q0", 32, 16)]
    assert last("x86_64", vector) == [("$xmm0", 0, 16), ("$xmm0", 16, 16)]
    assert last("riscv64", vector) == [("$x10", 0, 16), ("$x11", 0, 16)]


def test_fields_take_a_register_each():
    assert last("x86_64", StructType((I32, I1))) == [("$rdi", 0, 32), ("$rsi", 0, 1)]


def test_what_is_not_modelled_is_named():
    with pytest.raises(UnsupportedError, match="byval"):
        last("x86_64", I64, attributes={"byval"})
    with pytest.raises(UnsupportedError, match="nvptx64"):
        target_of("nvptx64-nvidia-cuda")
