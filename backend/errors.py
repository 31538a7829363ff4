"""The errors that cross layers."""


class InputError(Exception):
    """The user's input or usage is wrong. The message names the cause and, for a file, the line."""


class UnsupportedError(Exception):
    """Valid code uses a construct that has no semantics here. The message names the construct."""
