"""`passproof prove` against Alive2, on the same pairs, in CPU time.

python -m benchmarks.prove ALIVE_TV FOLDER          the pairs NAME.src.ll and NAME.tgt.ll there
python -m benchmarks.prove ALIVE_TV FOLDER --fresh OPT    first write new pairs there, with this opt
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import geometric_mean
from typing import Annotated

import typer

from benchmarks import flagged
from benchmarks.timing import PASSPROOF, alive2, passproof, timed, undecided

PIPELINES = {"instcombine": "instcombine<no-verify-fixpoint>", "O2": "default<O2>"}
RIGHT = ("proved", "bounded")
INITIALIZES = re.compile(r" initializes\((?:\([-\d, ]+\)(?:, )?)+\)")
"""Neither tool gets this attribute, since Alive2 refutes right uses of it: see docs/proofs.md."""


def fresh_modules(seed: int, cases: int) -> Iterator[tuple[str, str]]:
    for kind, (_, lengths) in flagged.KINDS.items():
        generate = ("generate", "--focus", kind, "--seed", seed, "--cases", cases)
        yield f"{kind}-fuzzed", timed(PASSPROOF, *generate).output
        for length in lengths:
            yield f"{kind}-{length}", flagged.module(kind, length, cases, Random(seed))


def write_fresh_pairs(folder: Path, opt: Path, seed: int, cases: int) -> None:
    folder.mkdir(exist_ok=True)
    for stem, module in fresh_modules(seed, cases):
        for name, pipeline in PIPELINES.items():
            source = folder / f"{stem}-{name}.src.ll"
            source.write_text(module)
            optimized = timed(opt, "-S", f"-passes={pipeline}", source).output
            target_of(source).write_text(INITIALIZES.sub("", optimized))


def target_of(source: Path) -> Path:
    return source.with_name(source.name.replace(".src.", ".tgt."))


def compare(peer: Path, source: Path) -> float:
    ours, report = passproof("prove", source, target_of(source))
    theirs, verdicts = alive2(peer, source, target_of(source))
    results = {each["function"]: each["verdict"] for each in report["results"]}
    pairs = {name: (verdict, verdicts.get(name, "unknown")) for name, verdict in results.items()}
    opposite = [n for n, pair in pairs.items() if "refuted" in pair and set(pair) & set(RIGHT)]
    left_open = sum(verdict == "unknown" for _, verdict in pairs.values())
    print(
        f"| {source.name.removesuffix('.src.ll')} | {len(results)} | {ours:.2f} | {theirs:.1f} "
        f"| {theirs / ours:.1f}x | {undecided(report['counts'])} | {left_open} "
        f"| {' '.join(opposite) or 'none'} |",
        flush=True,
    )
    return theirs / ours


def main(
    peer: Path,
    folder: Path,
    fresh: Annotated[Path | None, typer.Option(help="The `opt` that makes new pairs.")] = None,
    seed: int = 1,
    cases: int = 100,
) -> None:
    if fresh:
        write_fresh_pairs(folder, fresh, seed, cases)
    print(
        "| Pairs | Functions | passproof, s | Alive2, s | Speed | Undecided | Alive2's | Opposite |"
    )
    print("|---" * 8 + "|")
    ratios = [compare(peer, source) for source in sorted(folder.glob("*.src.ll"))]
    print(f"Geometric mean: {geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    typer.run(main)
