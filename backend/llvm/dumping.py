"""The cheapest options that make llc show every change.

A dump costs a system call a word. From release 15, -print-changed avoids that for machine passes.
Of the other passes, only those that often change code are dumped at first. Each run of them is
also dumped before it starts, which shows whether the passes in between did anything.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from backend.llvm.driver import Tools
from backend.llvm.names import SELECTION
from backend.llvm.probes import Pipeline, Step
from backend.releases import has

_BUSY_PASSES = frozenset(
    """codegenprepare consthoist early-cse expand-reductions licm loop-reduce loop-simplify lcssa
    separate-const-offset-from-gep simplifycfg typepromotion aarch64-ccmp aarch64-cond-br-tuning
    aarch64-condopt aarch64-copyelim aarch64-dead-defs aarch64-expand-pseudo aarch64-ldst-opt
    aarch64-mi-peephole-opt aarch64-post-select-optimize aarch64-postlegalizer-combiner
    aarch64-postlegalizer-lowering aarch64-prelegalizer-combiner block-placement branch-folder
    branch-relaxation dead-mi-elimination early-ifcvt early-machinelicm finalize-isel greedy
    instruction-select irtranslator isel legalizer localizer lrshrink machine-combiner machine-cp
    machine-cse machine-scheduler machine-sink peephole-opt phi-node-elimination postmisched
    postra-machine-sink postrapseudos processimpdefs prologepilog regallocfast regbankselect
    register-coalescer riscv-expand-pseudo shrink-wrap tailduplication twoaddressinstruction
    unreachable-mbb-elimination virtregrewriter x86-cmov-conversion x86-expand-pseudo
    x86-fixup-bw-insts x86-fixup-leas x86-fixup-setcc x86-flags-copy-lowering
    """.split()
)

_READERS = frozenset(
    """edge-bundles lazy-machine-block-freq liveregmatrix livestacks machine-block-freq
    machine-cycles machine-domfrontier machine-loops machine-opt-remark-emitter
    machine-trace-metrics machinedomtree machinepostdomtree machineverifier reaching-defs-analysis
    spill-code-placement virtregmap
    """.split()
)
"""They never change code, but -print-changed would print it twice for each. Some other analyses do
change it, such as liveintervals."""


@cache
def busy_passes(tools: Tools, triple: str) -> set[str]:
    """Callers add the passes that they see at work. That changes costs, and never a trace."""
    return set(_BUSY_PASSES)


def dump_some(release: int, pipeline: Pipeline, names: set[str]) -> list[str]:
    steps: Sequence[Step] = pipeline.steps
    if has(release, "print-changed-machine"):
        # The empty id stands for the passes that have none.
        watched = ",".join(["", *sorted(pipeline.ids - _READERS)])
        arguments = ["-print-changed=quiet", f"-filter-passes={watched}"]
        steps = [step for step in steps if not step.on_machine_code]
    else:
        last = [step for step in steps if step.on_machine_code][-1:]
        if not all(step.pass_id for step in last):
            return dump_all(release, pipeline)
        arguments = []
        # The first and the last machine code must show, though selection may have no id.
        follower = [step.name for previous, step in pairwise(steps) if previous.name == SELECTION]
        names = {*names, SELECTION, "irtranslator", *follower, *(step.name for step in last)}
    for previous, step in pairwise(steps):
        if step.name in names and step.pass_id:
            arguments.append(f"-print-after={step.pass_id}")
            if previous.name not in names or not previous.pass_id:
                arguments.append(f"-print-before={step.pass_id}")
    return list(dict.fromkeys(arguments))


def dump_all(release: int, pipeline: Pipeline) -> list[str]:
    on_ir = [step for step in pipeline.steps if not step.on_machine_code]
    if has(release, "print-changed-machine") and all(step.pass_id for step in on_ir):
        return ["-print-changed=quiet", *(f"-print-after={step.pass_id}" for step in on_ir)]
    return ["-print-after-all"]
