"""The whole `fuzz` loop against `opt` plus Alive2 on the same cases, in CPU time.

python -m benchmarks.fuzz_loop ALIVE_TV LLVM_BIN
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.timing import alive2, passproof, timed, undecided

RUNS = {
    "instcombine": ("arith", "instcombine<no-verify-fixpoint>"),
    "codegenprepare": ("ext", "require<profile-summary>,function(codegenprepare)"),
    "separate-const-offset-from-gep<lower-gep>": ("gep", None),
}
"""For each pass: the focus, and how `opt` spells it where that differs."""


def main(peer: Path, llvm: Path, cases: int = 300, seed: int = 1) -> None:
    print("| Pass | Instructions | fuzz, s | opt and Alive2, s | Speed | Undecided | Alive2's |")
    print("|---" * 7 + "|")
    for name, (focus, spelling) in RUNS.items():
        with TemporaryDirectory() as folder:
            source, target = Path(folder, "cases.ll"), Path(folder, "compiled.ll")
            options = ("--llvm", llvm, "--passes", name, "--focus", focus, "--seed", seed)
            files = ("--out", Path(folder, "findings"), "--save-cases", source)
            ours, report = passproof("fuzz", *options, "--cases", cases, *files)
            compiling, *_ = timed(
                llvm / "opt", "-S", f"-passes={spelling or name}", source, "-o", target
            )
            proving, verdicts = alive2(peer, source, target)
        left_open = cases - sum(verdict != "unknown" for verdict in verdicts.values())
        theirs = compiling + proving
        print(
            f"| {name} | {report['mean_instructions']:.1f} | {ours:.1f} | {theirs:.1f} "
            f"| {theirs / ours:.1f}x | {undecided(report['counts'])} | {left_open} |",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
