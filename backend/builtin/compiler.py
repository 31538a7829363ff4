"""The built-in compiler, behind the same seam as any other."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib import metadata
from itertools import chain
from pathlib import Path

from backend import process
from backend.builtin import costs
from backend.builtin.assembly import print_assembly
from backend.builtin.context import Context, IrPass
from backend.builtin.faults import fault_named
from backend.builtin.ir_passes import IR_PASSES
from backend.builtin.machines import MACHINES
from backend.builtin.machines.model import Machine
from backend.builtin.pipeline import run_pipeline
from backend.compiler import Identity, Options, Trace
from backend.errors import InputError, UnsupportedError
from backend.ir.listing import Listing, ModuleText
from backend.llvm.builds import builds_of, fingerprint
from backend.mir.listing import MachineListing
from backend.releases import LATEST
from backend.targets import TARGETS, target_of

_DEFAULT_PASSES = "separate-const-offset-from-gep,codegenprepare"
_DEFAULT_TARGET = "aarch64"


class BuiltinCompiler:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.generates_code = options.passes is None
        self._fault = None if options.inject is None else fault_named(options.inject)
        default = _DEFAULT_PASSES if options.level else ""
        self._passes = _passes_named(default if options.passes is None else options.passes)
        wanted = options.target or (self._fault and self._fault.target)
        self._header = _header_for(wanted, self.generates_code) if wanted else None
        _check_arguments(options.arguments)

    @cached_property
    def identity(self) -> Identity:
        sources = Path(__file__).parent.rglob("*.py")
        return Identity("builtin", LATEST, metadata.version("passproof"), fingerprint(sources))

    def target_header(self) -> tuple[str, str]:
        return self._header or _header_for(_DEFAULT_TARGET, self.generates_code)

    def compile(self, module: ModuleText, names: Sequence[str] | None = None) -> list[Trace]:
        module, machine = self._aimed(module)
        context = Context(
            self.options,
            machine.costs if machine else costs.GENERIC,
            self._fault,
            self.options.registers,
        )
        traces = []
        for name in module.definitions if names is None else names:
            generator = machine if self.generates_code else None
            trace = run_pipeline(module.definitions[name], self._passes, generator, context)
            if self.generates_code and not (machine or trace.crash or trace.unsupported):
                trace = replace(trace, unsupported=f"generating code for {module.triple}")
            traces.append(trace)
        return traces

    def assembly(self, module: ModuleText, names: Sequence[str] | None = None) -> str:
        """One assembly file with the named functions, by default all."""
        module, machine = self._aimed(module)
        if machine is None or not self.generates_code:
            raise UnsupportedError(f"generating code for {module.triple}")
        functions = []
        for trace in self.compile(module, names):
            if trace.crash:
                cause = f"crashed in {trace.crash.pass_name}: {trace.crash.message}"
                raise RuntimeError(f"@{trace.source.name}: {cause}")
            if trace.unsupported:
                raise UnsupportedError(f"@{trace.source.name}: {trace.unsupported}")
            final = trace.snapshots[-1].code
            assert isinstance(final, MachineListing)
            functions.append(final.function)
        return print_assembly(functions, machine)

    def object_code(self, source: Listing) -> bytes | None:
        """Needs the `llvm-mc` of any installed LLVM."""
        if not self.generates_code or self._assembler is None:
            return None
        module, _ = self._aimed(source.module)
        try:
            text = self.assembly(module, [source.name])
        except UnsupportedError:
            return None
        command = [self._assembler, f"-triple={target_of(module.triple).triple}", "-filetype=obj"]
        outcome = process.run(command, text.encode())
        return outcome.stdout if outcome.status == 0 else None

    @cached_property
    def _assembler(self) -> str | None:
        # Old releases refuse `udot`, whatever the directives say.
        tools = (build.folder / "llvm-mc" for build in chain(builds_of(LATEST), builds_of()))
        return next((str(tool) for tool in tools if tool.is_file()), None)

    def _aimed(self, module: ModuleText) -> tuple[ModuleText, Machine | None]:
        """The module with the header that it is compiled under, and the machine if there is one."""
        own = module.triple, module.layout.text
        triple, layout = self._header or (own[0] or self.target_header()[0], own[1])
        machine = _machine_for(triple)
        # Like llc, the code generator works only with the target's own layout.
        if machine and (self.generates_code or not layout):
            layout = machine.target.layout
        return module if (triple, layout) == own else module.retargeted(triple, layout), machine


def _machine_for(triple: str) -> Machine | None:
    try:
        return MACHINES.get(target_of(triple).name)
    except UnsupportedError:
        return None


def _header_for(name: str, generates_code: bool) -> tuple[str, str]:
    """IR passes also take any full triple, with LLVM's default layout."""
    if machine := _machine_for(name):
        return machine.target.triple, machine.target.layout
    if not generates_code and name in TARGETS:
        return TARGETS[name].triple, TARGETS[name].layout
    if not generates_code and re.fullmatch(r"\w+(-[\w.]+)+|nvptx64", name):
        return name, ""
    raise InputError(
        f"the built-in compiler has no target '{name}': it has {', '.join(MACHINES)}. "
        "For another, add --llvm"
    )


def _passes_named(text: str) -> list[IrPass]:
    known = {each.spelling: each for each in IR_PASSES}
    spellings = [word.strip() for word in text.split(",")] if text else []
    for spelling in spellings:
        if spelling not in known:
            raise InputError(
                f"the built-in compiler has no pass '{spelling}': it has {', '.join(known)}. "
                "For one of LLVM's, add --llvm"
            )
    return [known[spelling] for spelling in spellings]


def _check_arguments(arguments: Sequence[str]) -> None:
    known = sorted({switch for each in IR_PASSES for switch in each.switches})
    for argument in arguments:
        if argument.lstrip("-") not in known:
            options = ", ".join(f"-{switch}" for switch in known)
            raise InputError(f"the built-in compiler has no option '{argument}': it has {options}")
