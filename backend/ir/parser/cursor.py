"""A place in the tokens of one entity."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, chain
from typing import TypeVar

from backend.errors import InputError
from backend.ir.limits import MAX_NESTING
from backend.ir.names import unquote
from backend.ir.parser.tokens import spaced

T = TypeVar("T")

END = ""
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_LOOKAHEAD = [END] * 4


class Cursor:
    def __init__(self, text: str, origin: str, first_line: int) -> None:
        lines = list(map(str.split, spaced(text).split("\n")))
        self.tokens = [*chain.from_iterable(lines), *_LOOKAHEAD]
        self.at = 0
        self.origin = origin
        self.first_line = first_line
        self.line_ends = list(accumulate(map(len, lines[:-1])))
        self.depth = 0

    def line(self, at: int) -> int:
        return self.first_line + bisect_right(self.line_ends, at)

    def error(self, cause: str) -> InputError:
        """An error at the token that was read last."""
        return InputError(f"{self.origin}:{self.line(max(self.at - 1, 0))}: {cause}")

    def expected(self, wanted: str) -> InputError:
        """An error for the token that comes next."""
        found = self.tokens[self.at]
        cause = f"expected {wanted}, found " + (f"'{found[:40]}'" if found else "nothing")
        return InputError(f"{self.origin}:{self.line(max(self.at - 1, 0))}: {cause}")

    def peek(self) -> str:
        return self.tokens[self.at]

    def take(self) -> str:
        token = self.tokens[self.at]
        if token == END:
            raise self.expected("more")
        self.at += 1
        return token

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] == token:
            self.at += 1
            return True
        return False

    def expect(self, token: str) -> None:
        if self.tokens[self.at] != token:
            raise self.expected(f"'{token}'")
        self.at += 1

    def expect_end(self) -> None:
        if found := self.peek():
            self.at += 1
            raise self.error(f"expected a top-level entity, found '{found[:40]}'")

    def number(self) -> int:
        token = self.peek()
        if not token.isdigit() or len(token) > 20:
            raise self.expected("a number")
        self.at += 1
        return int(token)

    def string(self) -> str:
        if self.peek()[:1] != '"':
            raise self.expected("a quoted string")
        return unquote(self.take())

    def nested(self, read: Callable[[], T]) -> T:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"nested deeper than the limit of {MAX_NESTING}")
        result = read()
        self.depth -= 1
        return result

    def listed(self, opener: str, read: Callable[[], T]) -> list[T]:
        """Items with commas between them, in brackets."""
        self.expect(opener)
        items = []
        if not self.accept(CLOSERS[opener]):
            items.append(read())
            while self.accept(","):
                items.append(read())
            self.expect(CLOSERS[opener])
        return items

    def group_end(self, at: int) -> int:
        """The place after the bracket that closes the one at `at`."""
        awaited = [CLOSERS[self.tokens[at]]]
        while awaited:
            at += 1
            token = self.tokens[at]
            if token == awaited[-1]:
                awaited.pop()
            elif token in CLOSERS:
                awaited.append(CLOSERS[token])
            elif token in ")]}>":
                self.at = at
                raise self.expected(f"'{awaited[-1]}'")
        return at + 1

    def group_text(self) -> str:
        """What the parentheses that come next hold, spaced as LLVM prints it."""
        if self.peek() != "(":
            raise self.expected("'('")
        start, self.at = self.at, self.group_end(self.at)
        text = " ".join(self.tokens[start + 1 : self.at - 1])
        return text.replace(" ,", ",").replace("( ", "(").replace(" )", ")").replace("\\2C", ",")
