"""x86-64, with the System V convention."""

from backend.targets.model import Convention, Place, RegisterClass, Target, family, numbered


def _registers() -> dict[str, Place]:
    registers = family(("rip", 64)) | family(("eflags", 64))
    for x in "abcd":
        registers |= family((f"r{x}x", 64), (f"e{x}x", 32), (f"{x}x", 16), (f"{x}l", 8))
        registers[f"${x}h"] = Place(f"$r{x}x", 8, 8)
    for name in ("si", "di", "bp", "sp"):
        registers |= family((f"r{name}", 64), (f"e{name}", 32), (name, 16), (f"{name}l", 8))
    for n in range(8, 16):
        registers |= family((f"r{n}", 64), (f"r{n}d", 32), (f"r{n}w", 16), (f"r{n}b", 8))
    for n in range(16):
        registers |= family((f"ymm{n}", 256), (f"xmm{n}", 128))
    return registers


X86_64 = Target(
    name="x86_64",
    triple="x86_64-linux-gnu",
    layout="e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    registers=_registers(),
    subregisters={
        "sub_8bit": (0, 8),
        "sub_8bit_hi": (8, 8),
        "sub_16bit": (0, 16),
        "sub_32bit": (0, 32),
        "sub_xmm": (0, 128),
    },
    classes={
        **{f"gr{width}": RegisterClass(width, 64) for width in (8, 16, 32, 64)},
        "low32_addr_access|ccr": RegisterClass(64, 64),
        **{f"fr{width}": RegisterClass(width, 256) for width in (32, 64)},
        **{f"vr{width}": RegisterClass(width, 256) for width in (128, 256)},
    },
    convention=Convention(
        arguments=("$rdi", "$rsi", "$rdx", "$rcx", "$r8", "$r9"),
        results=("$rax", "$rdx", "$rcx"),
        callee_saved=("$rbx", "$rbp", *numbered("r", range(12, 16))),
        extends_to=32,
        vector_arguments=numbered("xmm", range(8)),
        vector_results=numbered("xmm", range(2)),
        short_vectors="widen",
        result_extensions={1: 8, 8: 8, 16: 16},
        returns_indirect_result=True,
        vector_count="$al",
        red_zone=128,
    ),
    stack_pointer="$rsp",
    flags_register="$eflags",
    # A symbol stands for its whole address, so the instruction pointer adds nothing to it.
    zero_registers=frozenset({"$rip"}),
    merging_widths=frozenset({8, 16}),
    relocations={"x86-gotpcrel": ("got",), "x86-gotpcrel-norelax": ("got",), "x86-plt": ()},
)
