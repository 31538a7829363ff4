"""AArch64, with the AAPCS64 convention."""

from backend.targets.model import Convention, Place, RegisterClass, Target, family, numbered

_VECTOR_PARTS = {"q": 128, "d": 64, "s": 32, "h": 16, "b": 8}
_TUPLE_MEMBERS = ("qsub0", "qsub1", "qsub2", "qsub3")
_LOW_HALVES = {form.format(n): n for form in ("dsub{}", "qsub{}_then_dsub") for n in (1, 2, 3)}


def _registers() -> dict[str, Place]:
    registers = family(("sp", 64), ("wsp", 32)) | family(("xzr", 64), ("wzr", 32))
    for number in range(31):
        whole = {29: "fp", 30: "lr"}.get(number, f"x{number}")
        registers |= family((whole, 64), (f"w{number}", 32))
    for number in range(32):
        registers |= family(*[(f"{kind}{number}", width) for kind, width in _VECTOR_PARTS.items()])
    return registers | family(("nzcv", 64))


AARCH64 = Target(
    name="aarch64",
    triple="aarch64-linux-gnu",
    layout="e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
    registers=_registers(),
    subregisters={
        "sub_32": (0, 32),
        "bsub": (0, 8),
        "hsub": (0, 16),
        "ssub": (0, 32),
        "dsub": (0, 64),
        **dict.fromkeys(_TUPLE_MEMBERS, (0, 128)),
        **dict.fromkeys(_LOW_HALVES, (0, 64)),
    },
    classes={
        "gpr32|matrixindexgpr32": RegisterClass(32, 64),
        "gpr64|r?tcgpr|ccr": RegisterClass(64, 64),
        **{f"fpr{width}": RegisterClass(width, 128) for width in _VECTOR_PARTS.values()},
        **{"q" * size: RegisterClass(128, 128, _TUPLE_MEMBERS[:size]) for size in (4, 3, 2)},
    },
    convention=Convention(
        arguments=numbered("x", range(8)),
        results=numbered("x", range(8)),
        callee_saved=(*numbered("x", range(19, 29)), "$fp", *numbered("d", range(8, 16))),
        extends_to=32,
        vector_arguments=numbered("q", range(8)),
        vector_results=numbered("q", range(8)),
        short_vectors="promote",
        stack_extensions={1: 8, 8: 8, 16: 16},
        bool_width=8,
        even_pairs=True,
        indirect_result="$x8",
        link_register="$lr",
    ),
    stack_pointer="$sp",
    flags_register="$nzcv",
    later_members={_TUPLE_MEMBERS[n]: n for n in (1, 2, 3)} | _LOW_HALVES,
    zero_registers=frozenset({"$xzr", "$wzr"}),
    relocations={
        "aarch64-page": ("high",),
        "aarch64-pageoff": ("low",),
        "aarch64-got": ("got",),
        "aarch64-nc": (),
    },
)
