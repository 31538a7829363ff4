"""Reads a module from a file of text or of bitcode."""

from __future__ import annotations

from io import BytesIO, TextIOWrapper
from pathlib import Path

from backend.errors import InputError
from backend.ir.limits import MAX_FILE_BYTES, check_size
from backend.ir.listing import ModuleText

_MAGIC_NUMBERS = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def read_module(path: Path | str) -> ModuleText:
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    check_size(len(content), path)
    if content.startswith(_MAGIC_NUMBERS):
        content = _disassemble(content, path)
    text = TextIOWrapper(BytesIO(content), "utf-8-sig", "surrogateescape").read()
    return ModuleText(text, str(path))


def _disassemble(bitcode: bytes, path: Path | str) -> bytes:
    from backend import process
    from backend.batches import seconds_for
    from backend.llvm.bundled import BUNDLED

    outcome = process.run(BUNDLED.command("opt"), bitcode, seconds=seconds_for(len(bitcode)))
    if outcome.status:
        cause = outcome.stderr.strip().rpartition("\n")[2] or f"the reader {outcome.ending}"
        raise InputError(f"{path}: unreadable bitcode: {cause}")
    return outcome.stdout
