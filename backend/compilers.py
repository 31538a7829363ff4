"""Opens the compiler that the options name. Each kind is imported only when it is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from backend.compiler import Compiler, Identity, Options
from backend.errors import InputError
from backend.llvm.safety import is_safe_argument as is_safe_argument
from backend.llvm.safety import is_safe_passes as is_safe_passes

if TYPE_CHECKING:
    from backend.llvm.driver import Tools


def open_compiler(options: Options) -> Compiler:
    if options.level not in range(4):
        raise InputError(f"-O {options.level}: expected 0, 1, 2 or 3")
    if options.command is not None:
        from backend.command import CommandCompiler

        return CommandCompiler(options.command, options, _tools(options.llvm or "bundled"))
    if options.llvm is not None:
        from backend.llvm.compiler import LlvmCompiler

        return LlvmCompiler(_tools(options.llvm), options)
    from backend.builtin.compiler import BuiltinCompiler

    return BuiltinCompiler(options)


def find_build(identity: Identity) -> str | None:
    """The `--llvm` value of that same build. Only places that the user controls are searched."""
    from backend.llvm.builds import builds_of

    if identity.kind == "bundled":
        return "bundled" if _tools("bundled").identity == identity else None
    builds = builds_of(identity.release) if identity.kind == "llvm" else ()
    return next((str(build.folder) for build in builds if build.identity == identity), None)


def installed_releases() -> dict[int, str]:
    """The `--llvm` value of each release that is installed, the oldest first."""
    from backend.llvm.builds import builds_of
    from backend.releases import OLDEST

    folders = {build.release: str(build.folder) for build in reversed(list(builds_of()))}
    return {release: folders[release] for release in sorted(folders) if release >= OLDEST}


def _tools(wanted: str) -> Tools:
    from backend.llvm.builds import open_build
    from backend.llvm.bundled import BUNDLED

    return BUNDLED if wanted == "bundled" else open_build(wanted)
