"""The words of LLVM IR, by the part that they play."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHIFTS = ("shl", "lshr", "ashr")
DIVISIONS = ("udiv", "sdiv", "urem", "srem")
INTEGER_OPERATIONS = _words("add sub mul and or xor").union(SHIFTS, DIVISIONS)
FLOAT_OPERATIONS = _words("fadd fsub fmul fdiv frem")
CASTS = _words("""
    trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp
    ptrtoint ptrtoaddr inttoptr bitcast addrspacecast""")
TERMINATORS = _words("ret br switch indirectbr unreachable")
UNMODELLED_OPCODES = _words("""
    invoke callbr resume landingpad catchswitch catchret catchpad cleanupret cleanuppad
    atomicrmw cmpxchg fence va_arg""")
TAIL_MARKERS = _words("tail musttail notail")
ORDERINGS = _words("unordered monotonic acquire release acq_rel seq_cst")

PREDICATES = {
    "icmp": _words("eq ne ugt uge ult ule sgt sge slt sle"),
    "fcmp": _words("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"),
}

FAST_MATH = _words("fast nnan ninf nsz arcp contract afn reassoc")
FLAGS = {
    **dict.fromkeys(INTEGER_OPERATIONS | CASTS, frozenset[str]()),
    **dict.fromkeys(_words("add sub mul shl trunc"), _words("nuw nsw")),
    **dict.fromkeys(_words("udiv sdiv lshr ashr"), _words("exact")),
    **dict.fromkeys(_words("zext uitofp"), _words("nneg")),
    **dict.fromkeys(_words("load store"), _words("atomic volatile")),
    **dict.fromkeys(_words("fneg fcmp fptrunc fpext select phi call"), FAST_MATH),
    **dict.fromkeys(FLOAT_OPERATIONS, FAST_MATH),
    **dict.fromkeys(_words("freeze extractvalue insertvalue"), frozenset[str]()),
    **dict.fromkeys(_words("extractelement insertelement shufflevector"), frozenset[str]()),
    **dict.fromkeys(TERMINATORS, frozenset[str]()),
    "or": _words("disjoint"),
    "icmp": _words("samesign"),
    "getelementptr": _words("inbounds nusw nuw"),
    "alloca": _words("inalloca swifterror"),
}
"""Each opcode of the model, with the flags that may follow it."""

_FIRST_FLAGS = ("atomic", "volatile", "inalloca", "inbounds", "nusw", "nuw", "nsw")
FLAG_ORDER = (*_FIRST_FLAGS, *sorted(set[str]().union(*FLAGS.values()) - set(_FIRST_FLAGS)))

LINKAGES = _words("""
    private internal available_externally linkonce weak common appending extern_weak
    linkonce_odr weak_odr external""")
KEYWORD_ORDER = (
    LINKAGES,
    _words("dso_local dso_preemptable"),
    _words("default hidden protected"),
    _words("dllimport dllexport"),
    _words("thread_local"),
)
"""What may open a global or a function, group by group."""
ADDRESS_KEYWORDS = _words("unnamed_addr local_unnamed_addr")

TYPE_ATTRIBUTES = _words("byval byref sret inalloca preallocated elementtype")
ATTRIBUTES = TYPE_ATTRIBUTES | _words("""
    align alignstack allocalign allockind allocptr allocsize alwaysinline argmemonly builtin
    captures cold convergent coro_elide_safe coro_only_destroy_when_complete dead_on_return
    dead_on_unwind dereferenceable dereferenceable_or_null disable_sanitizer_instrumentation
    fn_ret_thunk_extern hot hybrid_patchable immarg inaccessiblemem_or_argmemonly
    inaccessiblememonly initializes inlinehint inreg jumptable memory minsize mustprogress naked
    nest noalias nobuiltin nocallback nocapture nocf_check nocreateundeforpoison
    nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat noinline nomerge
    nonlazybind nonnull noprofile norecurse noredzone noreturn nosanitize_bounds
    nosanitize_coverage nosync noundef nounwind null_pointer_is_valid optdebug optforfuzzing
    optnone optsize presplitcoroutine range readnone readonly returned returns_twice safestack
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread
    sanitize_type shadowcallstack signext skipprofile speculatable speculative_load_hardening ssp
    sspreq sspstrong strictfp swiftasync swifterror swiftself uwtable vscale_range willreturn
    writable writeonly zeroext""")


def _list_of(item: str) -> str:
    return f"{item}(, {item})*"


ATTRIBUTE_ARGUMENTS = {
    **dict.fromkeys(_words("align alignstack dereferenceable dereferenceable_or_null"), r"\d+"),
    **dict.fromkeys(_words("allocsize vscale_range"), _list_of(r"\d+")),
    "allockind": r'".*"',
    "captures": _list_of(r"(ret: )?(none|address|address_is_null|provenance|read_provenance)"),
    "dead_on_return": r"\d*",
    "initializes": _list_of(r"\(-?\d{1,20}, -?\d{1,20}\)"),
    "memory": _list_of(r"(\w+: )?(none|read|write|readwrite)"),
    "nofpclass": r"[\w ]+",
    "range": r".+",
    "uwtable": r"|sync|async",
}
"""A pattern for the argument of each attribute that has one."""

_CONVENTION = re.compile(
    r"(c|fast|cold|tail|ghc|anyreg|hhvm|swift|swifttail|graal|\w+_\w+)cc|cc\d*"
    r"|(amdgpu|aarch64|spir|ptx|riscv)_\w+"
)


def is_calling_convention(word: str) -> bool:
    return _CONVENTION.fullmatch(word) is not None
