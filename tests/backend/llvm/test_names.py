import re

import pytest

from backend import process
from backend.compilers import is_safe_argument, is_safe_passes
from backend.llvm.dumping import dump_some
from backend.llvm.names import todays_name
from backend.llvm.pipeline import parse_passes, spell
from backend.llvm.probes import Pipeline, Step


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("X86 DAG->DAG Instruction Selection (amdgpu-isel)", "isel"),
        ("Expand ISel Pseudo-instructions", "finalize-isel"),
        ("Simple Register Coalescing (simple-register-coalescing)", "register-coalescer"),
        ("Type Promotion (type-promotion)", "typepromotion"),
        ("Deduce function attributes in RPO", "rpo-function-attrs"),
        ("InstructionSelect", "instruction-select"),
        ("SLPVectorizerPass", "slp-vectorizer"),
        ("GVNPass", "gvn"),
        ("instcombine<max-iterations=1>", "instcombine"),
    ],
)
def test_todays_name(printed, name):
    assert todays_name(printed) == name


@pytest.mark.parametrize(
    ("text", "release", "arguments"),
    [
        ("require<loops>,instcombine", 8, ["-loops", "-instcombine"]),
        ("default<O2>", 12, ["-O2"]),
        ("function(function-attrs)", 11, ["-functionattrs"]),
        ("typepromotion", 15, ["-type-promotion", "-disable-type-promotion=false"]),
        ("gvn, licm", 17, ["-passes=gvn,loop-mssa(licm)"]),
        ("loop(indvars),loop(indvars)", 17, ["-passes=loop(indvars),loop(indvars)"]),
        ("instcombine", 30, ["-passes=instcombine<no-verify-fixpoint>"]),
    ],
)
def test_spelling(text, release, arguments):
    passes = parse_passes(text)
    assert spell(passes, passes[0].manager(release), release) == arguments


@pytest.mark.parametrize(
    "argument",
    ["-mattr=+dotprod,-m", "-global-isel=0", "--fast-isel", "-stress-cgp-ext-ld-promotion"],
)
def test_tuning_is_safe(argument):
    assert is_safe_argument(argument)


@pytest.mark.parametrize(
    "argument",
    ["@options", "-load=a.so", "-load-pass-plugin=1", "-o=1", "-mattr", "-mattr=@a", "a.ll"],
)
def test_code_and_files_are_not(argument):
    assert not is_safe_argument(argument)


def test_no_safe_switch_of_a_real_build_takes_a_file(llvm):
    manual = process.run([f"{llvm}/opt", "-help-hidden"]).stdout.decode()
    options = re.findall(r"^  --?([\w-]+)(?:=<([^>]*)>)? +- (.*)", manual, re.M)
    safe = [option for option in options if is_safe_argument(f"-{option[0]}=1")]
    assert len(safe) > 300
    take_text = {name for name, kind, _ in safe if re.search("string|file|path|dir", kind)}
    assert take_text <= {"disable-builtin", "enable-builtin", "target-abi", "x86-align-branch"}


def test_only_known_passes_are_safe():
    assert is_safe_passes("require<loops>,function(slsr,loop(licm)),default<O2>")
    assert is_safe_passes("separate-const-offset-from-gep<lower-gep>")
    for text in ("dot-cfg", "load=a.so", "require<load=a>", "default<o=1>", "mine(gvn)", "gvn,("):
        assert not is_safe_passes(text)


def test_the_last_machine_pass_is_always_dumped():
    steps = [Step("verify", "verify", False), Step("isel", "", True), Step("next", "next", True)]
    steps += [Step("late", "late", True), Step("outliner", "outliner", False)]
    assert "-print-after=late" in dump_some(12, Pipeline(tuple(steps)), set())
    nameless = Pipeline((*steps, Step("nameless", "", True)))
    assert dump_some(12, nameless, set()) == ["-print-after-all"]


def test_only_passes_known_to_change_nothing_go_unwatched():
    pipeline = Pipeline((), frozenset({"machinedomtree", "liveintervals", "brand-new"}))
    assert "-filter-passes=,brand-new,liveintervals" in dump_some(22, pipeline, set())
