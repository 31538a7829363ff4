from backend.builtin.compiler import BuiltinCompiler
from backend.compiler import Options
from backend.ir.listing import ModuleText
from backend.mir.parser import parse_function
from backend.targets import target_of

TARGETS = ("aarch64", "x86_64")


def trace_of(text, **options):
    [trace] = BuiltinCompiler(Options(**options)).compile(ModuleText(text))
    return trace


def after(trace, pass_name):
    """The machine function as the pass left it, if it changed it."""
    return next((s.code.function for s in trace.snapshots if s.pass_name == pass_name), None)


def opcodes(function):
    return [instruction.opcode for instruction in function.instructions()]


def final_opcodes(text, **options):
    trace = trace_of(text, **options)
    assert not trace.crash and not trace.unsupported
    return opcodes(trace.snapshots[-1].code.function)


def machine_function(target, body, properties=""):
    text = f"# Machine code for function f: {properties}\nbb.0:\n{body}\n"
    return parse_function(text, target_of(target), "<test>", 1)
