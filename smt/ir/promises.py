"""What attributes say that a function does not do, as a set of deeds such as `write other`.

Memory is split as LangRef splits it: what is reached through each argument, what only other
modules can reach (`inaccessible`), and the rest (`other`).
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from backend.errors import UnsupportedError
from backend.ir.model import Attributes, Signature
from backend.ir.types import PointerType, Type, scalar_of

MODES = ("read", "write")

CAPTURES = ("keep", "keep writable", "compare", "test")
"""What may be done with a pointer that is out of sight."""

_DEEDS = {
    "nounwind": "unwind",
    "willreturn": "diverge",
    "noreturn": "return",
    "nofree": "free",
    "nosync": "synchronise",
    "norecurse": "recurse",
    "nocallback": "call back",
    "speculatable": "misbehave",
    "mustprogress": "idle",
}
_OLD_MEMORY = {
    "readnone": "none",
    "readonly": "read",
    "writeonly": "write",
    "argmemonly": "argmem: readwrite",
    "inaccessiblememonly": "inaccessiblemem: readwrite",
    "inaccessiblemem_or_argmemonly": "argmem: readwrite, inaccessiblemem: readwrite",
}
_HINTS = frozenset(
    """
    align alignstack allockind allocsize alwaysinline builtin cold convergent hot inlinehint
    disable_sanitizer_instrumentation fn_ret_thunk_extern jumptable minsize nobuiltin nocf_check
    nocreateundeforpoison nodivergencesource noduplicate noimplicitfloat noinline nomerge
    nonlazybind nooutline noprofile noredzone nosanitize_bounds nosanitize_coverage optdebug
    optforfuzzing optnone optsize safestack sanitize_address sanitize_hwaddress sanitize_memory
    sanitize_memtag sanitize_thread shadowcallstack skipprofile speculative_load_hardening ssp
    sspreq sspstrong strictfp uwtable vscale_range denormal_fpenv null_pointer_is_valid
    """.split()
)
"""Function attributes that promise nothing about the code that we model."""

_NO_WRITES = frozenset(("write arguments", "write other", "write inaccessible"))

_ARGUMENT_DEEDS = {
    "readnone": MODES,
    "readonly": ("write",),
    "writeonly": ("read",),
    "nofree": ("free",),
    "noalias": ("alias",),
    "returned": ("drop",),
    "byval": ("share",),
    "dead_on_unwind": ("unwind with",),
    "dead_on_return": ("unwind with", "leave"),
}


def promises_of(signature: Signature) -> frozenset[str]:
    arguments = [(argument.type, argument.attributes) for argument in signature.arguments]
    return promises(signature.attributes, signature.result_attributes, arguments)


def promises(
    attributes: Attributes, result: Attributes, arguments: Sequence[tuple[Type, Attributes]]
) -> frozenset[str]:
    found = {"alias result"} if "noalias" in result else set()
    for name, detail in attributes.items():
        if name in _DEEDS:
            found.add(_DEEDS[name])
        elif name == "memory" or name in _OLD_MEMORY:
            found.update(_forbidden_accesses(_OLD_MEMORY.get(name, str(detail))))
        elif name not in _HINTS and name[0] != '"':
            raise UnsupportedError(f"the attribute {name}")
    if found >= _NO_WRITES:
        found.add("free")
    for index, (type_, own) in enumerate(arguments):
        deeds = [deed for name in own for deed in _ARGUMENT_DEEDS.get(name, ())]
        if isinstance(scalar_of(type_), PointerType):
            deeds += [mode for mode in MODES if f"{mode} arguments" in found]
            deeds += _forbidden_captures(own)
        found.update(f"{deed} argument {index}" for deed in deeds)
    return frozenset(found)


def initialized_offsets(attributes: Attributes) -> list[range]:
    pairs = re.findall(r"(-?\d+), *(-?\d+)", str(attributes.get("initializes", "")))
    return [range(int(low), int(high)) for low, high in pairs]


def _forbidden_accesses(text: str) -> Iterator[str]:
    parts = (part.replace(" ", "").rpartition(":") for part in text.split(","))
    allowed = {place: modes for place, _, modes in parts}
    default = allowed.pop("", "none")
    places = {
        "arguments": allowed.pop("argmem", default),
        "other": default + allowed.pop("errnomem", ""),
        "inaccessible": allowed.pop("inaccessiblemem", default) + "".join(allowed.values()),
    }
    return (f"{m} {place}" for place, modes in places.items() for m in MODES if m not in modes)


def _forbidden_captures(attributes: Attributes) -> Iterator[str]:
    """To `keep` or `return` a pointer, to `compare` its address, or to `test` it for null.

    To `reveal` it is to return its address.
    """
    if "nocapture" not in attributes and "captures" not in attributes:
        return
    anywhere, _, by_return = str(attributes.get("captures", "")).partition("ret:")
    parts = set(re.findall(r"\w+", anywhere))
    if "address" not in parts:
        yield "compare"
        if "address_is_null" not in parts:
            yield "test"
        if "address" not in re.findall(r"\w+", by_return):
            yield "reveal"
    if "provenance" not in anywhere:
        yield from ("keep", "keep writable")
        if "provenance" not in by_return:
            yield "return"
    elif "provenance" not in parts:
        yield "keep writable"
