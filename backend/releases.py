"""What differs between LLVM releases: the one table of IR syntax and of the tools' abilities."""

OLDEST = 8
LATEST = 22

_ARRIVALS = {
    8: "llvm.ctpop llvm.ctlz llvm.cttz llvm.bswap llvm.bitreverse llvm.fshl llvm.fshr "
    "llvm.sadd.sat llvm.uadd.sat llvm.ssub.sat llvm.usub.sat llvm.assume llvm.expect "
    "llvm.sadd.with.overflow llvm.uadd.with.overflow llvm.ssub.with.overflow "
    "llvm.usub.with.overflow llvm.smul.with.overflow llvm.umul.with.overflow "
    "llvm.memcpy llvm.memmove llvm.memset llvm.lifetime.start llvm.lifetime.end llvm.trap "
    "typed-pointers",
    9: "short-reduction-names immarg nofree nosync willreturn",
    10: "freeze numbered-parameters llvm.ptrmask",
    11: "noundef nomerge null_pointer_is_valid",
    12: "poison mustprogress llvm.smin llvm.smax llvm.umin llvm.umax llvm.abs "
    "llvm.ushl.sat llvm.sshl.sat llvm.vector.reduce byref hot noprofile",
    13: "vscale_range",
    15: "ptr nocallback allocptr allocalign allockind",
    16: "memory",
    17: "nofpclass",
    18: "writable dead_on_unwind nneg disjoint splat undeclared-intrinsics",
    19: "trunc-flags gep-flags range initializes llvm.scmp llvm.ucmp",
    20: "noext samesign captures",
    21: "dead_on_return",
    22: "unsized-lifetimes ptrtoaddr llvm.clmul nocreateundeforpoison",
}

_TOOL_ARRIVALS = {
    9: "x86-hardware-condition-codes layout-function-pointers",
    12: "function-attrs print-after-any-pass",
    13: "new-pass-manager",
    14: "opaque-pointers-flag",
    15: "print-changed-machine",
    16: "passes-typepromotion",
    17: "passes-lower-gep",
    18: "passes-codegenprepare instcombine-verifies-fixpoint",
    20: "print-loop-func-scope",
}

FIRST_RELEASE = {
    name: first
    for table in (_ARRIVALS, _TOOL_ARRIVALS)
    for first, names in table.items()
    for name in names.split()
}
"""`trunc-flags` is nuw and nsw on trunc, `gep-flags` is nuw and nusw on getelementptr, and
`llvm.vector.reduce` stands for all the reductions. `passes-X` means that `opt -passes` takes X.
Other names are spelt as in the IR."""

LAST_RELEASE = {"typed-pointers": 14, "opaque-pointers-flag": 14}


def has(release: int, feature: str) -> bool:
    """Whether `release` has `feature`. A release newer than the table is like the newest."""
    return FIRST_RELEASE[feature] <= min(release, LATEST) <= LAST_RELEASE.get(feature, LATEST)
