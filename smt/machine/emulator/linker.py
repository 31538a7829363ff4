"""Places an ELF object in memory and applies its relocations."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from backend.errors import UnsupportedError

BASE = 0x4000_0000
PAGE = 0x1000


class _Relocation(NamedTuple):
    value: str
    """`absolute`, `relative` to the place, to its `page`, or `paired` with an earlier one."""
    fields: tuple[tuple[int, int, int], ...]
    """For each run of bits: where it starts in the value, its length, and where it goes."""
    through_got: bool = False
    sign: int = 0
    """Whether the value is added to what is there, or subtracted from it."""


_WORD, _LONG = ((0, 32, 0),), ((0, 64, 0),)
_ADRP = ((12, 2, 29), (14, 19, 5))
_ROUNDED = 76
"""From this bit on, the value is repeated as RISC-V's upper 20 bits: rounded to the nearest."""
_UPPER, _I_TYPE, _S_TYPE = ((_ROUNDED, 20, 12),), ((0, 12, 20),), ((0, 5, 7), (5, 7, 25))

_RELOCATIONS: dict[str, dict[int, _Relocation]] = {
    "aarch64": {
        257: _Relocation("absolute", _LONG),
        261: _Relocation("relative", _WORD),
        274: _Relocation("relative", ((0, 2, 29), (2, 19, 5))),
        275: _Relocation("page", _ADRP),
        **{
            number: _Relocation("absolute", ((scale, 12 - scale, 10),))
            for number, scale in {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}.items()
        },
        **dict.fromkeys((282, 283), _Relocation("relative", ((2, 26, 0),))),
        311: _Relocation("page", _ADRP, through_got=True),
        312: _Relocation("absolute", ((3, 9, 10),), through_got=True),
    },
    "x86_64": {
        1: _Relocation("absolute", _LONG),
        **dict.fromkeys((2, 4), _Relocation("relative", _WORD)),
        **dict.fromkeys((10, 11), _Relocation("absolute", _WORD)),
        **dict.fromkeys((9, 41, 42), _Relocation("relative", _WORD, through_got=True)),
    },
    "riscv64": {
        1: _Relocation("absolute", _WORD),
        2: _Relocation("absolute", _LONG),
        16: _Relocation("relative", ((12, 1, 31), (5, 6, 25), (1, 4, 8), (11, 1, 7))),
        17: _Relocation("relative", ((20, 1, 31), (1, 10, 21), (11, 1, 20), (12, 8, 12))),
        **dict.fromkeys((18, 19), _Relocation("relative", (*_UPPER, (0, 12, 52)))),
        20: _Relocation("relative", _UPPER, through_got=True),
        23: _Relocation("relative", _UPPER),
        24: _Relocation("paired", _I_TYPE),
        25: _Relocation("paired", _S_TYPE),
        26: _Relocation("absolute", _UPPER),
        27: _Relocation("absolute", _I_TYPE),
        28: _Relocation("absolute", _S_TYPE),
        35: _Relocation("absolute", _WORD, sign=1),
        39: _Relocation("absolute", _WORD, sign=-1),
        **dict.fromkeys((43, 51), _Relocation("absolute", ())),
    },
}


@dataclass
class Image:
    """Bytes that start at BASE. What the object only declares has zeroed room of its own."""

    data: bytearray = field(default_factory=bytearray)
    symbols: dict[str, int] = field(default_factory=dict)
    code: dict[str, range] = field(default_factory=dict)
    """The addresses of each function that it defines."""

    def place(self, content: bytes, align: int) -> int:
        self.data += bytes(-len(self.data) % align) + content
        return BASE + len(self.data) - len(content)


def link(code: bytes, target: str, sizes: Mapping[str, int]) -> Image:
    """`sizes` tells how much room each external symbol needs."""
    elf: Any = ELFFile(io.BytesIO(code))
    image = Image()
    starts = {
        index: image.place(section.data(), PAGE)
        for index, section in enumerate(elf.iter_sections())
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.name != ".eh_frame"
    }
    addresses = []
    for symbol in elf.get_section_by_name(".symtab").iter_symbols():
        if symbol["st_shndx"] in starts:
            addresses.append(starts[symbol["st_shndx"]] + symbol["st_value"])
        else:
            addresses.append(image.place(bytes(sizes.get(symbol.name, 0) + 16), PAGE))
        image.symbols[symbol.name] = addresses[-1]
        image.code[symbol.name] = range(addresses[-1], addresses[-1] + symbol["st_size"])
    got = image.place(b"".join(address.to_bytes(8, "little") for address in addresses), 8)
    pending = []
    for section in elf.iter_sections("SHT_RELA"):
        for entry in section.iter_relocations() if section["sh_info"] in starts else ():
            kind = _RELOCATIONS[target].get(entry["r_info_type"])
            if kind is None:
                raise UnsupportedError(f"the relocation {entry['r_info_type']}")
            index, place = entry["r_info_sym"], starts[section["sh_info"]] + entry["r_offset"]
            symbol = got + 8 * index if kind.through_got else addresses[index]
            pending.append((kind, place, symbol + entry["r_addend"]))
    distances = {place: to - place for kind, place, to in pending if kind.value == "relative"}
    for kind, place, to in pending:
        origin = {"relative": place, "page": place & -PAGE}.get(kind.value, 0)
        _patch(image, kind, place, distances[to] if kind.value == "paired" else to - origin)
    return image


def _patch(image: Image, kind: _Relocation, place: int, value: int) -> None:
    size = 8 if any(start + length > 32 for _, length, start in kind.fields) else 4
    span = slice(place - BASE, place - BASE + size)
    word = int.from_bytes(image.data[span], "little")
    value = word + kind.sign * value if kind.sign else value
    value = value % (1 << 64) | (value + 0x800) >> 12 << _ROUNDED
    for low, length, start in kind.fields:
        mask = (1 << length) - 1
        word = word & ~(mask << start) | (value >> low & mask) << start
    if kind.fields:
        image.data[span] = word.to_bytes(size, "little")
