"""Which arguments and passes may be taken from a stranger's finding.

Only what is listed is safe: it tunes or selects a transformation, loads no code and touches no
file. Anything else must come from the user's own command line.
"""

import re

from backend.errors import InputError
from backend.llvm.names import KNOWN_PASSES
from backend.llvm.pipeline import ACROSS_FUNCTIONS, LOOP_ADAPTORS, parse_passes

_CHOICE = re.compile(
    r"--?(?:mattr|mcpu|target-abi|regalloc|misched|pre-RA-sched|relocation-model|code-model"
    r"|frame-pointer|x86-asm-syntax|aarch64-neon-syntax)=[\w+,.-]+",
    re.ASCII,
)
_SWITCH = re.compile(
    r"--?(?:(?:global-isel|fast-isel)(?:-abort)?|(?:force-)?opaque-pointers|verify-machineinstrs"
    r"|optimize-regalloc|join-\w+|force-split-store|force-vector-(?:width|interleave)"
    r"|(?:enable|disable|stress|aarch64|x86|riscv|cgp|addr-sink|combiner|instcombine|gvn|licm|lsr"
    r"|slp|unroll|indvars|simplifycfg|tail-dup|jump-table|min-jump-table|machine-sink|consthoist"
    r"|twoaddr|reassociate)(?:-[a-zA-Z0-9]+)+)(?:=(?:-?\d{1,9}|true|false))?",
    re.ASCII,
)
# Within those families, these words mark the few options that name a file or make one.
_OUTSIDE = re.compile(r"file|path|dir\b|dot\b|view|dump|plugin|model|log\b|symbolication|crash")

_PASSES = frozenset(
    """aa alignment-from-assumptions break-crit-edges constraint-elimination dce default
    dfa-jump-threading detect-dead-lanes flatten-cfg guard-widening gvn-hoist gvn-sink
    infer-address-spaces infer-alignment instruction-select invalidate irce jump-threading legalizer
    load-store-vectorizer localizer loop-distribute loop-flatten loop-fusion loop-interchange
    loop-sink loop-versioning lower-constant-intrinsics lower-switch lto lto-pre-link mergereturn
    nary-reassociate newgvn reg2mem require scalarizer select-optimize sink slp-vectorizer slsr
    speculative-execution sroa stack-slot-coloring structurizecfg thinlto thinlto-pre-link
    x86-cmov-conversion
    """.split()
).union(KNOWN_PASSES, ACROSS_FUNCTIONS, LOOP_ADAPTORS)
_ADAPTORS = ("module", "cgscc", "function", "loop", "loop-mssa", "devirt", "repeat")
# The legacy pass manager turns the parameter of these into an option of its own.
_PARAMETERS = {
    "default": r"O[0-3sz]",
    "require": r"loops|domtree|postdomtree|aa|globals-aa|scalar-evolution|memoryssa|assumptions"
    r"|profile-summary|branch-prob|block-freq|demanded-bits|lazy-value-info|opt-remark-emit",
}


def is_safe_argument(argument: str) -> bool:
    if _CHOICE.fullmatch(argument):
        return True
    return _SWITCH.fullmatch(argument) is not None and not _OUTSIDE.search(argument)


def is_safe_passes(text: str) -> bool:
    try:
        passes = parse_passes(text)
    except InputError:
        return False
    return all(
        each.name in _PASSES
        and re.fullmatch(_PARAMETERS.get(each.name, r"(?:[\w-]+(?:=\d+)?;?)*+"), each.parameter)
        and all(adaptor.partition("<")[0] in _ADAPTORS for _, adaptor in each.adaptors)
        for each in passes
    )
