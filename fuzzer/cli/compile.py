from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from backend.compiler import Compiler, Options, Trace
from backend.compilers import open_compiler
from backend.errors import InputError, UnsupportedError
from backend.ir.listing import Listing, ModuleText
from backend.reading import read_module
from fuzzer.cli.options import AsJson, Ignored
from fuzzer.cli.output import ExitStatus, complain, print_json

EVERY_PASS = "all"


def compile(
    file: Annotated[Path, Argument(metavar="FILE")],
    options: Options,
    _: Ignored,
    after: Annotated[
        str | None,
        Option(metavar="PASS|all", help="Print the snapshots that this pass left, or all of them."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print assembly, or the code after any pass.

    Only the built-in compiler prints assembly. Otherwise the default is the last snapshot.
    """
    module, compiler = read_module(file), open_compiler(options)
    traces: list[Trace] = []
    if after is None and compiler.identity.kind == "builtin" and compiler.generates_code:
        text = _assembly(compiler, module)
    else:
        traces = compiler.compile(module)
        text = "\n".join(part for trace in traces for part in _snapshots(trace, after))
    if after and not text:
        names = dict.fromkeys(each.pass_name for trace in traces for each in trace.snapshots)
        raise InputError(f"no pass named {after} made a change. These did: {', '.join(names)}")
    if as_json:
        print_json({"output": text})
    else:
        print(text.rstrip("\n"))
    _raise_failures(traces)


def _assembly(compiler: Compiler, module: ModuleText) -> str:
    from backend.builtin.compiler import BuiltinCompiler

    assert isinstance(compiler, BuiltinCompiler)
    return compiler.assembly(module)


def _snapshots(trace: Trace, after: str | None) -> list[str]:
    named = [(each.pass_name, each.code) for each in trace.snapshots]
    if after is None:
        named = named[-1:] or [("no change", trace.source)]
    return [
        f"; @{trace.source.name} after {name}\n"
        + (code.standalone() if isinstance(code, Listing) else f"{code.text}\n")
        for name, code in named
        if after in (None, EVERY_PASS, name)
    ]


def _raise_failures(traces: list[Trace]) -> None:
    for trace in traces:
        if trace.crash:
            complain(
                f"@{trace.source.name}: crashed in {trace.crash.pass_name}: {trace.crash.message}"
            )
            raise Exit(ExitStatus.WRONG)
        if trace.unsupported:
            raise UnsupportedError(f"@{trace.source.name}: {trace.unsupported}")
