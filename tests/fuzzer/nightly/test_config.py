from pathlib import Path

import pytest

from backend.compiler import Options
from backend.errors import InputError
from fuzzer.nightly import config
from fuzzer.nightly.config import read_config
from tests.fuzzer.commands import written

REPOSITORY = Path(__file__).parents[3]


def read(folder, text, **given):
    return read_config(written(folder, text, "passproof.toml"), given)


def test_a_campaign_inherits_from_the_top_and_yields_to_the_command_line(tmp_path):
    text = """llvm = 22\nlevel = 1\ntime = 5
    [[campaign]]\npasses = ["slsr", "gvn"]\nfocus = "gep, ext"\nshare = 3
    [[campaign]]\nllvm = "build"\nlevel = 3\nllvm-args = ["-global-isel"]"""
    night = read(tmp_path, text)
    first, second = night.campaigns
    assert (night.seconds, night.out) == (5, tmp_path / "crashes")
    assert (first.share, first.plan.focuses) == (3, ("gep", "ext"))
    assert first.plan.setup.options == Options("22", passes="slsr,gvn", level=1)
    build = str(tmp_path / "build")
    assert second.plan.setup.options == Options(build, level=3, arguments=("-global-isel",))
    assert {each.plan.setup.options.llvm for each in read(tmp_path, text, llvm="9").campaigns} == {
        "9"
    }


def test_with_no_file_and_no_llvm_the_bundled_one_is_tested(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(config, "_newest_llvm", config._newest_llvm.__wrapped__)
    monkeypatch.setattr(config, "installed_releases", dict)
    options = [each.plan.setup.options for each in read_config(None, {}).campaigns]
    assert {each.llvm for each in options} == {"bundled"}
    assert {each.target for each in options} >= {"aarch64", "x86_64", "riscv64"}


def test_the_repositorys_own_file_reads():
    names = [each.name for each in read_config(REPOSITORY / "passproof.toml", {}).campaigns]
    assert len(names) == len(set(names)) > 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("tme = 5", "unknown key `tme`. Did you mean `time`?"),
        ("[[campaigns]]", "Did you mean `campaign`?"),
        ("[[campaign]]\n[[campaign]]\nsplit_geps = true", "campaign 2: unknown key `split_geps`"),
        ("[[campaign]]\ntime = 5", "`time` belongs at the top"),
        ("[campaign]\nlevel = 1", "each under a line [[campaign]]"),
        ("campaign = []", "each under a line [[campaign]]"),
        ('time = "1h"', "`time` takes a positive number, not '1h'"),
        ("time = nan", "a positive number"),
        ("share = true", "a positive number"),
        ("level = 4", "from 0 to 3"),
        ("llvm = 22.1", "a release"),
        ('focus = ["gep", "all"]', "one or more of ext, gep"),
        ('llvm-args = "-x"', "a list of strings"),
        ('out = "a\\u0000b"', "`out` takes a string"),
        ("time = 5\ntime =", "line 2"),
        ("time = " + "[" * 5000, "invalid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(InputError) as caught:
        read(tmp_path, text + "\n")
    assert words in str(caught.value)
    assert str(caught.value).startswith(str(tmp_path / "passproof.toml"))


def test_a_byte_order_mark_and_crlf_make_no_difference(tmp_path):
    assert read(tmp_path, '\ufeffllvm = "builtin"\r\ntime = 7\r\n').seconds == 7
