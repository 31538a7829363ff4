"""Text to tokens. String methods do the splitting: they are several times as fast as a regex."""

from __future__ import annotations

import re

from backend.ir.names import escape, is_plain, string_bytes

STRING = r'"[^"]*"'


def _parenthesised(depth: int) -> str:
    inner = f"|{_parenthesised(depth - 1)}" if depth else ""
    return rf'\((?:[^()"]++|{STRING}{inner})*+\)'


_GROUP = _parenthesised(5)
_DEBUG_CALL = rf"call(?: addrspace\(\d+\))?\s+void\s+@llvm\.dbg\.\w+{_GROUP}(?: #\d+)?"
_DEBUG_INFO = (
    rf"#dbg_\w+{_GROUP}"
    rf"|tail {_DEBUG_CALL}|{_DEBUG_CALL}"
    rf"|!(?:dbg|DIAssignID|heapallocsite)\s+!(?:\d+|\w+{_GROUP})"
)
COMMENT = r";.*|/\*(?s:.*?)(?:\*/|\Z)"
_COMMENT_OR_STRING = rf"({STRING}|{COMMENT})"
_DEBUG_COMMENT_OR_STRING = rf"({STRING}|{COMMENT}|{_DEBUG_INFO})"

_QUOTED = re.compile(rf"([%@$!]|\bc|)({STRING})(:?)")
_SPLITS_A_TOKEN = re.compile(rb"[^-a-zA-Z$._0-9]")
_SPACING = [
    *((mark, f" {mark} ") for mark in ",=()[]{}<>*|"),
    *((sigil, f" {sigil}") for sigil in "%@#!"),
    (":", ": "),
]


def without_remarks(text: str) -> str:
    """The text less comments and debug information, each line still at its number."""
    pattern = _DEBUG_COMMENT_OR_STRING if "dbg" in text else _COMMENT_OR_STRING
    parts = re.split(pattern, text)
    for at in range(1, len(parts), 2):
        remark = parts[at]
        if remark[0] != '"':
            before = parts[at - 1].rstrip(" \t")
            parts[at - 1] = before.removesuffix(",") if remark[0] == "!" else before
            parts[at] = "\n" * remark.count("\n") + " " * (remark[0] == "/")
    return "".join(parts)


def _as_one_token(match: re.Match[str]) -> str:
    """Give each string one spelling, with nothing in it that splits tokens."""
    sigil, string, colon = match.groups()
    body = escape(string_bytes(string), _SPLITS_A_TOKEN)
    if not ((colon or sigil in ("%", "@", "$")) and is_plain(body)):
        body = f'"{body}"'
    return f" {sigil}{body}{colon} " + "\n" * string.count("\n")


def spaced(text: str) -> str:
    """The text with white space between any two tokens. A label keeps its colon."""
    if '"' in text:
        text = _QUOTED.sub(_as_one_token, text)
    for mark, padded in _SPACING:
        if mark in text:
            text = text.replace(mark, padded)
    return text
