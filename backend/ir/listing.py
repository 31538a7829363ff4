"""A module as text: outlined at once, and parsed one function at a time when someone asks."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from backend.errors import UnsupportedError
from backend.ir.layout import DataLayout
from backend.ir.limits import check_size
from backend.ir.model import Function
from backend.ir.names import target_lines, unquote
from backend.ir.parser.body import BodyReader
from backend.ir.parser.outline import Outline
from backend.ir.parser.symbols import Symbols
from backend.ir.parser.tokens import COMMENT, STRING
from backend.ir.references import References
from backend.ir.verifier import verify

_TARGET = re.compile(rf"target\s+(?:triple|datalayout)\s*=\s*{STRING}|({STRING}|{COMMENT})")


class ModuleText:
    def __init__(self, text: str, origin: str = "<text>") -> None:
        check_size(len(text), origin)
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        self.origin = origin
        outline = Outline(self.text, origin)
        self.triple: str = outline.triple
        self.layout: DataLayout = outline.layout
        self.definitions: dict[str, Listing] = {}
        self._symbols = Symbols(outline)
        self._references = References(outline)
        for token, entity in outline.entities.items():
            if entity.body_at:
                listing = Listing(self, token, entity.text, entity.line)
                self.definitions[listing.name] = listing
            elif "\n" in entity.text:
                # An entity runs up to the next one, so stray text hides at its end.
                with suppress(UnsupportedError):
                    self._symbols.check(token)

    def __reduce__(self) -> tuple[type[ModuleText], tuple[str, str]]:
        return ModuleText, (self.text, self.origin)

    def extract(self, names: Iterable[str]) -> str:
        """A module with these bodies and only what they use, less debug information."""
        entities = self._references.extract([self.definitions[name].token for name in names])
        return "\n".join([*target_lines(self.triple, self.layout.text), *entities, ""])

    def retargeted(self, triple: str, layout_text: str) -> ModuleText:
        """The same module for another target. Its lines keep their numbers."""
        header = " ".join(target_lines(triple, layout_text))
        return ModuleText(header + " " + _TARGET.sub(r"\1", self.text), self.origin)


class Listing:
    """One defined function. Its text has no comments and no debug information."""

    def __init__(self, module: ModuleText, token: str, text: str, line: int) -> None:
        self.module = module
        self.token = token
        self.name = unquote(token[1:])
        self.text = text
        self.line = line

    @cached_property
    def function(self) -> Function:
        return self.parse()

    def parse(self) -> Function:
        """A fresh copy to mutate. Globals, declarations and metadata are shared."""
        symbols = self.module._symbols
        with symbols.reading():
            function = BodyReader(self.text, self.line, symbols).function(self.token)
        verify(function, self.module.origin, self.line)
        return function

    def standalone(self) -> str:
        return self.module.extract([self.name])

    def same_as(self, other: object) -> bool:
        """Whether the text is equal, and so are the layout and all that the text refers to."""
        return (
            isinstance(other, Listing)
            and (self.text == other.text or _lines(self.text) == _lines(other.text))
            and self.module.layout.text == other.module.layout.text
            and self.module._references.agree(other.module._references, self.token)
        )


def _lines(text: str) -> str:
    """The text less the empty lines that remarks leave. A string may hold such lines itself."""
    return text if '"' in text else re.sub("\n\n+", "\n", text)
