import pytest

from backend.errors import UnsupportedError
from smt.machine.constants import bytes_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("i16 -2", "feff"),
        ("<i8 1, i8 undef, i8 -1>", "0100ff"),
        ("<2 x i16> <i16 1, i16 poison>", "01000000"),
        ("<2 x i16> splat (i16 258)", "02010201"),
        ("<2 x i8> zeroinitializer", "0000"),
        ('[3 x i8] c"a\\00\\FF"', "6100ff"),
        ("float 1.000000e+00", "0000803f"),
        ("float 0x3FF0000000000000", "0000803f"),
    ],
)
def test_bytes_of_a_pool_constant(text, expected):
    assert bytes_of(text).hex() == expected


@pytest.mark.parametrize("text", ["splat (i8 1)", "<ptr @g>", "zeroinitializer"])
def test_a_constant_of_unknown_size_or_content_is_refused(text):
    with pytest.raises(UnsupportedError, match="pool constant"):
        bytes_of(text)
