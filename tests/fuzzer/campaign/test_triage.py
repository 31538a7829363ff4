from dataclasses import replace

import pytest

from backend.compiler import Identity, Options
from fuzzer.campaign.jobs import Failure
from fuzzer.campaign.timetable import Urgency
from fuzzer.campaign.triage import Triage
from fuzzer.findings import store
from fuzzer.findings.finding import Finding
from fuzzer.findings.shelf import Shelf
from fuzzer.judge import Blame, Settings, Step
from fuzzer.shrinking import cause_of, outline_of
from smt.verdict import Kind, Status, Verdict

BUSY, STEADY, IDLE = Urgency


def rough(*opcodes, **standing):
    """A finding whose case is a chain of these operations."""
    chain = "".join(f"%v{n + 1} = {op} i8 %v{n}, %y\n" for n, op in enumerate(opcodes))
    case = f"define i8 @f(i8 %v0, i8 %y) {{\n{chain}ret i8 %v{len(opcodes)}\n}}\n"
    blame = Blame(Step("isel", Verdict(Status.REFUTED, Kind.VALUE)), **standing)
    identity = Identity("builtin", 22, "", "")
    finding = Finding(case, len(opcodes) + 1, blame, identity, Options(), Settings())
    return replace(finding, outline=outline_of(finding.parse()))


def shrunk(*opcodes, **standing):
    finding = rough(*opcodes, **standing)
    return replace(finding, cause=cause_of(finding.parse()))


def fail(triage, *opcodes, **standing):
    triage.add(failure := Failure(rough(*opcodes, **standing), None, 0, 1.0))
    return failure


def find(triage, *opcodes, **standing):
    """A failure with some padding comes, and is shrunk to these operations."""
    failure = fail(triage, *opcodes, "and", **standing)
    assert triage.next_failure(IDLE) is failure
    return triage.settle(failure, shrunk(*opcodes, **standing))


def saved(folder):
    return sorted(finding.case for finding in store.load_all(folder).values())


@pytest.fixture
def triage(tmp_path):
    return Triage(Shelf(tmp_path, 1, pytest.fail))


def test_the_rough_case_is_saved_at_once_and_the_shrunk_one_takes_its_place(triage, tmp_path):
    failure = fail(triage, "mul", "xor")
    assert saved(tmp_path) == [failure.rough.case]
    assert triage.next_failure(BUSY) is failure
    triage.settle(failure, shrunk("mul"))
    assert saved(tmp_path) == [rough("mul").case]


def test_a_case_that_will_not_shrink_stays(triage, tmp_path):
    failure = fail(triage, "mul", "xor")
    triage.settle(triage.next_failure(IDLE), None)
    [entry] = triage.close()
    assert (entry.hits, saved(tmp_path)) == (1, [failure.rough.case])


def test_repeats_are_counted_without_shrinking_and_do_not_bury_a_rare_bug(triage):
    common = find(triage, "mul")
    for _ in range(100):
        fail(triage, "xor", "mul")
    rare = fail(triage, "udiv", "xor")
    assert triage.next_failure(STEADY) is rare
    assert triage.settle(rare, shrunk("udiv"))
    assert triage.next_failure(STEADY) is None
    assert [entry.hits for entry in triage.close()] == [101, 1]
    assert store.load(common.path).hits == 101


def test_failures_that_were_waiting_are_recognised_when_their_cause_is_known(triage):
    first, _ = fail(triage, "mul", "xor"), fail(triage, "mul", "shl")
    triage.settle(triage.next_failure(IDLE), shrunk("mul"))
    assert triage.next_failure(STEADY) is None
    [entry] = triage.close()
    assert (entry.hits, entry.seconds) == (2, first.seconds)


def test_spare_time_finds_a_bug_that_hides_in_a_suspected_repeat(triage):
    find(triage, "mul")
    suspect = fail(triage, "mul", "udiv")
    assert triage.next_failure(IDLE) is suspect
    assert triage.settle(suspect, shrunk("udiv"))
    assert [entry.hits for entry in triage.close()] == [1, 1]


def test_one_cause_keeps_its_smallest_case(triage, tmp_path):
    assert find(triage, "mul", "mul", "mul")
    assert not find(triage, "mul")
    assert not find(triage, "mul", "mul")
    assert [entry.hits for entry in triage.close()] == [3]
    assert saved(tmp_path) == [rough("mul").case]


def test_a_latent_case_gives_way_to_one_that_execution_confirms(triage, tmp_path):
    find(triage, "mul", latent=True)
    failure = fail(triage, "mul", "mul", executed=True)
    assert triage.next_failure(BUSY) is failure
    triage.settle(failure, shrunk("mul", "mul", executed=True))
    find(triage, "mul", latent=True)
    [entry] = triage.close()
    assert store.load(entry.path).blame.executed
    assert (entry.hits, saved(tmp_path)) == (3, [rough("mul", "mul").case])


def test_an_earlier_runs_finding_is_known_and_left_alone(triage, tmp_path):
    path = find(triage, "mul", "mul").path
    later = Triage(Shelf(tmp_path, 1, pytest.fail))
    find(later, "mul")
    [entry] = later.close()
    assert (entry.known, entry.path) == (True, path)
    assert saved(tmp_path) == [rough("mul", "mul").case]
