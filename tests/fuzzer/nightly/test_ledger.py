from dataclasses import replace
from pathlib import Path

import pytest

from backend.compiler import Identity
from fuzzer.checking.examine import Outcome, undecided
from fuzzer.findings import store
from fuzzer.judge import Result
from fuzzer.nightly.ledger import Ledger
from smt.verdict import Status
from tests.fuzzer.saved import FORMATS

SAVED = store.load(FORMATS / "1")
AGAIN = replace(SAVED, case=SAVED.case.replace("%next", "%other"))
WRONG = Outcome(Result("f", Status.REFUTED, blame=SAVED.blame))
INHERITED = replace(WRONG, baseline=Status.REFUTED)
RIGHT = Outcome(Result("f", Status.PROVED))
UNKNOWN = undecided("f", "out of time")


def states(outcome, note, found=None, saved=SAVED):
    ledger = Ledger()
    ledger.add_replayed(saved, Path("old"), outcome, note, "LLVM")
    if found:
        ledger.add_found(found, Path("fresh"), 3, "a campaign")
    return [item.state for item in ledger.items]


@pytest.mark.parametrize(
    ("outcome", "note", "alone", "when_found_again"),
    [
        (WRONG, None, "new", ["new"]),
        (WRONG, "", "known", ["known"]),
        (INHERITED, None, "known", ["known", "new"]),
        (RIGHT, "", "fixed", ["fixed", "new"]),
        (UNKNOWN, "", "undecided", ["known"]),
        (UNKNOWN, None, "undecided", ["undecided", "new"]),
    ],
)
def test_only_an_open_bug_hides_its_repeats(outcome, note, alone, when_found_again):
    assert states(outcome, note) == [alone]
    assert states(outcome, note, AGAIN) == when_found_again


def test_a_known_cause_holds_in_a_later_build_but_not_in_another_compiler():
    on_llvm = replace(SAVED, compiler=Identity("bundled", 22, "22", "a"))
    later = replace(AGAIN, compiler=Identity("llvm", 23, "23", "b"))
    assert states(WRONG, "", later, on_llvm) == ["known"]
    assert states(WRONG, "", later) == ["known", "new"]
    assert states(WRONG, "", replace(AGAIN, cause="mul")) == ["known", "new"]


def test_a_machine_pass_of_another_target_is_another_pass():
    def on(arch, finding):
        case = f'target triple = "{arch}-linux-gnu"\n{finding.case[finding.case.index("define") :]}'
        return replace(finding, case=case, blame=replace(finding.blame, machine=True))

    assert states(WRONG, "", on("x86_64", AGAIN), on("x86_64", SAVED)) == ["known"]
    assert states(WRONG, "", on("riscv64", AGAIN), on("x86_64", SAVED)) == ["known", "new"]


def test_a_rough_case_is_known_only_if_it_holds_the_known_one():
    rough = replace(AGAIN, cause="")
    unlike = replace(rough, case=rough.case.replace("add", "mul"))
    assert states(WRONG, "", rough) == ["known"]
    assert states(WRONG, "", unlike) == ["known", "new"]
