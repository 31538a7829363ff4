"""Real LLVM behind the compiler seam."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from backend.compiler import Identity, Options, Trace
from backend.errors import InputError, UnsupportedError
from backend.ir.listing import Listing, ModuleText
from backend.ir.printer import print_module
from backend.llvm import mir_files
from backend.llvm.bundled import Bundled
from backend.llvm.codegen import CodeGenerator
from backend.llvm.driver import Driver, Tools, UnreadableError, output_of, rejection, run_tool
from backend.llvm.optimizer import optimize, stages
from backend.llvm.pipeline import Pass, parse_passes, spell
from backend.llvm.probes import llc_pipeline
from backend.llvm.targeting import Targeting
from backend.releases import FIRST_RELEASE, LATEST, has

T = TypeVar("T")

_OURS = re.compile(r"--?(?:o|O\d?|mtriple|march|passes|filetype|run-pass|data-layout)(?:=|$)")
_SETS_TARGET = re.compile(r"--?(?:mattr|mcpu|target-abi|(?:force-)?opaque-pointers)\b")


class LlvmCompiler:
    def __init__(self, tools: Tools, options: Options) -> None:
        if options.inject:
            raise InputError("--inject works only on the built-in compiler")
        if argument := next(filter(_OURS.match, options.arguments), None):
            raise InputError(f"--llvm-arg={argument}: use --target, -O or --passes for that")
        if isinstance(tools, Bundled):
            tools.check_arguments(options.arguments)
        self.tools = tools
        self.options = options
        self.passes = None if options.passes is None else parse_passes(options.passes)
        self._arguments = tuple(each for each in options.arguments if not _SETS_TARGET.match(each))
        settings = tuple(filter(_SETS_TARGET.match, options.arguments))
        self._targeting = Targeting(
            tools, options.target, settings, generates_code=self.generates_code
        )

    @property
    def identity(self) -> Identity:
        return self.tools.identity

    @property
    def generates_code(self) -> bool:
        return self.passes is None

    def target_header(self) -> tuple[str, str]:
        return self._targeting.header()

    def compile(self, module: ModuleText, names: Sequence[str] | None = None) -> list[Trace]:
        wanted = list(module.definitions if names is None else names)

        def work(driver: Driver) -> list[Trace]:
            if self.passes:
                traces = optimize(driver, self.passes, wanted)
            else:
                traces = CodeGenerator(driver, self.options).traces(wanted)
            return [traces[name] for name in wanted]

        return self._drive(module, work)

    def object_code(self, source: Listing) -> bytes | None:
        def work(driver: Driver) -> bytes | None:
            generator = CodeGenerator(driver, self.options)
            outcome = generator.run(driver.module.definitions[source.name], "-filetype=obj")
            return outcome.stdout if outcome.stdout.startswith(b"\x7fELF") else None

        return self._drive(source.module, work) if self.generates_code else None

    def compile_mir(self, text: str, origin: str) -> list[Trace]:
        if isinstance(self.tools, Bundled):
            raise InputError(f"{origin}: the bundled LLVM reads no .mir files: name a release")
        if not self.passes:
            raise InputError(f"{origin}: name the machine passes to run on it with --passes")
        triple = self._targeting.triple(mir_files.triple_of_mir(text))
        arguments = (*self._targeting.settings(triple), *self._arguments)
        test = mir_files.MirTest(self.tools, arguments, triple, text, origin)
        return test.traces([each.text for each in self.passes])

    def mir_before(self, source: Listing, pass_name: str, occurrence: int = 0) -> str:
        if isinstance(self.tools, Bundled):
            raise InputError("the bundled LLVM writes no .mir files: name a release with --llvm")

        def work(driver: Driver) -> str:
            generator = CodeGenerator(driver, self.options)
            function = driver.module.definitions[source.name]
            return mir_files.mir_before(generator, function, pass_name, occurrence)

        return self._drive(source.module, work)

    def command_line(self, pass_name: str | None = None) -> list[str]:
        driver = next(self._drivers(ModuleText("")))
        common = [f"-mtriple={driver.module.triple}", *driver.reading, *driver.arguments]
        if self.passes is None:
            generator = CodeGenerator(driver, self.options)
            if pass_name is None and generator.prelude:
                raise InputError(
                    f"no one command splits GEPs and compiles for {driver.module.triple}"
                )
            if pass_name is None:
                return ["llc", *common, *generator.arguments]
            for step in llc_pipeline(driver, generator.arguments).steps:
                if step.name == pass_name and step.on_machine_code:
                    return ["llc", *common, f"-run-pass={step.pass_id or step.name}"]
        named = [each for each in self.passes or () if pass_name in (None, each.name)]
        (manager, passes), *others = stages(driver, named or [Pass(pass_name or "")])
        if others:
            raise InputError(f"no one command of LLVM {self.tools.release} runs all these passes")
        tool = ["llc"] if manager == "llc" else ["opt", "-S"]
        return [*tool, *common, *spell(passes, manager, self.tools.release)]

    def run_line(self, command: Sequence[str], text: str) -> str:
        outcome = run_tool(self.tools, command[0], command[1:], text)
        if outcome.status:
            raise rejection(self.tools, outcome)
        return output_of(outcome)

    def _drive(self, module: ModuleText, work: Callable[[Driver], T]) -> T:
        errors = []
        for driver in self._drivers(module):
            try:
                return work(driver)
            except UnreadableError as error:
                errors.append(error)
        raise errors[0]

    def _drivers(self, module: ModuleText) -> Iterator[Driver]:
        """The ways to hand the module to this release, the most faithful first."""
        release = self.tools.release
        module = self._targeting.apply(module)
        settings = self._targeting.settings(module.triple)
        if _has_later_intrinsics(module, release):
            # LLVM takes them for unknown functions. opt only grows careful, but llc calls them.
            try:
                module = _printed_for(module, release)
            except InputError:
                if self.generates_code:
                    raise
        yield Driver(self.tools, module, settings, self._arguments)
        if has(release, "opaque-pointers-flag"):
            yield Driver(self.tools, module, (*settings, "-opaque-pointers"), self._arguments)
        with suppress(InputError):
            if release < LATEST:
                yield Driver(self.tools, _printed_for(module, release), settings, self._arguments)


def _has_later_intrinsics(module: ModuleText, release: int) -> bool:
    later = (name for name in FIRST_RELEASE if name.startswith("llvm.") and not has(release, name))
    return any(f"@{name}." in module.text for name in later)


def _printed_for(module: ModuleText, release: int) -> ModuleText:
    try:
        functions = [listing.function for listing in module.definitions.values()]
        return ModuleText(print_module(functions, release), f"{module.origin} (reprinted)")
    except (InputError, UnsupportedError) as error:
        raise InputError(f"{module.origin}: not readable by LLVM {release}: {error}") from error
