"""Run one built-in IR pass on a function."""

from backend.builtin.context import Context
from backend.builtin.costs import AARCH64
from backend.builtin.ir_passes import IR_PASSES
from backend.compiler import Options
from backend.ir.edit import clone
from backend.ir.listing import ModuleText
from backend.ir.printer import print_module
from backend.ir.verifier import verify

PASSES = {each.spelling: each for each in IR_PASSES}
SPLIT = "separate-const-offset-from-gep"


def function_of(body, layout=""):
    """The body's last line is its `ret`, which gives the function's type."""
    result = body.strip().splitlines()[-1].split()[1]
    arguments = "ptr %p, ptr %q, i64 %i, i32 %a, i32 %b, i1 %c"
    text = f'target datalayout = "{layout}" define {result} @f({arguments}) {{ {body} }}'
    return ModuleText(text).definitions["f"].function


def optimized(function, spelling, *switches, costs=AARCH64, fault=None):
    result = clone(function)
    PASSES[spelling].run(result, Context(Options(arguments=switches), costs, fault))
    verify(result)
    return result


def lines(function):
    return [line[2:] for line in print_module([function]).splitlines() if line.startswith("  ")]
