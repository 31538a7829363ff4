"""Runs the passes on one function, checks what each leaves, and keeps the snapshots."""

from collections.abc import Sequence
from dataclasses import replace

from backend.builtin.analysis.verifier import Verifier
from backend.builtin.context import Context, IrPass
from backend.builtin.machine_passes import AFTER_SELECTION, OPTIMIZATIONS
from backend.builtin.machine_passes.isel import select
from backend.builtin.machines.model import Machine
from backend.compiler import Crash, Snapshot, Trace
from backend.errors import InputError, UnsupportedError
from backend.ir import model as ir
from backend.ir.edit import clone
from backend.ir.listing import Listing, ModuleText
from backend.ir.printer import print_module
from backend.mir.listing import MachineListing

_REGISTER_LIMIT = '"passproof-registers"'


def run_pipeline(
    source: Listing, passes: Sequence[IrPass], machine: Machine | None, context: Context
) -> Trace:
    """The IR passes and then, given a machine, the code generator."""
    try:
        function = source.function
    except UnsupportedError as error:
        return Trace(source, unsupported=str(error))
    if context.registers is None:
        context = replace(context, registers=_own_register_limit(source))
    run = _Run(context)
    try:
        if "optnone" not in function.signature.attributes:
            function = run.optimize(source, passes)
        if machine:
            run.generate(function, machine)
    except UnsupportedError as error:
        return Trace(source, tuple(run.snapshots), unsupported=str(error))
    except Exception as error:
        crash = Crash(run.pass_name, f"{type(error).__name__}: {error}")
        return Trace(source, tuple(run.snapshots), crash)
    return Trace(source, tuple(run.snapshots))


def _own_register_limit(source: Listing) -> int | None:
    limit = source.function.signature.attributes.get(_REGISTER_LIMIT)
    if limit is None:
        return None
    if not (isinstance(limit, str) and limit.isdecimal() and len(limit) < 10):
        where = f"{source.module.origin}:{source.line}"
        raise InputError(f"{where}: {_REGISTER_LIMIT} takes a number, not '{limit}'")
    return int(limit)


class _Run:
    def __init__(self, context: Context) -> None:
        self.snapshots: list[Snapshot] = []
        self.pass_name = ""
        self._context = context
        self._faultless = replace(context, fault=None)

    def _begin(self, pass_name: str) -> Context:
        self.pass_name = pass_name
        fault = self._context.fault
        return self._context if fault and fault.pass_name == pass_name else self._faultless

    def optimize(self, source: Listing, passes: Sequence[IrPass]) -> ir.Function:
        last, draft = source, clone(source.function)
        for each in passes:
            if each.run(draft, self._begin(each.name)):
                printed = ModuleText(print_module([draft]), f"after {each.name}")
                listing = printed.definitions[source.name]
                if not listing.same_as(last):
                    _ = listing.function  # Reading it back runs the IR verifier.
                    self.snapshots.append(Snapshot(each.name, listing))
                    last = listing
        return last.function

    def generate(self, source: ir.Function, machine: Machine) -> None:
        function = select(source, machine, self._begin("isel"))
        verifier = Verifier(function, machine)

        def record() -> MachineListing:
            verifier.verify()
            listing = MachineListing.of(function)
            self.snapshots.append(Snapshot(self.pass_name, listing))
            return listing

        last = record()
        for name, run in AFTER_SELECTION.items():
            if name in OPTIMIZATIONS and self._context.options.level == 0:
                continue
            run(function, machine, self._begin(name))
            pairs = zip(function.blocks, last.function.blocks, strict=True)
            if any(new.instructions != old.instructions for new, old in pairs):
                last = record()
