"""Which cases a run has met, in a fixed amount of memory."""

from __future__ import annotations

import mmap
import struct

BITS = 1 << 28


class Seen:
    """A Bloom filter. Of new cases it takes about one in a million for old after a million cases,
    and one in a thousand after ten million."""

    def __init__(self) -> None:
        self._bits = mmap.mmap(-1, BITS // 8)

    def add(self, digest: bytes) -> bool:
        """Note a case by twelve bytes of its hash, and say whether it is new."""
        new = False
        for word in struct.unpack("<3I", digest):
            byte, bit = divmod(word % BITS, 8)
            new |= not self._bits[byte] >> bit & 1
            self._bits[byte] |= 1 << bit
        return new
