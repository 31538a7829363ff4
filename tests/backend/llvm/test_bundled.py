import llvmlite.binding
import pytest

from backend.compilers import find_build
from backend.errors import InputError
from backend.reading import read_module
from tests.backend.llvm.samples import FOLDS, OVERFLOW, UNSELECTABLE, compiler, passes_of, traces


def test_it_runs_passes_of_the_optimizer_and_of_the_code_generator():
    found = traces("bundled", FOLDS + OVERFLOW, passes="instcombine,codegenprepare")
    assert passes_of(found["folds"]) == ["instcombine"]
    assert passes_of(found["overflow"]) == ["codegenprepare"]


def test_it_generates_code_and_survives_a_fatal_error():
    found = traces("bundled", FOLDS + UNSELECTABLE)
    assert passes_of(found["folds"])[0] == "isel"
    assert found["unselectable"].crash.pass_name == "isel"
    assert compiler("bundled").object_code(found["folds"].source).startswith(b"\x7fELF")


def test_it_names_what_it_lacks():
    with pytest.raises(InputError, match="no pass slsr"):
        traces("bundled", FOLDS, passes="slsr")
    with pytest.raises(InputError, match="no such option"):
        compiler("bundled", arguments=("-global-isel", "-nonsense"))


def test_it_is_the_release_that_it_claims_to_be():
    identity = compiler("bundled").identity
    assert identity.version.startswith(f"{identity.release}.")
    assert find_build(identity) == "bundled"


def test_bitcode_is_read_and_damage_is_an_input_error(tmp_path):
    bitcode = llvmlite.binding.parse_assembly(FOLDS).as_bitcode()
    path = tmp_path / "a module.bc"
    path.write_bytes(bitcode)
    assert "%twice = add i32 %x, %x" in read_module(path).definitions["folds"].text
    path.write_bytes(bitcode[:40])
    with pytest.raises(InputError, match="unreadable bitcode"):
        read_module(path)
