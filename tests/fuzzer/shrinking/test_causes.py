from backend.ir.listing import ModuleText
from fuzzer.shrinking import cause_of, outline_of


def function(*lines):
    text = "\n".join(["define ptr @f(ptr %p, i8 %b, i32 %w) {", *lines, "}"])
    return ModuleText(f"{text}\ndeclare void @keep(ptr)").definitions["f"].function


def indexing(*lines, index="i64 %i"):
    return function(*lines, f"%at = getelementptr i8, ptr %p, {index}", "ret ptr %at")


SUM = indexing("%s = add i8 %b, 1", "%i = sext i8 %s to i64")


def test_widths_constants_sinks_and_implicit_extensions_do_not_matter():
    kept = function(
        "%s = add i32 %w, -77",
        "%at = getelementptr i16, ptr %p, i32 %s",
        "call void @keep(ptr %at)",
        "ret ptr null",
    )
    assert cause_of(kept) == cause_of(SUM) == "add, getelementptr, sext"
    assert outline_of(kept) == outline_of(SUM)


def test_operations_and_flags_do_matter():
    others = [
        indexing("%s = add nsw i8 %b, 1", "%i = sext i8 %s to i64"),
        indexing("%s = sub i8 %b, 1", "%i = sext i8 %s to i64"),
        indexing("%s = add i8 %b, 1", "%i = zext i8 %s to i64"),
        indexing("%s = add i8 %b, undef", "%i = sext i8 %s to i64"),
        indexing("%s = add i32 %w, 1", "%t = trunc i32 %s to i8", "%i = sext i8 %t to i64"),
    ]
    assert len({cause_of(each) for each in (SUM, *others)}) == 6


def test_what_lets_an_undef_through_does_not_matter():
    masked = indexing("%s = and i8 %b, undef", "%i = zext i8 %s to i64")
    scaled = indexing("%s = mul nsw i8 %b, undef", "%i = sext i8 %s to i64")
    assert cause_of(masked) == cause_of(scaled) == "extension, getelementptr, undef"


def test_a_repeat_holds_the_same_chain_not_merely_the_same_opcodes():
    longer = indexing("%m = mul i8 %b, 3", "%s = sub nuw i8 %m, 9", "%i = sext i8 %s to i64")
    reordered = indexing("%s = sext i8 %b to i64", "%i = add i64 %s, 1")
    assert outline_of(SUM) <= outline_of(longer)
    assert not outline_of(SUM) <= outline_of(reordered)
