"""The C library's functions, whose meaning compilers know and use.

We treat them as unknown functions, which can prove a pass but cannot refute it. What the C
standard says of their pointer arguments is stated, since passes write it down as attributes.
"""

import re

from backend.ir.model import Attributes

_NAMES = re.compile(
    r"""
    (__)?(
        (w?mem|str|stp|wcs)[a-z_0-9]+ | b(cmp|copy|zero) | v?(f|sn?|as|d)?i?(printf|scanf)
      | (m|c|re|v|pv|aligned_|vec_[a-z]+)alloc(f|array)? | (posix_)?memalign
      | free | f?(put|get)[a-z]*(_unlocked)? | f(read|write)(_unlocked)? | ungetc | perror
      | f(d?open|close|flush|seeko?|tello?|eof|error|ileno|stat)(64)? | rewind | clearerr
      | open(64)? | p?(read|write) | l?stat(64)? | unlink | remove | rename | chmod | chown | utimes?
      | qsort | system | _?exit | abort | atexit | (ll?)?abs | ato[ifl]l? | f[fl]s(ll?)? | [hn]to[hn][ls]
      | is(digit|ascii) | toascii | set(v?buf|jmp) | mkdir | rmdir | fork | exec[lvpe]+
      | (a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|floor|ceil|round|trunc
        |rint|nearbyint|f(abs|min|max|mod|dim)|copysign|ldexp|frexp|modf|hypot|erf|nan)[fl]?
    )(_chk|_finite)?
    | _Z(n[wa]|d[la]).* | __cxa_.* | __isoc\d+_.* | __atomic_.*
    """,
    re.VERBOSE,
)

_STRING_ARGUMENTS = {
    **dict.fromkeys(("strlen", "strchr", "strrchr", "printf", "puts"), (0,)),
    **dict.fromkeys(("strcmp", "strcpy", "stpcpy", "strcat", "strstr", "sprintf"), (0, 1)),
}
"""The arguments of which each call touches at least one byte."""

_TOUCHED: Attributes = {"noundef": "", "nonnull": "", "dereferenceable": "1"}


def is_library_function(name: str) -> bool:
    return _NAMES.fullmatch(name) is not None


def implied_attributes(name: str, index: int) -> Attributes:
    return _TOUCHED if index in _STRING_ARGUMENTS.get(name, ()) else {}
