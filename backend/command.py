"""A user's own compiler: a command that reads a module and writes one."""

from __future__ import annotations

import shlex
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from shutil import which

from backend import process
from backend.batches import RunFailedError, Traces, in_batches, seconds_for, text_of
from backend.compiler import Crash, Identity, Options, Snapshot, Trace
from backend.errors import InputError, UnsupportedError
from backend.ir.listing import Listing, ModuleText
from backend.ir.printer import print_module
from backend.llvm.builds import fingerprint
from backend.llvm.driver import Tools
from backend.llvm.neighbours import globals_in, is_discardable, with_callees
from backend.llvm.targeting import Targeting
from backend.reading import read_module

_BATCH = 500


class CommandCompiler:
    """`syntax` is the LLVM whose syntax and data layouts the command expects."""

    generates_code = False

    def __init__(self, command: str, options: Options, syntax: Tools) -> None:
        if options.passes or options.arguments or options.inject or options.split_geps:
            raise InputError("--command takes no --passes, --llvm-arg, --inject or --split-geps")
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--command: {error}") from error
        program = which(self._words[0]) if self._words else None
        if program is None:
            raise InputError(f"--command: no program `{''.join(self._words[:1])}` was found")
        self._program = Path(program)
        self._release = syntax.release
        self._targeting = Targeting(syntax, options.target)

    @cached_property
    def identity(self) -> Identity:
        return Identity("command", self._release, self._program.name, fingerprint([self._program]))

    def target_header(self) -> tuple[str, str]:
        return self._targeting.header()

    def object_code(self, source: Listing) -> None:
        return None

    def compile(self, module: ModuleText, names: Sequence[str] | None = None) -> list[Trace]:
        wanted = list(module.definitions if names is None else names)
        module = self._targeting.apply(module)
        traces = in_batches(wanted, _BATCH, lambda batch: self._attempt(module, batch))
        return [traces[name] for name in wanted]

    def _attempt(self, module: ModuleText, names: list[str]) -> Traces:
        outcome, output = self._run(text_of(module, with_callees(module, names)))
        if isinstance(output, ModuleText):
            return {name: self._trace(module.definitions[name], output) for name in names}
        if self._failure_on_nothing:
            raise InputError(f"--command fails even on an empty module: {self._failure_on_nothing}")
        if len(names) > 1:
            raise RunFailedError(outcome)
        crash = Crash(self._program.name, output)
        return {names[0]: Trace(module.definitions[names[0]], crash=crash)}

    @cached_property
    def _failure_on_nothing(self) -> str:
        outcome, output = self._run(ModuleText("").retargeted(*self.target_header()).text + "\n")
        return "" if isinstance(output, ModuleText) or outcome.timed_out else output

    def _run(self, text: str) -> tuple[process.Outcome, ModuleText | str]:
        """The module that the command wrote, or else what went wrong."""
        content = text.encode(errors="surrogateescape")
        with tempfile.TemporaryDirectory(prefix="passproof-") as folder:
            source, result = Path(folder, "input.ll"), Path(folder, "output.ll")
            source.write_bytes(content)
            command = [
                word.replace("{input}", str(source)).replace("{output}", str(result))
                for word in self._words
            ]
            outcome = process.run(command, content, seconds=seconds_for(len(content)))
            if outcome.status:
                lines = outcome.stderr[-2000:].replace(folder, ".").strip().split("\n")
                return outcome, f"it {outcome.ending}. {lines[-1]}".strip()
            if not any("{output}" in word for word in self._words):
                result.write_bytes(outcome.stdout)
            try:
                return outcome, ModuleText(read_module(result).text, "the command's output")
            except InputError as error:
                return outcome, f"it wrote no valid module: {error}".replace(folder, ".")

    def _trace(self, source: Listing, output: ModuleText) -> Trace:
        name, result = self._program.name, output.definitions.get(source.name)
        if result is None:
            lost = None if is_discardable(source) else Crash(name, "its output lacks the function")
            return Trace(source, crash=lost)
        if _reads_the_same(source, result):
            return Trace(source)
        calls = (globals_in(source.text) - {source.name}) & source.module.definitions.keys()
        return Trace(source, (Snapshot(name, result, is_discardable(source) or bool(calls)),))


def _reads_the_same(source: Listing, result: Listing) -> bool:
    try:
        return source.same_as(result) or (
            print_module([source.function]) == print_module([result.function])
        )
    except (InputError, UnsupportedError):
        return False
