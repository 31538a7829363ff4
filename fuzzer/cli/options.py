"""Options that several commands share. A group is a function from its options to one value."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

from typer import Option

from backend.compiler import Options
from backend.errors import InputError
from fuzzer.checking.examine import Setup
from fuzzer.judge import Settings
from smt.verdict import Limits


def _text(metavar: str, explanation: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=explanation, show_default=False)


AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Jobs = Annotated[
    int | None,
    Option(min=0, metavar="N", help="Workers. Default: the usable cores. 0: no worker process."),
]
Target = Annotated[
    str | None,
    _text("NAME|TRIPLE", "aarch64, x86_64 or riscv64. Default: the file's triple, else aarch64."),
]
Llvm = Annotated[
    str | None, _text("bundled|RELEASE|DIR", "Real LLVM. Default: the built-in compiler.")
]
Passes = Annotated[
    str | None, _text("A,B", "Only these IR passes. Default: the whole code generator.")
]
LlvmArguments = Annotated[
    list[str] | None, _text("ARG", "Pass this on to the compiler. Repeatable.", "--llvm-arg")
]
Baseline = Annotated[
    str | None, _text("RELEASE|DIR", "Fail only on what this other build gets right.")
]
OnlyPass = Annotated[
    str | None, _text("NAME", "Judge just this pass, even after an earlier failure.")
]
Cluster = Annotated[str | None, _text("ADDRESS", "Run on this Dask scheduler's workers.")]
Focus = Annotated[str | None, _text("A,B", "What to generate: ext, gep, subreg, arith.")]
Seed = Annotated[int | None, Option(min=0, metavar="S", help="Default: a fresh one.")]


class Given(dict[str, Any]):
    """The fields of Options that the command line sets."""


def given_options(
    llvm: Llvm = None,
    command: Annotated[
        str | None, _text("LINE", "Your own compiler, as 'mytool {input} -o {output}'.")
    ] = None,
    passes: Passes = None,
    target: Target = None,
    level: Annotated[
        int | None, Option("-O", min=0, max=3, metavar="LEVEL", help="As for llc. Default: 2.")
    ] = None,
    split_geps: Annotated[
        bool | None, Option("--split-geps", help="Also run GEP splitting in LLVM's code generator.")
    ] = None,
    arguments: LlvmArguments = None,
    inject: Annotated[str | None, _text("FAULT", "Break the built-in compiler.")] = None,
    registers: Annotated[
        int | None, Option(min=1, metavar="N", help="Allocate only so many registers.")
    ] = None,
) -> Given:
    values = locals() | {"arguments": tuple(arguments) if arguments else None}
    return Given({name: value for name, value in values.items() if value is not None})


@wraps(given_options)
def compiler_options(**values: Any) -> Options:
    return Options(**given_options(**values))


@dataclass(frozen=True)
class Proving:
    """How to prove. A limit that the user left open is None, since a finding has its own."""

    timeout: float | None
    unroll: int | None
    audit: bool

    def settings(self, own: Settings, only_pass: str | None = None) -> Settings:
        """A finding's own settings, under the user's."""
        timeout = own.limits.timeout if self.timeout is None else self.timeout
        unroll = own.limits.unroll if self.unroll is None else self.unroll
        return Settings(Limits(timeout, unroll), only_pass or own.only_pass)

    def setup(
        self, options: Options, only_pass: str | None = None, baseline: str | None = None
    ) -> Setup:
        return Setup(options, self.settings(Settings(only_pass=only_pass)), baseline, self.audit)


def proving_options(
    timeout: Annotated[
        float | None,
        _text("SECONDS", f"The solver's budget for a function and pass. Default: {Limits.timeout}"),
    ] = None,
    unroll: Annotated[
        int | None,
        Option(min=0, metavar="N", help=f"How often a loop may repeat. Default: {Limits.unroll}"),
    ] = None,
    audit: Annotated[
        bool, Option("--audit", help="Prove everything again with the plain encoding.")
    ] = False,
) -> Proving:
    return Proving(positive("--timeout", timeout), unroll, audit)


def focuses_in(text: str | None) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(",")) if text else ()


class Ignored:
    """Every command takes --jobs and --timeout, so that a script can pass them to any."""

    def __init__(
        self,
        jobs: Annotated[int | None, Option(hidden=True)] = None,
        timeout: Annotated[float | None, Option(hidden=True)] = None,
    ) -> None:
        pass


def positive(option: str, seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < float("inf"):
        raise InputError(f"{option} takes a positive number of seconds, not {seconds:g}")
    return seconds


GROUPS: dict[object, Callable[..., object]] = {
    Given: given_options,
    Options: compiler_options,
    Proving: proving_options,
    Ignored: Ignored,
}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each parameter whose type is in GROUPS as the options of that group."""
    shown: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and parameter.annotation in GROUPS:
            members = inspect.signature(GROUPS[parameter.annotation]).parameters
            groups[name] = GROUPS[parameter.annotation], members
            shown += members.values()
        else:
            shown.append(parameter)

    @wraps(command)
    def gathered(**given: object) -> None:
        for name, (build, members) in groups.items():
            given[name] = build(**{member: given.pop(member) for member in members})
        command(**given)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in shown])
    gathered.__signature__ = signature  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in shown}
    return gathered
