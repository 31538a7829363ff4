import pytest

from backend.compiler import Options
from fuzzer.findings.causes import explains, machine_cause
from fuzzer.findings.finding import Finding, symptom_of
from fuzzer.judge import Blame, Settings, Step
from smt.verdict import Kind, Status, Verdict

REFUTED = Step("peephole-opt", Verdict(Status.REFUTED, Kind.VALUE))


def dump(*lines):
    return "\n".join(["# Machine code for function f:", "bb.0:", *lines, "RET_ReallyLR"])


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("%1:gpr32 = ORRWrs $wzr, %0, 0", "%1:gpr32 = COPY %0", "removes ORR"),
        ("16B\t%1 = nsw SUBSXrr %0, %0", "%1 = SUBXrr %0, %0", "adds SUB, removes SUBS"),
        ("%1 = COPY %0", "%1:gr32 = MOV32r0 implicit-def $eflags", "adds MOV"),
        ("%1 = ADDWrr %0, %2", "%1 = ADDWrr %0, undef %2", "changes operands, copies or order"),
        ("%1:_(s32) = G_ADD %0, %2", "%1 = ADDWrr %0, %2", ""),
    ],
)
def test_after_selection_the_cause_is_what_the_pass_did(before, after, cause):
    assert machine_cause(Blame(REFUTED, dump(before), dump(after), machine=True)) == cause


def test_after_selection_a_repeat_is_told_by_the_machine_code_alone():
    def finding(opcode, outline, cause=""):
        code = dump(f"  %1 = {opcode} %0, %2"), dump("  %1 = COPY %0")
        blame = Blame(REFUTED, *code, machine=True)
        return Finding("", 3, blame, None, Options(), Settings(), cause, frozenset({outline}))

    known = finding("ORRWrr", "or", "removes ORR")
    assert explains(known, finding("ORRWrr", "select"))
    assert not explains(known, finding("ANDWrr", "select"))


def test_crashes_differ_by_their_words_and_not_by_names_or_numbers():
    def symptom(message):
        return symptom_of(Blame(Step("isel", Verdict(Status.CRASHED, reason=message))))

    first = symptom("Cannot select: 0x55e0: i64 = rotl %x\nIn function: f1")
    assert first == symptom("Cannot select: 0x7f10: i32 = rotl %y\nIn function: f2")
    assert first != symptom("Cannot select: 0x55e0: i64 = bswap %x")
