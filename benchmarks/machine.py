"""Cases per CPU second, with every pass of a code generator proved.

python -m benchmarks.machine               the built-in compiler
python -m benchmarks.machine --llvm 22     a real one

The time is the whole command's: generating, compiling, proving, and shrinking what it finds.
"""

from tempfile import TemporaryDirectory

import typer

from benchmarks.timing import passproof, undecided


def main(llvm: str | None = None, cases: int = 2000, seed: int = 1) -> None:
    print("| Target | Instructions | Proved or bounded per CPU second | Undecided | Findings |")
    print("|---" * 5 + "|")
    for target in ("aarch64", "x86_64", *(["riscv64"] if llvm else [])):
        with TemporaryDirectory() as out:
            options = ("--target", target, "--cases", cases, "--seed", seed, "--out", out)
            seconds, report = passproof("fuzz", *options, *(["--llvm", llvm] if llvm else []))
        counts = report["counts"]
        rate = (counts.get("proved", 0) + counts.get("bounded", 0)) / seconds
        print(
            f"| {target} | {report['mean_instructions']:.1f} | {rate:.0f} "
            f"| {undecided(counts) / cases:.1%} | {len(report['findings'])} |",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
