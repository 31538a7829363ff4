"""Names and strings, between their text and their value."""

import re

_PLAIN = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_UNPRINTABLE = re.compile(rb'[^ -~]|["\\]')


def string_bytes(quoted: str) -> bytes:
    """What a quoted string stands for."""
    return _ESCAPE.sub(
        lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]),
        quoted[1:-1].encode(errors="surrogateescape"),
    )


def unquote(text: str) -> str:
    """A name or a string, whether quoted or not."""
    return string_bytes(text).decode(errors="surrogateescape") if text[:1] == '"' else text


def escape(data: bytes, unsafe: re.Pattern[bytes] = _UNPRINTABLE) -> str:
    return unsafe.sub(lambda match: b"\\%02X" % match[0][0], data).decode()


def quote(text: str) -> str:
    return f'"{escape(text.encode(errors="surrogateescape"))}"'


def is_plain(name: str) -> bool:
    return _PLAIN.fullmatch(name) is not None


def spell(name: str) -> str:
    """A name as it follows `%` or `@`."""
    return name if is_plain(name) else quote(name)


def target_lines(triple: str, layout_text: str) -> list[str]:
    settings = {"datalayout": layout_text, "triple": triple}
    return [f"target {key} = {quote(value)}" for key, value in settings.items() if value]
