"""Today's name of a pass, from the id, class or title that some release prints for it."""

import re
from functools import cache

SELECTION = "isel"

FORMER_IDS = {
    "typepromotion": "type-promotion",
    "function-attrs": "functionattrs",
    "rpo-function-attrs": "rpo-functionattrs",
    "simplifycfg": "simplify-cfg",
    "finalize-isel": "expand-isel-pseudos",
    "register-coalescer": "simple-register-coalescing",
    "expand-memcmp": "expandmemcmp",
    "dwarf-eh-prepare": "dwarfehprepare",
    "x86-optimize-leas": "x86-optimize-LEAs",
    "x86-fixup-leas": "x86-fixup-LEAs",
    "x86-avoid-sfb": "x86-avoid-SFB",
    "x86-fp-stackifier": "x86-codegen",
    "x86-expand-pseudo": "x86-pseudo",
}
_TODAYS_IDS = {former: today for today, former in FORMER_IDS.items()}

# Releases up to 12, and every stack trace, give only a title or a class. Each line has today's
# name and how they begin. Any other is its own name, with hyphens between its words.
_BEGINNINGS = """
aarch64-a57-fp-load-balancing: A57 FP
aarch64-ccmp: AArch64 Conditional Compares
aarch64-cond-br-tuning: AArch64 Conditional Branch Tuning
aarch64-condopt: AArch64 Condition Optimizer
aarch64-copyelim: AArch64 Redundant Copy
aarch64-dead-defs: AArch64 Dead register
aarch64-expand-pseudo: AArch64 pseudo instruction expansion
aarch64-jump-tables: AArch64 Compress Jump Tables
aarch64-ldst-opt: AArch64 load / store
aarch64-mi-peephole-opt: AArch64 MI Peephole
aarch64-post-select-optimize: AArch64 Post Select
aarch64-postlegalizer-combiner: AArch64PostLegalizerCombiner
aarch64-postlegalizer-lowering: AArch64PostLegalizerLowering
aarch64-prelegalizer-combiner: AArch64PreLegalizerCombiner
aarch64-promote-const: AArch64 Promote Constant
aarch64-simdinstr-opt: AArch64 SIMD instructions
aarch64-stp-suppress: AArch64 Store Pair
adce: Aggressive Dead Code
aggressive-instcombine: Combine pattern based | AggressiveInstCombine
always-inline: AlwaysInliner
argpromotion: Promote 'by reference' | ArgumentPromotion
atomic-expand: Expand Atomic
bdce: Bit-Tracking
block-placement: Branch Probability Basic Block
branch-folder: Control Flow Optimizer
callsite-splitting: Call-site splitting | CallSiteSplitting
cfi-instr-inserter: Check CFA info
chr: ControlHeightReduction
codegenprepare: CodeGen Prepare | CodeGenPrepare
canon-freeze: Canonicalize Freeze
consthoist: Constant Hoisting | ConstantHoisting
constmerge: Merge Duplicate Global | ConstantMerge
correlated-propagation: Value Propagation | CorrelatedValue
dead-mi-elimination: Remove dead machine
deadargelim: Dead Argument | DeadArgument
div-rem-pairs: Hoist/decompose
dse: Dead Store
early-cse: Early CSE
early-ifcvt: Early If-Conversion
early-machinelicm: Early Machine Loop
early-tailduplication: Early Tail Duplication
elim-avail-extern: Eliminate Available | EliminateAvailable
expand-memcmp: Expand memcmp
expand-reductions: Expand reduction
finalize-isel: Finalize ISel | Expand ISel Pseudo
float2int: Float to int | Float2Int
forceattrs: Force set function | ForceFunctionAttrs
function-attrs: Deduce function attributes | PostOrderFunctionAttrs
global-merge: Merge internal globals
globaldce: Dead Global | GlobalDCE
globalopt: Global Variable Optimizer | GlobalOpt
greedy: Greedy
gvn: Global Value Numbering
indirectbr-expand: Expand indirectbr
indvars: Induction Variable Simplification | IndVarSimplify
inferattrs: Infer set function | InferFunctionAttrs
inline: Function Integration | Inliner | ModuleInliner
instcombine: Combine redundant | InstCombine
instsimplify: Remove redundant instructions | InstSimplify
ipsccp: Interprocedural Sparse
irtranslator: IRTranslator
lcssa: Loop-Closed SSA
libcalls-shrinkwrap: Conditionally eliminate dead library | LibCallsShrinkWrap
licm: Loop Invariant Code Motion
livedebugvalues: Live DEBUG_VALUE
livevars: Live Variable Analysis
localstackalloc: Local Stack Slot
loop-deletion: Delete dead loops
loop-idiom: Recognize loop idioms | LoopIdiom
loop-instsimplify: LoopInstSimplify
loop-load-elim: Loop Load Elimination | LoopLoadElimination
loop-reduce: Loop Strength Reduction | LoopStrengthReduce
loop-rotate: Rotate Loops
loop-simplify: Canonicalize natural loops
loop-simplifycfg: LoopSimplifyCFG
loop-unroll: Unroll loops
loop-unroll-full: LoopFullUnroll
loop-unswitch: Unswitch loops
loop-vectorize: Loop Vectorization
lower-expect: Lower 'expect' | LowerExpect
lrshrink: Live Range Shrink
machine-combiner: Machine InstCombiner
machine-cp: Machine Copy Propagation
machine-cse: Machine Common Subexpression
machine-scheduler: Machine Instruction Scheduler
machine-sink: Machine code sinking
machinelicm: Machine Loop Invariant
mem2reg: Promote Memory | PromotePass
memcpyopt: MemCpy
mergeicmps: Merge contiguous icmps
mldst-motion: MergedLoadStore
opt-phis: Optimize machine instruction PHIs
patchable-function: Implement the 'patchable
peephole-opt: Peephole Optimizations
phi-node-elimination: Eliminate PHI nodes
postmisched: PostRA Machine Instruction Scheduler
postra-machine-sink: PostRA Machine Sink
postrapseudos: Post-RA pseudo
processimpdefs: Process Implicit Definitions
prologepilog: Prologue/Epilogue
prune-eh: Remove unused exception
reassociate: Reassociate
regallocfast: Fast Register Allocator
regbankselect: RegBankSelect
register-coalescer: Simple Register Coalescing
rename-independent-subregs: Rename Disconnected
riscv-expand-atomic-pseudo: RISCV atomic pseudo
riscv-expand-pseudo: RISCV pseudo instruction | RISC-V pseudo instruction
rpo-function-attrs: Deduce function attributes in RPO | ReversePostOrderFunctionAttrs
sccp: Sparse Conditional
separate-const-offset-from-gep: Split GEPs
shrink-wrap: Shrink Wrapping
simplifycfg: Simplify the CFG | SimplifyCFG
stack-coloring: Merge disjoint stack slots
tailcallelim: Tail Call Elimination | TailCallElim
tailduplication: Tail Duplication
twoaddressinstruction: Two-Address
typepromotion: Type Promotion | TypePromotion
unpack-mi-bundles: Unpack machine
unreachable-mbb-elimination: Remove unreachable machine
unreachableblockelim: Remove unreachable blocks
vector-combine: Optimize scalar/vector
verify: Module Verifier | Verifier | Verify generated machine code
virtregrewriter: Virtual Register Rewriter
x86-avoid-sfb: X86 Avoid Store Forwarding
x86-cf-opt: X86 Optimize Call Frame
x86-execution-domain-fix: X86 Execution Dependency
x86-expand-pseudo: X86 pseudo instruction
x86-fixup-bw-insts: X86 Byte/Word
x86-fixup-leas: X86 LEA Fixup
x86-fixup-setcc: X86 Fixup SetCC
x86-flags-copy-lowering: X86 EFLAGS copy
x86-lvi-ret: X86 Load Value Injection (LVI) Ret
x86-optimize-leas: X86 LEA Optimize
"""
_NAME_BY_BEGINNING = {
    beginning: name
    for name, _, beginnings in (line.partition(": ") for line in _BEGINNINGS.strip().split("\n"))
    for beginning in beginnings.split(" | ")
}
KNOWN_PASSES = frozenset(_NAME_BY_BEGINNING.values())


@cache
def todays_name(printed: str) -> str:
    """`printed` is `Title (id)`, `Title`, `ClassPass` or `id`."""
    if re.search(r"Instruction Selection|^(?!finalize)\w+-isel$", printed):
        return SELECTION
    if found := re.search(r"(?:^(?=[a-z])| \()([\w-]+)(?:<.*>)?\)?$", printed):
        return _TODAYS_IDS.get(found[1], found[1])
    if beginnings := [start for start in _NAME_BY_BEGINNING if printed.startswith(start)]:
        return _NAME_BY_BEGINNING[max(beginnings, key=len)]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", " ", printed).lower()
    return "-".join(re.findall(r"[a-z0-9]+", words)).removesuffix("-pass")
