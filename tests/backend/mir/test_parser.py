import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backend.errors import InputError, UnsupportedError
from backend.mir.lines import parse_line
from backend.mir.listing import MachineListing, split_mir
from backend.mir.model import FrameObject, Instruction, Label, Register, Symbol, Word

DUMP = """\
# Machine code for function f: IsSSA, TracksLiveness
Frame Objects:
  fi#-1: size=1, align=16, fixed, at location [SP+8]
  fi#0: dead
  fi#1: size=12, align=4, at location [SP-28]
  fi#2: size=1, align=1
Jump Tables:
%jump-table.0: %bb.1 %bb.1

Constant Pool:
  cp#0: <i32 1, i32 2>, align=8

0B\tbb.0.entry:
\t  successors: %bb.1(0x80000000); %bb.1(100.00%)
\t  liveins: $edi
16B\t  undef %3.sub_32bit:gr64 = nsw SUB32rr %0:gr32(tied-def 0), $edi, implicit-def dead $eflags
32B\t  %4:gr64 = LEA64r %stack.1.p, 1, $noreg, target-flags(x86-gotpcrel) @"a, \\22b" - 4, $noreg
48B\t  %5:_(<2 x s32>) = G_LOAD %6:gpr(p0) :: (load (s64) from %ir.p)
64B\t  BUNDLE implicit-def $eax {
\t    JMP_1 %bb.1, debug-location !7; a.c:1:2
\t  }

80B\tbb.1 (%ir-block.2, align 16):
\t; predecessors: %bb.0
96B\t  RET 0, killed $eax

# End machine code for function f.
"""

YAML = """\
# RUN: llc
--- |
  define void @f() { ret void }
...
---
name: f
registers:
  - { id: 0, class: gr32 }
fixedStack:
  - { id: 0, offset: 0, size: 1, alignment: 16 }
body: |
  bb.0:
    %0 = MOV32ri 1 ; a comment
    JCC_1 %bb.0, 4 /* equal */, implicit $eflags
...
"""


def test_a_dump_gives_operands_and_tables():
    function = MachineListing(DUMP, "x86_64").function
    subtract, address, load, bundle, jump = function.blocks[0].instructions
    assert subtract.flags == {"nsw"}
    assert subtract.explicit() == [
        Register("%3", "sub_32bit", frozenset({"def", "undef"})),
        Register("%0", tied=0),
        Register("$edi"),
    ]
    assert [register.name for register in subtract.defs()] == ["%3", "$eflags"]
    assert address.operands[4] == Symbol('@a, "b', -4, ("x86-gotpcrel",))
    assert load.memory == "(load (s64) from %ir.p)"
    assert (function.types["%5"].lanes, function.types["%6"].width) == (2, 64)
    assert (bundle.opcode, jump.operands) == ("BUNDLE", (Label(1),))
    assert function.frame == {
        "%fixed-stack.0": FrameObject(1, 16, 8),
        "%stack.1": FrameObject(12, 4, -28, "p"),
        "%stack.2": FrameObject(1, 1, -1),
    }
    assert function.jump_tables == {"%jump-table.0": (1, 1)}
    assert function.constants == {"%const.0": ("<i32 1, i32 2>", 8)}
    assert (function.blocks[0].successors, function.blocks[0].live_ins) == ([1], ["$edi"])


def test_printing_and_parsing_round_trip():
    function = MachineListing(DUMP, "x86_64").function
    again = MachineListing(MachineListing.of(function).text, "x86_64").function
    for old, new in zip(function.instructions(), again.instructions(), strict=True):
        assert (old.opcode, old.operands, old.flags) == (new.opcode, new.operands, new.flags)
    assert (again.frame, again.classes) == (function.frame, function.classes)


def test_a_snapshot_does_not_follow_later_changes():
    function = MachineListing(DUMP, "x86_64").function
    snapshot = MachineListing.of(function)
    result = function.new_register("gr32").marked("def")
    function.blocks[1].instructions.insert(0, Instruction("MOV32ri", (result, 9)))
    assert "MOV32ri" not in snapshot.text
    assert ":gr32 = MOV32ri 9" in MachineListing.of(function).text


def test_liveness_is_no_change_but_undef_is():
    listing = MachineListing(DUMP, "x86_64")
    assert listing.same_as(MachineListing(DUMP.replace("killed ", ""), "x86_64"))
    assert not listing.same_as(MachineListing(DUMP.replace("killed", "undef"), "x86_64"))


def test_a_mir_file_gives_its_module_and_functions():
    module, (listing,) = split_mir(YAML, "x86_64")
    assert module.strip() == "define void @f() { ret void }"
    assert listing.name == "f"
    assert listing.function.classes == {"%0": "gr32"}
    assert listing.function.frame["%fixed-stack.0"].offset == 8
    assert listing.function.blocks[0].successors == [0]


def test_other_operands_keep_their_text():
    call = parse_line("BL &memcpy, <regmask $fp $lr and 3 more...>, shufflemask(0, 1)").instruction
    assert call.operands[0] == Symbol("&memcpy")
    assert call.operands[2] == Word("shufflemask(0, 1)")


def test_an_error_names_its_line():
    _, (listing,) = split_mir(YAML.replace("MOV32ri 1", "?"), "x86_64", "a.mir")
    with pytest.raises(InputError, match=r"a\.mir:13: not a machine instruction"):
        _ = listing.function


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.sampled_from([DUMP, YAML]), st.integers(0, 900), st.text("%$(:,.\n -0b'", max_size=3))
def test_damaged_text_parses_or_gives_a_position(text, at, noise):
    text = text[text.find("name:") :] if text is YAML else text
    at %= len(text)
    try:
        assert MachineListing(text[:at] + noise + text[at + 2 :], "x86_64", "a").function.target
    except InputError as error:
        assert str(error).startswith("a:")
    except UnsupportedError as error:
        assert "machine type" in str(error)
