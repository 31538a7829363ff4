from contextlib import suppress
from typing import Annotated

from typer import Option

from backend.compiler import Options
from backend.errors import InputError
from fuzzer.campaign.plan import Plan, fresh_seed
from fuzzer.checking.examine import Setup
from fuzzer.cli.options import AsJson, Focus, Ignored, Llvm, Seed, Target, focuses_in
from fuzzer.cli.output import print_json


def generate(
    _: Ignored,
    cases: Annotated[int, Option(min=1, metavar="N", help="How many functions.")] = 10,
    focus: Focus = None,
    seed: Seed = None,
    target: Target = None,
    llvm: Llvm = None,
    as_json: AsJson = False,
) -> None:
    """Print generated functions as one module."""
    from backend.ir.printer import print_module
    from fuzzer.campaign.schedule import draw_cases

    seed = fresh_seed() if seed is None else seed
    setup = _reader(llvm, target)
    text = print_module(
        draw_cases(Plan(setup, focuses_in(focus), cases=cases, seed=seed)), setup.release
    )
    if as_json:
        print_json({"seed": seed, "cases": cases, "module": text})
    else:
        print(f"; seed {seed}\n{text}", end="")


def _reader(llvm: str | None, target: str | None) -> Setup:
    """The compiler to write for. The bundled LLVM has the targets that the built-in one lacks."""
    if llvm is None:
        with suppress(InputError):
            builtin = Setup(Options(target=target))
            builtin.compiler.target_header()
            return builtin
    return Setup(Options(llvm or "bundled", target=target))
