"""Reads `--passes`, and spells it for a release."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from backend.errors import InputError
from backend.llvm.names import FORMER_IDS
from backend.releases import has

Manager = Literal["new", "legacy", "llc"]
"""What runs a pass: one of opt's pass managers, or llc, started before it and stopped after it."""

SPLIT_GEPS = "separate-const-offset-from-gep"
LOWER_GEPS = f"{SPLIT_GEPS}<lower-gep>"

ACROSS_FUNCTIONS = frozenset(
    """always-inline argpromotion attributor attributor-cgscc attributor-light
    attributor-light-cgscc called-value-propagation constmerge deadargelim elim-avail-extern
    extract-blocks forceattrs function-attrs function-specialization global-merge globaldce
    globalopt globalsplit hotcoldsplit inferattrs inline inliner-wrapper internalize ipconstprop
    ipsccp iroutliner loop-extract mergefunc module-inline openmp-opt openmp-opt-cgscc
    partial-inliner prune-eh rpo-function-attrs scc-oz-module-inliner wholeprogramdevirt
    """.split()
)
LOOP_ADAPTORS = dict.fromkeys(("licm", "lnicm", "simple-loop-unswitch"), "loop-mssa") | (
    dict.fromkeys(
        """canon-freeze indvars loop-bound-split loop-deletion loop-idiom loop-instsimplify
        loop-predication loop-reduce loop-rotate loop-simplifycfg loop-unroll-full
        """.split(),
        "loop",
    )
)
CODE_GENERATOR_PASSES = ("codegenprepare", "typepromotion", "consthoist", LOWER_GEPS)
_WHOLE_PIPELINES = ("default", "lto", "lto-pre-link", "thinlto", "thinlto-pre-link")
_BOOKKEEPING = ("require", "invalidate")

# The feature that brings a pass to the new pass manager, and what runs it on older releases.
_LATE_ARRIVALS: dict[str, tuple[str, Manager]] = {
    "codegenprepare": ("passes-codegenprepare", "legacy"),
    "typepromotion": ("passes-typepromotion", "legacy"),
    LOWER_GEPS: ("passes-lower-gep", "llc"),
}
_LEGACY_SPELLINGS = {
    "early-cse<memssa>": ["-early-cse-memssa"],
    "typepromotion": ["-type-promotion"],
    "loop-unroll-full": ["-loop-unroll"],
}
_TOKEN = re.compile(r"\s*([\w.-]+(?:<[^<>()]*>)?)\s*(\(?)|\s*(\))|\s*,")


@dataclass(frozen=True)
class Pass:
    text: str
    adaptors: tuple[tuple[int, str], ...] = ()
    """The adaptors around it, such as `function` and `loop`, each with its column."""

    @property
    def name(self) -> str:
        return self.text.partition("<")[0]

    @property
    def parameter(self) -> str:
        return self.text[len(self.name) + 1 : -1]

    @property
    def is_pipeline(self) -> bool:
        return self.name in _WHOLE_PIPELINES

    @property
    def transforms(self) -> bool:
        return self.name not in _BOOKKEEPING

    @property
    def across_functions(self) -> bool:
        innermost = self.adaptors[-1][1] if self.adaptors else ""
        return self.name in ACROSS_FUNCTIONS or innermost in ("module", "cgscc")

    def manager(self, release: int, bundled: bool = False) -> Manager:
        if bundled and self.text in CODE_GENERATOR_PASSES:
            return "llc"
        feature, former = _LATE_ARRIVALS.get(self.text, ("new-pass-manager", "legacy"))
        return "new" if has(release, feature) else former


def parse_passes(text: str) -> list[Pass]:
    passes: list[Pass] = []
    adaptors: list[tuple[int, str]] = []
    column = 0
    while column < len(text.rstrip()):
        token = _TOKEN.match(text, column)
        if token is None or (token[3] and not adaptors):
            raise InputError(f"--passes {text}: unexpected `{text[column:].strip()}`")
        if token[2]:
            adaptors.append((column, token[1]))
        elif token[3]:
            adaptors.pop()
        elif token[1]:
            passes.append(Pass(token[1], tuple(adaptors)))
        column = token.end()
    if adaptors or not passes:
        raise InputError(f"--passes {text}: expected {'`)`' if adaptors else 'a pass name'}")
    return passes


def spell(passes: Sequence[Pass], manager: Manager, release: int) -> list[str]:
    """The arguments that make `manager` run `passes`."""
    if manager == "llc":
        name = FORMER_IDS.get(passes[0].name, passes[0].name)
        switch = ["-aarch64-enable-gep-opt"] if passes[0].text == LOWER_GEPS else []
        return ["-O3", *switch, f"-start-before={name}", f"-stop-after={name}"]
    if manager == "legacy":
        arguments = [word for each in passes for word in _legacy_spelling(each, release)]
        if "-type-promotion" in arguments:
            arguments.append("-disable-type-promotion=false")
        return arguments
    # The first pass sets the level of the whole list, and only the module level takes all passes.
    if any(p.name in (*ACROSS_FUNCTIONS, *_WHOLE_PIPELINES, "codegenprepare") for p in passes):
        lifted = [_in_function(each) for each in passes]
        return [f"-passes=require<profile-summary>,{_nested(lifted, 0, release)}"]
    return [f"-passes={_nested(passes, 0, release)}"]


def _in_function(each: Pass) -> Pass:
    """The module level takes no loop adaptor."""
    if each.adaptors or each.name not in LOOP_ADAPTORS:
        return each
    return Pass(each.text, ((-1, "function"),))


def _nested(passes: Sequence[Pass], depth: int, release: int) -> str:
    parts = []
    for adaptor, group in groupby(passes, lambda each: each.adaptors[depth : depth + 1]):
        if adaptor:
            parts.append(f"{adaptor[0][1]}({_nested(list(group), depth + 1, release)})")
        else:
            parts += [_new_spelling(each, release) for each in group]
    return ",".join(parts)


def _new_spelling(each: Pass, release: int) -> str:
    if each.text == "instcombine" and has(release, "instcombine-verifies-fixpoint"):
        return "instcombine<no-verify-fixpoint>"
    in_loop = any(adaptor.startswith("loop") for _, adaptor in each.adaptors)
    if each.name in LOOP_ADAPTORS and not in_loop:
        return f"{LOOP_ADAPTORS[each.name]}({each.text})"
    return each.text


def _legacy_spelling(each: Pass, release: int) -> list[str]:
    parameter = each.parameter
    if each.text in _LEGACY_SPELLINGS:
        return _LEGACY_SPELLINGS[each.text]
    if each.name == "invalidate":
        return []
    if each.name in ("default", "require"):
        return [f"-{parameter}"] if parameter != "profile-summary" else []
    if parameter and parameter != "no-verify-fixpoint":
        raise InputError(f"LLVM {release} takes no parameters for {each.name}: {each.text}")
    if each.name.endswith("function-attrs") and not has(release, "function-attrs"):
        return [f"-{FORMER_IDS[each.name]}"]
    return [f"-{each.name}"]
