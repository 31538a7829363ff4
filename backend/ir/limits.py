"""How much input is read. Anything past a limit is refused at once."""

from backend.errors import InputError

MAX_FILE_BYTES = 256 * 2**20
MAX_NESTING = 64
"""Of types, constants and metadata written inside one another."""
MAX_INTEGER_WIDTH = 4096
MAX_LANES = 65536
MAX_TYPE_PARTS = 100_000
"""The fields of a struct, with those of the structs inside it."""


def check_size(size: int, origin: object) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{origin}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
