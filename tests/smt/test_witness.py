from backend.ir.listing import ModuleText
from smt.prover import Prover
from smt.verdict import Limits


def function(arguments, result, *lines):
    text = "\n".join([f"define {result} @f({arguments}) {{", *lines, "}"])
    return ModuleText(text).definitions["f"].function


def test_a_witness_is_simple_and_names_where_the_sides_part():
    ending = ("%r = mul i32 %sum, 3", "ret i32 %r")
    source = function("i32 %a, i32 %b", "i32", "%sum = add i32 %a, %b", *ending)
    target = function("i32 %a, i32 %b", "i32", "%sum = or i32 %a, %b", *ending)
    witness = Prover(source, Limits()).check(target).witness
    assert witness.inputs == {"%a": "-1", "%b": "-1"}
    assert (witness.expected, witness.seen, witness.parting) == ("returns -6", "returns -3", "%sum")


def test_a_witness_shows_the_memory_that_was_read():
    source = function("ptr %p", "i1", "%v = load i8, ptr %p", "%r = icmp eq i8 %v, 77", "ret i1 %r")
    witness = Prover(source, Limits()).check(function("ptr %p", "i1", "ret i1 false")).witness
    assert witness.inputs["%p"] == "obj(p)+0"
    assert witness.inputs["bytes at obj(p)+0"] == "4d"


def test_a_source_that_is_never_defined_is_vacuous():
    lines = ("%z = and i8 %x, 0", "%r = udiv i8 1, %z", "ret i8 %r")
    for source, vacuous in (
        (function("i8 %x", "i8", *lines), True),
        (function("i8 %z", "i8", *lines[1:]), False),
    ):
        prover = Prover(source, Limits())
        assert prover.check(source).status == "proved"
        assert prover.vacuous() == vacuous
