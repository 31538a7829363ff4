"""Cut a module into its top-level entities, without reading what is inside them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from backend.errors import InputError
from backend.ir.layout import DataLayout
from backend.ir.names import unquote
from backend.ir.parser.tokens import STRING, spaced, without_remarks

_NAME = rf"(?:[-\w$.\\]++|{STRING})"
_START = (
    r"(?:(?:define|declare|source_filename|uselistorder(?:_bb)?|deplibs)(?![-\w$.:])"
    r"|module\s+asm|target\s+(?:triple|datalayout)|attributes\s+#\d+"
    rf"|[@!$^]{_NAME}(?=\s*=)|%{_NAME}(?=\s*=\s*type\b))"
)
_OPENING = re.compile(rf"\s*+({_START})")
_UP_TO_THE_NEXT = re.compile(rf'(?:\s*+(?!{_START})(?:[^\s"]++|{STRING}))*+')
_SETTING = re.compile(rf"(?:target\s+(\w+)\s*=|source_filename\s*=|module\s+asm)\s*({STRING})")
_FUNCTION_NAME = re.compile(rf'(?:[^@"]++|{STRING})*+(@{_NAME})\s*\(')
_HEADER_MARK = re.compile(rf"\(|\)|{{|}}|!{{|{STRING}")
_BODY_MARK = re.compile(rf"{{|}}|{STRING}")
_LEGAL = re.compile(rf"(?:[-+\w\s$.,=()\[\]{{}}<>*|%@#!:^\\]++|{STRING})*+", re.ASCII)


@dataclass(slots=True)
class Entity:
    """A function, global, type, comdat, attribute group or metadata node."""

    text: str
    line: int
    body_at: int = 0
    """Where the body opens in the text of a defined function."""

    @property
    def head(self) -> str:
        """All that others can see of it."""
        return self.text[: self.body_at] if self.body_at else self.text


class Outline:
    """The entities of a module, each under the token that refers to it: `@f`, `%T`, `#0`, `!3`."""

    def __init__(self, text: str, origin: str) -> None:
        self.origin = origin
        self.entities: dict[str, Entity] = {}
        self.triple = ""
        self.layout = DataLayout.parse("")
        self._text = without_remarks(text)
        self._line, self._counted = 1, 0
        self._check_characters()
        position = 0
        while match := _OPENING.match(self._text, position):
            position = self._add(match[1], match.start(1))
        self._expect_nothing(position, len(self._text))

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line

    def _error(self, position: int, cause: str) -> InputError:
        return InputError(f"{self.origin}:{self._line_at(position)}: {cause}")

    def _check_characters(self) -> None:
        legal = _LEGAL.match(self._text)
        if legal and (end := legal.end()) < len(self._text):
            found = self._text[end]
            cause = "this string never ends" if found == '"' else f"unexpected character {found!r}"
            raise self._error(end, cause)

    def _expect_nothing(self, start: int, end: int) -> None:
        if rest := self._text[start:end].lstrip():
            found = rest.split(None, 1)[0][:40]
            raise self._error(end - len(rest), f"expected a top-level entity, found '{found}'")

    def _add(self, opening: str, start: int) -> int:
        """Record the entity at `start`, and say where it ends."""
        key, body_at, end = opening, 0, start + len(opening)
        if opening != "define" and (rest := _UP_TO_THE_NEXT.match(self._text, end)):
            end = rest.end()
        if opening in ("define", "declare"):
            name = _FUNCTION_NAME.match(self._text, start)
            if not name or (opening == "declare" and name.end() > end):
                raise self._error(start, f"expected a function's name and '(' after '{opening}'")
            key = name[1]
            if opening == "define":
                body, end = self._find_body(start, name.end())
                body_at = body - start
        elif opening.startswith("attributes"):
            key = opening.split()[1]
        elif opening.startswith(("target", "source_filename", "module")):
            self._read_setting(start, end)
            return end
        elif opening[0] not in "@%!$":
            return end
        if '"' in key:
            key = spaced(key).strip()
        entity = Entity(self._text[start:end], self._line_at(start), body_at)
        earlier = self.entities.setdefault(key, entity)
        if earlier is not entity:
            if key[0] == "#":
                earlier.text = earlier.text[:-1] + entity.text.partition("{")[2]
            elif key[0] != "!" or key[1:].isdigit():
                raise self._error(start, f"{key} is already defined on line {earlier.line}")
        return end

    def _read_setting(self, start: int, end: int) -> None:
        setting = _SETTING.match(self._text, start, end)
        if not setting:
            raise self._error(start, "expected '=' and a quoted string")
        self._expect_nothing(setting.end(), end)
        if setting[1] == "triple":
            self.triple = unquote(setting[2])
        elif setting[1] == "datalayout":
            try:
                self.layout = DataLayout.parse(unquote(setting[2]))
            except InputError as error:
                raise self._error(start, str(error)) from None

    def _find_body(self, start: int, parameters: int) -> tuple[int, int]:
        depth = 1
        for mark in _HEADER_MARK.finditer(self._text, parameters):
            if mark[0] == "{" and not depth:
                break
            depth += (mark[0] in ("(", "{", "!{")) - (mark[0] in ")}")
        else:
            raise self._error(start, "expected ')' and then a body in '{' and '}'")
        for brace in _BODY_MARK.finditer(self._text, mark.start()):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                return mark.start(), brace.end()
        raise self._error(start, "this function's body has no closing '}'")
