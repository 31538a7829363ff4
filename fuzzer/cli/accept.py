from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from backend.errors import InputError
from fuzzer.cli.options import AsJson, Ignored
from fuzzer.cli.output import print_json
from fuzzer.findings import store


def accept(
    paths: Annotated[list[Path], Argument(metavar="PATH...")],
    _: Ignored,
    note: Annotated[
        str | None, Option(metavar="TEXT", help="Such as the address of your bug report.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Make them count as new again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make findings known, so that they no longer fail a night.

    Each PATH is a finding or a folder of them.
    """
    found = [each for path in paths for each in store.locate(path)]
    if not found:
        raise InputError(f"{', '.join(map(str, paths))}: holds no finding")
    for path in () if undo else found:
        store.load(path)
    for path in found:
        if undo:
            (path / store.ACCEPTED).unlink(missing_ok=True)
        elif note is not None or store.attachment(path, store.ACCEPTED) is None:
            store.attach(path, store.ACCEPTED, f"{note}\n" if note else "")
    word = "undone" if undo else "accepted"
    if as_json:
        print_json({word: list(map(str, found))})
    else:
        print("\n".join(f"{path}: {word}" for path in found))
