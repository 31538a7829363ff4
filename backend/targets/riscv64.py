"""RV64, with the LP64 convention."""

from backend.targets.model import Convention, Place, RegisterClass, Target, numbered

RISCV64 = Target(
    name="riscv64",
    triple="riscv64-linux-gnu",
    layout="e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    registers={name: Place(name, 0, 64) for name in numbered("x", range(32))},
    subregisters={},
    classes={"gpr(?!b$|f|pair)|sp$|sr07": RegisterClass(64, 64)},
    convention=Convention(
        arguments=numbered("x", range(10, 18)),
        results=("$x10", "$x11"),
        callee_saved=("$x3", "$x4", "$x8", "$x9", *numbered("x", range(18, 28))),
        extends_to=64,
        splits_pairs=True,
        link_register="$x1",
    ),
    stack_pointer="$x2",
    zero_registers=frozenset({"$x0"}),
    relocations={
        "riscv-hi": ("high",),
        "riscv-lo": ("low",),
        "riscv-pcrel-hi": (),
        "riscv-got-hi": ("got",),
        "riscv-pcrel-lo": ("nothing",),
        "riscv-call": (),
        "riscv-plt": (),
    },
)
