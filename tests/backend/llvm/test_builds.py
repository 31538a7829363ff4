import shutil
from dataclasses import replace

import pytest

from backend.compilers import find_build, installed_releases
from backend.errors import InputError
from backend.llvm.builds import SETTING, open_build
from backend.releases import LATEST, has


def install(folder, version):
    (folder / "bin").mkdir(parents=True)
    for tool in ("opt", "llc"):
        (folder / "bin" / tool).write_text(f"#!/bin/sh\necho LLVM version {version}\n")
        (folder / "bin" / tool).chmod(0o755)
    return folder


def test_the_setting_names_builds_and_folders_of_builds(tmp_path, monkeypatch):
    one, other = install(tmp_path / "one", "77.0.0git"), install(tmp_path / "all/mine", "78.1.0")
    monkeypatch.setenv(SETTING, f"{one}:{tmp_path / 'all'}")
    assert open_build("77").folder == one / "bin"
    assert installed_releases()[78] == str(other / "bin")


def test_a_build_is_found_by_its_content_wherever_it_lies(tmp_path, monkeypatch):
    identity = open_build(str(install(tmp_path / "there", "77.0.0"))).identity
    assert find_build(identity) is None
    shutil.copytree(tmp_path / "there", tmp_path / "here")
    monkeypatch.setenv(SETTING, str(tmp_path / "here"))
    assert find_build(identity) == str(tmp_path / "here/bin")
    assert find_build(replace(identity, fingerprint="0" * 16)) is None


def test_a_patched_library_is_another_build(tmp_path):
    builds = [install(tmp_path / name, "77.0.0") for name in "ab"]
    for folder in builds:
        (folder / "lib").mkdir()
        (folder / "lib/libLLVM.so.77").write_text(folder.name)
    assert len({open_build(str(folder)).identity for folder in builds}) == 2


@pytest.mark.parametrize(
    ("wanted", "advice"),
    [("76", "apt-get install llvm-76"), ("7", "too old"), ("nowhere", "holds opt and llc")],
)
def test_a_missing_build_gets_advice(wanted, advice):
    with pytest.raises(InputError, match=advice):
        open_build(wanted)


def test_a_future_release_is_like_the_newest():
    assert has(LATEST + 5, "samesign")
    assert not has(LATEST + 5, "typed-pointers")
