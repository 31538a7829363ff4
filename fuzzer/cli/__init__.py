"""The command line. Each command is a module, and only the one that runs is imported."""

from __future__ import annotations

import gc
import sys
from importlib import import_module
from io import TextIOWrapper

from backend.errors import InputError, UnsupportedError

COMMANDS = """fuzz check prove replay reduce nightly accept report export bisect compile generate
faults""".split()
HELP = """Find miscompiles: generate LLVM IR, compile it, and prove every pass.

Exit status: 0 nothing wrong, 1 something refuted or crashed, 2 bad usage or unreadable input,
3 nothing wrong found, but not all decided."""


def main() -> None:
    gc.set_threshold(200_000)  # Collecting while modules load only slows the start.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may be any bytes.
    try:
        status = run(sys.argv[1:])
    except KeyboardInterrupt:  # Before any work has begun. Later, Ctrl-C gives a summary.
        status = 130
    gc.freeze()  # Nor is a last collection any use.
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command line, and give its exit status."""
    import typer

    from fuzzer.cli.options import with_groups
    from fuzzer.cli.output import ExitStatus, complain

    app = typer.Typer(
        help=HELP,
        callback=lambda: None,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    named = arguments and arguments[0] in COMMANDS
    for name in arguments[:1] if named else COMMANDS:
        command = getattr(import_module(f"{__name__}.{name}"), name)
        app.command(name)(with_groups(command))
    try:
        app(arguments, prog_name="passproof")
    except SystemExit as end:
        return int(end.code or 0)
    except (InputError, UnsupportedError) as error:
        complain(f"unsupported: {error}" if isinstance(error, UnsupportedError) else str(error))
        return ExitStatus.BAD_INPUT if isinstance(error, InputError) else ExitStatus.UNDECIDED
    except OSError as error:
        complain(": ".join(filter(None, (str(error.filename or ""), error.strerror or str(error)))))
        return ExitStatus.BAD_INPUT
    except Exception:  # Python's own status for this is 1, which would accuse the compiler.
        import traceback

        complain(f"PASSPROOF BUG. Please report it.\n{traceback.format_exc()}")
        return ExitStatus.UNDECIDED
    return ExitStatus.FINE
