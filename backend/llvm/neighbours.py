"""What ties a function to the rest of its module."""

from __future__ import annotations

import re
from collections.abc import Sequence

from backend.ir.listing import Listing, ModuleText
from backend.ir.names import unquote

CALLEES_PER_FUNCTION = 8

_GLOBAL = re.compile(r'@(?!llvm\.)([-\w$.]+|"[^"]*")')
_DISCARDABLE = re.compile(r"define\s+(?:internal|private|linkonce(?:_odr)?|available_externally)\b")


def globals_in(text: str) -> set[str]:
    """The names of the globals and functions that `text` mentions, but for intrinsics."""
    return {unquote(name) for name in _GLOBAL.findall(text)}


def is_discardable(listing: Listing) -> bool:
    return _DISCARDABLE.match(listing.text) is not None


def stands_alone(listing: Listing) -> bool:
    """Whether no fact about the rest of the module can justify a change to the function."""
    return not is_discardable(listing) and len(globals_in(listing.text)) == 1


def with_callees(module: ModuleText, names: Sequence[str]) -> list[str]:
    """The functions and their nearest callees: few enough that the cost stays linear."""
    found = dict.fromkeys(names)
    queue = list(names)
    for name in queue:
        for callee in sorted(globals_in(module.definitions[name].text)):
            room = len(found) <= len(names) * CALLEES_PER_FUNCTION
            if room and callee in module.definitions and callee not in found:
                found[callee] = None
                queue.append(callee)
    return queue


def kept_alive(listing: Listing) -> str:
    """A module with the function and its callees, in which it stays although nothing calls it."""
    text = listing.module.extract(with_callees(listing.module, [listing.name]))
    return text.replace(listing.text, _DISCARDABLE.sub("define", listing.text, 1))
