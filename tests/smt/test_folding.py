"""Our meaning of each integer operation, held against what LLVM's own constant folder computes."""

from itertools import product
from random import Random

import llvmlite.binding as llvm
import pytest

from backend.ir.listing import ModuleText
from smt.prover import Prover
from smt.verdict import Limits, Status

BINARY = "add sub mul and or xor shl lshr ashr udiv sdiv urem srem".split()
PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge".split()
INTRINSICS = [f"{s}{name}" for s in "su" for name in ("min", "max", "add.sat", "sub.sat")]
OPERATIONS = [
    *[f"{op} T A, B" for op in BINARY],
    *[f"select i1 %c{predicate}, T 1, T 0" for predicate in PREDICATES],
    *[f"call T @llvm.{name}.T(T A, T B)" for name in INTRINSICS],
    *[f"call T @llvm.{name}.T(T A, i1 false)" for name in ("abs", "ctlz", "cttz")],
    *[f"call T @llvm.{name}.T(T A)" for name in ("ctpop", "bitreverse")],
    *[f"call T @llvm.{name}.T(T A, T 5, T B)" for name in ("fshl", "fshr")],
    *[f"call T @llvm.{name}.T.T(T A, T B)" for name in ("scmp", "ucmp")],
    *[f"select i1 %o{sign}{op}, T 1, T 0" for sign in "su" for op in ("add", "sub", "mul")],
]


def body(operation):
    if "%c" in operation:
        name = operation.split()[2].rstrip(",")
        return f"{name} = icmp {name[2:]} T A, B\n%r = {operation}"
    if "%o" in operation:
        name = operation.split()[2].rstrip(",")
        pair = f"%p = call {{T, i1}} @llvm.{name[2:]}.with.overflow.T(T A, T B)"
        return f"{pair}\n{name} = extractvalue {{T, i1}} %p, 1\n%r = {operation}"
    return f"%r = {operation}"


def folded(text):
    module = llvm.parse_assembly(text)
    llvm.initialize_all_targets()
    machine = llvm.Target.from_triple("aarch64-linux-gnu").create_target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options())
    passes = llvm.create_new_module_pass_manager()
    passes.add_instruction_combine_pass()
    passes.run(module, builder)
    return str(module)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_the_folder_computes_what_we_do(operation):
    rng, functions = Random(operation), []
    for width in (3, 7, 64):
        values = [0, 1, -1, -(1 << width - 1), width, rng.getrandbits(width - 1)]
        for a, b in rng.sample(list(product(values, values)), 10):
            text = f"define T @f{len(functions)}() {{\n{body(operation)}\nret T %r\n}}"
            functions.append(
                text.replace("T", f"i{width}").replace("A", str(a)).replace("B", str(b))
            )
    before, after = (
        ModuleText(text) for text in ["\n".join(functions), folded("\n".join(functions))]
    )
    for name, listing in before.definitions.items():
        source, target = listing.function, after.definitions[name].function
        assert len(target.blocks[0].instructions) == 1
        assert Prover(source, Limits()).check(target).status == Status.PROVED, listing.text
        if "poison" not in after.definitions[name].text:
            assert Prover(target, Limits()).check(source).status == Status.PROVED, listing.text
